/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow. */

#include "rig_flow.h"

static void
each_item_matches_by_its_mask(void **state __rte_unused)
{
	static const struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};
	const struct {
		const struct rte_flow_item *pattern;
		struct shape hit;
		struct shape miss;
	} cases[] = {
		{PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1)), {.to = &group}, {0}},
		{PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(0x0806), 0xffff)),
		 {.network = ARP},
		 {0}},
		{PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(0x8100), 0xffff),
			 FIELD(VLAN, vlan, hdr.vlan_tci, RTE_BE16(0x123), RTE_BE16(0xff0)),
			 ITEM(IPV4)),
		 {.vlan = 0x12f},
		 {.vlan = 0x133}},
		{PATTERN(ITEM(ETH),
			 FIELD(IPV4, ipv4, hdr.src_addr, RTE_BE32(FRAME_SOURCE_IPV4(0x234)),
			       RTE_BE32(0xffffff00))),
		 {.flow = 0x2ff},
		 {.flow = 0x300}},
		{PATTERN(FIELD(IPV4, ipv4, hdr.next_proto_id, 1, 0xff)), {.transport = ICMP}, {0}},
		{PATTERN(ITEM(ETH), ITEM(VOID), IPV6_SOURCE_ENDING(9)),
		 {.network = IPV6, .flow = 9},
		 {.network = IPV6, .flow = 8}},
		{PATTERN(ITEM(IPV6),
			 FIELD(TCP, tcp, hdr.src_port, RTE_BE16(1004), RTE_BE16(0xfffc))),
		 {.network = IPV6, .transport = TCP, .flow = 7},
		 {.network = IPV6, .flow = 7}},
		{PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), {.tunnel = VXLAN}, {0}},
		{PATTERN(ITEM(IPV4), ITEM(UDP),
			 FIELD(VXLAN, vxlan, hdr.vx_vni, RTE_BE32(FRAME_VNI << 8),
			       RTE_BE32(0xffffff00)),
			 ITEM(ETH), ITEM(IPV4),
			 FIELD(UDP, udp, hdr.src_port, RTE_BE16(1003), 0xffff)),
		 {.tunnel = VXLAN, .flow = 3},
		 {.tunnel = VXLAN, .flow = 4}},
		{PATTERN(ITEM(IPV4), FIELD(GRE, gre, protocol, RTE_BE16(0x86dd), 0xffff),
			 ITEM(IPV6)),
		 {.tunnel = GRE, .network = IPV6},
		 {.tunnel = GRE}},
	};

	open_port(&(struct setup){.queues = 2});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct rte_flow *flow = rule(0, cases[i].pattern, ACTIONS(QUEUE(1)));

		if (queue_of(cases[i].hit) != 1 || queue_of(cases[i].miss) != 0)
			fail_msg("pattern %zu", i);
		ok(rte_flow_destroy(port, flow, &flow_error));
		assert_int_equal(queue_of(cases[i].hit), 0);
	}
}

static void
a_lower_priority_number_wins_also_after_a_restart_or_a_new_queue(void **state __rte_unused)
{
	static const struct rte_ether_addr group = {{1, 0, 0x5e, 0, 0, 1}};

	open_port(&(struct setup){.queues = 4, .left_stopped = true});
	rule(2, PATTERN(ITEM(IPV4), ITEM(UDP)), ACTIONS(QUEUE(3)));
	rule(1, PATTERN(FIELD(IPV4, ipv4, hdr.src_addr, RTE_BE32(1), RTE_BE32(1))),
	     ACTIONS(QUEUE(2)));
	rule(0, PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1)), ACTIONS(QUEUE(1)));
	rule(0, PATTERN(ITEM(IPV6)), ACTIONS(ACTION(DROP)));
	for (uint16_t round = 0; round < 4; round++) {
		ok(rte_eth_dev_start(port));
		ok(rte_eth_dev_rx_queue_stop(port, round));
		ok(rte_eth_rx_queue_setup(port, round, 128, 0, NULL, pool));
		ok(rte_eth_dev_rx_queue_start(port, round));
		assert_int_equal(queue_of((struct shape){.to = &group, .flow = 1}), 1);
		assert_int_equal(queue_of((struct shape){.flow = 1}), 2);
		assert_int_equal(queue_of((struct shape){0}), 3);
		assert_int_equal(queue_of((struct shape){.transport = TCP}), 0);
		assert_int_equal(queue_of((struct shape){.network = IPV6}), DROPPED);
		ok(rte_eth_dev_stop(port));
	}
	ok(configure(&(struct setup){.queues = 3}));
	assert_int_equal(rte_eth_dev_start(port), -EINVAL);
	assert_int_equal(logged("sends to Rx queue 3, which the port no longer has"), 1);
	ok(rte_flow_flush(port, &flow_error));
	ok(rte_eth_dev_start(port));
	assert_int_equal(queue_of((struct shape){.network = IPV6}), 0);
}

