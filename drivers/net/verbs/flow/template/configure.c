/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of a port's state for the template API. */

#include <stdlib.h>

#include <rte_malloc.h>

#include "flow/flow.h"
#include "flow/template/queue.h"
#include "flow/template/table.h"
#include "flow/template/template.h"

#define MAX_QUEUES 1024
#define MAX_QUEUE_SIZE (1 << 20)
#define DEFAULT_QUEUE_SIZE 1024
/* Counters are made as rules need them, so this only tells an application that there are many. */
#define MANY (1 << 20)

/* Whether the port would take a rule with this action. */
static bool
has_action(struct rte_eth_dev *dev, enum rte_flow_action_type type, const void *conf)
{
	const struct rte_flow_attr attr = {.ingress = 1};
	const struct rte_flow_item pattern[] = {
		{.type = RTE_FLOW_ITEM_TYPE_ETH},
		{.type = RTE_FLOW_ITEM_TYPE_END},
	};
	const struct rte_flow_action actions[] = {
		{.type = type, .conf = conf},
		{.type = RTE_FLOW_ACTION_TYPE_DROP},
		{.type = RTE_FLOW_ACTION_TYPE_END},
	};

	return verbs_flow_validate(dev, &attr, pattern, actions, NULL) == 0;
}

int
verbs_template_info_get(struct rte_eth_dev *dev, struct rte_flow_port_info *port_info,
			struct rte_flow_queue_info *queue_info,
			struct rte_flow_error *error __rte_unused)
{
	const struct rte_flow_action_age age = {.timeout = 1};

	*port_info = (struct rte_flow_port_info){.max_nb_queues = MAX_QUEUES};
	if (has_action(dev, RTE_FLOW_ACTION_TYPE_COUNT, NULL))
		port_info->max_nb_counters = MANY;
	if (has_action(dev, RTE_FLOW_ACTION_TYPE_AGE, &age))
		port_info->max_nb_aging_objects = MANY;
	if (queue_info != NULL)
		*queue_info = (struct rte_flow_queue_info){.max_size = MAX_QUEUE_SIZE};
	return 0;
}

static int
check_port_attr(const struct rte_flow_port_attr *attr, uint16_t queue_count,
		struct rte_flow_error *error)
{
	if (attr->nb_meters != 0 || attr->nb_conn_tracks != 0)
		return verbs_template_refuse(
			error, ENOTSUP,
			"there are no meters and no connection tracking; ask for none");
	if ((attr->flags & ~RTE_FLOW_PORT_FLAG_STRICT_QUEUE) != 0)
		return verbs_template_refuse(error, ENOTSUP,
					     "the only flag is RTE_FLOW_PORT_FLAG_STRICT_QUEUE");
	if (attr->flags != 0 && queue_count > 1 && attr->nb_aging_objects != 0)
		return verbs_template_refuse(error, ENOTSUP, VERBS_NO_AGEING_BY_QUEUE);
	return 0;
}

static int
check_queues(const struct verbs_templates *templates, uint16_t count,
	     const struct rte_flow_queue_attr *attr[], struct rte_flow_error *error)
{
	if (count == 0 || count > MAX_QUEUES)
		return verbs_template_refuse(error, EINVAL, "ask for 1 to 1,024 flow queues");
	for (uint16_t i = 0; i < count; i++) {
		if (attr[i] == NULL || attr[i]->size > MAX_QUEUE_SIZE)
			return verbs_template_refuse(
				error, EINVAL, "give each flow queue a size of at most 1,048,576");
	}
	for (uint16_t i = 0; templates != NULL && i < templates->queue_count; i++) {
		if (templates->queues[i].count != 0)
			return verbs_template_refuse(
				error, EBUSY,
				"a flow queue has results; push it and pull them first");
	}
	return 0;
}

static void
free_queues(struct verbs_flow_queue *queues, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++)
		free(queues[i].user_data);
	free(queues);
}

