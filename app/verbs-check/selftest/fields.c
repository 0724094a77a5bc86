/* SPDX-License-Identifier: BSD-3-Clause */

#include <inttypes.h>

#include "checks.h"
#include "fields.h"

void
require_type(const struct rte_mbuf *packet, const struct shape *shape)
{
	uint32_t type = packet->packet_type;
	bool ipv6 = shape->network == IPV6;
	bool l3_is_right = ipv6 ? RTE_ETH_IS_IPV6_HDR(type) : RTE_ETH_IS_IPV4_HDR(type);
	uint32_t l4 = shape->transport == TCP ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP;

	if (shape->first_fragment)
		l4 = RTE_PTYPE_L4_FRAG;
	REQUIRE(l3_is_right && (type & RTE_PTYPE_L4_MASK) == l4,
		"%s over IPv%d has the packet type 0x%x", shape->transport == TCP ? "TCP" : "UDP",
		ipv6 ? 6 : 4, type);
}

/* libmlx5 vouches for fewer sums than a CQE does, so with rings=verbs "unknown" is right too. */
void
require_verdict(const struct rte_mbuf *packet, const struct shape *shape)
{
	uint64_t ip = packet->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK;
	uint64_t l4 = packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK;

	REQUIRE(shape->network == IPV6 || (!rig.direct && ip == RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN) ||
			ip == (shape->bad_ip ? RTE_MBUF_F_RX_IP_CKSUM_BAD
					     : RTE_MBUF_F_RX_IP_CKSUM_GOOD),
		"a %s IPv4 checksum has the flags 0x%" PRIx64, shape->bad_ip ? "bad" : "good", ip);
	REQUIRE(shape->bad_ip || (!rig.direct && l4 == RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN) ||
			l4 == (shape->bad_l4 ? RTE_MBUF_F_RX_L4_CKSUM_BAD
					     : RTE_MBUF_F_RX_L4_CKSUM_GOOD),
		"a %s %s checksum has the flags 0x%" PRIx64, shape->bad_l4 ? "bad" : "good",
		shape->transport == TCP ? "TCP" : "UDP", l4);
}

struct rte_mbuf *
expect_stripped(struct shape shape)
{
	uint16_t tag = shape.vlan;
	struct rte_mbuf *packet;

	shape.length -= tag != 0 ? RTE_VLAN_HLEN : 0;
	shape.vlan = 0;
	packet = rig_expect(&shape, NULL);
	REQUIRE(((packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED) != 0 ? packet->vlan_tci : 0) ==
			tag,
		"the tag 0x%x is not what the mbuf says", tag);
	return packet;
}