static void
rss_actions_hash_outer_or_inner_headers_over_their_own_queues(void **state __rte_unused)
{
	static const uint16_t queues[] = {3, 1, 2};
	uint8_t key[40];

	random_fill(key, sizeof(key));
	open_port(&(struct setup){.queues = 4, .rss = RTE_ETH_RSS_IP});
	for (enum frame_tunnel tunnel = NO_TUNNEL; tunnel <= GRE; tunnel++) {
		const struct rte_flow_item *patterns[] = {
			PATTERN(ITEM(ETH)), PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)),
			PATTERN(ITEM(IPV4), ITEM(GRE))};

		rule(0, patterns[tunnel],
		     ACTIONS(ACTION(FLAG),
			     WITH(RSS, rss, .level = tunnel != NO_TUNNEL ? 2 : 1,
				  .types = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP, .key_len = 40,
				  .key = key, .queue_num = 3, .queue = queues)));
		for (uint16_t flow = 0; flow < 60; flow++) {
			struct shape shape = {.flow = flow,
					      .network = flow % 2,
					      .transport = flow % 3,
					      .tunnel = tunnel};
			uint32_t hash = rss_hash_of(&shape, key, shape.transport == TCP);
			struct rte_mbuf *packet;
			uint16_t queue;

			arrive(shape, 1);
			packet = receive_one(&queue);
			assert_int_equal(packet->hash.rss, hash);
			assert_int_equal(queue, queues[hash % 512 % 3]);
			assert_int_equal(packet->ol_flags,
					 RTE_MBUF_F_RX_RSS_HASH | RTE_MBUF_F_RX_FDIR);
			rte_pktmbuf_free(packet);
		}
		ok(rte_flow_flush(port, &flow_error));
	}
}

static void
check_tunnelled(struct shape shape)
{
	uint32_t type = RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN |
			(shape.tunnel == VXLAN ? RTE_PTYPE_TUNNEL_VXLAN : RTE_PTYPE_TUNNEL_GRE) |
			(shape.network == IPV4 ? RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN
					       : RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN) |
			(shape.transport == TCP ? RTE_PTYPE_INNER_L4_TCP : RTE_PTYPE_INNER_L4_UDP);
	uint64_t flags = shape.bad_l4 ? RTE_MBUF_F_RX_L4_CKSUM_BAD : RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	struct rte_mbuf *packets[11];

	if (shape.network == IPV4)
		flags |= shape.bad_ip ? RTE_MBUF_F_RX_IP_CKSUM_BAD : RTE_MBUF_F_RX_IP_CKSUM_GOOD;
	arrive(shape, 1);
	shape.id++;
	arrive(shape, 10);
	assert_int_equal(rte_eth_rx_burst(port, shape.tunnel, packets, 11), 11);
	for (shape.id = 0; shape.id < 11; shape.id++) {
		assert_holds(packets[shape.id], &shape);
		assert_int_equal(packets[shape.id]->packet_type, type);
		assert_int_equal(packets[shape.id]->ol_flags, flags);
	}
	rte_pktmbuf_free_bulk(packets, 11);
}

