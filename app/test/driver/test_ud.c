/* SPDX-License-Identifier: BSD-3-Clause */

/* The protocol of link=ud. Numbers of the wire format are written out, since it is frozen. */

#include <rte_bus_vdev.h>

#include "datapath/mlx5/rxq.h"
#include "device/netdev.h"
#include "rig_ud.h"

#define EPOCH 0x03000000

static const struct rte_ether_addr host = {{2, 0, 0, 0, 7, 7}};
static const struct rte_ether_addr everyone = {{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};
static const struct peer far = {.station = 40, .tag = TAG(0x123456)};
static const char *const fabrics[] = {"mlx5_0", "ib"};
static uint8_t frame[FRAME_MAX_LENGTH];

/* Returns the port's HELLO. */
static struct datagram
open_on(const char *name, struct setup setup)
{
	struct datagram hello;

	use_nic(name);
	open_port(&setup);
	verbs_sim_step();
	assert_true(ud_take(&hello));
	assert_int_equal(discard_frames(0), 0);
	return hello;
}

/* A frame from this host, behind this peer. Returns whether the application got it. */
static bool
hear(const struct peer *peer, const struct rte_ether_addr *from, struct shape shape)
{
	uint16_t length = frame_build(&shape, frame).length;

	memcpy(&frame[RTE_ETHER_ADDR_LEN], from, sizeof(*from));
	assert_int_equal(
		ud_deliver(peer, peer->no_grh ? ud_qp(port, 0) : MULTICAST_QP, frame, length), 1);
	return discard_frames(0) == 1;
}

static void
teach(const struct peer *peer, const struct rte_ether_addr *from)
{
	assert_true(hear(peer, from, (struct shape){0}));
	ud_settle();
}

static void
notify(struct peer peer, const void *notice, uint32_t length)
{
	peer.tag |= NOTICE;
	assert_int_equal(ud_deliver(&peer, MULTICAST_QP, notice, length), 1);
	assert_int_equal(discard_frames(0), 0);
	ud_settle();
}

/* Sends a frame, and returns its datagram. */
static struct datagram
probe_with(struct shape shape)
{
	struct datagram datagram;

	assert_int_equal(send_frames(0, shape, 1), 1);
	do
		assert_true(ud_take(&datagram));
	while ((datagram.immediate & NOTICE) != 0);
	assert_int_equal(datagram.length, frame_build(&shape, frame).length);
	assert_memory_equal(datagram.payload, frame, datagram.length);
	assert_int_equal(discard_frames(0), 0);
	return datagram;
}

static uint32_t
qp_for(const struct rte_ether_addr *to)
{
	return probe_with((struct shape){.to = to}).destination_qp;
}

static bool
stepped_and_taken(struct datagram *datagram)
{
	verbs_sim_step();
	return ud_take(datagram);
}

static void
the_wire_format_is_version_1(void **state __rte_unused)
{
	struct datagram sent = open_on("mlx5_0", (struct setup){.args = "group=239.1.2.3"});
	const uint32_t qp = ud_qp(port, 0);
	uint8_t list[] = {3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};

	assert_int_equal(sent.immediate & ~EPOCH, 0x18000000 | qp);
	assert_int_equal(sent.length, 4);
	assert_memory_equal(sent.payload, "\x01\x00\x00\x00", 4);
	sent = probe_with((struct shape){.length = 61});
	assert_true(sent.has_immediate);
	assert_int_equal(sent.immediate & ~EPOCH, 0x10000000 | qp);
	assert_int_equal(sent.qkey, 0x01234567);
	assert_int_equal(sent.destination_qp, 0xffffff);
	assert_memory_equal(&sent.destination.s6_addr[10], "\xff\xff\xef\x01\x02\x03", 6);
	close_port();

	sent = open_on("mlx5_0", (struct setup){.queues = 2});
	assert_int_equal(sent.immediate & ~EPOCH, 0x1c000000 | ud_qp(port, 0));
	assert_memory_equal(&sent.destination.s6_addr[12], "\xef\xff\x56\x01", 4);
	notify(far, "\x02\x00\x00\x00", 4);
	AWAIT(stepped_and_taken(&sent));
	for (size_t i = 0; i < 8; i++)
		list[4 + i] = ud_qp(port, i / 4) >> (24 - i % 4 * 8);
	assert_int_equal(sent.destination_qp, 0xffffff);
	assert_int_equal(sent.length, sizeof(list));
	assert_memory_equal(sent.payload, list, sizeof(list));
	teach(&(struct peer){.station = 40, .tag = 0x14000abc}, &host);
	AWAIT(stepped_and_taken(&sent));
	assert_int_equal(sent.destination_qp, 0xabc);
	assert_int_equal(sent.length, 4);
	assert_memory_equal(sent.payload, "\x02\x00\x00\x00", 4);
}

static void
a_frame_lands_in_place_and_claims_nothing(void **state __rte_unused)
{
	static const uint16_t lengths[] = {14, 15, 60, 1514, 2048};

	EACH(const char *, fabric, fabrics) {
		open_on(*fabric, (struct setup){0});
		EACH(uint16_t, length, lengths) {
			struct rte_mbuf *packet;

			frame_build(&(struct shape){.length = 2048, .id = *length}, frame);
			assert_int_equal(ud_deliver(&far, ud_qp(port, 0), frame, *length), 1);
			packet = receive_one(NULL);
			assert_true(packet->pkt_len == *length && packet->data_len == *length);
			assert_true(packet->ol_flags == 0 && packet->packet_type == 0);
			assert_int_equal(packet->data_off, RTE_PKTMBUF_HEADROOM);
			assert_memory_equal(rte_pktmbuf_mtod(packet, void *), frame, *length);
			/* The last byte of the source address, in an IPv4 header or in a GRH. */
			assert_int_equal(
				rte_pktmbuf_mtod(packet, uint8_t *)[fabric == fabrics ? -5 : -17],
				far.station);
			rte_pktmbuf_free(packet);
		}
		close_port();
	}
}

static void
a_sender_is_learned_and_followed_when_it_moves(void **state __rte_unused)
{
	for (int kind = 0; kind < 3; kind++) {
		struct peer peer = {.station = 40, .tag = TAG(0x123456), .no_grh = kind == 2};
		const enum datagram_form forms[] = {FORM_ROCE_IPV4, FORM_IB_GLOBAL, FORM_IB_LOCAL};

		open_on(fabrics[kind != 0], (struct setup){0});
		assert_int_equal(qp_for(&host), MULTICAST_QP);
		for (; peer.station < 42; peer.station++, peer.tag++) {
			struct datagram sent;
			uint64_t calls;

			teach(&peer, &host);
			teach(&peer, &everyone);
			calls = counter("calls");
			sent = probe_with((struct shape){.to = &host});
			assert_int_equal(sent.form, forms[kind]);
			assert_int_equal(sent.destination_qp, peer.tag & 0xffffff);
			assert_int_equal(sent.destination_mac[5], peer.station);
			assert_true(kind == 2 || sent.destination.s6_addr[15] == peer.station);
			assert_true(hear(&peer, &host, (struct shape){0}));
			assert_int_equal(qp_for(&everyone), MULTICAST_QP);
			assert_int_equal(qp_for(NULL), MULTICAST_QP);
			assert_int_equal(counter("calls"), calls);
		}
		assert_int_equal(xstat("tx_flooded"), 5);
		close_port();
	}
}

static void
a_peer_is_forgotten_when_it_restarts_or_falls_silent(void **state __rte_unused)
{
	uint64_t heard_at;
	unsigned int objects;

	open_on("mlx5_0", (struct setup){0});
	teach(&far, &host);
	notify((struct peer){.station = 41, .tag = TAG(9)}, "\x01\x00\x00\x00", 4);
	assert_int_equal(qp_for(&host), 0x123456);
	notify((struct peer){.station = 40, .tag = TAG(9)}, "\x01\x00\x00\x00", 4);
	assert_int_equal(qp_for(&host), MULTICAST_QP);
	teach(&(struct peer){.station = 40, .tag = TAG(9)}, &host);
	assert_int_equal(qp_for(&host), 9);
	close_port();

	open_on("mlx5_0", (struct setup){.args = "age_ms=200"});
	objects = verbs_sim_live_objects();
	heard_at = rte_get_timer_cycles();
	teach(&far, &host);
	assert_int_equal(verbs_sim_live_objects(), objects + 1);
	AWAIT(qp_for(&host) == MULTICAST_QP);
	assert_true(rte_get_timer_cycles() - heard_at >= rte_get_timer_hz() / 1000 * 195);
	AWAIT(verbs_sim_live_objects() == objects);
	close_port();

	open_on("mlx5_0", (struct setup){.args = "age_ms=0"});
	teach(&far, &host);
	assert_int_equal(qp_for(&host), MULTICAST_QP);
}

static void
a_sender_without_a_way_back_is_still_heard(void **state __rte_unused)
{
	uint64_t calls;

	open_on("mlx5_0", (struct setup){0});
	fault("call-error,errno=ETIMEDOUT,command=create-ah");
	teach(&far, &host);
	calls = counter("calls");
	teach(&far, &host);
	assert_int_equal(counter("calls"), calls);
	assert_int_equal(qp_for(&host), MULTICAST_QP);
}

static void
no_datagram_stops_the_port_or_grows_its_tables(void **state __rte_unused)
{
	unsigned int objects;
	size_t memory = 0;

	open_on("mlx5_0", (struct setup){.args = "ptype=exact"});
	objects = verbs_sim_live_objects();
	for (unsigned int i = 0; i < 20000; i++) {
		uint32_t length = i <= 4096 ? i : random_below(i % 2 == 0 ? 300 : 20);
		struct peer peer = {.station = 2 + random_below(250),
				    .tag = random_below(UINT32_MAX),
				    .no_immediate = random_below(20) == 0};

		if (random_below(10) != 0)
			peer.tag = 0x10000000 | (peer.tag & 0x0fffffff);
		for (uint32_t at = 0; at < RTE_MIN(length, 300U); at++)
			frame[at] = random_below(at < 2 ? 5 + at * 70 : 256);
		/* A HELLO would make room again. */
		frame[0] += frame[0] == 1 && i > 4096;
		assert_int_equal(ud_deliver(&peer, MULTICAST_QP, frame, length), 1);
		assert_int_equal(discard_frames(0), !peer.no_immediate && peer.tag >> 27 == 2 &&
							    length >= 14 && length <= 2048);
		if (i % 256 == 0)
			ud_settle();
		if (i == 15000) {
			set("keep-sent=0");
			memory = memory_in_use();
		}
	}
	assert_in_range(verbs_sim_live_objects() - objects, 500, 1022);
	assert_true(memory_in_use() <= memory + 16384);
	assert_true(xstat("rx_oversize") > 1000 && xstat("rx_malformed") > 1000);
	assert_int_equal(stats().ierrors, xstat("rx_oversize") + xstat("rx_malformed"));
	assert_int_equal(xstat("rx_recoveries"), 0);
	assert_true(hear(&far, &host, (struct shape){0}));
}

static void
a_port_hears_its_neighbour_on_the_device_but_never_itself(void **state __rte_unused)
{
	EACH(const char *, fabric, fabrics) {
		uint16_t first;
		uint16_t second;
		char args[64];

		open_on(*fabric, (struct setup){0});
		first = port;
		snprintf(args, sizeof(args), "dev=%s,link=ud,drain_us=50,rings=%s", *fabric,
			 is_direct() ? "verbs" : "direct");
		ok(rte_vdev_init("net_verbs1", args));
		ok(rte_eth_dev_get_port_by_name("net_verbs1", &second));
		port = second;
		start_port(&(struct setup){.filtered = true});
		for (int turn = 0; turn < 2; turn++) {
			assert_int_equal(send_frames(0, (struct shape){.to = &everyone}, 20), 20);
			assert_int_equal(discard_frames(0), 0);
			assert_int_equal(stats().ierrors, 0);
			port = turn == 0 ? first : second;
			expect_frames(0, (struct shape){.to = &everyone}, 20);
		}
		ok(rte_vdev_uninit("net_verbs1"));
		close_port();
	}
}

static bool
passes(const struct rte_ether_addr *to)
{
	return hear(&far, &host, (struct shape){.to = to});
}

static void
mac_filters_apply(void **state __rte_unused)
{
	struct rte_ether_addr groups[] = {{{1, 0, 0x5e, 0, 0, 1}}, {{1, 0, 0x5e, 0, 0, 2}}};
	struct rte_ether_addr extra = {{2, 1, 1, 1, 1, 1}};
	struct rte_ether_addr own;

	open_on("mlx5_0", (struct setup){.filtered = true});
	ok(rte_eth_macaddr_get(port, &own));
	assert_true(passes(&own) && passes(&everyone));
	assert_false(passes(&extra) || passes(&groups[0]) || passes(&(struct rte_ether_addr){{0}}));
	assert_int_equal(xstat("rx_filtered"), 3);
	ok(rte_eth_dev_mac_addr_add(port, &extra, 0));
	ok(rte_eth_dev_set_mc_addr_list(port, groups, 1));
	assert_true(passes(&extra) && passes(&groups[0]) && !passes(&groups[1]));
	ok(rte_eth_dev_mac_addr_remove(port, &extra));
	ok(rte_eth_allmulticast_enable(port));
	assert_true(!passes(&extra) && passes(&groups[1]));
	ok(rte_eth_dev_default_mac_addr_set(port, &extra));
	assert_true(passes(&extra) && !passes(&own));
	ok(rte_eth_promiscuous_enable(port));
	assert_true(passes(&own));
}

/* As on link=eth: neighbour discovery needs groups that few applications list. */
static void
ipv6_multicast_arrives_without_being_listed(void **state __rte_unused)
{
	static const struct rte_ether_addr ipv6_groups[] = {{{0x33, 0x33, 0, 0, 0, 1}},
							    {{0x33, 0x33, 0xff, 1, 2, 3}}};
	static const struct rte_ether_addr others[] = {
		{{0x33, 0x32, 0, 0, 0, 1}}, {{0x31, 0x33, 0, 0, 0, 1}}, {{0x32, 0x33, 0, 0, 0, 1}}};

	EACH(const char *, fabric, fabrics) {
		open_on(*fabric, (struct setup){.filtered = true});
		EACH(struct rte_ether_addr, group, ipv6_groups)
			assert_true(passes(group));
		EACH(struct rte_ether_addr, other, others)
			assert_false(passes(other));
		close_port();
	}
}

/* An application takes an empty burst for an empty queue, and may go to sleep. */
static void
a_short_burst_looks_past_filtered_frames(void **state __rte_unused)
{
	const struct rte_ether_addr *to[] = {&host, &host, &everyone};
	struct rte_mbuf *packet;

	open_on("mlx5_0", (struct setup){.filtered = true});
	for (size_t i = 0; i < RTE_DIM(to); i++) {
		uint16_t length = frame_build(&(struct shape){.to = to[i]}, frame).length;

		assert_int_equal(ud_deliver(&far, MULTICAST_QP, frame, length), 1);
	}
	assert_int_equal(rte_eth_rx_burst(port, 0, &packet, 1), 1);
	rte_pktmbuf_free(packet);
	assert_int_equal(xstat("rx_filtered"), 2);
}

static void
flows_are_spread_over_the_queues_that_a_peer_lists(void **state __rte_unused)
{
	static const uint8_t list[] = {3, 4, 0, 0, 0, 0,  0, 8, 0, 0,
				       0, 9, 0, 0, 0, 10, 0, 0, 0, 11};
	const struct peer peer = {.station = 40, .tag = TAG(8) | SEVERAL};
	struct datagram asked;

	open_on("ib", (struct setup){0});
	teach(&peer, &host);
	/* It goes on asking, and uses the first queue meanwhile. */
	for (int i = 0; i < 2; i++)
		AWAIT(stepped_and_taken(&asked) && asked.payload[0] == 2);
	notify(peer, list, sizeof(list) - 1);
	for (uint16_t flow = 0; flow < 16; flow++)
		assert_int_equal(
			probe_with((struct shape){.to = &host, .flow = flow}).destination_qp, 8);
	notify(peer, list, sizeof(list));
	for (enum frame_network network = IPV4; network <= IPV6; network++) {
		unsigned int flows[4] = {0};

		for (uint16_t flow = 0; flow < 200; flow++) {
			struct shape shape = {
				.to = &host, .flow = flow, .network = network, .length = 100};
			uint32_t qp = probe_with(shape).destination_qp;

			assert_in_range(qp, 8, 11);
			flows[qp - 8]++;
			shape.id = 1;
			shape.vlan = 5;
			shape.length = 300;
			shape.options = network == IPV4;
			assert_int_equal(probe_with(shape).destination_qp, qp);
		}
		EACH(unsigned int, count, flows)
			assert_in_range(*count, 25, 75);
	}
	teach(&(struct peer){.station = 40, .tag = peer.tag | EPOCH}, &host);
	for (uint16_t flow = 0; flow < 16; flow++)
		assert_int_equal(
			probe_with((struct shape){.to = &host, .flow = flow}).destination_qp, 8);
}

static void
one_queue_hears_the_group_and_a_new_queue_is_announced(void **state __rte_unused)
{
	struct datagram hello = open_on("mlx5_0", (struct setup){.queues = 3});

	for (uint16_t queue = 0; queue < 3; queue++) {
		uint32_t before = hello.immediate;

		ok(rte_eth_dev_rx_queue_stop(port, queue));
		ok(rte_eth_rx_queue_setup(port, queue, 64, 0, NULL, pool));
		ok(rte_eth_dev_rx_queue_start(port, queue));
		assert_true(stepped_and_taken(&hello) && hello.payload[0] == 1);
		assert_int_not_equal(hello.immediate & EPOCH, before & EPOCH);
		assert_int_equal(hello.immediate & 0xffffff, ud_qp(port, 0));
		assert_true(hear(&far, &everyone, (struct shape){0}));
		assert_int_equal(discard_frames(1) + discard_frames(2), 0);
	}
}

static void
chains_and_shared_mbufs_are_sent_unwritten(void **state __rte_unused)
{
	const struct shape shape = {.to = &host, .length = 1000};

	open_on("mlx5_0", (struct setup){.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS});
	teach(&far, &host);
	/* Often enough for WQEs of every size to cross the end of the ring. */
	for (unsigned int round = 0; round < 300; round++) {
		struct rte_mbuf *whole = packet_of(pool, &shape);
		struct rte_mbuf *packet = rte_pktmbuf_clone(whole, pool);
		uint8_t before[RTE_PKTMBUF_HEADROOM + 1000];
		struct datagram sent;

		memcpy(before, whole->buf_addr, sizeof(before));
		for (unsigned int parts = 1; parts <= round % 12; parts++) {
			struct rte_mbuf *last = rte_pktmbuf_lastseg(packet);
			struct rte_mbuf *rest = rte_pktmbuf_clone(whole, pool);
			uint16_t kept = random_below(20);

			rte_pktmbuf_adj(rest, whole->data_len - last->data_len + kept);
			ok(rte_pktmbuf_trim(packet, last->data_len - kept));
			ok(rte_pktmbuf_chain(packet, rest));
		}
		send_packet(packet);
		assert_true(ud_take(&sent) && sent.destination_qp == 0x123456 &&
			    sent.length == 1000);
		assert_memory_equal(sent.payload, &before[RTE_PKTMBUF_HEADROOM], 1000);
		assert_memory_equal(whole->buf_addr, before, sizeof(before));
		rte_pktmbuf_free(whole);
	}
	set("keep-sent=0");
	for (unsigned int sent = 0; sent < UINT16_MAX; sent += 25)
		assert_int_equal(send_frames(0, (struct shape){.to = &host}, 25), 25);
	assert_int_equal(stats().oerrors + xstat("tx_flooded"), 0);
}

static bool
is_refused(uint16_t length)
{
	uint64_t errors = stats().oerrors;
	uint64_t lost = counter("tx-dropped");

	assert_int_equal(send_frames(0, (struct shape){.length = length}, 1), 1);
	discard_frames(0);
	return stats().oerrors != errors && counter("tx-dropped") == lost;
}

static void
the_mtu_follows_the_fabric(void **state __rte_unused)
{
	struct rte_eth_dev_info info;
	char interface[IF_NAMESIZE];
	struct rte_mbuf *packet;

	use_nic("pci");
	ok(probe(NULL));
	ok(rte_eth_dev_info_get(port, &info));
	assert_non_null(if_indextoname(info.if_index, interface));
	assert_int_equal(configure(&(struct setup){0}), -EINVAL);
	assert_int_equal(logged("mtu 2144` on every host of the group, or use an MTU of 1006"), 1);
	assert_int_equal(configure(&(struct setup){.mtu = 1007}), -EINVAL);
	ok(configure(&(struct setup){.mtu = 1006}));
	ok(set_up_queues(&(struct setup){0}));
	ok(rte_eth_dev_start(port));
	assert_int_equal(verbs_netdev_mtu(interface), 1500);
	assert_true(!is_refused(1024) && is_refused(1025));
	assert_int_equal(logged("longer than a datagram"), 1);
	packet = packet_of(pool, &(struct shape){.length = 1025});
	assert_int_equal(rte_eth_tx_prepare(port, 0, &packet, 1), 0);
	rte_pktmbuf_free(packet);
	assert_int_equal(rte_eth_dev_set_mtu(port, 1500), -EINVAL);
	ok(verbs_netdev_set_mtu(interface, 2144));
	ok(rte_eth_dev_set_mtu(port, 1500));
	assert_false(is_refused(1518));
	ok(verbs_netdev_set_mtu(interface, 1500));
	AWAIT(is_refused(1518));
}

static void
a_port_joins_when_its_link_comes_up(void **state __rte_unused)
{
	use_nic("ib");
	fault("link-down");
	open_port(&(struct setup){0});
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 0);
	fault("call-error,errno=EAGAIN,command=join-group");
	fault("link-up");
	AWAIT(send_frames(0, (struct shape){0}, 1) == 1);
	assert_int_equal(logged("cannot join the group 239.255.86.1"), 1);
	assert_true(hear(&far, &host, (struct shape){0}));
	fault("link-down");
	await_event(RTE_ETH_EVENT_INTR_LSC, 2);
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 0);
	fault("link-up");
	await_event(RTE_ETH_EVENT_INTR_LSC, 3);
	assert_int_equal(send_frames(0, (struct shape){0}, 1), 1);
}

