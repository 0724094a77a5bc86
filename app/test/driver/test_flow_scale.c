/* SPDX-License-Identifier: BSD-3-Clause */

/* What each of very many rules costs in memory and in firmware commands. The benchmark has time. */

#include "rig_flow.h"

#define FEW 10000
#define MAX_BYTES 512

struct cost {
	double bytes;
	double commands;
};

static uint32_t
many(void)
{
	return exhaustive ? 1000000 : 100000;
}

static void
create(uint32_t group, uint32_t number)
{
	const struct rte_flow_attr attributes = ingress(group, 0);
	const struct rte_flow_action fates[] = {QUEUE(1), ACTION(DROP), JUMP(9)};
	const struct rte_flow_item_udp ports = {.hdr.dst_port = RTE_BE16(FRAME_DESTINATION_PORT)};
	const struct rte_flow_item_udp port_mask = {.hdr.dst_port = UINT16_MAX};

	assert_non_null(rte_flow_create(port, &attributes,
					PATTERN(ITEM(ETH), SOURCE(number, UINT32_MAX),
						{RTE_FLOW_ITEM_TYPE_UDP, &ports, NULL, &port_mask}),
					ACTIONS(fates[number % RTE_DIM(fates)]), &flow_error));
}

static void
assert_rule_works(uint32_t number)
{
	static const int queues[] = {1, DROPPED, 2};
	const rte_be32_t source = rte_cpu_to_be_32(FRAME_SOURCE_IPV4(number));
	struct frame_tuple tuple = {.destination_port = FRAME_DESTINATION_PORT};

	memcpy(tuple.source, &source, sizeof(source));
	assert_int_equal(queue_of((struct shape){.tuple = &tuple}),
			 queues[number % RTE_DIM(queues)]);
}

/* The simulator shares our heap, so memory is measured while the port is stopped. */
static struct cost
cost_of(uint32_t count)
{
	struct cost cost;
	uint64_t commands;
	size_t heap;

	open_port(&(struct setup){.queues = 3});
	rule(0, PATTERN(ITEM(ETH)), ACTIONS(JUMP(1)));
	rule_at(ingress(1, 1), PATTERN(ITEM(ETH)), ACTIONS(QUEUE(0)));
	rule_at(ingress(9, 0), PATTERN(ITEM(ETH)), ACTIONS(QUEUE(2)));
	commands = counter("firmware-commands");
	for (uint32_t i = 0; i < count; i++)
		create(1, i);
	cost.commands = (double)(counter("firmware-commands") - commands) / count;
	for (uint32_t i = 0; i < count; i += 997)
		assert_rule_works(i);
	assert_rule_works(count - 1);
	close_port();

	open_port(&(struct setup){.queues = 3, .left_stopped = true});
	heap = memory_in_use();
	for (uint32_t i = 0; i < count; i++)
		create(1, i);
	cost.bytes = (double)(memory_in_use() - heap) / count;
	close_port();
	print_message("%u rules: %.0f bytes and %.4f commands each\n", count, cost.bytes,
		      cost.commands);
	return cost;
}

static void
many_rules_cost_no_more_each_than_few(void **state __rte_unused)
{
	const struct cost few = cost_of(FEW);
	const struct cost lots = cost_of(many());

	assert_true(few.commands >= 1 && few.commands <= 1.1);
	assert_true(lots.commands >= 1 && lots.commands <= 1.1);
	assert_true(few.bytes < MAX_BYTES && lots.bytes < MAX_BYTES);
	assert_true(lots.bytes <= 1.5 * few.bytes);
}

static void
group_0_takes_more_rules_than_the_kernel_could(void **state __rte_unused)
{
	open_port(&(struct setup){.queues = 3});
	rule_at(ingress(9, 0), PATTERN(ITEM(ETH)), ACTIONS(QUEUE(2)));
	for (uint32_t i = 0; i < 70000; i++)
		create(0, i);
	for (uint32_t i = 0; i < 70000; i += 997)
		assert_rule_works(i);
}

/* Some of these rules fill a table to the brim. */
static void
a_rule_that_comes_and_goes_costs_one_command_each_way(void **state __rte_unused)
{
	const struct rte_flow_item *pattern = PATTERN(
		ITEM(ETH), SOURCE(FEW, UINT32_MAX),
		FIELD(UDP, udp, hdr.dst_port, RTE_BE16(FRAME_DESTINATION_PORT), UINT16_MAX));
	uint64_t objects;

	open_port(&(struct setup){.queues = 3});
	objects = verbs_sim_live_objects();
	for (uint32_t i = 0; i < 1000; i++) {
		uint64_t commands = 0;

		create(1, i);
		for (int round = 0; round < 2; round++) {
			commands = counter("firmware-commands");
			ok(rte_flow_destroy(port,
					    rule_at(ingress(1, 0), pattern, ACTIONS(ACTION(DROP))),
					    &flow_error));
		}
		assert_int_equal(counter("firmware-commands") - commands, 2);
	}
	ok(rte_flow_flush(port, &flow_error));
	assert_int_equal(verbs_sim_live_objects(), objects);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest flow_scale[] = {
		TEST(many_rules_cost_no_more_each_than_few),
		TEST(a_rule_that_comes_and_goes_costs_one_command_each_way),
		TEST(group_0_takes_more_rules_than_the_kernel_could),
	};

	return RUN_TESTS(flow_scale);
}