static void
a_tunnel_rule_gives_inner_types_and_inner_checksums(void **state __rte_unused)
{
	EACH(struct path, path, rx_paths) {
		open_path(path,
			  (struct setup){.queues = 3, .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
		rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(QUEUE(VXLAN)));
		rule(0, PATTERN(ITEM(IPV4), ITEM(GRE)), ACTIONS(QUEUE(GRE)));
		for (unsigned int kind = 0; kind < 32; kind++)
			check_tunnelled((struct shape){.length = 400,
						       .tunnel = VXLAN + kind % 2,
						       .network = kind / 2 % 2,
						       .transport = kind / 4 % 2,
						       .bad_ip = kind / 8 % 2,
						       .bad_l4 = kind / 16});
		close_port();
	}
}

static void
a_bad_outer_ip_checksum_is_not_hidden_by_a_good_inner_one(void **state __rte_unused)
{
	uint8_t frame[128];
	struct frame_layout at = frame_build(&(struct shape){.tunnel = VXLAN}, frame);
	struct rte_mbuf *packet;

	open_port(&(struct setup){.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM});
	rule(0, PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN)), ACTIONS(QUEUE(0)));
	frame[at.outer_l3 + 10] ^= 1;
	assert_int_equal(verbs_sim_inject(nic, &(struct verbs_sim_frame){frame, at.length}, 1), 1);
	packet = receive_one(NULL);
	assert_int_equal(packet->ol_flags,
			 RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_GOOD);
	rte_pktmbuf_free(packet);
}

static void
assert_counts(struct rte_flow *flow, uint64_t frames, bool reset)
{
	struct rte_flow_query_count count = {.reset = reset};

	ok(rte_flow_query(port, flow, ACTIONS(ACTION(COUNT)), &count, &flow_error));
	assert_true(count.hits_set && count.bytes_set);
	assert_int_equal(count.hits, frames);
	/* With or without the FCS, as the device counts. */
	assert_in_range(count.bytes, frames * 100, frames * 104);
}

static void
counts_go_on_across_restarts_and_can_be_reset(void **state __rte_unused)
{
	static const uint16_t queues[] = {0, 1};
	struct rte_flow *dropping;
	struct rte_flow *spreading;

	open_port(&(struct setup){.queues = 2, .left_stopped = true});
	dropping = rule(0, PATTERN(ITEM(IPV6)), ACTIONS(ACTION(COUNT), ACTION(DROP)));
	spreading = rule(0, PATTERN(ITEM(IPV4)),
			 ACTIONS(WITH(RSS, rss, .types = RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP,
				      .queue_num = 2, .queue = queues),
				 ACTION(COUNT)));
	assert_counts(dropping, 0, false);
	for (uint64_t round = 1; round <= 3; round++) {
		ok(rte_eth_dev_start(port));
		assert_int_equal(arrive((struct shape){.network = IPV6, .length = 100}, 3), 0);
		assert_true(arrives((struct shape){.length = 100}));
		assert_true(arrives((struct shape){.length = 100, .transport = TCP}));
		assert_counts(spreading, 2, true);
		ok(rte_eth_dev_stop(port));
		assert_counts(dropping, 3 * round, false);
		assert_counts(spreading, 0, false);
	}
	assert_int_equal(rte_flow_query(port, steer_udp(1, 0, 1), ACTIONS(ACTION(COUNT)),
					&(struct rte_flow_query_count){0}, &flow_error),
			 -ENOTSUP);
}

static void
isolation_leaves_other_traffic_alone(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(rte_flow_isolate(port, 1, &flow_error));
	ok(configure(&(struct setup){0}));
	ok(set_up_queues(&(struct setup){0}));
	ok(rte_eth_promiscuous_enable(port));
	ok(rte_eth_dev_start(port));
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(1), 0, -1));
	assert_int_equal(queue_of((struct shape){.flow = 1}), 0);
	for (int i = 0; i < 2; i++) {
		uint64_t unclaimed = counter("rx-dropped-filter");

		assert_int_equal(queue_of((struct shape){0}), i == 0 ? DROPPED : 0);
		assert_int_equal(counter("rx-dropped-filter") - unclaimed, i == 0);
		ok(rte_flow_isolate(port, 0, &flow_error));
	}
}

