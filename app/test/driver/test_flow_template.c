/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's template API: patterns, tables, flow queues and what becomes of them. */

#include "flow/template/rule_map.h"
#include "rig_template.h"

#define OPEN_QUEUE ACTIONS(ACTION(QUEUE))

/* While this thread watches, its allocations are listed until they are freed, and one may fail. */
static __thread bool watching;
static __thread void *allocations[64];
static unsigned int allocation_count;
static unsigned int failing_allocation;

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void __real_free(void *memory);
void __wrap_free(void *memory);

void *
__wrap_calloc(size_t count, size_t size)
{
	unsigned int number;

	if (!watching)
		return __real_calloc(count, size);
	number = allocation_count++;
	assert_true(number < RTE_DIM(allocations));
	if (number != failing_allocation)
		allocations[number] = __real_calloc(count, size);
	return allocations[number];
}

void
__wrap_free(void *memory)
{
	for (size_t i = 0; i < RTE_DIM(allocations); i++) {
		if (allocations[i] == memory)
			allocations[i] = NULL;
	}
	__real_free(memory);
}

static struct rte_flow_template_table *
steering_table(uint32_t capacity)
{
	return table_of(capacity, BY_SOURCE_PORT, OPEN_QUEUE, OPEN_QUEUE);
}

static int
queue_of_flow(uint16_t flow)
{
	return queue_of((struct shape){.flow = flow});
}

static void
the_mask_is_the_templates_and_the_value_the_rules(void **state __rte_unused)
{
	struct rte_flow_item_udp mask = {.hdr.src_port = RTE_BE16(0xfffc)};
	const struct rte_flow_item udp = {
		.type = RTE_FLOW_ITEM_TYPE_UDP,
		.spec = &(struct rte_flow_item_udp){.hdr.src_port = RTE_BE16(1008)},
		.mask = &mask,
	};
	struct rte_flow_template_table *table;

	open_template_port();
	table = table_of(1, PATTERN(ITEM(IPV4), udp), OPEN_QUEUE, OPEN_QUEUE);
	memset(&mask, 0, sizeof(mask));
	/* The rule's masks count for nothing, nor does a value that the template does not mask. */
	table_rule(table,
		   PATTERN(FIELD(IPV4, ipv4, hdr.src_addr, 1, UINT32_MAX),
			   FIELD(UDP, udp, hdr.src_port, RTE_BE16(1005), 0xffff)),
		   ACTIONS(QUEUE(2)));
	assert_int_equal(queue_of_flow(4), 2);
	assert_int_equal(queue_of_flow(7), 2);
	assert_int_equal(queue_of_flow(8), 0);
	assert_int_equal(queue_of((struct shape){.flow = 4, .network = IPV6}), 0);
}

static void
a_range_is_the_templates_unless_the_rule_has_one(void **state __rte_unused)
{
	const struct rte_flow_item_ipv4 all = {.hdr.fragment_offset = RTE_BE16(0x3fff)};
	const struct rte_flow_item_ipv4 one = {.hdr.fragment_offset = RTE_BE16(1)};
	const struct rte_flow_item_ipv4 none = {0};
	const struct rte_flow_item fragments = {RTE_FLOW_ITEM_TYPE_IPV4, &one, &all, &all};
	const struct rte_flow_item whole = {RTE_FLOW_ITEM_TYPE_IPV4, &none, &none, NULL};
	struct rte_flow_template_table *table;

	open_template_port();
	table = table_of(2, PATTERN(fragments), OPEN_QUEUE, OPEN_QUEUE);
	table_rule(table, PATTERN(VALUED(IPV4, ipv4, hdr.fragment_offset, 0)), ACTIONS(QUEUE(1)));
	table_rule(table, PATTERN(whole), ACTIONS(QUEUE(2)));
	assert_int_equal(queue_of((struct shape){.fragment = true}), 1);
	assert_int_equal(queue_of_flow(0), 2);
}

