/* SPDX-License-Identifier: BSD-3-Clause */

/* LRO: a merged packet must be the one segment that the sender could have sent instead. */

#include <ethdev_driver.h>
#include <rte_ip.h>
#include <rte_tcp.h>

#include "datapath/mlx5/rxq.h"
#include "rig_flow.h"

#define LRO RTE_ETH_RX_OFFLOAD_TCP_LRO
#define SCATTER RTE_ETH_RX_OFFLOAD_SCATTER
#define MAX_LRO 65280
#define MAX_SEGMENTS 64
#define MSS 1400
/* Near the top, so that sequence numbers wrap. */
#define FIRST_SEQUENCE 0xffffc000U

struct connection {
	struct shape shape;
	uint8_t options; /* bytes of them, in TCP's header */
};

struct segment {
	uint32_t start; /* in the stream */
	uint16_t size;
	uint8_t ttl;
	uint32_t ack;
	uint16_t window;
	bool push;
};

static const struct queue {
	const char *args;
	uint64_t offloads;
	uint16_t room;
	uint32_t max_lro;
} queues[] = {
	{"ptype=cqe", 0, 16384, 16384},
	{"vector=0", SCATTER, 2048, MAX_LRO},
	{"compress=enhanced", SCATTER, 512, 16384},
	{"mprq=1", 0, 16384, 16384},
	{"mprq=1,compress=enhanced", SCATTER, 2048, MAX_LRO},
	{"mprq=1,mprq_log_stride_size=6", SCATTER, 2048, 16384},
};

static uint8_t stream[1 << 17];
static uint8_t expected[FRAME_MAX_LENGTH];
static uint8_t actual[FRAME_MAX_LENGTH];

static void
open_merging(const struct queue *queue, uint64_t offloads)
{
	set("model=cx7");
	random_fill(stream, sizeof(stream));
	open_port(&(struct setup){
		.args = queue->args,
		.descriptors = queue->offloads != 0 ? 2048 : 64,
		.pool = tracked_pool(queue->offloads != 0 ? 2560 : 160, queue->room, 0),
		.max_lro = queue->max_lro,
		.rx_offloads = LRO | queue->offloads | offloads,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
	});
}

static void
close_merging(void)
{
	assert_int_equal(stats().ierrors + stats().oerrors + stats().imissed, 0);
	close_port();
	free_pools();
}

static void
finish_ip(const struct frame_layout *at, uint8_t ttl, uint8_t *frame)
{
	struct rte_ipv4_hdr *ipv4 = (void *)&frame[at->l3];
	struct rte_ipv6_hdr *ipv6 = (void *)&frame[at->l3];
	struct rte_tcp_hdr *tcp = (void *)&frame[at->l4];

	tcp->cksum = 0;
	if (frame[at->l3] >> 4 == 6) {
		ipv6->hop_limits = ttl;
		tcp->cksum = rte_ipv6_udptcp_cksum(ipv6, tcp);
		return;
	}
	ipv4->time_to_live = ttl;
	ipv4->hdr_checksum = 0;
	ipv4->hdr_checksum = rte_ipv4_cksum(ipv4);
	tcp->cksum = rte_ipv4_udptcp_cksum(ipv4, tcp);
}

static struct frame_layout
build(const struct connection *connection, const struct segment *segment, uint8_t *frame)
{
	struct shape shape = connection->shape;
	struct frame_layout at;
	struct rte_tcp_hdr *tcp;

	shape.transport = TCP;
	shape.tcp_flags = segment->push ? RTE_TCP_PSH_FLAG : 0;
	shape.length = frame_build(&shape, frame).payload + connection->options + segment->size;
	at = frame_build(&shape, frame);
	memset(&frame[at.payload], 1 /* no operation */, connection->options);
	at.payload += connection->options;
	memcpy(&frame[at.payload], &stream[segment->start], segment->size);

	tcp = (void *)&frame[at.l4];
	tcp->data_off = (at.payload - at.l4) / 4 << 4;
	tcp->sent_seq = rte_cpu_to_be_32(FIRST_SEQUENCE + segment->start);
	tcp->recv_ack = rte_cpu_to_be_32(segment->ack);
	tcp->rx_win = rte_cpu_to_be_16(segment->window);
	finish_ip(&at, segment->ttl, frame);
	return at;
}

