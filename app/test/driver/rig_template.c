/* SPDX-License-Identifier: BSD-3-Clause */

#include "rig_template.h"

const struct rte_flow_op_attr at_once = {.postpone = 0};
const struct rte_flow_op_attr postponed = {.postpone = 1};

int
configure_flow_queues(struct rte_flow_port_attr attr, uint16_t count, uint32_t size)
{
	const struct rte_flow_queue_attr queue = {.size = size};
	const struct rte_flow_queue_attr *queues[] = {&queue, &queue, &queue, &queue};

	assert_true(count <= RTE_DIM(queues));
	return rte_flow_configure(port, &attr, count, queues, &flow_error);
}

void
open_template_port(void)
{
	open_port(&(struct setup){.queues = 4, .left_stopped = true});
	ok(configure_flow_queues((struct rte_flow_port_attr){0}, FLOW_QUEUES, FLOW_QUEUE_SIZE));
	ok(rte_eth_dev_start(port));
}

struct rte_flow_pattern_template *
pattern_template(const struct rte_flow_item *pattern, bool relaxed)
{
	const struct rte_flow_pattern_template_attr attr = {
		.relaxed_matching = relaxed,
		.ingress = 1,
		.egress = 1,
	};
	struct rte_flow_pattern_template *template =
		rte_flow_pattern_template_create(port, &attr, pattern, &flow_error);

	if (template == NULL)
		fail_msg("refused: %s", flow_error.message);
	return template;
}

struct rte_flow_actions_template *
actions_template(const struct rte_flow_action *actions, const struct rte_flow_action *masks)
{
	const struct rte_flow_actions_template_attr attr = {.ingress = 1, .egress = 1};
	struct rte_flow_actions_template *template =
		rte_flow_actions_template_create(port, &attr, actions, masks, &flow_error);

	if (template == NULL)
		fail_msg("refused: %s", flow_error.message);
	return template;
}

struct rte_flow_template_table *
try_table(struct rte_flow_attr attr, uint32_t capacity, struct rte_flow_pattern_template *pattern,
	  struct rte_flow_actions_template *actions)
{
	const struct rte_flow_template_table_attr table = {.flow_attr = attr, .nb_flows = capacity};

	return rte_flow_template_table_create(port, &table, &pattern, 1, &actions, 1, &flow_error);
}

struct rte_flow_template_table *
table_of(uint32_t capacity, const struct rte_flow_item *pattern,
	 const struct rte_flow_action *actions, const struct rte_flow_action *masks)
{
	struct rte_flow_template_table *table =
		try_table((struct rte_flow_attr){.ingress = 1}, capacity,
			  pattern_template(pattern, false), actions_template(actions, masks));

	assert_non_null(table);
	return table;
}

void
expect_result(const void *user_data)
{
	struct rte_flow_op_result results[2] = {{.status = RTE_FLOW_OP_ERROR}};

	assert_int_equal(rte_flow_pull(port, 0, results, RTE_DIM(results), &flow_error), 1);
	assert_int_equal(results[0].status, RTE_FLOW_OP_SUCCESS);
	assert_ptr_equal(results[0].user_data, user_data);
}

struct rte_flow *
try_table_rule(struct rte_flow_template_table *table, const struct rte_flow_item *pattern,
	       const struct rte_flow_action *actions)
{
	struct rte_flow *flow = rte_flow_async_create(port, 0, &at_once, table, pattern, 0, actions,
						      0, table, &flow_error);
	struct rte_flow_op_result result;

	if (flow != NULL)
		expect_result(table);
	else
		assert_int_equal(rte_flow_pull(port, 0, &result, 1, NULL), 0);
	return flow;
}

struct rte_flow *
table_rule(struct rte_flow_template_table *table, const struct rte_flow_item *pattern,
	   const struct rte_flow_action *actions)
{
	struct rte_flow *flow = try_table_rule(table, pattern, actions);

	if (flow == NULL)
		fail_msg("refused: %s", flow_error.message);
	return flow;
}

void
destroy_table_rule(struct rte_flow *flow)
{
	ok(rte_flow_async_destroy(port, 0, &at_once, flow, &flow_error, &flow_error));
	expect_result(&flow_error);
}