static void
a_rule_picks_its_templates_by_index(void **state __rte_unused)
{
	const struct rte_flow_template_table_attr attr = {.flow_attr = ingress(0, 0),
							  .nb_flows = 8};
	struct rte_flow_pattern_template *patterns[2];
	struct rte_flow_actions_template *actions[3];
	struct rte_flow_template_table *table;

	open_template_port();
	patterns[0] = pattern_template(BY_SOURCE_PORT, false);
	patterns[1] = pattern_template(PATTERN(ITEM(IPV6)), false);
	for (uint16_t i = 0; i < 3; i++)
		actions[i] = actions_template(ACTIONS(QUEUE(i + 1)), ACTIONS(QUEUE(1)));
	table = rte_flow_template_table_create(port, &attr, patterns, 2, actions, 3, &flow_error);

	assert_non_null(rte_flow_async_create(port, 0, &at_once, table, FROM_FLOW(1), 0, OPEN_QUEUE,
					      2, NULL, &flow_error));
	assert_non_null(rte_flow_async_create(port, 0, &at_once, table, PATTERN(ITEM(IPV6)), 1,
					      OPEN_QUEUE, 1, NULL, &flow_error));
	assert_int_equal(queue_of_flow(1), 3);
	assert_int_equal(queue_of((struct shape){.network = IPV6}), 2);

	assert_refused(rte_flow_async_create(port, 0, &at_once, table, FROM_FLOW(2), 2, OPEN_QUEUE,
					     0, NULL, &flow_error) == NULL,
		       EINVAL, "index");
	assert_refused(rte_flow_async_create(port, 0, &at_once, table, FROM_FLOW(2), 0, OPEN_QUEUE,
					     3, NULL, &flow_error) == NULL,
		       EINVAL, "index");
}

static void
a_table_gives_its_priority_to_its_rules(void **state __rte_unused)
{
	open_template_port();
	for (uint16_t queue = 1; queue <= 3; queue++) {
		const struct rte_flow_attr attr = {.ingress = 1, .priority = (queue + 1) % 3};

		table_rule(try_table(attr, 1, pattern_template(BY_SOURCE_PORT, false),
				     actions_template(OPEN_QUEUE, OPEN_QUEUE)),
			   FROM_FLOW(1), ACTIONS(QUEUE(queue)));
	}
	assert_int_equal(queue_of_flow(1), 2);
}

static void
relaxed_matching_skips_the_items_without_a_mask(void **state __rte_unused)
{
	const struct rte_flow_item *pattern =
		PATTERN(ITEM(ETH), ITEM(VLAN),
			FIELD(IPV4, ipv4, hdr.src_addr, RTE_BE32(FRAME_SOURCE_IPV4(5)), UINT32_MAX),
			ITEM(UDP));
	const struct rte_flow_item *untagged = PATTERN(pattern[0], pattern[2], pattern[3]);
	struct rte_flow_template_table *table;

	open_template_port();
	table_rule(table_of(1, untagged, OPEN_QUEUE, OPEN_QUEUE), untagged, ACTIONS(QUEUE(1)));
	assert_int_equal(queue_of_flow(5), 1);
	assert_int_equal(queue_of((struct shape){.flow = 5, .transport = TCP}), 0);
	ok(rte_flow_flush(port, &flow_error));

	table = try_table(ingress(0, 0), 2, pattern_template(pattern, true),
			  actions_template(OPEN_QUEUE, OPEN_QUEUE));
	table_rule(table, pattern, ACTIONS(QUEUE(1)));
	assert_null(try_table_rule(table, pattern, ACTIONS(QUEUE(2))));
	assert_int_equal(rte_errno, EEXIST);
	assert_int_equal(queue_of((struct shape){.flow = 5, .transport = TCP}), 1);
	assert_int_equal(queue_of_flow(6), 0);
}

