/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes the frames of a round, and checks each as it is delivered and as it leaves. */

#include <stdlib.h>
#include <string.h>

#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_thash.h>
#include <rte_udp.h>

#include "bench.h"
#include "frames.h"

#define MIN_FRAME 60
#define FULL_FRAME 1514
#define TCP_HEADERS 54
#define MAX_SEGMENTS 7 /* of a jumbo frame */
/* No smaller than either driver's indirection table, whose entry i starts as queue i. */
#define HASH_BUCKETS 512

struct headers {
	struct rte_ether_hdr ether;
	struct rte_ipv4_hdr ip;
	struct rte_udp_hdr udp;
};

struct flow {
	struct frame_tuple tuple;
	uint32_t hash;
};

static const uint8_t to[RTE_ETHER_ADDR_LEN] = {2, 0, 0, 0, 0, 2};
static const uint8_t from[RTE_ETHER_ADDR_LEN] = {2, 0, 0, 0, 0, 1};

/* Flows that RSS steers to each queue: every frame of a round has its own. */
static struct flow flows[MAX_QUEUES][MAX_BURST];

static struct flow
candidate_flow(uint32_t number)
{
	const rte_be32_t source = rte_cpu_to_be_32(FRAME_SOURCE_IPV4(number / 1024));
	const rte_be32_t destination = RTE_BE32(FRAME_DESTINATION_IPV4);
	struct flow flow = {
		.tuple.source_port = 1024 + number % 1024,
		.tuple.destination_port = FRAME_DESTINATION_PORT,
	};
	uint32_t words[FRAME_MAX_HASH_WORDS];
	unsigned int count;

	memcpy(flow.tuple.source, &source, sizeof(source));
	memcpy(flow.tuple.destination, &destination, sizeof(destination));
	count = frame_hash_input(&(struct shape){.tuple = &flow.tuple}, true, words);
	flow.hash = rte_softrss(words, count, rss_key);
	return flow;
}

void
traffic_init(void)
{
	unsigned int found[MAX_QUEUES] = {0};
	unsigned int missing = MAX_QUEUES * MAX_BURST;

	for (uint32_t candidate = 0; missing > 0; candidate++) {
		const struct flow flow = candidate_flow(candidate);
		uint32_t queue = flow.hash % HASH_BUCKETS;

		if (queue < MAX_QUEUES && found[queue] < MAX_BURST) {
			flows[queue][found[queue]++] = flow;
			missing--;
		}
	}
}

static unsigned int
draw(struct port *port, unsigned int low, unsigned int high)
{
	return low + rand_r(&port->random) % (high - low + 1);
}

static uint16_t
frame_length(struct port *port)
{
	/* The simple IMIX: seven small frames to four middling and a large one. */
	static const uint16_t imix[] = {60, 60, 60, 60, 60, 60, 60, 590, 590, 590, 590, FULL_FRAME};

	if (port->cell->sizes == SIZE_MIXED)
		return imix[draw(port, 0, RTE_DIM(imix) - 1)];
	if (port->cell->sizes == SIZE_JUMBO)
		return MAX_FRAME;
	return port->cell->sizes == SIZE_1518 ? FULL_FRAME : MIN_FRAME;
}

static struct shape
next_shape(struct port *port, const struct flow *flow)
{
	struct shape shape = {
		/* This shows up a buffer that is delivered with its earlier contents. */
		.id = port->rounds, .tuple = &flow->tuple,	  .to = to,
		.from = from,	    .length = frame_length(port),
	};

	if (port->cell->protocols == UDP_AND_TCP && draw(port, 0, 1) == 1)
		shape.transport = TCP;
	if (port->cell->protocols == TCP_SEGMENTS) {
		shape.transport = TCP;
		shape.tcp_flags = RTE_TCP_PSH_FLAG;
	}
	return shape;
}

