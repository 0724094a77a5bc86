/* SPDX-License-Identifier: BSD-3-Clause */

/* Groups other than 0: their order, their growth, and what functions with fixed levels get. */

#include <rte_bus_vdev.h>

#include "rig_flow.h"

#define ANY PATTERN(ITEM(ETH))
#define FROM(flow) PATTERN(SOURCE(flow, UINT32_MAX))

static void
open_with_jump(void)
{
	open_port(&(struct setup){.queues = 2});
	rule(0, ANY, ACTIONS(JUMP(1)));
}

static void
a_group_drops_what_none_of_its_rules_takes(void **state __rte_unused)
{
	struct rte_flow *flow;

	open_with_jump();
	assert_int_equal(queue_of((struct shape){.flow = 1}), DROPPED);
	flow = rule_at(ingress(1, 0), FROM(1), ACTIONS(JUMP(UINT32_MAX)));
	rule_at(ingress(UINT32_MAX, 0), ANY, ACTIONS(QUEUE(1)));
	assert_int_equal(queue_of((struct shape){.flow = 1}), 1);
	assert_int_equal(queue_of((struct shape){.flow = 2}), DROPPED);
	ok(rte_flow_destroy(port, flow, &flow_error));
	assert_int_equal(queue_of((struct shape){.flow = 1}), DROPPED);
}

static void
thousands_of_priorities_keep_their_order_however_they_come(void **state __rte_unused)
{
	static struct rte_flow *flows[3000];
	const uint32_t count = RTE_DIM(flows);

	open_with_jump();
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t place = i * 1999 % count;

		/* The later ones are narrower, which must not help them. */
		flows[place] = rule_at(ingress(1, place * 21),
				       PATTERN(SOURCE(0, UINT32_MAX << (16 - place / 200))),
				       ACTIONS(MARK(place + 1), QUEUE(0)));
	}
	ok(rte_eth_dev_stop(port));
	ok(rte_eth_dev_start(port));
	for (uint32_t place = 0; place < count; place++) {
		assert_int_equal(mark_of((struct shape){0}), place + 1);
		ok(rte_flow_destroy(port, flows[place], &flow_error));
	}
	assert_int_equal(mark_of((struct shape){0}), DROPPED);
}

static void
the_longest_of_many_prefixes_wins(void **state __rte_unused)
{
	open_with_jump();
	for (unsigned int i = 0; i <= 16; i++) {
		const unsigned int open_bits = i * 7 % 17;

		rule_at(ingress(1, 5), PATTERN(SOURCE(0, UINT32_MAX << open_bits)),
			ACTIONS(MARK(open_bits + 1), QUEUE(0)));
	}
	assert_int_equal(mark_of((struct shape){0}), 1);
	for (int bit = 0; bit < 16; bit++)
		assert_int_equal(mark_of((struct shape){.flow = 1 << bit}), bit + 2);
	assert_null(try_rule_at(ingress(1, 5), FROM(0), ACTIONS(ACTION(DROP))));
	assert_int_equal(rte_errno, EEXIST);
}

static void
a_matcher_grows_and_shrinks_between_its_neighbours(void **state __rte_unused)
{
	static struct rte_flow *flows[2000];
	unsigned int objects;

	open_with_jump();
	rule_at(ingress(1, 0), PATTERN(ITEM(IPV4), ITEM(TCP)), ACTIONS(ACTION(DROP)));
	rule_at(ingress(1, 2), ANY, ACTIONS(QUEUE(0)));
	objects = verbs_sim_live_objects();
	for (size_t i = 0; i < RTE_DIM(flows); i++) {
		assert_int_equal(mark_of((struct shape){.flow = i}), 0);
		flows[i] = rule_at(ingress(1, 1), FROM(i), ACTIONS(MARK(i + 1), QUEUE(1)));
	}
	for (size_t i = 0; i < RTE_DIM(flows); i++) {
		const uint16_t flow = i * 777 % RTE_DIM(flows);

		assert_int_equal(mark_of((struct shape){.flow = flow}), flow + 1);
		assert_int_equal(mark_of((struct shape){.flow = flow, .transport = TCP}), DROPPED);
		ok(rte_flow_destroy(port, flows[flow], &flow_error));
		assert_int_equal(mark_of((struct shape){.flow = flow}), 0);
	}
	assert_int_equal(verbs_sim_live_objects(), objects);
}

