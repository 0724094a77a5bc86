/* SPDX-License-Identifier: BSD-3-Clause */

/* The rules of template tables. */

#include "flow/flow.h"
#include "flow/template/queue.h"
#include "flow/template/table.h"
#include "flow/template/template.h"

/* What an application has asked for, and the ordinary rule that it comes to. */
struct request {
	struct rte_flow_template_table *table;
	const struct rte_flow_pattern_template *pattern_template;
	const struct rte_flow_item *given_pattern;
	const struct rte_flow_action *given_actions;

	struct rte_flow_item pattern[VERBS_TEMPLATE_LENGTH];
	struct rte_flow_item relaxed[VERBS_TEMPLATE_LENGTH];
	struct verbs_merged_actions actions;
};

static int
merge(struct request *request, uint8_t pattern_index, uint8_t actions_index,
      struct rte_flow_error *error)
{
	const struct rte_flow_template_table *table = request->table;
	int ret;

	if (pattern_index >= table->pattern_count || actions_index >= table->actions_count)
		return verbs_template_refuse(error, EINVAL,
					     "the table has no template at that index");
	request->pattern_template = table->templates[pattern_index].pattern;
	ret = verbs_pattern_merge(request->pattern_template, request->given_pattern,
				  request->pattern, error);
	if (ret != 0)
		return ret;
	return verbs_actions_merge(table->templates[actions_index].actions, request->given_actions,
				   &request->actions, error);
}

/* The merged rule is gone when the call returns, so an error must point to the application's. */
static const void *
given_cause(const struct request *request, const void *cause)
{
	for (unsigned int i = 0; i < VERBS_TEMPLATE_LENGTH; i++) {
		if (cause == &request->pattern[i] || cause == &request->relaxed[i])
			return &request->given_pattern[i];
		if (cause == &request->actions.list[i])
			return &request->given_actions[i];
		if (cause == &request->actions.confs[i])
			return request->given_actions[i].conf;
	}
	return cause;
}

/* An action may need a header that was skipped, as set_tp_src needs tcp or udp. */
static bool
needs_whole_pattern(struct rte_eth_dev *dev, const struct request *request)
{
	const int ret = verbs_flow_validate(dev, &request->table->attr, request->relaxed,
					    request->actions.list, NULL);

	return ret == -EINVAL || ret == -ENOTSUP;
}

static struct rte_flow *
create_merged(struct rte_eth_dev *dev, struct request *request, struct rte_flow_error *error)
{
	const struct rte_flow_attr *attr = &request->table->attr;
	const struct rte_flow_action *actions = request->actions.list;

	if (verbs_pattern_relax(request->pattern_template, request->pattern, request->relaxed) &&
	    !needs_whole_pattern(dev, request))
		return verbs_flow_create(dev, attr, request->relaxed, actions, error);
	return verbs_flow_create(dev, attr, request->pattern, actions, error);
}

static struct rte_flow *
add_rule(struct rte_eth_dev *dev, struct request *request, struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	struct rte_flow_template_table *table = request->table;
	struct rte_flow *flow;

	if (table->rules == table->capacity) {
		verbs_template_refuse(error, ENOSPC,
				      "the table has its nb_flows rules; create another table");
		return NULL;
	}
	if (verbs_rule_map_reserve(&templates->rules) != 0) {
		verbs_template_no_memory(error);
		return NULL;
	}
	flow = create_merged(dev, request, error);
	if (flow == NULL) {
		if (error != NULL)
			error->cause = given_cause(request, error->cause);
		return NULL;
	}
	verbs_rule_map_add(&templates->rules, flow, table);
	table->rules++;
	return flow;
}