static void
arrive_in_segments(const struct port *port, const struct shape *whole)
{
	uint8_t bytes[MAX_SEGMENTS][FULL_FRAME];
	struct verbs_sim_frame frames[MAX_SEGMENTS];
	struct shape piece = *whole;

	for (; TCP_HEADERS + piece.offset != whole->length; piece.segment++) {
		const uint16_t rest = whole->length - piece.offset;

		piece.length = RTE_MIN(rest, FULL_FRAME);
		piece.tcp_flags = piece.length == rest ? whole->tcp_flags : 0;
		frame_build(&piece, bytes[piece.segment]);
		frames[piece.segment] =
			(struct verbs_sim_frame){bytes[piece.segment], piece.length};
		piece.offset += piece.length - TCP_HEADERS;
	}
	if (verbs_sim_inject(port->nic, frames, piece.segment) != piece.segment)
		port_fail(port, "the device dropped a segment in round %u", port->rounds);
}

/* Frames that arrive in one call form a session; a frame that arrives alone gets a full CQE. */
static void
arrive(const struct port *port, const struct round *round, uint16_t *done, unsigned int count)
{
	count = RTE_MIN(count, (unsigned int)(round->count - *done));
	if (count > 0 && verbs_sim_inject(port->nic, round->frames + *done, count) != (int)count)
		port_fail(port, "the device dropped a frame in round %u", port->rounds);
	*done += count;
}

void
traffic_inject(struct port *port, struct round *round)
{
	uint16_t done = 0;

	for (uint16_t i = 0; i < round->count; i++) {
		const struct flow *flow = &flows[round->queue][i];
		const struct shape shape = next_shape(port, flow);

		frame_build(&shape, round->bytes[i]);
		round->frames[i] = (struct verbs_sim_frame){round->bytes[i], shape.length};
		round->hashes[i] = flow->hash;
		round->is_tcp[i] = shape.transport == TCP;
		if (port->cell->protocols == TCP_SEGMENTS) {
			arrive_in_segments(port, &shape);
			done++;
		}
	}
	while (done < round->count) {
		if (port->cell->mix == CQE_MIXED) {
			arrive(port, round, &done, draw(port, 2, 8));
			for (unsigned int plain = draw(port, 1, 4); plain > 0; plain--)
				arrive(port, round, &done, 1);
		} else {
			arrive(port, round, &done, port->cell->mix == CQE_PLAIN ? 1 : round->count);
		}
	}
}

/* In as few mbufs as can hold it, each with one reference. */
static bool
is_whole_chain(const struct rte_mbuf *packet)
{
	const uint32_t room = RTE_MBUF_HAS_EXTBUF(packet) ? UINT16_MAX : RTE_MBUF_DEFAULT_DATAROOM;
	uint32_t segments = 0;
	uint32_t length = 0;

	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		if (rte_mbuf_refcnt_read(mbuf) != 1)
			return false;
		segments++;
		length += mbuf->data_len;
	}
	return length == packet->pkt_len && segments == packet->nb_segs &&
	       segments == (length - 1) / room + 1;
}

static const char *
wrong_field(const struct port *port, const struct round *round, uint16_t index)
{
	const struct verbs_sim_frame *frame = &round->frames[index];
	const struct rte_mbuf *mbuf = round->mbufs[index];
	const uint32_t transport = round->is_tcp[index] ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP;
	const uint64_t ignored =
		RTE_MBUF_F_EXTERNAL | (port->cell->no_hash ? RTE_MBUF_F_RX_RSS_HASH : 0);
	uint64_t flags = RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD |
			 RTE_MBUF_F_RX_RSS_HASH | port->timestamp_flag;
	uint8_t copy[MAX_FRAME];

	if (port->cell->mark)
		flags |= RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
	if (port->cell->protocols == TCP_SEGMENTS)
		flags |= RTE_MBUF_F_RX_LRO;

	if (mbuf->pkt_len != frame->length)
		return "length";
	if (!is_whole_chain(mbuf))
		return "segment or reference count";
	if (memcmp(rte_pktmbuf_read(mbuf, 0, frame->length, copy), frame->data, frame->length) != 0)
		return "bytes";
	if (mbuf->port != port->id)
		return "port";
	if ((mbuf->ol_flags & ~ignored) != (flags & ~ignored))
		return "offload flags";
	if (mbuf->packet_type != (RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN | transport))
		return "packet type";
	if (!port->cell->no_hash && mbuf->hash.rss != round->hashes[index])
		return "RSS hash";
	if (port->cell->mark && mbuf->hash.fdir.hi != FLOW_MARK)
		return "mark";
	return NULL;
}