static void
offer(const struct connection *connection, const struct segment *segments, unsigned int count)
{
	static uint8_t bytes[MAX_SEGMENTS][2048];
	struct verbs_sim_frame frames[MAX_SEGMENTS];

	for (unsigned int i = 0; i < count; i++) {
		frames[i].data = bytes[i];
		frames[i].length = build(connection, &segments[i], bytes[i]).length;
	}
	assert_int_equal(verbs_sim_inject(nic, frames, count), count);
}

static void
offer_evenly(const struct connection *connection, uint16_t size, unsigned int count)
{
	struct segment segments[MAX_SEGMENTS];

	for (unsigned int i = 0; i < count; i++)
		segments[i] = (struct segment){.start = i * size, .size = size, .ttl = 64};
	offer(connection, segments, count);
}

static bool
is_merged(const struct rte_mbuf *packet)
{
	return (packet->ol_flags & RTE_MBUF_F_RX_LRO) != 0;
}

static void
assert_is_segment(const struct rte_mbuf *packet, const struct connection *connection,
		  const struct segment *whole)
{
	const struct frame_layout at = build(connection, whole, expected);
	const char *reason = NULL;
	const uint8_t *bytes;

	ok(rte_mbuf_check(packet, 1, &reason));
	assert_int_equal(packet->pkt_len, at.length);
	bytes = rte_pktmbuf_read(packet, 0, at.length, actual);
	assert_memory_equal(bytes, expected, at.length);
	assert_true(connection->shape.network == IPV6 || frame_ip_sum_is_right(bytes, at.l3));
	assert_true(frame_l4_sum_is_right(bytes, at.l3, at.l4, at.length));
	if (!is_merged(packet))
		return;
	assert_int_equal(packet->l2_len, at.l3);
	assert_int_equal(packet->l3_len, at.l4 - at.l3);
	assert_int_equal(packet->l4_len, at.payload - at.l4);
}

static void
a_merged_packet_has_the_headers_of_the_whole(void **state __rte_unused)
{
	static const struct connection connections[] = {
		{.shape = {.network = IPV4}},
		{.shape = {.network = IPV6}},
		{.shape = {.network = IPV4, .vlan = 5}, .options = 12},
		{.shape = {.network = IPV6, .vlan = 5}, .options = 40},
	};
	/* The odd size makes the rest of the payload start in the middle of a word. */
	static const struct segment segments[] = {
		{.start = 0, .size = 1001, .ttl = 60, .ack = 100, .window = 500},
		{.start = 1001, .size = 1300, .ttl = 17, .ack = 100, .window = 900},
		{.start = 2301,
		 .size = 100,
		 .ttl = 61,
		 .ack = 0x1020304,
		 .window = 0x506,
		 .push = true},
	};
	static const struct segment whole = {
		.size = 2401, .ttl = 17, .ack = 0x1020304, .window = 0x506, .push = true};
	const uint64_t good = RTE_MBUF_F_RX_LRO | RTE_MBUF_F_RX_L4_CKSUM_GOOD;

	EACH(struct queue, queue, queues) {
		open_merging(queue, RTE_ETH_RX_OFFLOAD_CHECKSUM);
		EACH(struct connection, connection, connections) {
			struct rte_mbuf *packet;

			ok(rte_eth_stats_reset(port));
			offer(connection, segments, RTE_DIM(segments));
			packet = receive_one(NULL);
			assert_int_equal(packet->ol_flags &
						 (RTE_MBUF_F_RX_LRO | RTE_MBUF_F_RX_L4_CKSUM_MASK),
					 good);
			assert_int_equal(packet->packet_type & RTE_PTYPE_L4_MASK, RTE_PTYPE_L4_TCP);
			assert_is_segment(packet, connection, &whole);
			assert_int_equal(packet->tso_segsz, 801);
			assert_true(stats().ipackets == 1 && stats().ibytes == packet->pkt_len);
			rte_pktmbuf_free(packet);
		}
		close_merging();
	}
}