static struct verbs_flow_queue *
make_queues(uint16_t count, const struct rte_flow_queue_attr *attr[])
{
	struct verbs_flow_queue *queues = calloc(count, sizeof(*queues));

	if (queues == NULL)
		return NULL;
	for (uint16_t i = 0; i < count; i++) {
		queues[i].size = attr[i]->size != 0 ? attr[i]->size : DEFAULT_QUEUE_SIZE;
		queues[i].user_data = calloc(queues[i].size, sizeof(void *));
		if (queues[i].user_data == NULL) {
			free_queues(queues, i);
			return NULL;
		}
	}
	return queues;
}

/* ethdev tests no entry for NULL, so its own refusals stay for what we lack. */
static void
enter_fast_path(struct rte_eth_dev *dev, struct verbs_templates *templates)
{
	const verbs_flow_fast_ops_t **in_use = verbs_flow_fast_ops_of(dev);
	verbs_flow_fast_ops_t *ops = &templates->fast_ops;

	if (in_use == NULL)
		return;
	templates->default_fast_ops = *in_use;
	*ops = **in_use;
	ops->async_create = verbs_async_create;
	ops->async_destroy = verbs_async_destroy;
	ops->push = verbs_async_push;
	ops->pull = verbs_async_pull;
	ops->async_action_handle_create = verbs_async_handle_create;
	ops->async_action_handle_destroy = verbs_async_handle_destroy;
	ops->async_action_handle_update = verbs_async_handle_update;
	ops->async_action_handle_query = verbs_async_handle_query;
	*in_use = ops;
}

static struct verbs_templates *
open_templates(struct rte_eth_dev *dev)
{
	/* The table of the fast path is aligned to a cache line. */
	struct verbs_templates *templates =
		rte_zmalloc("verbs_templates", sizeof(*templates), RTE_CACHE_LINE_SIZE);

	if (templates == NULL)
		return NULL;
	pthread_mutex_init(&templates->lock, NULL);
	enter_fast_path(dev, templates);
	verbs_steering_of(verbs_port_of(dev))->templates = templates;
	return templates;
}

int
verbs_template_configure(struct rte_eth_dev *dev, const struct rte_flow_port_attr *attr,
			 uint16_t queue_count, const struct rte_flow_queue_attr *queue_attr[],
			 struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	struct verbs_flow_queue *queues;
	int ret;

	ret = check_port_attr(attr, queue_count, error);
	if (ret != 0)
		return ret;
	ret = check_queues(templates, queue_count, queue_attr, error);
	if (ret != 0)
		return ret;

	queues = make_queues(queue_count, queue_attr);
	if (queues == NULL)
		return verbs_template_no_memory(error);
	if (templates == NULL)
		templates = open_templates(dev);
	if (templates == NULL) {
		free_queues(queues, queue_count);
		return verbs_template_no_memory(error);
	}
	free_queues(templates->queues, templates->queue_count);
	templates->queues = queues;
	templates->queue_count = queue_count;
	templates->strict_queues = (attr->flags & RTE_FLOW_PORT_FLAG_STRICT_QUEUE) != 0;
	return 0;
}

void
verbs_template_close(struct verbs_port *port)
{
	struct verbs_templates *templates = verbs_steering_of(port)->templates;
	struct rte_eth_dev *dev = port->dev;

	if (templates == NULL)
		return;
	while (!LIST_EMPTY(&templates->tables)) {
		LIST_FIRST(&templates->tables)->rules = 0;
		verbs_template_table_destroy(dev, LIST_FIRST(&templates->tables), NULL);
	}
	while (!LIST_EMPTY(&templates->patterns))
		verbs_pattern_template_destroy(dev, LIST_FIRST(&templates->patterns), NULL);
	while (!LIST_EMPTY(&templates->actions))
		verbs_actions_template_destroy(dev, LIST_FIRST(&templates->actions), NULL);
	verbs_rule_map_clear(&templates->rules);
	free_queues(templates->queues, templates->queue_count);

	if (templates->default_fast_ops != NULL)
		*verbs_flow_fast_ops_of(dev) = templates->default_fast_ops;
	pthread_mutex_destroy(&templates->lock);
	rte_free(templates);
	verbs_steering_of(port)->templates = NULL;
}