static void
relaxed_matching_keeps_a_tunnel_that_a_mask_or_an_action_needs(void **state __rte_unused)
{
	const struct rte_flow_item *inner = PATTERN(
		ITEM(IPV4), ITEM(UDP), ITEM(VXLAN), ITEM(ETH),
		FIELD(IPV4, ipv4, hdr.src_addr, RTE_BE32(FRAME_SOURCE_IPV4(5)), UINT32_MAX));
	const struct rte_flow_item *any = PATTERN(ITEM(IPV4), ITEM(UDP), ITEM(VXLAN));
	const struct rte_flow_action *spread =
		ACTIONS(WITH(RSS, rss, .level = 2, .queue_num = 1, .queue = (uint16_t[]){2}));
	struct rte_flow *flow;

	open_template_port();
	flow = table_rule(try_table(ingress(0, 0), 1, pattern_template(inner, true),
				    actions_template(OPEN_QUEUE, OPEN_QUEUE)),
			  inner, ACTIONS(QUEUE(1)));
	assert_int_equal(queue_of((struct shape){.flow = 5, .tunnel = VXLAN}), 1);
	assert_int_equal(queue_of_flow(5), 0);
	destroy_table_rule(flow);

	table_rule(try_table(ingress(0, 0), 1, pattern_template(any, true),
			     actions_template(spread, spread)),
		   any, spread);
	assert_int_equal(queue_of((struct shape){.tunnel = VXLAN}), 2);
}

static void
a_refusal_points_to_the_applications_item_or_action(void **state __rte_unused)
{
	const struct rte_flow_item *checksum =
		PATTERN(ITEM(IPV4), FIELD(UDP, udp, hdr.dgram_cksum, 1, 0xffff));
	const struct rte_flow_item *other = PATTERN(ITEM(ETH), ITEM(IPV6), ITEM(UDP));
	const struct rte_flow_item *shorter = PATTERN(ITEM(ETH));
	const struct rte_flow_item *no_spec = PATTERN(ITEM(ETH), ITEM(IPV4), ITEM(UDP));
	const struct rte_flow_action *no_queue = ACTIONS(QUEUE(4));
	const struct rte_flow_action *longer = ACTIONS(QUEUE(1), ACTION(COUNT));
	struct rte_flow_template_table *table;

	open_template_port();
	table = table_of(1, checksum, OPEN_QUEUE, OPEN_QUEUE);
	assert_null(try_table_rule(table, checksum, ACTIONS(QUEUE(1))));
	assert_int_equal(rte_errno, ENOTSUP);
	assert_ptr_equal(flow_error.cause, &checksum[1]);

	table = steering_table(1);
	assert_refused(try_table_rule(table, other, ACTIONS(QUEUE(1))) == NULL, EINVAL, "order");
	assert_ptr_equal(flow_error.cause, &other[1]);
	assert_refused(try_table_rule(table, shorter, ACTIONS(QUEUE(1))) == NULL, EINVAL, "order");
	assert_refused(try_table_rule(table, no_spec, ACTIONS(QUEUE(1))) == NULL, EINVAL, "a spec");
	assert_ptr_equal(flow_error.cause, &no_spec[2]);
	assert_refused(try_table_rule(table, FROM_FLOW(1), longer) == NULL, EINVAL, "order");
	assert_ptr_equal(flow_error.cause, &longer[1]);
	assert_refused(try_table_rule(table, FROM_FLOW(1), no_queue) == NULL, EINVAL, "queue");
	assert_ptr_equal(flow_error.cause, &no_queue[0]);
	assert_refused(try_table_rule(table, NULL, no_queue) == NULL, EINVAL, "pattern");
	assert_null(rte_flow_async_create(port, 0, &at_once, table, FROM_FLOW(1), 0, no_queue, 0,
					  NULL, NULL));
	/* None of them took the table's one place. */
	table_rule(table, FROM_FLOW(1), ACTIONS(QUEUE(1)));
}

