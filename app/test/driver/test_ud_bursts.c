/* SPDX-License-Identifier: BSD-3-Clause */

/* What the bursts of link=ud read in a frame: the flow that it belongs to, and who sent it. */

#include "rig_ud.h"

#define QUEUES 64
#define FIRST_QP 0x100
#define TRIES 6

static const struct rte_ether_addr host = {{2, 0, 0, 0, 7, 7}};
static const struct peer far = {.station = 40, .tag = TAG(FIRST_QP)};
static uint8_t frame[2048];

static void
deliver(const struct peer *from, const struct rte_ether_addr *source, uint16_t length)
{
	frame_build(&(struct shape){.from = source, .length = length}, frame);
	assert_int_equal(ud_deliver(from, ud_qp(port, 0), frame, length), 1);
}

static void
teach(const struct peer *from, const struct rte_ether_addr *source)
{
	deliver(from, source, 64);
	assert_int_equal(discard_frames(0), 1);
	ud_settle();
}

/* Tells the port that the host is behind a peer with this many queues. */
static void
list_queues(uint8_t count)
{
	const struct peer peer = {.station = far.station, .tag = far.tag | SEVERAL};
	struct {
		uint8_t header[4];
		rte_be32_t qps[QUEUES + 1];
	} message = {.header = {3, count}};

	for (uint32_t i = 0; i < count; i++)
		message.qps[i] = rte_cpu_to_be_32(FIRST_QP + i);
	teach(&peer, &host);
	assert_int_equal(
		ud_deliver(&(struct peer){.station = peer.station, .tag = peer.tag | NOTICE},
			   ud_qp(port, 0), &message, 4 + 4 * count),
		1);
	assert_int_equal(discard_frames(0), 0);
	ud_settle();
}

static struct datagram
next_sent(void)
{
	struct datagram sent;

	assert_true(ud_take(&sent));
	return sent;
}

/* Where the first bytes of frame[] go. The rest of it lies behind them in the mbuf. */
static uint32_t
qp_of(uint16_t length)
{
	struct rte_mbuf *packet = chain_of(frame, 200, 0, 1);

	rte_pktmbuf_trim(packet, 200 - length);
	send_packet(packet);
	return next_sent().destination_qp;
}

static bool
byte_decides(uint16_t length, size_t at)
{
	const uint32_t usual = qp_of(length);
	const uint8_t value = frame[at];
	bool decides = false;

	for (int i = 1; i <= TRIES && !decides; i++) {
		frame[at] = value + i;
		decides = qp_of(length) != usual;
	}
	frame[at] = value;
	return decides;
}

static bool
is_within(size_t at, size_t start, size_t size)
{
	return at >= start && at < start + size;
}

/* Of all bytes that say nothing of what follows, just the addresses and the ports decide. */
static void
check_flow(struct frame_layout at, bool ipv4, bool ports)
{
	for (size_t i = 6; i < at.length; i++) {
		const bool address =
			ipv4 ? is_within(i, at.l3 + 12, 8) : is_within(i, at.l3 + 8, 32);

		if (is_within(i, 12, at.l3 - 12 + 1) || is_within(i, at.l3 + 6, ipv4 ? 4 : 1))
			continue;
		if (byte_decides(at.length, i) != (address || (ports && is_within(i, at.l4, 4))))
			fail_msg("byte %zu, with IP at %u", i, at.l3);
	}
}

static void
insert(struct frame_layout *at, size_t where, size_t size)
{
	memmove(&frame[where + size], &frame[where], at->length - where);
	at->l3 += where < at->l3 ? size : 0;
	at->l4 += size;
	at->length += size;
}