/* The simulator has no subnet manager that could cause the event. */
static void
ask_to_join_again(void)
{
	rte_atomic_fetch_add_explicit(&verbs_port_by_id(port)->device->events.address_changes, 1,
				      rte_memory_order_relaxed);
}

static void
a_port_that_gets_a_new_address_joins_again(void **state __rte_unused)
{
	struct datagram hello = open_on("ib", (struct setup){0});

	teach(&far, &host);
	ask_to_join_again();
	AWAIT(stepped_and_taken(&hello));
	assert_int_equal(hello.payload[0], 1);
	assert_int_equal(qp_for(&host), MULTICAST_QP);
	teach(&far, &host);
	assert_int_equal(qp_for(&host), 0x123456);
}

/* The group's address stays the same, so nothing depends on the kernel's attaching it anew. */
static void
joining_again_leaves_the_queue_in_its_group(void **state __rte_unused)
{
	struct datagram hello = open_on("ib", (struct setup){0});

	fault("call-error,command=attach-mcast,errno=ENOMEM,count=0");
	ask_to_join_again();
	AWAIT(stepped_and_taken(&hello));
	assert_int_equal(discard_frames(0), 0);
	assert_true(hear(&far, &host, (struct shape){0}));
}

static void
a_join_that_cannot_read_the_port_changes_nothing(void **state __rte_unused)
{
	struct datagram hello = open_on("ib", (struct setup){0});
	const unsigned int objects = verbs_sim_live_objects();

	teach(&far, &host);
	fault("call-error,command=query-port,errno=ENOMEM,count=0");
	ask_to_join_again();
	AWAIT(logged("cannot query the port") != 0);
	assert_int_equal(qp_for(&host), 0x123456);
	assert_true(hear(&far, &host, (struct shape){0}));
	fault("none");
	AWAIT(stepped_and_taken(&hello));
	AWAIT(verbs_sim_live_objects() == objects);
}

