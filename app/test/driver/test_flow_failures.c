/* SPDX-License-Identifier: BSD-3-Clause */

/* Whichever call fails as a rule comes or goes, no object stays behind, and older rules hold. */

#include "failing_allocations.h"
#include "rig_flow.h"

#define FROM(flow) PATTERN(SOURCE(flow, UINT32_MAX))
#define SPREAD WITH(RSS, rss, .types = ALL_RSS, .queue_num = 2, .queue = (uint16_t[]){2, 3})
#define SET_IPV4 WITH(SET_IPV4_DST, set_ipv4, 1)
#define VXLAN_ON(number)                                                                           \
	ITEM(IPV4), FIELD(UDP, udp, hdr.dst_port, RTE_BE16(number), 0xffff), ITEM(VXLAN)
#define ENCAP                                                                                      \
	WITH(VXLAN_ENCAP, vxlan_encap, (struct rte_flow_item *)PATTERN(ITEM(ETH), VXLAN_ON(4789)))

/* They fill a table of the smallest size, so that one more needs another. */
#define FIRST_IN_TABLE 1000
#define RULES_IN_TABLE 127

struct sample {
	struct rte_flow_attr attributes;
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *actions;
};

static void
open_with_older_rules(void)
{
	open_port(&(struct setup){.queues = 4});
	rule(1, FROM(1), ACTIONS(MARK(1), ACTION(COUNT), QUEUE(1)));
	rule(2, PATTERN(ITEM(IPV4), ITEM(UDP)), ACTIONS(JUMP(1)));
	for (uint16_t i = 0; i < RULES_IN_TABLE; i++)
		rule_at(ingress(1, 1), FROM(FIRST_IN_TABLE + i), ACTIONS(MARK(2), QUEUE(1)));
	rule_at(ingress(1, 9), PATTERN(ITEM(ETH)), ACTIONS(MARK(3), QUEUE(1)));
}

static void
assert_older_rules_hold(void)
{
	assert_int_equal(mark_of((struct shape){.flow = 1}), 1);
	assert_int_equal(mark_of((struct shape){.flow = FIRST_IN_TABLE}), 2);
	assert_int_equal(mark_of((struct shape){.flow = 2}), 3);
	assert_int_equal(mark_of((struct shape){.network = ARP}), 0);
	assert_int_equal(send_frames(0, (struct shape){.flow = 2}, 1), 1);
	expect_sent((struct shape){.flow = 2}, 1);
}

static struct rte_flow *
create(const struct sample *sample)
{
	return rte_flow_create(port, &sample->attributes, sample->pattern, sample->actions,
			       &flow_error);
}

/* Each needs objects of another kind. None matches the frames above. */
static void
try_each_sample(void (*attempt)(const struct sample *sample))
{
	const struct sample samples[] = {
		{ingress(0, 0), FROM(7), ACTIONS(SET_IPV4, ACTION(COUNT), SPREAD)},
		{ingress(0, 0), FROM(7), ACTIONS(MARK(7), JUMP(5))},
		{ingress(0, 0), PATTERN(VXLAN_ON(8472)), ACTIONS(ACTION(VXLAN_DECAP), SPREAD)},
		{ingress(0, 0),
		 PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1), ITEM(IPV4)),
		 ACTIONS(SET_IPV4, WITH(AGE, age, .timeout = 999), SPREAD)},
		{ingress(0, 0), PATTERN(ITEM(VLAN)), ACTIONS(ACTION(OF_POP_VLAN), SPREAD)},
		{ingress(0, 0), PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1)),
		 ACTIONS(JUMP(5))},
		{ingress(1, 1), FROM(7), ACTIONS(SET_IPV4, ACTION(COUNT), SPREAD)},
		{ingress(1, 0), FROM(7), ACTIONS(ACTION(SEND_TO_KERNEL))},
		{ingress(2, 0), FROM(7), ACTIONS(MARK(7), JUMP(3))},
		{egress(0, 0), FROM(7), ACTIONS(SET_IPV4, ENCAP)},
		{egress(0, 0), FROM(7),
		 ACTIONS(WITH(OF_PUSH_VLAN, of_push_vlan, RTE_BE16(0x8100)), ENCAP)},
	};

	EACH(struct sample, sample, samples) {
		open_with_older_rules();
		attempt(sample);
		assert_older_rules_hold();
		close_port();
	}
}

static void
fail_each_call(const struct sample *sample)
{
	const unsigned int objects = verbs_sim_live_objects();
	unsigned int after = 0;

	for (;; after++) {
		fault("call-error,errno=ENOMEM,after=%u", after);
		if (create(sample) != NULL)
			break;
		assert_non_null(flow_error.message);
		assert_int_equal(verbs_sim_live_objects(), objects);
		assert_older_rules_hold();
	}
	fault("none");
	assert_true(after >= 4);
}

static void
each_device_call_of_a_new_rule_fails_in_turn(void **state __rte_unused)
{
	try_each_sample(fail_each_call);
}