void
traffic_check_received(const struct port *port, const struct round *round)
{
	for (uint16_t i = 0; i < round->count; i++) {
		const char *field = wrong_field(port, round, i);

		if (field != NULL)
			port_fail(port, "packet %u of round %u has the wrong %s", i, port->rounds,
				  field);
	}
}

/* Clears the checksums, so that the frame leaves as it came only if the device fills them in. */
static void
ask_for_checksums(struct rte_mbuf *mbuf)
{
	struct headers *headers = rte_pktmbuf_mtod(mbuf, struct headers *);

	mbuf->ol_flags = RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
	mbuf->l2_len = sizeof(headers->ether);
	mbuf->l3_len = sizeof(headers->ip);
	headers->ip.hdr_checksum = 0;
	headers->udp.dgram_cksum = rte_ipv4_phdr_cksum(&headers->ip, mbuf->ol_flags);
}

void
traffic_spread_over_pools(const struct port *port, struct rte_mbuf **packets, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t turn = i % (port->cell->extra_pools + 1);
		struct rte_mbuf *packet = packets[i];

		if (turn == 0)
			continue;
		packets[i] = rte_pktmbuf_copy(packet, port->extra_pools[turn - 1], 0, UINT32_MAX);
		if (packets[i] == NULL)
			port_fail(port, "an extra pool ran empty");
		rte_pktmbuf_free(packet);
	}
}

void
traffic_prepare_send(const struct port *port, struct round *round)
{
	traffic_spread_over_pools(port, round->mbufs, round->count);
	if ((port->cell->tx_offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM) == 0)
		return;
	for (uint16_t i = 0; i < round->count; i++)
		ask_for_checksums(round->mbufs[i]);
}

void
traffic_check_sent(const struct port *port, const struct round *round)
{
	uint8_t sent[MAX_FRAME + 1];

	for (uint16_t i = 0; i < round->count; i++) {
		const struct verbs_sim_frame *frame = &round->frames[i];

		if (verbs_sim_take_sent(port->nic, sent, sizeof(sent)) != (ssize_t)frame->length ||
		    memcmp(sent, frame->data, frame->length) != 0)
			port_fail(port, "packet %u of round %u did not leave as it came", i,
				  port->rounds);
	}
	if (verbs_sim_take_sent(port->nic, sent, sizeof(sent)) != 0)
		port_fail(port, "round %u sent more frames than it was given", port->rounds);
}

void
traffic_check_lap(struct port *port, bool swapped)
{
	union {
		struct headers headers;
		uint8_t bytes[MAX_FRAME + 1];
	} sent;
	ssize_t length;

	while ((length = verbs_sim_take_sent(port->nic, &sent, sizeof(sent))) > 0) {
		if (memcmp(&sent.headers.ether.dst_addr, swapped ? from : to, sizeof(to)) != 0 ||
		    rte_be_to_cpu_16(sent.headers.ip.packet_id) != (uint16_t)port->rounds)
			port_fail(port, "a frame of lap %u did not leave as it should",
				  port->rounds);
		port->lap_frames--;
		port->lap_bytes -= length;
	}
	if (port->lap_frames != 0 || port->lap_bytes != 0)
		port_fail(port, "lap %u did not send what had arrived", port->rounds);
}