static void
a_new_first_queue_that_the_group_refuses_can_be_tried_again(void **state __rte_unused)
{
	static const char *const commands[] = {"attach-mcast", "detach-mcast"};

	EACH(const char *, command, commands) {
		struct datagram hello = open_on("mlx5_0", (struct setup){0});
		unsigned int objects = verbs_sim_live_objects();

		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_rx_queue_setup(port, 0, 128, 0, NULL, pool));
		fault("call-error,command=%s,errno=ENOMEM,count=0", *command);
		assert_int_equal(rte_eth_dev_rx_queue_start(port, 0), -ENOMEM);
		assert_int_equal(rte_eth_dev_rx_queue_start(port, 0), -ENOMEM);
		assert_true(rte_mempool_full(pool));
		assert_false(stepped_and_taken(&hello));
		fault("none");
		ok(rte_eth_dev_rx_queue_start(port, 0));
		assert_int_equal(verbs_sim_live_objects(), objects);
		assert_true(stepped_and_taken(&hello));
		assert_int_equal(discard_frames(0), 0);
		assert_true(hear(&far, &host, (struct shape){0}));
		close_port();
	}
}

static void
or_the_port_can_be_stopped_instead(void **state __rte_unused)
{
	static const char *const commands[] = {"attach-mcast", "detach-mcast"};

	EACH(const char *, command, commands) {
		open_on("mlx5_0", (struct setup){0});
		ok(rte_eth_dev_rx_queue_stop(port, 0));
		ok(rte_eth_rx_queue_setup(port, 0, 128, 0, NULL, pool));
		fault("call-error,command=%s,errno=ENOMEM,count=0", *command);
		assert_int_equal(rte_eth_dev_rx_queue_start(port, 0), -ENOMEM);
		fault("none");
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
		verbs_sim_step();
		assert_int_equal(discard_frames(0), 0);
		assert_true(hear(&far, &host, (struct shape){0}));
		close_port();
	}
}