static void
fail_each_allocation(const struct sample *sample)
{
	const unsigned int objects = verbs_sim_live_objects();

	for (int after = 0;; after++) {
		struct rte_flow *flow;

		allocation_failed = false;
		allocations_left = after;
		flow = create(sample);
		allocations_left = -1;
		assert_int_equal(flow == NULL, allocation_failed);
		if (flow != NULL)
			break;
		assert_int_equal(verbs_sim_live_objects(), objects);
		assert_older_rules_hold();
	}
}

static void
each_allocation_of_a_new_rule_fails_in_turn(void **state __rte_unused)
{
	try_each_sample(fail_each_allocation);
}

/* The refusal lasts from one call on until the rule has been dealt with, one way or the other. */
static void
refuse_each_removal(const struct sample *sample)
{
	static const char *const commands[] = {"devx-destroy",	      "devx-modify",
					       "destroy-flow",	      "destroy-matcher",
					       "destroy-flow-action", "destroy-anchor"};
	unsigned int objects;
	uint64_t strikes = 0;

	ok(rte_flow_destroy(port, create(sample), &flow_error));
	objects = verbs_sim_live_objects();
	EACH(const char *, command, commands) {
		bool struck = true;

		for (unsigned int after = 0; struck; after++) {
			const uint64_t fired = counter("faults-fired");
			struct rte_flow *flow = create(sample);
			int ret;

			assert_non_null(flow);
			fault("call-error,errno=EAGAIN,command=%s,after=%u,count=0", *command,
			      after);
			ret = rte_flow_destroy(port, flow, &flow_error);
			struck = counter("faults-fired") != fired;
			strikes += struck;
			assert_older_rules_hold();
			fault("none");
			if (ret != 0)
				ok(rte_flow_destroy(port, flow, &flow_error));
			/* Any change removes the leftovers. */
			ok(rte_flow_isolate(port, 1, &flow_error));
			ok(rte_flow_isolate(port, 0, &flow_error));
			if (verbs_sim_live_objects() != objects)
				fail_msg("objects stay after a refusal of %s, call %u", *command,
					 after);
		}
	}
	assert_true(strikes >= 3);
}

static void
what_the_kernel_will_not_destroy_goes_with_the_next_change(void **state __rte_unused)
{
	try_each_sample(refuse_each_removal);
}

static void
fail_each_call_of_a_start(const struct sample *sample)
{
	unsigned int objects;
	unsigned int after = 0;

	assert_non_null(create(sample));
	ok(rte_eth_dev_stop(port));
	objects = verbs_sim_live_objects();
	for (;; after += exhaustive ? 1 : 1 + random_below(12)) {
		fault("call-error,errno=ENOMEM,after=%u", after);
		if (rte_eth_dev_start(port) == 0)
			break;
		assert_int_equal(verbs_sim_live_objects(), objects);
	}
	fault("none");
	assert_true(after > RULES_IN_TABLE);
}

static void
a_start_that_fails_leaves_no_object_and_can_be_repeated(void **state __rte_unused)
{
	try_each_sample(fail_each_call_of_a_start);
}

static void
a_flush_that_is_refused_halfway_destroys_no_rule(void **state __rte_unused)
{
	open_with_older_rules();
	fault("call-error,errno=EAGAIN,command=devx-destroy,after=50,count=3");
	assert_int_equal(rte_flow_flush(port, &flow_error), -EAGAIN);
	assert_older_rules_hold();
	ok(rte_flow_flush(port, &flow_error));
	assert_int_equal(mark_of((struct shape){.flow = FIRST_IN_TABLE}), 0);
}

static void
a_port_with_groups_closes_after_its_device_has_gone(void **state __rte_unused)
{
	open_with_older_rules();
	rule(0, PATTERN(ITEM(VLAN)), ACTIONS(ACTION(OF_POP_VLAN), ACTION(COUNT), SPREAD));
	rule(0, PATTERN(FIELD(ETH, eth, hdr.dst_addr.addr_bytes[0], 1, 1)), ACTIONS(JUMP(5)));
	fault("unplug");
	await_event(RTE_ETH_EVENT_INTR_RMV, 1);
	assert_null(create(&(struct sample){ingress(1, 0), FROM(7), ACTIONS(QUEUE(0))}));
	assert_int_equal(rte_errno, EIO);
	ok(rte_eth_dev_stop(port));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_failures[] = {
		TEST(each_device_call_of_a_new_rule_fails_in_turn),
		TEST(each_allocation_of_a_new_rule_fails_in_turn),
		TEST(what_the_kernel_will_not_destroy_goes_with_the_next_change),
		TEST(a_start_that_fails_leaves_no_object_and_can_be_repeated),
		TEST(a_flush_that_is_refused_halfway_destroys_no_rule),
		TEST(a_port_with_groups_closes_after_its_device_has_gone),
	};

	return RUN_TESTS(flow_failures);
}