static void
wrong_templates_are_refused(void **state __rte_unused)
{
	const struct rte_flow_pattern_template_attr items_in = {.ingress = 1};
	const struct rte_flow_actions_template_attr actions_in = {.ingress = 1};
	const struct rte_flow_item *raw = PATTERN(MASKED(RAW, raw, length, 1));
	const struct rte_flow_action *no_queues = ACTIONS(WITH(RSS, rss, .queue_num = 2));
	struct rte_flow_item items[65] = {0};
	struct rte_flow_action actions[65] = {0};

	open_template_port();
	assert_refused(
		!rte_flow_pattern_template_create(port, &(struct rte_flow_pattern_template_attr){0},
						  BY_SOURCE_PORT, &flow_error),
		EINVAL, "direction");
	assert_refused(
		!rte_flow_actions_template_create(port, &(struct rte_flow_actions_template_attr){0},
						  OPEN_QUEUE, OPEN_QUEUE, &flow_error),
		EINVAL, "direction");
	assert_refused(!rte_flow_pattern_template_create(port, &items_in, raw, &flow_error),
		       ENOTSUP, "item");
	assert_refused(!rte_flow_actions_template_create(port, &actions_in, OPEN_QUEUE,
							 ACTIONS(ACTION(DROP)), &flow_error),
		       EINVAL, "masks");
	assert_refused(!rte_flow_actions_template_create(port, &actions_in, no_queues, no_queues,
							 &flow_error),
		       EINVAL, "queues");

	for (size_t i = 0; i < 64; i++) {
		items[i] = ITEM(VOID);
		actions[i] = ACTION(VOID);
	}
	actions[63] = ACTION(DROP);
	assert_refused(!rte_flow_pattern_template_create(port, &items_in, items, &flow_error),
		       E2BIG, "63");
	assert_refused(
		!rte_flow_actions_template_create(port, &actions_in, actions, actions, &flow_error),
		E2BIG, "63");
	items[63] = ITEM(IPV4);
	table_rule(table_of(1, items + 1, actions + 1, actions + 1), items + 1, actions + 1);
	assert_int_equal(queue_of_flow(0), DROPPED);
}

static void
wrong_tables_are_refused(void **state __rte_unused)
{
	struct rte_flow_pattern_template *pattern, *egress_pattern;
	struct rte_flow_actions_template *actions, *egress_actions;

	open_template_port();
	pattern = pattern_template(BY_SOURCE_PORT, false);
	actions = actions_template(OPEN_QUEUE, OPEN_QUEUE);
	egress_pattern = rte_flow_pattern_template_create(
		port, &(struct rte_flow_pattern_template_attr){.egress = 1}, BY_SOURCE_PORT, NULL);
	egress_actions = rte_flow_actions_template_create(
		port, &(struct rte_flow_actions_template_attr){.egress = 1}, OPEN_QUEUE, OPEN_QUEUE,
		NULL);

	assert_refused(!try_table(ingress(0, 0), 1, egress_pattern, actions), EINVAL, "direction");
	assert_refused(!try_table(ingress(0, 0), 1, pattern, egress_actions), EINVAL, "direction");
	assert_refused(!try_table(ingress(0, 0), 0, pattern, actions), EINVAL, "nb_flows");
	assert_refused(!try_table(ingress(0, 0), 1, NULL, actions), EINVAL, "NULL");
	assert_refused(!try_table(ingress(0, 0), 1, pattern, NULL), EINVAL, "NULL");
	assert_null(try_table((struct rte_flow_attr){.ingress = 1, .priority = 1 << 30}, 1, pattern,
			      actions));
	assert_int_equal(flow_error.type, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY);
	/* No refused table holds on to them. */
	ok(rte_flow_pattern_template_destroy(port, pattern, &flow_error));
	ok(rte_flow_actions_template_destroy(port, actions, &flow_error));
}