static void
a_rule_with_the_match_of_another_is_refused(void **state __rte_unused)
{
	static const uint16_t queues[] = {0, 1};
	const struct rte_flow_action *spread =
		ACTIONS(WITH(RSS, rss, .types = RTE_ETH_RSS_UDP, .queue_num = 2, .queue = queues));
	const struct rte_flow_item *pairs[][2] = {
		{PATTERN(ITEM(ETH), ITEM(IPV4)), PATTERN(ITEM(IPV4))},
		{PATTERN(ITEM(IPV4)),
		 PATTERN(FIELD(ETH, eth, hdr.ether_type, RTE_BE16(0x0800), 0xffff))},
		{PATTERN(ITEM(ETH), ITEM(IPV4), ITEM(UDP)),
		 PATTERN(FIELD(IPV4, ipv4, hdr.next_proto_id, 17, 0xff))},
		/* Neither is narrower, and RSS takes UDP out of both. */
		{PATTERN(FIELD(IPV4, ipv4, hdr.next_proto_id, 1, 1)),
		 PATTERN(FIELD(IPV4, ipv4, hdr.next_proto_id, 16, 16))},
	};

	open_port(&(struct setup){.queues = 2});
	for (size_t i = 0; i < RTE_DIM(pairs); i++) {
		rule(1, pairs[i][0], spread);
		assert_null(try_rule(1, pairs[i][1], spread));
		assert_int_equal(rte_errno, EEXIST);
		assert_ptr_equal(flow_error.cause, pairs[i][1]);
		rule(0, pairs[i][1], spread);
		ok(rte_flow_flush(port, &flow_error));
	}
}

static void
a_rule_that_the_kernel_keeps_stays_until_it_can_be_destroyed(void **state __rte_unused)
{
	struct rte_flow *flow;

	open_port(&(struct setup){0});
	flow = rule(0, PATTERN(ITEM(IPV4)), ACTIONS(ACTION(DROP)));
	fault("call-error,errno=EAGAIN,command=destroy-flow,count=0");
	assert_int_equal(rte_flow_destroy(port, flow, &flow_error), -EAGAIN);
	assert_int_equal(rte_flow_flush(port, &flow_error), -EAGAIN);
	assert_non_null(strstr(flow_error.message, "no rule was destroyed"));
	assert_int_equal(logged("cannot destroy a flow rule"), 2);
	assert_int_equal(queue_of((struct shape){0}), DROPPED);
	assert_true(rte_eth_dev_stop(port) < 0);
	assert_true(rte_eth_dev_start(port) < 0);
	assert_int_equal(rte_flow_destroy(port, flow, &flow_error), -EAGAIN);
	fault("none");
	ok(rte_eth_dev_start(port));
	assert_int_equal(queue_of((struct shape){0}), DROPPED);
	ok(rte_flow_destroy(port, flow, &flow_error));
	assert_int_equal(queue_of((struct shape){0}), 0);
}

/* Kills the CQ of queue 1. Returns the most device calls of any burst until it has recovered. */
static uint64_t
recover_dead_queue(uint64_t *calls_in_all)
{
	uint64_t most = 0;

	*calls_in_all = 0;
	ok(rte_eth_xstats_reset(port));
	log_clear();
	fault("cq-error");
	arrive((struct shape){.flow = 0}, 1);
	AWAIT(logged("the device reports") != 0);
	for (int bursts = 0; xstat("rx_recoveries") == 0; bursts++) {
		uint64_t calls = counter("calls");

		assert_true(bursts < 1000);
		discard_frames(1);
		calls = counter("calls") - calls;
		most = RTE_MAX(most, calls);
		*calls_in_all += calls;
		arrive((struct shape){.transport = TCP}, 1);
		assert_int_equal(discard_frames(0), 1);
	}
	assert_int_equal(xstat("rx_recovery_failures"), 0);
	return most;
}

static void
a_recovery_touches_only_its_queues_rules_and_few_in_each_burst(void **state __rte_unused)
{
	uint64_t with_one_rule;
	uint64_t calls;

	open_port(&(struct setup){.queues = 3});
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(0), 1, 0));
	recover_dead_queue(&with_one_rule);
	for (uint16_t flow = 3000; flow < 6000; flow++)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(flow), 2, -1));
	recover_dead_queue(&calls);
	assert_int_equal(calls, with_one_rule);

	for (uint16_t flow = 1; flow < 3000; flow++)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(flow), 1, flow));
	assert_in_range(recover_dead_queue(&calls), 1, 2 * 64 + with_one_rule);
	/* A DevX table of queues is changed in place, whatever rules lead to it. */
	assert_int_equal(calls, with_one_rule + (steers_through_verbs() ? 2 * (uint64_t)2999 : 0));
	for (uint16_t flow = 0; flow < 6000; flow++)
		assert_int_equal(queue_of((struct shape){.flow = flow}), 1 + flow / 3000);
}

