/* SPDX-License-Identifier: BSD-3-Clause */

/* What the header bits of a CQE say about a packet, and no more than they say. */

#include "direct_rx.h"

/* By the CQE's three bits, which tell three kinds of TCP apart. */
static const uint32_t l4_types[8] = {RTE_PTYPE_L4_NONFRAG, RTE_PTYPE_L4_TCP, RTE_PTYPE_L4_UDP,
				     RTE_PTYPE_L4_TCP, RTE_PTYPE_L4_TCP};

struct verbs_rx_meaning verbs_rx_meanings[VERBS_CHECK_ALL + 1][VERBS_CQE_HEADER_BITS + 1];

static struct verbs_rx_meaning
meaning_of(uint16_t headers, unsigned int checksums)
{
	struct verbs_rx_meaning meaning = {.packet_type = RTE_PTYPE_L2_ETHER};
	bool ipv4 = VERBS_CQE_L3(headers) == MLX5_CQE_L3_HDR_TYPE_IPV4;
	uint32_t l4 = (headers & VERBS_CQE_FRAGMENT) != 0 ? RTE_PTYPE_L4_FRAG
							  : l4_types[VERBS_CQE_L4(headers)];

	if ((headers & VERBS_CQE_VLAN_STRIPPED) != 0)
		meaning.flags = RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
	if (!ipv4 && VERBS_CQE_L3(headers) != MLX5_CQE_L3_HDR_TYPE_IPV6)
		return meaning;
	meaning.packet_type |=
		(ipv4 ? RTE_PTYPE_L3_IPV4_EXT_UNKNOWN : RTE_PTYPE_L3_IPV6_EXT_UNKNOWN) | l4;
	if (ipv4 && (checksums & VERBS_CHECK_IPV4) != 0)
		meaning.flags |= (headers & VERBS_CQE_L3_OK) != 0 ? RTE_MBUF_F_RX_IP_CKSUM_GOOD
								  : RTE_MBUF_F_RX_IP_CKSUM_BAD;
	if ((l4 == RTE_PTYPE_L4_TCP && (checksums & VERBS_CHECK_TCP) != 0) ||
	    (l4 == RTE_PTYPE_L4_UDP && (checksums & VERBS_CHECK_UDP) != 0))
		meaning.flags |= (headers & VERBS_CQE_L4_OK) != 0 ? RTE_MBUF_F_RX_L4_CKSUM_GOOD
								  : RTE_MBUF_F_RX_L4_CKSUM_BAD;
	return meaning;
}

static void
fill_meanings(void)
{
	for (unsigned int checksums = 0; checksums <= VERBS_CHECK_ALL; checksums++) {
		for (unsigned int headers = 0; headers <= VERBS_CQE_HEADER_BITS; headers++)
			verbs_rx_meanings[checksums][headers] = meaning_of(headers, checksums);
	}
}

void
verbs_rx_meanings_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_meanings);
}

uint32_t
verbs_rx_tunnel_type(const struct verbs_rxq *rxq, uint8_t tunnel, uint32_t inner)
{
	uint32_t type = RTE_PTYPE_L2_ETHER | VERBS_READ(rxq->tunnel_type);

	static_assert(RTE_PTYPE_L4_UDP << 16 == RTE_PTYPE_INNER_L4_UDP, "inner L4 types");
	type |= (tunnel & VERBS_CQE_OUTER_IPV6) != 0 ? RTE_PTYPE_L3_IPV6_EXT_UNKNOWN
						     : RTE_PTYPE_L3_IPV4_EXT_UNKNOWN;
	if (RTE_ETH_IS_IPV4_HDR(inner))
		type |= RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN;
	else if (RTE_ETH_IS_IPV6_HDR(inner))
		type |= RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN;
	return type | (inner & RTE_PTYPE_L4_MASK) << 16;
}
