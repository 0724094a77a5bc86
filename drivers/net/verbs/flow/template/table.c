/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/flow.h"
#include "flow/template/table.h"
#include "flow/template/template.h"

/* Asks the engine now, so that a wrong group, priority or direction does not fail each rule. */
static int
check_flow_attr(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
		struct rte_flow_error *error)
{
	static const struct rte_flow_item anything[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	static const struct rte_flow_action drop[] = {
		{.type = RTE_FLOW_ACTION_TYPE_DROP},
		{.type = RTE_FLOW_ACTION_TYPE_END},
	};
	struct rte_flow_error refusal;
	int ret = verbs_flow_validate(dev, attr, anything, drop, &refusal);

	if (ret == 0 || refusal.type < RTE_FLOW_ERROR_TYPE_ATTR_GROUP ||
	    refusal.type > RTE_FLOW_ERROR_TYPE_ATTR)
		return 0;
	return rte_flow_error_set(error, -ret, refusal.type, refusal.cause, refusal.message);
}

static int
check_attr(struct rte_eth_dev *dev, const struct rte_flow_template_table_attr *attr,
	   struct rte_flow_error *error)
{
	if (verbs_table_is_indexed(attr))
		return verbs_template_refuse(
			error, ENOTSUP,
			"rules cannot be inserted by index; insert them by pattern");
	if (attr->nb_flows == 0)
		return verbs_template_refuse(error, EINVAL,
					     "set nb_flows to the most rules that the table holds");
	return check_flow_attr(dev, &attr->flow_attr, error);
}

static int
check_template(const struct rte_flow_template_table *table, const struct verbs_template *template,
	       struct rte_flow_error *error)
{
	const struct rte_flow_attr *attr = &table->attr;

	if ((attr->ingress && !template->ingress) || (attr->egress && !template->egress) ||
	    (attr->transfer && !template->transfer))
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
					  "each template must have the table's direction");
	return verbs_template_check_owner(table->owner, template->owner, error);
}

static int
check_templates(const struct rte_flow_template_table *table, struct rte_flow_error *error)
{
	static const char missing[] =
		"a table needs pattern templates and actions templates, and none may be NULL";
	int ret = 0;

	if (table->pattern_count == 0 || table->actions_count == 0)
		return verbs_template_refuse(error, EINVAL, missing);
	for (unsigned int i = 0; i < table->pattern_count && ret == 0; i++) {
		if (table->templates[i].pattern == NULL)
			return verbs_template_refuse(error, EINVAL, missing);
		ret = check_template(table, &table->templates[i].pattern->common, error);
	}
	for (unsigned int i = 0; i < table->actions_count && ret == 0; i++) {
		if (table->templates[i].actions == NULL)
			return verbs_template_refuse(error, EINVAL, missing);
		ret = check_template(table, &table->templates[i].actions->common, error);
	}
	return ret;
}

/* Adds the table to the counts of its templates, or with a step of -1 takes it out. */
static void
count_at_templates(const struct rte_flow_template_table *table, int step)
{
	for (unsigned int i = 0; i < table->pattern_count; i++)
		table->templates[i].pattern->common.tables += step;
	for (unsigned int i = 0; i < table->actions_count; i++)
		table->templates[i].actions->common.tables += step;
}

struct rte_flow_template_table *
verbs_template_table_create(struct rte_eth_dev *dev,
			    const struct rte_flow_template_table_attr *attr,
			    struct rte_flow_pattern_template *patterns[], uint8_t pattern_count,
			    struct rte_flow_actions_template *actions[], uint8_t actions_count,
			    struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	const size_t rows = RTE_MAX(pattern_count, actions_count);
	struct rte_flow_template_table *table;

	if (check_attr(dev, attr, error) != 0)
		return NULL;
	table = calloc(1, sizeof(*table) + rows * sizeof(table->templates[0]));
	if (table == NULL) {
		verbs_template_no_memory(error);
		return NULL;
	}
	table->owner = templates;
	table->attr = attr->flow_attr;
	table->capacity = attr->nb_flows;
	table->resizable = verbs_table_is_resizable(attr);
	table->pattern_count = pattern_count;
	table->actions_count = actions_count;
	for (unsigned int i = 0; i < pattern_count; i++)
		table->templates[i].pattern = patterns[i];
	for (unsigned int i = 0; i < actions_count; i++)
		table->templates[i].actions = actions[i];
	if (check_templates(table, error) != 0) {
		free(table);
		return NULL;
	}

	pthread_mutex_lock(&templates->lock);
	count_at_templates(table, 1);
	LIST_INSERT_HEAD(&templates->tables, table, entry);
	pthread_mutex_unlock(&templates->lock);
	return table;
}

int
verbs_template_table_destroy(struct rte_eth_dev *dev, struct rte_flow_template_table *table,
			     struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret = verbs_template_check_owner(templates, table->owner, error);

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&templates->lock);
	if (table->rules != 0) {
		ret = verbs_template_refuse(error, EBUSY,
					    "the table has rules; destroy or flush them first");
	} else {
		count_at_templates(table, -1);
		LIST_REMOVE(table, entry);
		free(table);
	}
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

static int
resize(struct rte_flow_template_table *table, uint32_t capacity, struct rte_flow_error *error)
{
	if (!table->resizable)
		return verbs_template_refuse(
			error, EINVAL, "create the table with RTE_FLOW_TABLE_SPECIALIZE_RESIZABLE");
	if (table->resizing)
		return verbs_template_refuse(error, EBUSY, "complete the last resize first");
	if (capacity < table->rules)
		return verbs_template_refuse(error, EINVAL, "the table has more rules than that");
	table->capacity = capacity;
	table->resizing = true;
	return 0;
}

int
verbs_template_table_resize(struct rte_eth_dev *dev, struct rte_flow_template_table *table,
			    uint32_t capacity, struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret = verbs_template_check_owner(templates, table->owner, error);

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&templates->lock);
	ret = resize(table, capacity, error);
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

int
verbs_template_table_resize_complete(struct rte_eth_dev *dev, struct rte_flow_template_table *table,
				     struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret = verbs_template_check_owner(templates, table->owner, error);

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&templates->lock);
	if (!table->resizing)
		ret = verbs_template_refuse(error, EINVAL, "the table is not being resized");
	table->resizing = false;
	pthread_mutex_unlock(&templates->lock);
	return ret;
}