static void
what_is_in_use_cannot_be_destroyed(void **state __rte_unused)
{
	struct rte_flow_pattern_template *pattern;
	struct rte_flow_actions_template *actions;
	struct rte_flow_template_table *tables[2];
	struct rte_flow *flow;

	open_template_port();
	pattern = pattern_template(BY_SOURCE_PORT, false);
	actions = actions_template(OPEN_QUEUE, OPEN_QUEUE);
	tables[0] = try_table(ingress(0, 0), 1, pattern, actions);
	tables[1] = try_table(ingress(0, 0), 1, pattern, actions);
	flow = table_rule(tables[1], FROM_FLOW(1), ACTIONS(QUEUE(1)));

	ok(rte_flow_template_table_destroy(port, tables[0], &flow_error));
	assert_refused(rte_flow_template_table_destroy(port, tables[1], &flow_error), EBUSY,
		       "rules");
	assert_int_equal(queue_of_flow(1), 1);
	destroy_table_rule(flow);
	assert_int_equal(queue_of_flow(1), 0);
	assert_refused(rte_flow_pattern_template_destroy(port, pattern, &flow_error), EBUSY,
		       "table");
	assert_refused(rte_flow_actions_template_destroy(port, actions, &flow_error), EBUSY,
		       "table");
	ok(rte_flow_template_table_destroy(port, tables[1], &flow_error));
	ok(rte_flow_pattern_template_destroy(port, pattern, &flow_error));
	ok(rte_flow_actions_template_destroy(port, actions, &flow_error));
}

static void
each_way_to_destroy_a_rule_frees_its_place(void **state __rte_unused)
{
	struct rte_flow_template_table *table;
	struct rte_flow *flow;

	open_template_port();
	table = steering_table(2);
	table_rule(table, FROM_FLOW(1), ACTIONS(QUEUE(1)));
	flow = table_rule(table, FROM_FLOW(2), ACTIONS(QUEUE(2)));
	/* A rule of no table frees none. */
	destroy_table_rule(rule(0, PATTERN(ITEM(IPV6)), ACTIONS(QUEUE(1))));
	assert_refused(!try_table_rule(table, FROM_FLOW(3), ACTIONS(QUEUE(3))), ENOSPC, "nb_flows");

	destroy_table_rule(flow);
	flow = table_rule(table, FROM_FLOW(3), ACTIONS(QUEUE(3)));
	ok(rte_flow_destroy(port, flow, &flow_error));
	table_rule(table, FROM_FLOW(4), ACTIONS(QUEUE(3)));
	assert_null(try_table_rule(table, FROM_FLOW(5), ACTIONS(QUEUE(3))));

	ok(rte_flow_flush(port, &flow_error));
	assert_int_equal(queue_of_flow(1), 0);
	/* These are likely to get the addresses of the flushed ones. */
	for (int i = 0; i < 2; i++)
		ok(rte_flow_destroy(port, rule(0, PATTERN(ITEM(IPV6)), ACTIONS(QUEUE(1))), NULL));
	ok(rte_flow_template_table_destroy(port, table, &flow_error));
}

static void
a_rule_that_the_device_keeps_stays_in_its_table(void **state __rte_unused)
{
	struct rte_flow_template_table *table;
	struct rte_flow_op_result result;
	struct rte_flow *flow;

	open_template_port();
	table = steering_table(1);
	flow = table_rule(table, FROM_FLOW(1), ACTIONS(QUEUE(1)));
	fault("call-error,errno=EAGAIN,command=destroy-flow,count=0");
	assert_int_not_equal(rte_flow_async_destroy(port, 0, &at_once, flow, NULL, &flow_error), 0);
	assert_int_equal(rte_flow_pull(port, 0, &result, 1, &flow_error), 0);
	assert_int_not_equal(rte_flow_flush(port, &flow_error), 0);
	fault("none");
	assert_refused(rte_flow_template_table_destroy(port, table, &flow_error), EBUSY, "rules");
	destroy_table_rule(flow);
	ok(rte_flow_template_table_destroy(port, table, &flow_error));
}

static struct rte_flow *
enqueue(struct rte_flow_template_table *table, uint32_t queue, const struct rte_flow_op_attr *attr,
	uintptr_t number)
{
	return rte_flow_async_create(port, queue, attr, table, FROM_FLOW(number), 0,
				     ACTIONS(QUEUE(1)), 0, (void *)number, &flow_error);
}

/* A pull of up to `asked` results gives `count`, whose user data count up from `first`. */
static void
expect_pull(uint32_t queue, uint16_t asked, int count, uintptr_t first)
{
	struct rte_flow_op_result results[8];

	assert_int_equal(rte_flow_pull(port, queue, results, asked, &flow_error), count);
	for (int i = 0; i < count; i++)
		assert_int_equal((uintptr_t)results[i].user_data, first + i);
}