static void
a_flow_is_the_addresses_and_the_ports_if_every_fragment_has_them(void **state __rte_unused)
{
	static const struct {
		struct shape shape;
		bool ports;
	} cases[] = {
		{{.transport = UDP}, true},
		{{.transport = TCP, .options = true, .vlan = 5}, true},
		{{.transport = ICMP}, false},
		{{.fragment = true}, false},
		{{.first_fragment = true}, false},
		{{.network = IPV6}, true},
		{{.network = IPV6, .transport = TCP, .vlan = 5}, true},
		{{.network = IPV6, .first_fragment = true}, false},
	};
	struct frame_layout at;

	open_port(&(struct setup){0});
	list_queues(QUEUES);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct shape shape = cases[i].shape;

		shape.to = &host;
		check_flow(frame_build(&shape, frame), shape.network == IPV4, cases[i].ports);
	}

	/* SCTP behind two tags and the longest IPv4 header. */
	at = frame_build(&(struct shape){.to = &host, .vlan = 5}, frame);
	insert(&at, 12, 4);
	memcpy(&frame[12], (uint8_t[]){0x88, 0xa8}, 2);
	insert(&at, at.l4, 40);
	frame[at.l3] = 0x4f;
	frame[at.l3 + 9] = IPPROTO_SCTP;
	check_flow(at, true, true);
}

static void
a_frame_is_hashed_by_the_headers_that_it_holds_whole(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	list_queues(QUEUES);
	for (enum frame_network network = IPV4; network <= ARP; network++) {
		const struct frame_layout at = frame_build(
			&(struct shape){.to = &host, .network = network, .vlan = 5, .length = 100},
			frame);

		for (uint16_t length = 14; length < 70; length++) {
			const bool has_ip = network != ARP && length >= at.l4;

			assert_int_equal(byte_decides(length, 11), !has_ip);
			assert_int_equal(byte_decides(length, at.l3 + 15), has_ip);
			assert_int_equal(byte_decides(length, at.l4 + 1),
					 has_ip && length >= at.l4 + 4);
			assert_false(byte_decides(length, length));
		}
	}
}

