/* SPDX-License-Identifier: BSD-3-Clause */

/* However the card merges TCP segments, each packet is a valid piece of its stream. */

#include <rte_tcp.h>

#include "rules.h"

#define SEGMENT_SIZE 500
#define SEGMENTS 24 /* in each stream */
#define RUN 12	    /* of one stream's segments, which is more than MAX_PACKET holds */
#define MAX_PACKET 4096
#define STREAMS 2 /* over IPv4 and over IPv6 */
#define ALL_SEGMENTS (STREAMS * SEGMENTS)
#define MOST_ROUNDS 20
#define LONGEST_TIMEOUT "lro_timeout_usec=65535"
#define TSO_OFFLOADS                                                                               \
	(RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |                              \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_MULTI_SEGS)

/* What one round of both streams arrived as. */
struct arrivals {
	struct rte_mbuf *packets[ALL_SEGMENTS];
	unsigned int count;
};

static const struct setup merging = {
	.rx_offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO | RTE_ETH_RX_OFFLOAD_SCATTER,
	.max_lro = MAX_PACKET,
};

static void
open_merging(const char *arguments, struct setup setup)
{
	APPLIES_IF(!rig_command_line_has("end_padding=1"), "LRO does not go with end_padding=1");
	rig_open_with(arguments, setup);
}

static uint16_t
headers_of(struct shape shape)
{
	uint8_t frame[RIG_FRAME_SIZE];

	return rig_frame(&shape, frame).payload;
}

/* So many segments of a stream as one packet. Only the stream's end has PSH. */
static struct shape
piece(unsigned int stream, unsigned int first, unsigned int segments)
{
	struct shape shape = {
		.id = stream,
		.network = stream == 0 ? IPV4 : IPV6,
		.transport = TCP,
		.segment = first,
		.offset = first * SEGMENT_SIZE,
		.tcp_flags = first + segments == SEGMENTS ? RTE_TCP_PSH_FLAG : 0,
	};

	shape.length = headers_of(shape) + segments * SEGMENT_SIZE;
	return shape;
}

static unsigned int
stream_of(const struct rte_mbuf *packet)
{
	return rte_pktmbuf_mtod(packet, const struct rte_ether_hdr *)->ether_type ==
	       RTE_BE16(RTE_ETHER_TYPE_IPV6);
}

/* The streams take turns, so that one begins while the card still merges the other. */
static void
send_streams(void)
{
	struct rte_mbuf *packets[ALL_SEGMENTS];

	for (unsigned int i = 0; i < ALL_SEGMENTS; i++) {
		const unsigned int run = i / RUN;
		const struct shape shape = piece(run % STREAMS, run / STREAMS * RUN + i % RUN, 1);

		APPLIES_IF(shape.length <= rig.longest, "the MTU is too small");
		packets[i] = rig_packet(&shape, 1);
	}
	rig_post(packets, ALL_SEGMENTS);
}

/* Returns how many segments the packet has. */
static unsigned int
require_piece(const struct rte_mbuf *packet, unsigned int stream, unsigned int first)
{
	const uint32_t headers = headers_of(piece(stream, 0, 1));
	const uint32_t segments = (RTE_MAX(packet->pkt_len, headers) - headers) / SEGMENT_SIZE;
	const bool flagged = (packet->ol_flags & RTE_MBUF_F_RX_LRO) != 0;
	struct shape shape;

	REQUIRE(observed(LRO_KEEPS_TO_ITS_SIZE, packet->pkt_len <= MAX_PACKET),
		"a packet of %u bytes exceeds max_lro_pkt_size", packet->pkt_len);
	shape = piece(stream, first, RTE_MAX(segments, 1U));
	rig_require_match(packet, &shape);
	REQUIRE(flagged == (segments > 1), "a packet of %u segments has the wrong LRO flag",
		segments);
	REQUIRE(!flagged || packet->tso_segsz == SEGMENT_SIZE,
		"segments of %d bytes gave a tso_segsz of %u", SEGMENT_SIZE,
		(unsigned int)packet->tso_segsz);
	return segments;
}

static void
receive_streams(struct arrivals *arrivals)
{
	unsigned int next[STREAMS] = {0};

	for (arrivals->count = 0; next[0] + next[1] < ALL_SEGMENTS; arrivals->count++) {
		struct rte_mbuf *packet = rig_receive(NULL);
		const unsigned int stream = stream_of(packet);

		next[stream] += require_piece(packet, stream, next[stream]);
		arrivals->packets[arrivals->count] = packet;
	}
}

