/* SPDX-License-Identifier: BSD-3-Clause */

/* What the card does to a frame, and says about it. */

#include <inttypes.h>

#include <rte_mbuf_dyn.h>
#include <rte_tcp.h>

#include "checks.h"
#include "datapath/mlx5/rxq.h"

#define TAG 0xa123 /* with a priority */
#define COMPRESSION_ROUNDS 20
#define SESSION_FRAMES 128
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
static void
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
	rig_exchange((struct shape){0}, SESSION_FRAMES);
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

/* Expects a frame that was sent with this shape, less its tag. */
static struct rte_mbuf *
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

static void
timestamps(void)
{
	uint64_t flag;
	int offset;

	rig_open(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP});
	MUST(rte_mbuf_dyn_rx_timestamp_register(&offset, &flag));
	for (unsigned int i = 0; i < RIG_BURST; i++) {
		struct rte_mbuf *packet;
		uint64_t before;
		uint64_t stamp;
		uint64_t after;

		MUST(rte_eth_read_clock(rig.receiver->id, &before));
		rig_send((struct shape){.id = i}, 1);
		packet = rig_expect(&(struct shape){.id = i}, NULL);
		MUST(rte_eth_read_clock(rig.receiver->id, &after));
		stamp = *RTE_MBUF_DYNFIELD(packet, offset, rte_mbuf_timestamp_t *);
		REQUIRE((packet->ol_flags & flag) != 0 && before <= stamp && stamp <= after,
			"the timestamp %" PRIu64 " is not between the clock's %" PRIu64
			" and %" PRIu64,
			stamp, before, after);
		rte_pktmbuf_free(packet);
	}
}

/* Whether a session is among the completions that wait to be read. */
static bool
session_waits(void)
{
	const struct verbs_cq *cq =
		&verbs_mlx5_rxq_of(verbs_queue_at(rig.receiver, VERBS_RX, 0))->cq;

	for (uint32_t i = 0; i < cq->size; i++) {
		const struct verbs_cqe *cqe = verbs_cq_peek(cq, cq->index + i);

		if (cqe == NULL)
			break;
		if (verbs_cqe_is_compressed(cqe))
			return true;
	}
	return false;
}

/* Runs of nine like frames; from one run to the next, one thing changes. */
static struct shape
in_session(unsigned int number)
{
	unsigned int run = number / 9;

	return (struct shape){.id = number,
			      .length = 90 + number % 7,
			      .transport = run % 6 == 1 ? TCP : UDP,
			      .bad_l4 = run % 6 == 3,
			      .vlan = run % 6 == 5 ? TAG : 0};
}

static void
compression(void)
{
	unsigned int compressed = 0;

	APPLIES_IF(rig.direct && rig.ethernet, "only rings=direct,link=eth compresses");
	rig_open(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM |
						RTE_ETH_RX_OFFLOAD_VLAN_STRIP});
	APPLIES_IF(rig.receiver->shared->caps.compression, "the port runs with compress=0");
	for (unsigned int round = 0; round < COMPRESSION_ROUNDS && compressed < 3; round++) {
		struct rte_mbuf *packets[SESSION_FRAMES];

		for (unsigned int i = 0; i < SESSION_FRAMES; i++) {
			const struct shape shape = in_session(i);

			packets[i] = rig_packet(&shape, 1);
		}
		rig_post(packets, SESSION_FRAMES);
		rig_settle();
		compressed += session_waits();
		for (unsigned int i = 0; i < SESSION_FRAMES; i++) {
			const struct shape shape = in_session(i);
			struct rte_mbuf *packet = expect_stripped(shape);

			require_type(packet, &shape);
			require_verdict(packet, &shape);
			rte_pktmbuf_free(packet);
		}
	}
	APPLIES_IF(compressed != 0, "the card chose not to compress; `mstconfig set "
				    "CQE_COMPRESSION=1` makes it eager to");
	observed(CHANGE_ENDS_SESSION, true);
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
	{"timestamps", timestamps},
	{"compression", compression},
	{0},
};