static void
a_full_flow_queue_takes_nothing_until_it_is_pulled(void **state __rte_unused)
{
	struct rte_flow_template_table *table;
	struct rte_flow *flow = NULL;

	open_template_port();
	table = steering_table(100);
	for (int i = 1; i <= FLOW_QUEUE_SIZE; i++)
		flow = enqueue(table, 0, &at_once, i);
	assert_refused(!enqueue(table, 0, &at_once, 5), EAGAIN, "pull");
	assert_refused(rte_flow_async_destroy(port, 0, &at_once, flow, NULL, &flow_error) ==
			       -EAGAIN,
		       EAGAIN, "pull");
	assert_int_equal(queue_of_flow(4), 1);
	assert_int_equal(queue_of_flow(5), 0);
	assert_non_null(enqueue(table, 1, &at_once, 50));

	expect_pull(0, 3, 3, 1);
	for (int i = 5; i <= 7; i++)
		assert_non_null(enqueue(table, 0, &at_once, i));
	expect_pull(0, 8, 4, 4);
	expect_pull(0, 8, 0, 0);
	expect_pull(1, 8, 1, 50);

	assert_refused(!enqueue(table, FLOW_QUEUES, &at_once, 9), EINVAL, "flow queue");
	assert_int_equal(rte_flow_push(port, FLOW_QUEUES, &flow_error), -EINVAL);
	expect_pull(FLOW_QUEUES, 1, -EINVAL, 0);
}

static void
a_postponed_result_waits_for_a_push_or_a_later_operation(void **state __rte_unused)
{
	struct rte_flow_template_table *table;

	open_template_port();
	table = steering_table(100);
	enqueue(table, 0, &at_once, 1);
	enqueue(table, 0, &postponed, 2);
	ok(rte_flow_push(port, 1, &flow_error));
	expect_pull(0, 8, 1, 1);
	ok(rte_flow_push(port, 0, &flow_error));
	enqueue(table, 0, &postponed, 3);
	expect_pull(0, 8, 1, 2);
	enqueue(table, 0, &at_once, 4);
	expect_pull(0, 8, 2, 3);
}

static void
configuration_is_checked_and_can_be_repeated(void **state __rte_unused)
{
	const struct rte_flow_port_attr plain = {.nb_counters = 100};
	const struct rte_flow_port_attr strict = {.flags = RTE_FLOW_PORT_FLAG_STRICT_QUEUE};
	struct rte_flow_port_attr strict_ageing = strict;
	struct rte_flow_template_table *table;
	struct rte_flow_port_info info;
	struct rte_flow_queue_info queue;

	open_port(&(struct setup){.queues = 2, .left_stopped = true});
	memset(&info, 0xff, sizeof(info));
	ok(rte_flow_info_get(port, &info, &queue, &flow_error));
	assert_true(info.max_nb_queues >= RTE_MAX_LCORE / 8 && info.max_nb_counters > 0);
	assert_int_equal(info.max_nb_meters + info.max_nb_conn_tracks, 0);
	assert_true(rte_flow_push(port, 0, &flow_error) < 0);

	strict_ageing.nb_aging_objects = 1;
	assert_refused(configure_flow_queues(plain, 0, 1), EINVAL, "flow queues");
	assert_refused(configure_flow_queues(plain, 1, queue.max_size + 1), EINVAL, "size");
	assert_refused(configure_flow_queues((struct rte_flow_port_attr){.nb_meters = 1}, 1, 1),
		       ENOTSUP, "meters");
	assert_refused(configure_flow_queues((struct rte_flow_port_attr){.flags = 2}, 1, 1),
		       ENOTSUP, "flag");
	assert_refused(configure_flow_queues(strict_ageing, 2, 1), ENOTSUP, "aged");
	ok(configure_flow_queues(strict_ageing, 1, queue.max_size));
	ok(configure_flow_queues(strict, 2, 1));
	assert_refused(rte_flow_get_q_aged_flows(port, 0, NULL, 0, &flow_error) < 0, ENOTSUP,
		       "aged");

	table = steering_table(10);
	assert_non_null(enqueue(table, 1, &at_once, 1));
	assert_refused(configure_flow_queues(plain, 3, 0), EBUSY, "pull");
	expect_pull(1, 1, 1, 1);
	ok(configure_flow_queues(plain, 3, 0));
	assert_non_null(enqueue(table, 2, &at_once, 2));
	assert_non_null(enqueue(table, 2, &at_once, 3));
}