static void
a_queue_that_could_not_leave_the_group_leaves_at_the_next_start(void **state __rte_unused)
{
	open_on("mlx5_0", (struct setup){0});
	fault("call-error,command=detach-mcast,errno=ENOMEM,count=0");
	assert_int_not_equal(rte_eth_dev_stop(port), 0);
	assert_int_not_equal(rte_eth_dev_start(port), 0);
	fault("none");
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	verbs_sim_step();
	assert_int_equal(discard_frames(0), 0);
	assert_true(hear(&far, &host, (struct shape){0}));
}

static void
an_mtu_that_cannot_be_checked_is_refused(void **state __rte_unused)
{
	uint16_t mtu;

	open_on("mlx5_0", (struct setup){0});
	fault("call-error,command=query-port,errno=EAGAIN,count=0");
	assert_int_equal(rte_eth_dev_set_mtu(port, 2000), -EAGAIN);
	ok(rte_eth_dev_get_mtu(port, &mtu));
	assert_int_equal(mtu, RTE_ETHER_MTU);
	fault("none");
	ok(rte_eth_dev_set_mtu(port, 2000));
}

static void
a_probe_that_cannot_read_the_gids_says_so(void **state __rte_unused)
{
	fault("call-error,command=query-gid,errno=ENOMEM,count=0");
	assert_int_not_equal(probe(NULL), 0);
	assert_int_equal(logged("cannot read the port's GIDs"), 1);
	assert_int_equal(logged("ip address add"), 0);
}

