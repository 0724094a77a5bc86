/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * rte_flow's template and asynchronous API, as a layer over the synchronous one. A template and a
 * rule's own values are merged into an ordinary rule, which is created before the call returns.
 * A flow queue only holds results. The handle of a rule is that of the synchronous API.
 */

#ifndef VERBS_FLOW_TEMPLATE_TEMPLATE_H
#define VERBS_FLOW_TEMPLATE_TEMPLATE_H

#include <rte_flow_driver.h>

#include "device/port.h"

/* configure.c */
int verbs_template_info_get(struct rte_eth_dev *dev, struct rte_flow_port_info *port_info,
			    struct rte_flow_queue_info *queue_info, struct rte_flow_error *error);
int verbs_template_configure(struct rte_eth_dev *dev, const struct rte_flow_port_attr *attr,
			     uint16_t queue_count, const struct rte_flow_queue_attr *queue_attr[],
			     struct rte_flow_error *error);
/* Frees the templates, tables and flow queues. The rules are destroyed with the port's others. */
void verbs_template_close(struct verbs_port *port);

/* pattern.c */
struct rte_flow_pattern_template *
verbs_pattern_template_create(struct rte_eth_dev *dev,
			      const struct rte_flow_pattern_template_attr *attr,
			      const struct rte_flow_item pattern[], struct rte_flow_error *error);
int verbs_pattern_template_destroy(struct rte_eth_dev *dev,
				   struct rte_flow_pattern_template *template,
				   struct rte_flow_error *error);

/* actions.c */
struct rte_flow_actions_template *
verbs_actions_template_create(struct rte_eth_dev *dev,
			      const struct rte_flow_actions_template_attr *attr,
			      const struct rte_flow_action actions[],
			      const struct rte_flow_action masks[], struct rte_flow_error *error);
int verbs_actions_template_destroy(struct rte_eth_dev *dev,
				   struct rte_flow_actions_template *template,
				   struct rte_flow_error *error);

/* table.c */
struct rte_flow_template_table *
verbs_template_table_create(struct rte_eth_dev *dev,
			    const struct rte_flow_template_table_attr *attr,
			    struct rte_flow_pattern_template *patterns[], uint8_t pattern_count,
			    struct rte_flow_actions_template *actions[], uint8_t actions_count,
			    struct rte_flow_error *error);
int verbs_template_table_destroy(struct rte_eth_dev *dev, struct rte_flow_template_table *table,
				 struct rte_flow_error *error);
int verbs_template_table_resize(struct rte_eth_dev *dev, struct rte_flow_template_table *table,
				uint32_t capacity, struct rte_flow_error *error);
int verbs_template_table_resize_complete(struct rte_eth_dev *dev,
					 struct rte_flow_template_table *table,
					 struct rte_flow_error *error);

/* queue.c */
int verbs_async_push(struct rte_eth_dev *dev, uint32_t queue_id, struct rte_flow_error *error);
int verbs_async_pull(struct rte_eth_dev *dev, uint32_t queue_id,
		     struct rte_flow_op_result results[], uint16_t count,
		     struct rte_flow_error *error);

/* rules.c */
struct rte_flow *verbs_async_create(struct rte_eth_dev *dev, uint32_t queue_id,
				    const struct rte_flow_op_attr *attr,
				    struct rte_flow_template_table *table,
				    const struct rte_flow_item pattern[], uint8_t pattern_index,
				    const struct rte_flow_action actions[], uint8_t actions_index,
				    void *user_data, struct rte_flow_error *error);
int verbs_async_destroy(struct rte_eth_dev *dev, uint32_t queue_id,
			const struct rte_flow_op_attr *attr, struct rte_flow *flow, void *user_data,
			struct rte_flow_error *error);
int verbs_async_actions_update(struct rte_eth_dev *dev, uint32_t queue_id,
			       const struct rte_flow_op_attr *attr, struct rte_flow *flow,
			       const struct rte_flow_action actions[], uint8_t actions_index,
			       void *user_data, struct rte_flow_error *error);
int verbs_async_update_resized(struct rte_eth_dev *dev, uint32_t queue_id,
			       const struct rte_flow_op_attr *attr, struct rte_flow *flow,
			       void *user_data, struct rte_flow_error *error);
int verbs_async_aged_flows(struct rte_eth_dev *dev, uint32_t queue_id, void **contexts,
			   uint32_t count, struct rte_flow_error *error);
/* As verbs_flow_destroy() and verbs_flow_flush(). They also free the rules' places in tables. */
int verbs_template_destroy_rule(struct rte_eth_dev *dev, struct rte_flow *flow,
				struct rte_flow_error *error);
int verbs_template_flush_rules(struct rte_eth_dev *dev, struct rte_flow_error *error);

/* indirect.c. The first is as verbs_indirect_destroy(), but refuses what a template holds. */
int verbs_template_destroy_handle(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
				  struct rte_flow_error *error);
struct rte_flow_action_handle *verbs_async_handle_create(
	struct rte_eth_dev *dev, uint32_t queue_id, const struct rte_flow_op_attr *attr,
	const struct rte_flow_indir_action_conf *conf, const struct rte_flow_action *action,
	void *user_data, struct rte_flow_error *error);
int verbs_async_handle_destroy(struct rte_eth_dev *dev, uint32_t queue_id,
			       const struct rte_flow_op_attr *attr,
			       struct rte_flow_action_handle *handle, void *user_data,
			       struct rte_flow_error *error);
int verbs_async_handle_update(struct rte_eth_dev *dev, uint32_t queue_id,
			      const struct rte_flow_op_attr *attr,
			      struct rte_flow_action_handle *handle, const void *update,
			      void *user_data, struct rte_flow_error *error);
int verbs_async_handle_query(struct rte_eth_dev *dev, uint32_t queue_id,
			     const struct rte_flow_op_attr *attr,
			     const struct rte_flow_action_handle *handle, void *data,
			     void *user_data, struct rte_flow_error *error);

#endif