static void
a_flow_goes_to_one_queue_whatever_its_burst_and_its_mbufs(void **state __rte_unused)
{
	uint32_t qps[40];
	uint64_t reached = 0;

	open_port(
		&(struct setup){.descriptors = 128, .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	list_queues(3);
	for (size_t first = 0; first <= 40; first += 5) {
		struct rte_mbuf *packets[RTE_DIM(qps)];

		for (unsigned int flow = 0; flow < RTE_DIM(qps); flow++) {
			frame_build(&(struct shape){.to = &host, .flow = flow}, frame);
			if (first == 0)
				qps[flow] = qp_of(64);
			packets[flow] = chain_of(frame, 64, first, first == 0 ? 1 : 2);
		}
		assert_int_equal(rte_eth_tx_burst(port, 0, packets, 40), 40);
		clean_up(0);
		EACH(uint32_t, qp, qps) {
			assert_int_equal(next_sent().destination_qp, *qp);
			reached |= RTE_BIT64(*qp - FIRST_QP);
		}
	}
	assert_int_equal(reached, 7);
}

static void
a_list_of_more_queues_than_a_port_can_have_is_malformed(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	list_queues(QUEUES + 1);
	assert_int_equal(xstat("rx_malformed"), 1);
	assert_int_equal(logged("not of wire format 1"), 1);
	list_queues(QUEUES);
	assert_int_equal(xstat("rx_malformed"), 1);
}

static void
a_datagram_that_just_fills_an_mbuf_is_not_oversize(void **state __rte_unused)
{
	const struct peer controlling = {.station = 40, .tag = far.tag | NOTICE};

	open_port(&(struct setup){.mtu = 900, .pool = tracked_pool(255, 1000, 0)});
	for (uint16_t length = 1000; length <= 1001; length++) {
		/* It is not the first of its burst. */
		deliver(&far, &host, 64);
		deliver(&far, &host, length);
		memset(frame, 0, length);
		assert_int_equal(ud_deliver(&controlling, ud_qp(port, 0), frame, length), 1);
		assert_int_equal(discard_frames(0), 1 + (length == 1000));
		assert_int_equal(xstat("rx_oversize"), 2 * (length - 1000));
	}
	assert_int_equal(xstat("rx_malformed"), 0);
	assert_int_equal(stats().ibytes, 64 + 1000 + 64);
}

static void
frames_of_a_run_have_their_own_lengths(void **state __rte_unused)
{
	struct rte_mbuf *packets[30];

	open_port(&(struct setup){0});
	/* Often enough for a run to meet the ring's end. */
	for (unsigned int round = 1; round <= 5; round++) {
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			deliver(&far, &host, 60 + i);
		assert_int_equal(rte_eth_rx_burst(port, 0, packets, 30), 30);
		for (unsigned int i = 0; i < RTE_DIM(packets); i++) {
			assert_holds(packets[i], &(struct shape){.from = &host, .length = 60 + i});
			assert_int_equal(packets[i]->ol_flags | packets[i]->packet_type, 0);
		}
		rte_pktmbuf_free_bulk(packets, 30);
		assert_int_equal(stats().ipackets, round * 30);
		assert_int_equal(stats().ibytes, round * (30 * 60 + 29 * 15));
	}
}

static void
every_sender_in_a_burst_is_learned(void **state __rte_unused)
{
	static const char *const fabrics[] = {"mlx5_0", "ib"};
	static const struct rte_ether_addr neighbour = {{2, 0, 0, 0, 7, 8}};
	const struct peer moved = {.station = 41, .tag = far.tag};

	EACH(const char *, fabric, fabrics) {
		use_nic(*fabric);
		open_port(&(struct setup){0});
		teach(&far, &host);
		deliver(&far, &host, 64);
		deliver(&far, &neighbour, 64);
		assert_int_equal(discard_frames(0), 2);
		ud_settle();
		deliver(&far, &host, 64);
		deliver(&moved, &host, 64);
		assert_int_equal(discard_frames(0), 2);
		ud_settle();
		assert_int_equal(send_frames(0, (struct shape){.to = &neighbour}, 1), 1);
		assert_int_equal(next_sent().destination_mac[5], far.station);
		assert_int_equal(send_frames(0, (struct shape){.to = &host}, 1), 1);
		assert_int_equal(next_sent().destination_mac[5], moved.station);
		close_port();
	}
}

static void
a_source_that_no_host_can_have_is_heard_and_not_learned(void **state __rte_unused)
{
	static const struct rte_ether_addr sources[] = {{{0}}, {{1, 0, 0, 0, 0, 2}}};
	unsigned int objects;

	open_port(&(struct setup){0});
	objects = verbs_sim_live_objects();
	EACH(struct rte_ether_addr, source, sources)
		teach(&far, source);
	assert_int_equal(verbs_sim_live_objects(), objects);
}

static void
each_frame_for_the_whole_group_is_counted(void **state __rte_unused)
{
	open_port(&(struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	ok(rte_eth_dev_rx_queue_stop(port, 0));
	for (unsigned int round = 1; round <= 12; round++) {
		assert_int_equal(send_frames(0, (struct shape){.to = &host}, 7), 7);
		assert_int_equal(send_frames(0, (struct shape){0}, 3), 3);
		frame_build(&(struct shape){.to = &host}, frame);
		send_packet(chain_of(frame, 64, 3, 2));
		assert_int_equal(xstat("tx_flooded"), round * 8);
		assert_int_equal(stats().opackets, round * 11);
	}
}

static void
exact_types_are_read_from_the_frame(void **state __rte_unused)
{
	struct rte_mbuf *packet;

	open_port(&(struct setup){.args = "ptype=exact"});
	deliver(&far, &host, 64);
	packet = receive_one(NULL);
	assert_int_equal(packet->packet_type,
			 RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4 | RTE_PTYPE_L4_UDP);
	rte_pktmbuf_free(packet);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest bursts[] = {
		TEST(a_flow_is_the_addresses_and_the_ports_if_every_fragment_has_them),
		TEST(a_frame_is_hashed_by_the_headers_that_it_holds_whole),
		TEST(a_flow_goes_to_one_queue_whatever_its_burst_and_its_mbufs),
		TEST(a_list_of_more_queues_than_a_port_can_have_is_malformed),
		TEST(a_datagram_that_just_fills_an_mbuf_is_not_oversize),
		TEST(frames_of_a_run_have_their_own_lengths),
		TEST(every_sender_in_a_burst_is_learned),
		TEST(a_source_that_no_host_can_have_is_heard_and_not_learned),
		TEST(each_frame_for_the_whole_group_is_counted),
		TEST(exact_types_are_read_from_the_frame),
	};

	return RUN_TESTS(bursts);
}