static void
an_address_handle_that_the_kernel_keeps_is_destroyed_later(void **state __rte_unused)
{
	unsigned int objects;
	uint64_t fired;

	open_on("mlx5_0", (struct setup){0});
	objects = verbs_sim_live_objects();
	teach(&far, &host);
	fired = counter("faults-fired");
	fault("call-error,command=destroy-ah,errno=EAGAIN,count=0");
	notify(far, "\x01\x00\x00\x00", 4);
	AWAIT(counter("faults-fired") >= fired + 3);
	fault("none");
	AWAIT(verbs_sim_live_objects() == objects);
}

static void
a_device_that_is_plugged_in_again_gives_a_port(void **state __rte_unused)
{
	unsigned int removals = 0;

	for (int round = 0; round < 4; round++) {
		open_on(fabrics[round % 2], (struct setup){0});
		assert_true(hear(&far, &host, (struct shape){0}));
		assert_int_equal(qp_for(&everyone), MULTICAST_QP);
		fault("unplug");
		await_event(RTE_ETH_EVENT_INTR_RMV, ++removals);
		close_port();
		fault("replug");
	}
	assert_int_equal(logged("cannot use"), 0);
}

static void
the_link_is_chosen_by_the_port_and_bad_arguments_are_named(void **state __rte_unused)
{
	static const char *const cases[][2] = {
		{"dev=mlx5_0,group=239.1.1.1", "group and source are for link=ud"},
		{"dev=mlx5_0,link=ud,group=10.1.1.1", "from 224.0.1.0 to 239.255.255.255"},
		{"dev=mlx5_0,link=ud,group=239.1", "'239.1' is not a value of group"},
		{"dev=mlx5_0,link=ud,source=192.0.2.2", "cannot use 192.0.2.2 on port 1 of mlx5_0"},
		{"dev=mlx5_0,link=ud,source=192.0.2.77", "cannot use 192.0.2.77"},
		{"dev=mlx5_0,link=ud,empw=1", "with link=ud, leave it out"},
		{"dev=ib,link=eth", "or use link=ud"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		log_clear();
		assert_true(rte_vdev_init(PORT_NAME, cases[i][0]) < 0);
		assert_true(logged(cases[i][1]) == 1 && logged("net_verbs: ") == 1);
	}
	ok(rte_vdev_init(PORT_NAME, "dev=mlx5_0"));
	assert_int_equal(logged("rings=direct, link=eth"), 1);
	close_port();
	ok(rte_vdev_init(PORT_NAME, "dev=ib,source=192.0.2.3"));
	assert_int_equal(logged("rings=direct, link=ud"), 1);
}

static void
direct_rings_check_the_wqe_counter(void **state __rte_unused)
{
	struct verbs_mlx5_rxq *rxq;

	use_nic("mlx5_0");
	ok(rte_vdev_init(PORT_NAME, "dev=mlx5_0,link=ud,rings=direct,drain_us=50"));
	ok(rte_eth_dev_get_port_by_name(PORT_NAME, &port));
	start_port(&(struct setup){.filtered = true});
	rxq = rte_eth_devices[port].data->rx_queues[0];
	arrive((struct shape){.to = &everyone}, 3);
	verbs_cq_at(&rxq->cq, rxq->cq.index + 1)->wqe_counter ^= RTE_BE16(2);
	assert_in_range(discard_frames(0) + discard_frames(0), 0, 1);
	assert_true(xstat("rx_error_inconsistent") == 1 && xstat("rx_recoveries") == 1);
	assert_true(arrives((struct shape){.to = &everyone}));
}

/* Taking the link for down would leave a port that is silently out of its group. */
static void
a_probe_that_cannot_read_the_link_fails(void **state __rte_unused)
{
	fault("call-error,command=query-port,errno=EAGAIN,after=1");
	assert_int_not_equal(probe(NULL), 0);
	assert_int_equal(logged("cannot query the port"), 1);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest datagrams[] = {
		TEST(the_wire_format_is_version_1),
		TEST(a_frame_lands_in_place_and_claims_nothing),
		TEST(a_sender_is_learned_and_followed_when_it_moves),
		TEST(a_peer_is_forgotten_when_it_restarts_or_falls_silent),
		TEST(a_sender_without_a_way_back_is_still_heard),
		TEST(no_datagram_stops_the_port_or_grows_its_tables),
		TEST(a_port_hears_its_neighbour_on_the_device_but_never_itself),
		TEST(mac_filters_apply),
		TEST(ipv6_multicast_arrives_without_being_listed),
		TEST(a_short_burst_looks_past_filtered_frames),
		TEST(flows_are_spread_over_the_queues_that_a_peer_lists),
		TEST(one_queue_hears_the_group_and_a_new_queue_is_announced),
		TEST(chains_and_shared_mbufs_are_sent_unwritten),
		TEST(the_mtu_follows_the_fabric),
		TEST(a_port_joins_when_its_link_comes_up),
		TEST(a_port_that_gets_a_new_address_joins_again),
		TEST(joining_again_leaves_the_queue_in_its_group),
		TEST(a_join_that_cannot_read_the_port_changes_nothing),
		TEST(a_new_first_queue_that_the_group_refuses_can_be_tried_again),
		TEST(or_the_port_can_be_stopped_instead),
		TEST(a_queue_that_could_not_leave_the_group_leaves_at_the_next_start),
		TEST(an_mtu_that_cannot_be_checked_is_refused),
		TEST(a_probe_that_cannot_read_the_gids_says_so),
		TEST(an_address_handle_that_the_kernel_keeps_is_destroyed_later),
		TEST(a_device_that_is_plugged_in_again_gives_a_port),
		TEST(the_link_is_chosen_by_the_port_and_bad_arguments_are_named),
		TEST(a_probe_that_cannot_read_the_link_fails),
		TEST(direct_rings_check_the_wqe_counter),
	};

	ud_protocol = true;
	return RUN_TESTS(datagrams);
}
