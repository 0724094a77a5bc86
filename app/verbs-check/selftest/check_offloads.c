/* SPDX-License-Identifier: BSD-3-Clause */

/* What the card does to a frame, and says about it. */

#include <rte_tcp.h>

#include "checks.h"
#include "fields.h"

#define TAG 0xa123 /* with a priority */
#define TSO_SEGMENT 500
#define TSO_SEGMENTS 4
#define TSO_REST 123

/* IPv4 and IPv6, each with UDP and TCP. */
#define PROTOCOLS 4

static struct shape
of_protocol(unsigned int protocol)
{
	return (struct shape){
		.id = protocol,
		.network = (protocol & 2) != 0 ? IPV6 : IPV4,
		.transport = (protocol & 1) != 0 ? TCP : UDP,
	};
}

static void
exchange_and_judge(struct shape shape, void (*judge)(const struct rte_mbuf *, const struct shape *))
{
	struct rte_mbuf *packet;

	rig_send(shape, 1);
	packet = rig_expect(&shape, NULL);
	judge(packet, &shape);
	rte_pktmbuf_free(packet);
}

static void
packet_types(void)
{
	rig_open(&(struct setup){0});
	APPLIES_IF(rte_eth_dev_get_supported_ptypes(rig.receiver->id, RTE_PTYPE_L4_MASK, NULL, 0) >
			   0,
		   "the port gives no packet types");
	for (unsigned int i = 0; i < PROTOCOLS; i++)
		exchange_and_judge(of_protocol(i), require_type);
	exchange_and_judge((struct shape){.first_fragment = true}, require_type);
}

