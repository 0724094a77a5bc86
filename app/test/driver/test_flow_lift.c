/* SPDX-License-Identifier: BSD-3-Clause */

/* Group 0 moves from the kernel's root into tables when a rule needs that, and nobody can tell. */

#include <infiniband/mlx5dv.h>

#include "device/port.h"
#include "rig_flow.h"

#define NESTED 8
#define SPREAD WITH(RSS, rss, .types = ALL_RSS, .queue_num = 2, .queue = (uint16_t[]){0, 1})

static const uint8_t everyone[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
static const struct rte_flow_item_eth broadcast = {.hdr.dst_addr.addr_bytes[0 ... 5] = 0xff};
static const struct rte_flow_item to_everyone[] = {
	{RTE_FLOW_ITEM_TYPE_ETH, &broadcast, NULL, &broadcast},
	{RTE_FLOW_ITEM_TYPE_END, NULL, NULL, NULL},
};

static int (*real_destroy_flow)(struct ibv_flow *flow);
static unsigned int moments;

static void
add_nested_rules(void)
{
	for (int bits = 0; bits < NESTED; bits++)
		rule(1, PATTERN(SOURCE(0, UINT32_MAX << bits)),
		     ACTIONS(MARK(bits + 1), ACTION(COUNT), QUEUE(1)));
}

/* Those rules take their frames, and the port's filters the rest. */
static void
assert_nested_rules_hold(void)
{
	for (int bits = 0; bits < NESTED; bits++)
		assert_int_equal(mark_of((struct shape){.flow = (1 << bits) / 2}), bits + 1);
	assert_int_equal(queue_of((struct shape){.network = ARP}), 0);
	moments++;
}

__typeof__(mlx5dv_create_flow) __real_mlx5dv_create_flow, __wrap_mlx5dv_create_flow;

struct ibv_flow *
__wrap_mlx5dv_create_flow(struct mlx5dv_flow_matcher *matcher,
			  struct mlx5dv_flow_match_parameters *value, size_t count,
			  struct mlx5dv_flow_action_attr *actions)
{
	struct ibv_flow *flow = __real_mlx5dv_create_flow(matcher, value, count, actions);

	if (real_destroy_flow != NULL)
		assert_nested_rules_hold();
	return flow;
}

static int
destroy_and_look(struct ibv_flow *flow)
{
	const int error = real_destroy_flow(flow);

	assert_nested_rules_hold();
	return error;
}

static void
no_frame_goes_astray_at_any_moment_of_a_lift(void **state __rte_unused)
{
	struct verbs_context *library;

	open_port(&(struct setup){.queues = 2});
	add_nested_rules();
	library = verbs_get_ctx(verbs_port_by_id(port)->device->context);
	real_destroy_flow = library->ibv_destroy_flow;
	library->ibv_destroy_flow = destroy_and_look;
	moments = 0;
	rule(0, to_everyone, ACTIONS(JUMP(1)));
	library->ibv_destroy_flow = real_destroy_flow;
	real_destroy_flow = NULL;
	assert_int_equal(moments, 1 + NESTED);
}

static void
counts_and_rules_last_through_a_lift_and_a_restart(void **state __rte_unused)
{
	struct rte_flow_query_count counts = {0};
	struct rte_flow *counting;
	unsigned int objects;

	open_port(&(struct setup){.queues = 2});
	objects = verbs_sim_live_objects();
	counting = rule(2, to_everyone, ACTIONS(ACTION(COUNT), QUEUE(1)));
	add_nested_rules();
	assert_int_equal(queue_of((struct shape){.to = everyone, .network = ARP}), 1);
	rule(0, PATTERN(ITEM(VLAN)), ACTIONS(ACTION(OF_POP_VLAN), MARK(99), QUEUE(0)));
	rule(7, to_everyone, ACTIONS(JUMP(1)));
	for (int round = 0; round < 2; round++) {
		assert_nested_rules_hold();
		assert_int_equal(mark_of((struct shape){.vlan = 5, .length = 100}), 99);
		assert_int_equal(queue_of((struct shape){.to = everyone, .network = ARP}), 1);
		ok(rte_eth_dev_stop(port));
		ok(rte_eth_dev_start(port));
	}
	ok(rte_flow_query(port, counting, ACTIONS(ACTION(COUNT)), &counts, &flow_error));
	assert_int_equal(counts.hits, 3);

	ok(rte_flow_flush(port, &flow_error));
	assert_int_equal(verbs_sim_live_objects(), objects);
	assert_int_equal(queue_of((struct shape){0}), 0);
}

static void
all_eight_priorities_can_hash_every_type(void **state __rte_unused)
{
	struct rte_flow *flows[8];

	open_port(&(struct setup){.queues = 2});
	for (uint32_t i = 0; i < RTE_DIM(flows); i++) {
		const uint32_t priority = i * 5 % RTE_DIM(flows);

		flows[priority] =
			rule(priority, PATTERN(ITEM(ETH)), ACTIONS(MARK(priority + 1), SPREAD));
	}
	for (uint32_t priority = 0; priority < RTE_DIM(flows); priority++) {
		assert_int_equal(mark_of((struct shape){.transport = TCP}), priority + 1);
		assert_int_equal(mark_of((struct shape){.network = ARP}), priority + 1);
		ok(rte_flow_destroy(port, flows[priority], &flow_error));
	}
}

static void
a_jump_on_a_multicast_address_comes_before_the_filters(void **state __rte_unused)
{
	static const uint8_t twin[] = {0xfe, 0xff, 0xff, 0xff, 0xff, 0xff};

	open_port(&(struct setup){.queues = 2});
	rule_at(ingress(1, 0), PATTERN(ITEM(ETH)), ACTIONS(QUEUE(1)));
	rule(0, to_everyone, ACTIONS(JUMP(1)));
	assert_int_equal(queue_of((struct shape){.to = everyone}), 1);
	assert_int_equal(queue_of((struct shape){.to = twin}), 0);
}

/* The kernel takes a mask of 224.0.0.0 for a multicast address. */
static void
a_rule_for_the_top_of_the_ipv4_space_keeps_its_priority(void **state __rte_unused)
{
	const struct frame_tuple tuple = {.destination = {239, 1, 1, 1}};
	const rte_be32_t top = RTE_BE32(0xe0000000);

	open_port(&(struct setup){.queues = 2});
	rule(0, PATTERN(FIELD(IPV4, ipv4, hdr.dst_addr, top, top)), ACTIONS(QUEUE(1)));
	assert_int_equal(queue_of((struct shape){.tuple = &tuple}), 1);
}

static void
a_lifted_group_leaves_an_isolated_ports_other_frames_to_the_kernel(void **state __rte_unused)
{
	uint64_t unclaimed;

	open_port(&(struct setup){0});
	ok(rte_flow_isolate(port, 1, &flow_error));
	rule(0, to_everyone, ACTIONS(JUMP(1)));
	unclaimed = counter("rx-dropped-filter");
	assert_int_equal(queue_of((struct shape){0}), DROPPED);
	assert_int_equal(counter("rx-dropped-filter") - unclaimed, 1);
}

static void
a_root_that_the_kernel_finds_full_is_lifted(void **state __rte_unused)
{
	const struct rte_flow_attr attributes = ingress(0, 0);

	open_port(&(struct setup){.queues = 2});
	add_nested_rules();
	fault("call-error,errno=ENOSPC,command=create-flow");
	assert_non_null(rte_flow_create(port, &attributes, PATTERN(ITEM(IPV6)), ACTIONS(QUEUE(1)),
					&flow_error));
	assert_int_equal(queue_of((struct shape){.network = IPV6}), 1);
	assert_nested_rules_hold();
}

static void
where_nothing_can_be_lifted_the_refusal_says_what_to_do(void **state __rte_unused)
{
	static const char *const hosts[] = {"without=steering-anchor", "without=ignore-flow-level"};

	EACH(const char *, host, hosts) {
		uint32_t priority = 0;

		use_nic("mlx5_0");
		set(*host);
		open_port(&(struct setup){.queues = 2});
		rule(0, PATTERN(ITEM(VLAN)), ACTIONS(ACTION(OF_POP_VLAN), MARK(1), JUMP(1)));
		rule_at(ingress(1, 0), PATTERN(FIELD(ETH, eth, has_vlan, 0, 1)), ACTIONS(QUEUE(1)));
		assert_int_equal(mark_of((struct shape){.vlan = 5, .length = 100}), 1);
		assert_null(try_rule(1, PATTERN(ITEM(VLAN)),
				     ACTIONS(ACTION(OF_POP_VLAN), ACTION(SEND_TO_KERNEL))));
		assert_non_null(strstr(flow_error.message, "pops no tag"));
		ok(rte_flow_flush(port, &flow_error));
		assert_null(try_rule(0, to_everyone, ACTIONS(JUMP(1))));
		assert_non_null(strstr(flow_error.message, "match the address there"));
		rule(0, to_everyone, ACTIONS(SPREAD));
		while (try_rule(priority, PATTERN(ITEM(ETH)), ACTIONS(SPREAD)) != NULL)
			priority++;
		assert_int_equal(priority, 3);
		assert_int_equal(rte_errno, ENOSPC);
		close_port();
	}
}

/* A gate would take the kernel's own frames too. */
static void
egress_is_never_lifted(void **state __rte_unused)
{
	open_port(&(struct setup){0});
	assert_null(try_rule_at(egress(0, 0), to_everyone, ACTIONS(JUMP(1))));
	assert_non_null(strstr(flow_error.message, "match the address there"));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_lift[] = {
		TEST(no_frame_goes_astray_at_any_moment_of_a_lift),
		TEST(counts_and_rules_last_through_a_lift_and_a_restart),
		TEST(all_eight_priorities_can_hash_every_type),
		TEST(a_jump_on_a_multicast_address_comes_before_the_filters),
		TEST(a_rule_for_the_top_of_the_ipv4_space_keeps_its_priority),
		TEST(a_lifted_group_leaves_an_isolated_ports_other_frames_to_the_kernel),
		TEST(a_root_that_the_kernel_finds_full_is_lifted),
		TEST(egress_is_never_lifted),
		TEST(where_nothing_can_be_lifted_the_refusal_says_what_to_do),
	};

	return RUN_TESTS(flow_lift);
}