static void
rules_tables_and_results_outlive_a_stop(void **state __rte_unused)
{
	struct rte_flow_template_table *table;

	open_template_port();
	table = steering_table(2);
	enqueue(table, 0, &at_once, 1);
	ok(rte_eth_dev_stop(port));
	enqueue(table, 0, &at_once, 2);
	ok(rte_eth_dev_start(port));
	expect_pull(0, 8, 2, 1);
	assert_int_equal(queue_of_flow(1), 1);
	assert_int_equal(queue_of_flow(2), 1);
	assert_refused(!enqueue(table, 0, &at_once, 3), ENOSPC, "nb_flows");
}

/* Returns whether it got to the end. It leaves everything for the port's close. */
static bool
use_everything(void)
{
	const struct rte_flow_action *raw =
		ACTIONS(WITH(RAW_ENCAP, raw_encap, (uint8_t[500]){0}, (uint8_t[500]){0}, 500));
	const struct rte_flow_actions_template_attr in = {.ingress = 1};
	struct rte_flow_pattern_template *pattern;
	struct rte_flow_actions_template *actions;
	struct rte_flow_template_table *table;

	if (configure_flow_queues((struct rte_flow_port_attr){0}, 2, 100) != 0 ||
	    rte_flow_actions_template_create(port, &in, raw, raw, &flow_error) == NULL)
		return false;
	pattern = rte_flow_pattern_template_create(
		port, &(struct rte_flow_pattern_template_attr){.ingress = 1}, BY_SOURCE_PORT,
		&flow_error);
	if (pattern == NULL)
		return false;
	actions = rte_flow_actions_template_create(port, &in, OPEN_QUEUE, OPEN_QUEUE, &flow_error);
	if (actions == NULL)
		return false;
	table = try_table(ingress(0, 0), 1, pattern, actions);
	return table != NULL && enqueue(table, 1, &postponed, 1) != NULL;
}

static void
any_allocation_may_fail_and_a_close_frees_the_rest(void **state __rte_unused)
{
	bool finished = false;
	size_t heap = 0;

	for (failing_allocation = 0; !finished; failing_allocation++) {
		open_port(&(struct setup){.queues = 2, .left_stopped = true});
		allocation_count = 0;
		watching = true;
		finished = use_everything();
		watching = false;
		assert_true(finished || rte_errno == ENOMEM);
		close_port();

		for (size_t i = 0; i < RTE_DIM(allocations); i++)
			assert_null(allocations[i]);
		if (failing_allocation == 0)
			heap = heap_stats().alloc_count;
		assert_int_equal(heap_stats().alloc_count, heap);
	}
	assert_true(failing_allocation > 15);
}

static void
the_map_of_rules_forgets_none_and_stays_small(void **state __rte_unused)
{
	static bool present[20000];
	struct verbs_rule_map map = {0};
	size_t most = 0;

	for (int i = 0; i < 200000; i++) {
		const uintptr_t number = random_below(RTE_DIM(present));
		const struct rte_flow *flow = (void *)(0x10000 + number * number * 16);
		struct rte_flow_template_table *table = (void *)(number + 1);

		assert_ptr_equal(verbs_rule_map_take(&map, flow), present[number] ? table : NULL);
		present[number] = !present[number];
		if (!present[number])
			continue;
		ok(verbs_rule_map_reserve(&map));
		verbs_rule_map_add(&map, flow, table);
		most = RTE_MAX(most, map.count);
		assert_true(most < 64 || map.size * 2 * sizeof(void *) <= 43 * most);
	}
	verbs_rule_map_clear(&map);
}