static void
a_merged_packet_keeps_its_tag_mark_and_exact_type(void **state __rte_unused)
{
	const struct queue exact[] = {{"ptype=exact", 0, 8192, 8192},
				      {"ptype=exact,mprq=1", 0, 8192, 8192}};

	EACH(struct queue, queue, exact) {
		struct rte_mbuf *packet;

		open_merging(queue, RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
		rule(0, PATTERN(ITEM(IPV4), ITEM(TCP)), ACTIONS(MARK(9), QUEUE(0)));
		offer_evenly(&(struct connection){.shape.vlan = 7}, MSS, 4);
		packet = receive_one(NULL);
		assert_true(is_merged(packet) && packet->vlan_tci == 7 &&
			    packet->hash.fdir.hi == 9);
		assert_int_equal(packet->packet_type,
				 RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_TCP);
		assert_is_segment(packet, &(struct connection){0},
				  &(struct segment){.size = 4 * MSS, .ttl = 64});
		assert_int_equal(packet->tso_segsz, MSS);
		rte_pktmbuf_free(packet);
		close_merging();
	}
}

static void
other_frames_pass_as_they_came(void **state __rte_unused)
{
	static const struct shape shapes[] = {
		{.length = 200},
		{.length = 200, .network = ARP},
		{.length = 200, .transport = TCP},
		{.length = 200, .transport = TCP, .options = true},
		{.length = 200, .transport = TCP, .bad_l4 = true},
		{.length = 200, .transport = TCP, .tcp_flags = RTE_TCP_FIN_FLAG},
	};

	EACH(struct queue, queue, queues) {
		open_merging(queue, 0);
		EACH(struct shape, shape, shapes) {
			struct rte_mbuf *packets[3];
			struct shape next = *shape;

			arrive(*shape, 3);
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 3), 3);
			for (; next.id < 3; next.id++) {
				assert_holds(packets[next.id], &next);
				assert_false(is_merged(packets[next.id]));
			}
			rte_pktmbuf_free_bulk(packets, 3);
		}
		close_merging();
	}
}

static void
send_on(struct rte_mbuf *packet, const struct connection *connection)
{
	const bool merged = is_merged(packet);

	packet->ol_flags &= RTE_MBUF_F_EXTERNAL;
	if (merged)
		packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG |
				    (connection->shape.network == IPV6 ? RTE_MBUF_F_TX_IPV6
								       : RTE_MBUF_F_TX_IPV4);
	assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 1);
	send_packet(packet);
}

/* Takes frames off the wire, and returns how far in the stream they reach. */
static uint32_t
follow_stream(const struct connection *connection, uint32_t done, uint16_t longest)
{
	const struct frame_layout at = build(connection, &(struct segment){0}, expected);
	const struct rte_tcp_hdr *tcp = (const void *)&actual[at.l4];
	ssize_t length;

	while ((length = verbs_sim_take_sent(nic, actual, sizeof(actual))) != 0) {
		/* Its IP header tells a short frame from its padding. */
		const uint8_t *ip = &actual[at.l3];
		const uint16_t end = connection->shape.network == IPV6
					     ? at.l4 + (ip[4] << 8 | ip[5])
					     : at.l3 + (ip[2] << 8 | ip[3]);

		assert_int_equal(length, RTE_MAX(end, 60));
		assert_in_range(end - at.payload, 1, longest);
		assert_int_equal(rte_be_to_cpu_32(tcp->sent_seq), FIRST_SEQUENCE + done);
		assert_memory_equal(&actual[at.payload], &stream[done], end - at.payload);
		assert_true(connection->shape.network == IPV6 ||
			    frame_ip_sum_is_right(actual, at.l3));
		assert_true(frame_l4_sum_is_right(actual, at.l3, at.l4, end));
		done += end - at.payload;
	}
	return done;
}

/* Returns how many packets were merged ones. */
static unsigned int
forward_random_stream(void)
{
	const unsigned int count = 1 + random_below(random_below(4) == 0 ? MAX_SEGMENTS : 12);
	const uint16_t mss = 64 + random_below(MSS - 63);
	struct connection connection = {.options = random_below(2) * 4 * random_below(11)};
	struct segment segments[MAX_SEGMENTS];
	struct rte_mbuf *packet;
	unsigned int merged = 0;
	uint32_t offered = 0;
	uint32_t done = 0;
	uint16_t longest = 0;

	connection.shape.network = random_below(2);
	connection.shape.vlan = random_below(2) * 5;
	for (unsigned int i = 0; i < count; i++) {
		segments[i] = (struct segment){.start = offered, .ack = i / 3, .window = i};
		segments[i].size = random_below(4) == 0 ? 1 + random_below(mss) : mss;
		segments[i].ttl = 1 + random_below(255);
		segments[i].push = random_below(30) == 0;
		offered += segments[i].size;
		longest = RTE_MAX(longest, segments[i].size);
	}
	offer(&connection, segments, count);
	while (rte_eth_rx_burst(port, 0, &packet, 1) == 1) {
		merged += is_merged(packet);
		send_on(packet, &connection);
		done = follow_stream(&connection, done, longest);
		clean_up(0);
	}
	assert_int_equal(done, offered);
	return merged;
}

