/* SPDX-License-Identifier: BSD-3-Clause */

/* Short ways to use rte_flow's templates, tables and flow queues. */

#ifndef TEST_RIG_TEMPLATE_H
#define TEST_RIG_TEMPLATE_H

#include "rig_flow.h"

#define FLOW_QUEUES 2
#define FLOW_QUEUE_SIZE 4

#define MASKED(upper, name, field, bits)                                                           \
	((struct rte_flow_item){.type = RTE_FLOW_ITEM_TYPE_##upper,                                \
				.mask = &(struct rte_flow_item_##name){.field = (bits)}})
#define VALUED(upper, name, field, value)                                                          \
	((struct rte_flow_item){.type = RTE_FLOW_ITEM_TYPE_##upper,                                \
				.spec = &(struct rte_flow_item_##name){.field = (value)}})

/* A template's pattern, and that of its rule for the frames of one `flow` of struct shape. */
#define BY_SOURCE_PORT PATTERN(ITEM(ETH), ITEM(IPV4), MASKED(UDP, udp, hdr.src_port, 0xffff))
#define FROM_FLOW(flow)                                                                            \
	PATTERN(ITEM(ETH), ITEM(IPV4),                                                             \
		VALUED(UDP, udp, hdr.src_port, rte_cpu_to_be_16(1000 + (flow))))

#define assert_refused(failed, code, text)                                                         \
	do {                                                                                       \
		assert_true(failed);                                                               \
		assert_int_equal(rte_errno, (code));                                               \
		assert_non_null(strstr(flow_error.message, (text)));                               \
	} while (0)

extern const struct rte_flow_op_attr at_once;
extern const struct rte_flow_op_attr postponed;

int configure_flow_queues(struct rte_flow_port_attr attr, uint16_t count, uint32_t size);
/* With four Rx queues, and the flow queues above. */
void open_template_port(void);

/* These are for both directions, and must not be refused. */
struct rte_flow_pattern_template *pattern_template(const struct rte_flow_item *pattern,
						   bool relaxed);
struct rte_flow_actions_template *actions_template(const struct rte_flow_action *actions,
						   const struct rte_flow_action *masks);

struct rte_flow_template_table *try_table(struct rte_flow_attr attr, uint32_t capacity,
					  struct rte_flow_pattern_template *pattern,
					  struct rte_flow_actions_template *actions);
/* An ingress table in group 0, with new templates. */
struct rte_flow_template_table *table_of(uint32_t capacity, const struct rte_flow_item *pattern,
					 const struct rte_flow_action *actions,
					 const struct rte_flow_action *masks);

/* Flow queue 0 has just one result, which is a success with this user data. */
void expect_result(const void *user_data);
/* These go through flow queue 0, and pull the result. */
struct rte_flow *try_table_rule(struct rte_flow_template_table *table,
				const struct rte_flow_item *pattern,
				const struct rte_flow_action *actions);
struct rte_flow *table_rule(struct rte_flow_template_table *table,
			    const struct rte_flow_item *pattern,
			    const struct rte_flow_action *actions);
void destroy_table_rule(struct rte_flow *flow);

#endif