struct rte_flow *
verbs_async_create(struct rte_eth_dev *dev, uint32_t queue_id, const struct rte_flow_op_attr *attr,
		   struct rte_flow_template_table *table, const struct rte_flow_item pattern[],
		   uint8_t pattern_index, const struct rte_flow_action actions[],
		   uint8_t actions_index, void *user_data, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	struct verbs_templates *templates = verbs_templates_of(dev);
	struct request request;
	struct rte_flow *flow;

	if (queue == NULL)
		return NULL;
	if (table == NULL || pattern == NULL || actions == NULL) {
		verbs_template_refuse(error, EINVAL, "a rule needs a table, a pattern and actions");
		return NULL;
	}
	if (verbs_template_check_owner(templates, table->owner, error) != 0)
		return NULL;
	/* An initialiser would clear several kilobytes. */
	request.table = table;
	request.given_pattern = pattern;
	request.given_actions = actions;
	if (merge(&request, pattern_index, actions_index, error) != 0)
		return NULL;

	pthread_mutex_lock(&templates->lock);
	flow = add_rule(dev, &request, error);
	pthread_mutex_unlock(&templates->lock);
	if (flow != NULL)
		verbs_flow_queue_report(queue, attr, user_data);
	return flow;
}

int
verbs_template_destroy_rule(struct rte_eth_dev *dev, struct rte_flow *flow,
			    struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret;

	if (templates == NULL)
		return verbs_flow_destroy(dev, flow, error);

	/* The lock is held throughout, since a new rule may get the address of this one. */
	pthread_mutex_lock(&templates->lock);
	ret = verbs_flow_destroy(dev, flow, error);
	if (ret == 0) {
		struct rte_flow_template_table *table =
			verbs_rule_map_take(&templates->rules, flow);

		if (table != NULL)
			table->rules--;
	}
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

int
verbs_template_flush_rules(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	struct rte_flow_template_table *table;
	int ret;

	if (templates == NULL)
		return verbs_flow_flush(dev, error);

	pthread_mutex_lock(&templates->lock);
	ret = verbs_flow_flush(dev, error);
	if (ret == 0) {
		verbs_rule_map_clear(&templates->rules);
		LIST_FOREACH(table, &templates->tables, entry)
			table->rules = 0;
	}
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

int
verbs_async_destroy(struct rte_eth_dev *dev, uint32_t queue_id, const struct rte_flow_op_attr *attr,
		    struct rte_flow *flow, void *user_data, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	int ret;

	if (queue == NULL)
		return -rte_errno;
	ret = verbs_template_destroy_rule(dev, flow, error);
	if (ret == 0)
		verbs_flow_queue_report(queue, attr, user_data);
	return ret;
}

/* The ethdev of 23.07 and 23.11 calls this operation even if the driver has none. */
int
verbs_async_actions_update(struct rte_eth_dev *dev __rte_unused, uint32_t queue_id __rte_unused,
			   const struct rte_flow_op_attr *attr __rte_unused,
			   struct rte_flow *flow __rte_unused,
			   const struct rte_flow_action actions[] __rte_unused,
			   uint8_t actions_index __rte_unused, void *user_data __rte_unused,
			   struct rte_flow_error *error)
{
	return verbs_template_refuse(
		error, ENOTSUP,
		"a rule's actions cannot be changed; destroy it and create another");
}

/* A table's capacity is only a number, so its rules have nowhere to move. */
int
verbs_async_update_resized(struct rte_eth_dev *dev, uint32_t queue_id,
			   const struct rte_flow_op_attr *attr, struct rte_flow *flow __rte_unused,
			   void *user_data, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);

	if (queue == NULL)
		return -rte_errno;
	verbs_flow_queue_report(queue, attr, user_data);
	return 0;
}

int
verbs_async_aged_flows(struct rte_eth_dev *dev, uint32_t queue_id __rte_unused, void **contexts,
		       uint32_t count, struct rte_flow_error *error)
{
	const struct verbs_templates *templates = verbs_templates_of(dev);

	if (templates != NULL && templates->strict_queues && templates->queue_count > 1)
		return verbs_template_refuse(error, ENOTSUP, VERBS_NO_AGEING_BY_QUEUE);
	return verbs_flow_get_aged(dev, contexts, count, error);
}