/* The caller frees the packets. */
static void
get_merged_streams(struct arrivals *arrivals)
{
	for (unsigned int round = 0; round < MOST_ROUNDS; round++) {
		send_streams();
		receive_streams(arrivals);
		if (arrivals->count < ALL_SEGMENTS) {
			check_note("%d segments came as %u packets", ALL_SEGMENTS, arrivals->count);
			return;
		}
		rte_pktmbuf_free_bulk(arrivals->packets, arrivals->count);
	}
	check_skip("the card chose not to merge");
}

static struct shape
in_tunnel(unsigned int segment)
{
	struct shape shape = piece(0, segment, 1);

	shape.tunnel = VXLAN;
	shape.length = headers_of(shape) + SEGMENT_SIZE;
	return shape;
}

static void
require_tunnel_unmerged(void)
{
	struct rte_mbuf *packets[SEGMENTS];

	for (unsigned int i = 0; i < SEGMENTS; i++) {
		const struct shape shape = in_tunnel(i);

		APPLIES_IF(shape.length <= rig.longest, "the MTU is too small");
		packets[i] = rig_packet(&shape, 1);
	}
	rig_post(packets, SEGMENTS);
	for (unsigned int i = 0; i < SEGMENTS; i++) {
		const struct shape shape = in_tunnel(i);
		struct rte_mbuf *packet = rig_receive(NULL);

		REQUIRE(observed(TUNNELS_ARE_NOT_MERGED, packet->pkt_len <= shape.length),
			"the card merged segments inside VXLAN");
		rig_require_match(packet, &shape);
		rte_pktmbuf_free(packet);
	}
}

static void
lro(void)
{
	struct arrivals arrivals;

	open_merging(LONGEST_TIMEOUT, merging);
	get_merged_streams(&arrivals);
	rte_pktmbuf_free_bulk(arrivals.packets, arrivals.count);
	require_tunnel_unmerged();
}

/* Several rounds, so that packets meet the end of a WQE. */
static void
lro_mprq(void)
{
	struct arrivals arrivals;

	open_merging("mprq=1," LONGEST_TIMEOUT, merging);
	for (unsigned int round = 0; round < MOST_ROUNDS; round++) {
		get_merged_streams(&arrivals);
		rte_pktmbuf_free_bulk(arrivals.packets, arrivals.count);
	}
	observed(LRO_CQE_NAMES_ITS_STRIDE, true);
}

static void
send_back(struct rte_mbuf *packet)
{
	struct rte_ether_hdr *header = rte_pktmbuf_mtod(packet, struct rte_ether_hdr *);

	header->dst_addr = rig.to;
	header->src_addr = rig.from;
	if ((packet->ol_flags & RTE_MBUF_F_RX_LRO) != 0) {
		packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		if (stream_of(packet) == 0)
			packet->ol_flags |= RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
		else
			packet->ol_flags |= RTE_MBUF_F_TX_IPV6;
	}
	rig_post(&packet, 1);
}

/* The segments are of one size, so the peer gets back just those that it sent. */
static void
lro_tso(void)
{
	struct setup setup = merging;
	struct arrivals arrivals;
	struct rte_flow *rule;
	unsigned int merged;

	setup.tx_offloads = TSO_OFFLOADS;
	setup.duplex = true;
	setup.own_rules = true;
	open_merging(LONGEST_TIMEOUT, setup);
	rule = rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	get_merged_streams(&arrivals);
	rules_destroy(rule);

	rig_turn_round();
	rig_rule(NULL, ACTIONS(TO_QUEUE(0)));
	merged = arrivals.count;
	for (unsigned int i = 0; i < merged; i++)
		send_back(arrivals.packets[i]);
	receive_streams(&arrivals);
	rte_pktmbuf_free_bulk(arrivals.packets, arrivals.count);
	REQUIRE(arrivals.count == ALL_SEGMENTS, "TSO cut %u packets into %u segments, and not %d",
		merged, arrivals.count, ALL_SEGMENTS);
}

const struct check lro_checks[] = {
	{"lro", lro},
	{"lro-mprq", lro_mprq},
	{"lro-tso", lro_tso},
	{0},
};