static void
a_small_table_serves_when_firmware_has_no_larger_one(void **state __rte_unused)
{
	open_with_jump();
	/* Each of these takes one of the 256 tables of the middle size. */
	for (uint32_t priority = 0; priority < 260; priority++) {
		for (uint16_t flow = 0; flow < 520; flow++)
			rule_at(ingress(1, priority), FROM(flow + priority),
				ACTIONS(MARK(priority + 1), QUEUE(0)));
	}
	assert_int_equal(mark_of((struct shape){.flow = 519 + 259}), 260);
}

static void
a_new_queue_object_takes_one_command_for_any_number_of_rules(void **state __rte_unused)
{
	uint64_t calls[2];

	open_with_jump();
	for (uint16_t flow = 0, round = 0; round < 2; round++) {
		for (; flow <= round * 500; flow++)
			rule_at(ingress(1, 0), FROM(flow), ACTIONS(QUEUE(1)));
		calls[round] = counter("calls");
		renew_queue(1);
		calls[round] = counter("calls") - calls[round];
		assert_int_equal(queue_of((struct shape){.flow = flow - 1}), 1);
	}
	assert_int_equal(calls[1], calls[0]);
}

static void
any_group_can_hand_frames_to_the_kernel(void **state __rte_unused)
{
	open_with_jump();
	rule(0, FROM(1), ACTIONS(ACTION(SEND_TO_KERNEL)));
	rule_at(ingress(1, 0), FROM(2), ACTIONS(ACTION(SEND_TO_KERNEL)));
	rule_at(ingress(1, 0), FROM(3), ACTIONS(ACTION(DROP)));
	for (uint16_t flow = 1; flow <= 3; flow++) {
		const uint64_t unclaimed = counter("rx-dropped-filter");

		assert_int_equal(queue_of((struct shape){.flow = flow}), DROPPED);
		assert_int_equal(counter("rx-dropped-filter") - unclaimed, flow != 3);
	}
}

static void
an_old_kernel_takes_frames_only_from_group_0(void **state __rte_unused)
{
	set("without=steering-anchor");
	open_with_jump();
	rule(0, FROM(1), ACTIONS(ACTION(SEND_TO_KERNEL)));
	assert_null(try_rule_at(ingress(1, 0), ANY, ACTIONS(ACTION(SEND_TO_KERNEL))));
	assert_non_null(strstr(flow_error.message, "Linux 6.0"));
}

static void
egress_rules_need_no_rx_queue(void **state __rte_unused)
{
	ok(probe(NULL));
	ok(rte_eth_dev_configure(port, 0, 1, &(struct rte_eth_conf){0}));
	ok(rte_eth_tx_queue_setup(port, 0, 64, 0, NULL));
	rule_at(egress(0, 0), ANY, ACTIONS(JUMP(3)));
	rule_at(egress(3, 0), FROM(1), ACTIONS(ACTION(DROP)));
	ok(rte_eth_dev_start(port));
	assert_int_equal(send_frames(0, (struct shape){.flow = 1}, 1), 1);
	expect_nothing_sent();
	assert_int_equal(send_frames(0, (struct shape){.flow = 2}, 1), 1);
	expect_sent((struct shape){.flow = 2}, 1);
}

