/* SPDX-License-Identifier: BSD-3-Clause */

#include <pthread.h>

#include "datapath/mlx5/ptype_table.h"

#define INNER_SHIFT 16

static_assert(RTE_PTYPE_L4_UDP << INNER_SHIFT == RTE_PTYPE_INNER_L4_UDP, "inner L4 types");

struct verbs_ptype_entry verbs_ptype_table[VERBS_CHECK_ALL + 1][VERBS_CQE_HEADER_BITS + 1];

static uint32_t
l4_type(uint16_t headers)
{
	/* By the CQE's three bits, which tell three kinds of TCP apart. */
	static const uint32_t types[(VERBS_CQE_L4_MASK >> VERBS_CQE_L4_SHIFT) + 1] = {
		[0] = RTE_PTYPE_L4_NONFRAG, [1] = RTE_PTYPE_L4_TCP, [2] = RTE_PTYPE_L4_UDP,
		[3] = RTE_PTYPE_L4_TCP,	    [4] = RTE_PTYPE_L4_TCP,
	};

	if ((headers & VERBS_CQE_FRAGMENT) != 0)
		return RTE_PTYPE_L4_FRAG;
	return types[(headers & VERBS_CQE_L4_MASK) >> VERBS_CQE_L4_SHIFT];
}

static uint32_t
ip_checksum_flag(uint16_t headers, unsigned int checksums)
{
	if ((checksums & VERBS_CHECK_IPV4) == 0)
		return RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN;
	if ((headers & VERBS_CQE_L3_OK) == 0)
		return RTE_MBUF_F_RX_IP_CKSUM_BAD;
	return RTE_MBUF_F_RX_IP_CKSUM_GOOD;
}

static uint32_t
l4_checksum_flag(uint16_t headers, unsigned int checksums)
{
	const uint32_t l4 = l4_type(headers);
	const bool reported = (l4 == RTE_PTYPE_L4_TCP && (checksums & VERBS_CHECK_TCP) != 0) ||
			      (l4 == RTE_PTYPE_L4_UDP && (checksums & VERBS_CHECK_UDP) != 0);

	if (!reported)
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if ((headers & VERBS_CQE_L4_OK) == 0)
		return RTE_MBUF_F_RX_L4_CKSUM_BAD;
	return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
}

static struct verbs_ptype_entry
entry_for(uint16_t headers, unsigned int checksums)
{
	struct verbs_ptype_entry entry = {.packet_type = RTE_PTYPE_L2_ETHER};

	if ((headers & VERBS_CQE_VLAN_STRIPPED) != 0)
		entry.ol_flags = RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
	switch ((headers & VERBS_CQE_L3_MASK) >> VERBS_CQE_L3_SHIFT) {
	case MLX5_CQE_L3_HDR_TYPE_IPV4:
		entry.packet_type |= RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
		entry.ol_flags |= ip_checksum_flag(headers, checksums);
		break;
	case MLX5_CQE_L3_HDR_TYPE_IPV6:
		entry.packet_type |= RTE_PTYPE_L3_IPV6_EXT_UNKNOWN;
		break;
	default:
		return entry;
	}
	entry.packet_type |= l4_type(headers);
	entry.ol_flags |= l4_checksum_flag(headers, checksums);
	return entry;
}

static void
fill_table(void)
{
	for (unsigned int checksums = 0; checksums <= VERBS_CHECK_ALL; checksums++) {
		for (unsigned int headers = 0; headers <= VERBS_CQE_HEADER_BITS; headers++)
			verbs_ptype_table[checksums][headers] = entry_for(headers, checksums);
	}
}

void
verbs_ptype_table_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_table);
}

uint32_t
verbs_tunnel_ptype(const struct verbs_rxq *rxq, uint8_t tunnel, uint32_t inner)
{
	uint32_t type = RTE_PTYPE_L2_ETHER;

	type |= rte_atomic_load_explicit(&rxq->tunnel_type, rte_memory_order_relaxed);
	if ((tunnel & VERBS_CQE_OUTER_IPV6) != 0)
		type |= RTE_PTYPE_L3_IPV6_EXT_UNKNOWN;
	else
		type |= RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
	if (RTE_ETH_IS_IPV4_HDR(inner))
		type |= RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN;
	else if (RTE_ETH_IS_IPV6_HDR(inner))
		type |= RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN;
	return type | (inner & RTE_PTYPE_L4_MASK) << INNER_SHIFT;
}