static void
rules_may_change_and_the_port_may_stop_while_a_queue_recovers(void **state __rte_unused)
{
	struct rte_flow *flows[300];

	for (int way = 0; way < 3; way++) {
		open_port(&(struct setup){.queues = 2});
		for (size_t i = 0; i < RTE_DIM(flows); i++)
			flows[i] = steer_udp(FRAME_SOURCE_PORT(i), 1, -1);
		log_clear();
		fault("cq-error");
		arrive((struct shape){0}, 1);
		AWAIT(logged("the device reports") != 0);
		discard_frames(1);
		assert_int_equal(xstat("rx_recoveries"), 0);

		for (size_t i = 0; i < RTE_DIM(flows); i += 2)
			ok(rte_flow_destroy(port, flows[i], &flow_error));
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(301), 1, -1));
		if (way == 0) {
			renew_queue(1);
		} else if (way == 1) {
			ok(rte_eth_dev_stop(port));
			ok(rte_eth_dev_start(port));
		}
		for (int bursts = 0; bursts < 3; bursts++)
			discard_frames(1);
		for (uint16_t flow = 0; flow <= 301; flow++)
			assert_int_equal(queue_of((struct shape){.flow = flow}), flow % 2);
		close_port();
	}
}

static void
the_ten_thousandth_rule_takes_one_device_call_like_the_second(void **state __rte_unused)
{
	struct rte_mbuf *packet;
	uint64_t calls;

	open_port(&(struct setup){.queues = 2});
	assert_non_null(steer_udp(FRAME_SOURCE_PORT(0), 1, 0));
	calls = counter("calls");
	for (uint16_t flow = 1; flow < 10000; flow++)
		assert_non_null(steer_udp(FRAME_SOURCE_PORT(flow), 1, flow));
	assert_int_equal(counter("calls") - calls, 9999);
	arrive((struct shape){.flow = 9999}, 1);
	packet = receive_one(NULL);
	assert_int_equal(packet->hash.fdir.hi, 9999);
	rte_pktmbuf_free(packet);
}

/* The card matches the outer tag, and the type after the last one. */
static void
a_rule_for_one_tag_also_takes_frames_with_two(void **state __rte_unused)
{
	uint8_t frame[RTE_ETHER_MIN_LEN] = {
		[12] = 0x81, 0, 0, 5, 0x81, 0, 0, 6, 0x88, 0xb5,
	};
	const struct rte_flow_item_vlan tag = {.hdr = {RTE_BE16(5), RTE_BE16(0x88b5)}};
	const struct rte_flow_item_vlan mask = {.hdr = {RTE_BE16(0xfff), UINT16_MAX}};
	const struct rte_flow_item vlan = {RTE_FLOW_ITEM_TYPE_VLAN, &tag, NULL, &mask};
	uint16_t queue;

	open_port(&(struct setup){.queues = 2});
	rule(0, PATTERN(ITEM(ETH), vlan), ACTIONS(QUEUE(1)));
	for (uint8_t outer = 5; outer <= 6; outer++) {
		frame[15] = outer;
		frame[19] = 11 - outer;
		verbs_sim_inject(nic, &(struct verbs_sim_frame){frame, sizeof(frame)}, 1);
		rte_pktmbuf_free(receive_one(&queue));
		assert_int_equal(queue, outer == 5);
	}
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow[] = {
		TEST(each_item_matches_by_its_mask),
		TEST(a_rule_for_one_tag_also_takes_frames_with_two),
		TEST(a_lower_priority_number_wins_also_after_a_restart_or_a_new_queue),
		TEST(rss_actions_hash_outer_or_inner_headers_over_their_own_queues),
		TEST(a_tunnel_rule_gives_inner_types_and_inner_checksums),
		TEST(a_bad_outer_ip_checksum_is_not_hidden_by_a_good_inner_one),
		TEST(counts_go_on_across_restarts_and_can_be_reset),
		TEST(isolation_leaves_other_traffic_alone),
		TEST(a_rule_with_the_match_of_another_is_refused),
		TEST(a_rule_that_the_kernel_keeps_stays_until_it_can_be_destroyed),
		TEST(a_recovery_touches_only_its_queues_rules_and_few_in_each_burst),
		TEST_IF(steers_through_verbs,
			rules_may_change_and_the_port_may_stop_while_a_queue_recovers),
		TEST(the_ten_thousandth_rule_takes_one_device_call_like_the_second),
	};

	return RUN_TESTS(flow);
}