/* Loopback is on for the card as soon as any context asks for it. */
static void
a_port_does_not_hear_its_own_multicast(void **state __rte_unused)
{
	static const uint8_t everyone[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
	uint16_t other;

	ok(rte_vdev_init("net_verbs1", "dev=mlx5_0"));
	ok(rte_eth_dev_get_port_by_name("net_verbs1", &other));
	open_port(&(struct setup){0});
	assert_int_equal(send_frames(0, (struct shape){.to = everyone}, 1), 1);
	expect_sent((struct shape){.to = everyone}, 1);
	assert_int_equal(discard_frames(0), 0);
	ok(rte_vdev_uninit("net_verbs1"));
}

static void
with_fixed_levels_groups_work_within_their_limits(void **state __rte_unused)
{
	uint32_t last_group = 1;
	uint32_t priority = 0;

	set("without=ignore-flow-level");
	open_with_jump();
	while (try_rule_at(ingress(last_group, 9), ANY, ACTIONS(JUMP(last_group + 1))) != NULL)
		assert_in_range(last_group++, 1, 100);
	assert_non_null(strstr(flow_error.message, "room for few groups"));
	assert_true(last_group >= 8);

	while (try_rule_at(ingress(last_group, priority), FROM(priority),
			   ACTIONS(MARK(priority + 1), QUEUE(1))) != NULL)
		assert_in_range(priority++, 0, 15);
	assert_int_equal(rte_errno, ENOSPC);
	assert_non_null(strstr(flow_error.message, "4 to 15"));
	assert_true(priority >= 4);
	for (uint16_t flow = 100; flow < 1000; flow++)
		rule_at(ingress(last_group, 0), FROM(flow),
			ACTIONS(WITH(RSS, rss, .types = ALL_RSS, .queue_num = 1,
				     .queue = (uint16_t[]){1})));
	for (int round = 0; round < 2; round++) {
		assert_int_equal(mark_of((struct shape){.flow = priority - 1}), priority);
		assert_int_equal(queue_of((struct shape){.flow = 999}), 1);
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
	}
}

static void
an_untrusted_function_has_fixed_levels(void **state __rte_unused)
{
	use_nic("guest");
	set("trust=0");
	open_with_jump();
	rule_at(ingress(1, 0), ANY, ACTIONS(QUEUE(1)));
	assert_null(try_rule_at(ingress(1000, 0), ANY, ACTIONS(QUEUE(1))));
	assert_non_null(strstr(flow_error.message, "trusted function"));
}

static void
too_many_groups_or_matchers_are_refused_at_once(void **state __rte_unused)
{
	uint32_t count = 1;

	open_port(&(struct setup){.left_stopped = true});
	while (try_rule_at(ingress(count, 0), ANY, ACTIONS(ACTION(DROP))) != NULL)
		assert_in_range(count++, 1, 4096);
	assert_int_equal(count, 4097);
	assert_non_null(strstr(flow_error.message, "4,096 groups"));
	while (try_rule_at(ingress(1, count), ANY, ACTIONS(ACTION(DROP))) != NULL)
		assert_in_range(count++, 1, 16384);
	assert_int_equal(count, 16385);
	assert_int_equal(rte_errno, ENOSPC);
	assert_non_null(strstr(flow_error.message, "16,384 combinations"));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_groups[] = {
		TEST(a_group_drops_what_none_of_its_rules_takes),
		TEST(thousands_of_priorities_keep_their_order_however_they_come),
		TEST(the_longest_of_many_prefixes_wins),
		TEST(a_matcher_grows_and_shrinks_between_its_neighbours),
		TEST(a_small_table_serves_when_firmware_has_no_larger_one),
		TEST(a_new_queue_object_takes_one_command_for_any_number_of_rules),
		TEST(any_group_can_hand_frames_to_the_kernel),
		TEST(an_old_kernel_takes_frames_only_from_group_0),
		TEST(egress_rules_need_no_rx_queue),
		TEST(a_port_does_not_hear_its_own_multicast),
		TEST(with_fixed_levels_groups_work_within_their_limits),
		TEST(an_untrusted_function_has_fixed_levels),
		TEST(too_many_groups_or_matchers_are_refused_at_once),
	};

	return RUN_TESTS(flow_groups);
}