static void
rx_checksum(void)
{
	rig_open(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
	for (unsigned int i = 0; i < 3 * PROTOCOLS; i++) {
		struct shape shape = of_protocol(i);

		shape.bad_l4 = i / PROTOCOLS == 1;
		shape.bad_ip = i / PROTOCOLS == 2 && shape.network == IPV4;
		exchange_and_judge(shape, require_verdict);
	}
}

/* A packet whose checksums are wrong, and are left to the card. */
static struct rte_mbuf *
unsummed(struct shape shape, unsigned int segments)
{
	static const uint64_t tunnel_flags[] = {
		[VXLAN] = RTE_MBUF_F_TX_TUNNEL_VXLAN,
		[GRE] = RTE_MBUF_F_TX_TUNNEL_GRE,
		[GENEVE] = RTE_MBUF_F_TX_TUNNEL_GENEVE,
		[IP_IN_IP] = RTE_MBUF_F_TX_TUNNEL_IPIP,
	};
	struct rte_mbuf *packet;

	shape.bad_ip = true;
	shape.bad_outer_ip = true;
	shape.bad_l4 = true;
	packet = rig_packet(&shape, segments);
	packet->ol_flags =
		(shape.network == IPV6 ? RTE_MBUF_F_TX_IPV6
				       : RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM) |
		(shape.transport == TCP ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM);
	if (shape.tunnel != NO_TUNNEL) {
		packet->ol_flags |= tunnel_flags[shape.tunnel] | RTE_MBUF_F_TX_OUTER_IPV4 |
				    RTE_MBUF_F_TX_OUTER_IP_CKSUM;
		packet->outer_l2_len = RTE_ETHER_HDR_LEN;
		packet->outer_l3_len = sizeof(struct rte_ipv4_hdr);
		packet->l2_len -= packet->outer_l2_len + packet->outer_l3_len;
	}
	return packet;
}

static uint64_t
summing_offloads(bool tunnel)
{
	return RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
	       RTE_ETH_TX_OFFLOAD_TCP_CKSUM | (tunnel ? RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM : 0);
}

static void
sum_each_protocol(enum frame_tunnel tunnel)
{
	for (unsigned int i = 0; i < PROTOCOLS; i++) {
		struct shape shape = of_protocol(i);
		struct rte_mbuf *packet;

		shape.tunnel = tunnel;
		shape.length = 201;
		packet = unsummed(shape, 1);
		rig_post(&packet, 1);
		packet = rig_receive(NULL);
		REQUIRE(observed(CHECKSUMS_ARE_WHOLE, rig_matches(packet, &shape)),
			"%s over IPv%d left with a wrong checksum",
			shape.transport == TCP ? "TCP" : "UDP", shape.network == IPV6 ? 6 : 4);
		rte_pktmbuf_free(packet);
	}
}

static void
tx_checksum(void)
{
	rig_open(&(struct setup){.outbound = true, .tx_offloads = summing_offloads(false)});
	sum_each_protocol(NO_TUNNEL);
}

static void
tunnel_checksum(void)
{
	rig_open(&(struct setup){.outbound = true, .tx_offloads = summing_offloads(true)});
	sum_each_protocol(VXLAN);
}

static void
segment(struct shape shape)
{
	struct rte_mbuf *packet;
	uint8_t frame[RIG_FRAME_SIZE];
	uint16_t headers = rig_frame(&shape, frame).payload;

	APPLIES_IF(headers + TSO_SEGMENT <= rig.longest, "the MTU is too small");
	shape.length = headers + (TSO_SEGMENTS - 1) * TSO_SEGMENT + TSO_REST;
	shape.tcp_flags = RTE_TCP_CWR_FLAG | RTE_TCP_PSH_FLAG | RTE_TCP_FIN_FLAG;
	packet = unsummed(shape, 2);
	packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
	packet->tso_segsz = TSO_SEGMENT;
	rig_post(&packet, 1);
	for (; shape.segment < TSO_SEGMENTS; shape.segment++, shape.offset += TSO_SEGMENT) {
		bool last = shape.segment == TSO_SEGMENTS - 1;

		shape.length = headers + (last ? TSO_REST : TSO_SEGMENT);
		shape.tcp_flags = (shape.segment == 0 ? RTE_TCP_CWR_FLAG : 0) |
				  (last ? RTE_TCP_PSH_FLAG | RTE_TCP_FIN_FLAG : 0);
		packet = rig_receive(NULL);
		if (!observed(TSO_EDITS_HEADERS, rig_matches(packet, &shape)))
			rig_require_match(packet, &shape);
		rte_pktmbuf_free(packet);
	}
}

static void
segment_both_versions(enum frame_tunnel kind, uint64_t offload)
{
	rig_open(&(struct setup){
		.outbound = true,
		.tx_offloads = summing_offloads(kind != NO_TUNNEL) | RTE_ETH_TX_OFFLOAD_MULTI_SEGS |
			       RTE_ETH_TX_OFFLOAD_TCP_TSO | offload,
	});
	segment((struct shape){.transport = TCP, .tunnel = kind});
	segment((struct shape){.transport = TCP, .tunnel = kind, .network = IPV6});
}

static void
tso(void)
{
	segment_both_versions(NO_TUNNEL, RTE_ETH_TX_OFFLOAD_TCP_TSO);
}

static void
tunnel_tso(void)
{
	segment_both_versions(VXLAN, RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO);
}

/* In these two, the WQE tells the card where the inner headers lie. */
static void
geneve(void)
{
	segment_both_versions(GENEVE, RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO);
	sum_each_protocol(GENEVE);
}

static void
ip_in_ip(void)
{
	segment_both_versions(IP_IN_IP, RTE_ETH_TX_OFFLOAD_IPIP_TNL_TSO);
	sum_each_protocol(IP_IN_IP);
}

static void
require_crc(const struct rte_mbuf *packet, const struct shape *shape __rte_unused)
{
	const uint8_t *frame = rte_pktmbuf_mtod(packet, const uint8_t *);
	const rte_le32_t crc = rte_cpu_to_le_32(frame_crc(frame, packet->data_len));

	REQUIRE(memcmp(frame + packet->data_len, &crc, sizeof(crc)) == 0,
		"a frame of %u bytes is not followed by its CRC; try `ethtool -K INTERFACE rx-fcs "
		"on`",
		packet->data_len);
}

static void
keep_crc(void)
{
	APPLIES_IF(rig.cable, "only a frame that has crossed a cable needs to have a CRC");
	rig_open(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC});
	for (uint16_t length = 60; length < 200; length++)
		exchange_and_judge((struct shape){.id = length, .length = length}, require_crc);
	rig_exchange((struct shape){0}, RIG_RING / 2);
}

static void
vlan_insert(void)
{
	struct rte_mbuf *packet;

	rig_open(&(struct setup){.outbound = true, .tx_offloads = RTE_ETH_TX_OFFLOAD_VLAN_INSERT});
	packet = rig_packet(&(struct shape){.length = 100}, 1);
	packet->ol_flags = RTE_MBUF_F_TX_VLAN;
	packet->vlan_tci = TAG;
	rig_post(&packet, 1);
	rig_expect_all((struct shape){.length = 100 + RTE_VLAN_HLEN, .vlan = TAG}, 1);
}

static void
vlan_strip(void)
{
	rig_open(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP});
	for (unsigned int i = 0; i < 2; i++) {
		const struct shape shape = {.length = 100, .vlan = i * TAG};

		rig_send(shape, 1);
		rte_pktmbuf_free(expect_stripped(shape));
	}
}

const struct check offload_checks[] = {
	{"packet-types", packet_types},
	{"rx-checksum", rx_checksum},
	{"tx-checksum", tx_checksum},
	{"tunnel-checksum", tunnel_checksum},
	{"tso", tso},
	{"tunnel-tso", tunnel_tso},
	{"geneve", geneve},
	{"ip-in-ip", ip_in_ip},
	{"keep-crc", keep_crc},
	{"vlan-insert", vlan_insert},
	{"vlan-strip", vlan_strip},
	{0},
};