static void
tso_makes_the_same_stream_of_it_in_frames_no_longer(void **state __rte_unused)
{
	const unsigned int streams = exhaustive ? 3000 : 100;

	EACH(struct queue, queue, queues) {
		unsigned int merged = 0;

		open_merging(queue, 0);
		for (unsigned int i = 0; i < streams; i++)
			merged += forward_random_stream();
		assert_true(merged > streams / 2);
		close_merging();
	}
}

static struct verbs_cqe *
waiting_cqe(uint32_t place)
{
	const struct verbs_mlx5_rxq *rxq = rte_eth_devices[port].data->rx_queues[0];

	return verbs_cq_at(&rxq->cq, rxq->cq.index + place);
}

/* One byte of the frame is changed, and its CQE then says that it is merged. */
static void
a_false_claim_of_merging_changes_no_byte(void **state __rte_unused)
{
	static const struct lie {
		struct shape shape;
		uint8_t offset;
		uint8_t value;
	} lies[] = {
		{.shape = {.network = ARP}},
		{.shape = {.length = 200}},
		{.shape = {.length = 200, .network = IPV6}},
		{.shape = {.length = 200, .transport = TCP, .tunnel = VXLAN}},
		{.shape = {.length = 200, .transport = TCP, .network = IPV6, .fragment = true}},
		{.shape = {.transport = TCP}, .offset = 14, .value = 0x4f},
		{.shape = {.transport = TCP}, .offset = 14, .value = 0x40},
		{.shape = {.transport = TCP}, .offset = 46, .value = 0xf0},
		{.shape = {.transport = TCP}, .offset = 46, .value = 0x00},
	};

	EACH(struct queue, queue, queues) {
		open_merging(queue, 0);
		EACH(struct lie, lie, lies) {
			const struct verbs_sim_frame frame = {
				expected, frame_build(&lie->shape, expected).length};
			struct rte_mbuf *packet;

			expected[lie->offset] = lie->value;
			assert_int_equal(verbs_sim_inject(nic, &frame, 1), 1);
			waiting_cqe(0)->lro_segments = 3;
			packet = receive_one(NULL);
			assert_false(is_merged(packet));
			assert_int_equal(packet->pkt_len, frame.length);
			assert_memory_equal(rte_pktmbuf_mtod(packet, void *), expected,
					    frame.length);
			rte_pktmbuf_free(packet);
		}
		close_merging();
	}
}

/* DPDK's commit 1787eb7b4d tells of a card that does so. */
static void
frames_of_one_wqe_may_complete_out_of_order(void **state __rte_unused)
{
	const struct connection connection = {0};
	const struct segment whole = {.size = 4 * MSS, .ttl = 64};
	const struct shape other = {.length = 300};

	EACH(struct queue, queue, queues) {
		if (strstr(queue->args, "mprq=1") == NULL)
			continue;
		open_merging(queue, 0);
		for (int round = 0; round < 3; round++) {
			struct rte_mbuf *packets[3];

			offer_evenly(&connection, MSS, 4);
			arrive(other, 1);
			arrive((struct shape){.id = 1, .length = 300}, 1);
			RTE_SWAP(*waiting_cqe(0), *waiting_cqe(1));
			assert_int_equal(rte_eth_rx_burst(port, 0, packets, 3), 3);
			assert_holds(packets[0], &other);
			assert_is_segment(packets[1], &connection, &whole);
			assert_holds(packets[2], &(struct shape){.id = 1, .length = 300});
			for (int i = 0; i < 3; i++)
				assert_false(RTE_MBUF_HAS_EXTBUF(packets[i]));
			rte_pktmbuf_free_bulk(packets, 3);
		}
		close_merging();
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest lro[] = {
		TEST(a_merged_packet_has_the_headers_of_the_whole),
		TEST(a_merged_packet_keeps_its_tag_mark_and_exact_type),
		TEST(other_frames_pass_as_they_came),
		TEST(tso_makes_the_same_stream_of_it_in_frames_no_longer),
		TEST(a_false_claim_of_merging_changes_no_byte),
		TEST(frames_of_one_wqe_may_complete_out_of_order),
	};

	return RUN_TESTS(lro);
}