#ifdef RTE_FLOW_TABLE_SPECIALIZE_RESIZABLE
static void
a_resizable_table_takes_more_rules(void **state __rte_unused)
{
	struct rte_flow_template_table_attr attr = {
		.flow_attr = ingress(0, 0),
		.nb_flows = 1,
		.specialize = RTE_FLOW_TABLE_SPECIALIZE_RESIZABLE,
	};
	struct rte_flow_pattern_template *pattern;
	struct rte_flow_actions_template *actions;
	struct rte_flow_template_table *table;
	struct rte_flow *flow;

	open_template_port();
	pattern = pattern_template(BY_SOURCE_PORT, false);
	actions = actions_template(OPEN_QUEUE, OPEN_QUEUE);
	table = rte_flow_template_table_create(port, &attr, &pattern, 1, &actions, 1, &flow_error);
	flow = table_rule(table, FROM_FLOW(1), ACTIONS(QUEUE(1)));
	assert_refused(rte_flow_template_table_resize(port, steering_table(1), 2, &flow_error),
		       EINVAL, "RESIZABLE");
	assert_refused(rte_flow_template_table_resize(port, table, 0, &flow_error), EINVAL, "more");
	ok(rte_flow_template_table_resize(port, table, 2, &flow_error));
	assert_refused(rte_flow_template_table_resize(port, table, 3, &flow_error), EBUSY,
		       "complete");
	table_rule(table, FROM_FLOW(2), ACTIONS(QUEUE(2)));
	assert_null(try_table_rule(table, FROM_FLOW(3), ACTIONS(QUEUE(2))));
	ok(rte_flow_async_update_resized(port, 0, &at_once, flow, flow, &flow_error));
	expect_result(flow);
	ok(rte_flow_template_table_resize_complete(port, table, &flow_error));
	assert_int_equal(rte_flow_template_table_resize_complete(port, table, NULL), -EINVAL);

	/* What the driver lacks is refused. */
	assert_true(rte_flow_async_actions_update(port, 0, &at_once, flow, ACTIONS(QUEUE(2)), 0,
						  NULL, &flow_error) < 0);
	attr.insertion_type = RTE_FLOW_TABLE_INSERTION_TYPE_INDEX;
	assert_refused(
		!rte_flow_template_table_create(port, &attr, &pattern, 1, &actions, 1, &flow_error),
		ENOTSUP, "index");
}
#endif

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_template[] = {
		TEST(the_mask_is_the_templates_and_the_value_the_rules),
		TEST(a_range_is_the_templates_unless_the_rule_has_one),
		TEST(a_rule_picks_its_templates_by_index),
		TEST(a_table_gives_its_priority_to_its_rules),
		TEST(relaxed_matching_skips_the_items_without_a_mask),
		TEST(relaxed_matching_keeps_a_tunnel_that_a_mask_or_an_action_needs),
		TEST(a_refusal_points_to_the_applications_item_or_action),
		TEST(wrong_templates_are_refused),
		TEST(wrong_tables_are_refused),
		TEST(what_is_in_use_cannot_be_destroyed),
		TEST(each_way_to_destroy_a_rule_frees_its_place),
		TEST(a_rule_that_the_device_keeps_stays_in_its_table),
		TEST(a_full_flow_queue_takes_nothing_until_it_is_pulled),
		TEST(a_postponed_result_waits_for_a_push_or_a_later_operation),
		TEST(configuration_is_checked_and_can_be_repeated),
		TEST(rules_tables_and_results_outlive_a_stop),
		TEST(any_allocation_may_fail_and_a_close_frees_the_rest),
		TEST(the_map_of_rules_forgets_none_and_stays_small),
#ifdef RTE_FLOW_TABLE_SPECIALIZE_RESIZABLE
		TEST(a_resizable_table_takes_more_rules),
#endif
	};

	return RUN_TESTS(flow_template);
}
