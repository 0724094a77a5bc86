/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_tailq.h>

#include "device/log.h"
#include "flow/filters.h"
#include "flow/flow.h"
#include "flow/parse.h"
#include "flow/steering.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"

struct rte_flow {
	TAILQ_ENTRY(rte_flow) entry;
	struct verbs_flow_rule rule;
	struct verbs_rss_desc rss; /* it has no queue if the rule drops */
	struct verbs_flow_handle *handle;
	struct verbs_flow_counts counts_at_reset;
	uint16_t queues[];
};

/* What an application has asked for. */
struct request {
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *actions;
};

/* Reports the negative errno of a device call or an allocation. */
static int
fail(int ret, struct rte_flow_error *error)
{
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				  verbs_explain(ret));
}

static void
read_attr(const struct rte_flow_attr *attr, struct verbs_flow_rule *rule)
{
	rule->origin = VERBS_FROM_RTE_FLOW;
	rule->group = attr->group;
	rule->priority = attr->priority;
	if (attr->transfer)
		rule->direction = VERBS_FLOW_TRANSFER;
	else if (attr->egress || !attr->ingress)
		rule->direction = VERBS_FLOW_EGRESS;
	else
		rule->direction = VERBS_FLOW_INGRESS;
}

/* Makes a valid rule. It may point to `rss`, which points into the request. */
static int
parse(const struct verbs_port *port, const struct request *request, struct verbs_flow_rule *rule,
      struct verbs_rss_desc *rss, struct rte_flow_error *error)
{
	const struct verbs_steering *steering = verbs_steering_of(port);
	int ret;

	if (request->pattern == NULL || request->actions == NULL) {
		rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				   "a rule needs a pattern and actions");
		return -EINVAL;
	}
	if (request->attr == NULL) {
		rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
				   "the attributes are missing");
		return -EINVAL;
	}
	memset(rule, 0, sizeof(*rule));
	read_attr(request->attr, rule);
	ret = steering->engine->validate_attr(rule, request->attr, error);
	if (ret != 0)
		return ret;
	ret = verbs_flow_parse_pattern(&port->shared->caps, request->pattern, &rule->match, error);
	if (ret != 0)
		return ret;
	if (rule->match.outer.mask.vlan_tci != 0)
		verbs_steering_note_vlan(port);
	ret = verbs_flow_parse_actions(port, request->actions, rule, rss, error);
	if (ret != 0)
		return ret;
	return steering->engine->validate(steering->context, rule, request->pattern, error);
}

/* A copy that points to nothing of the application's. */
static struct rte_flow *
copy_rule(const struct verbs_flow_rule *rule, const struct verbs_rss_desc *rss)
{
	struct rte_flow *flow =
		calloc(1, sizeof(*flow) + rss->queue_count * sizeof(flow->queues[0]));

	if (flow == NULL)
		return NULL;
	flow->rule = *rule;
	flow->rss = *rss;
	flow->rss.queues = flow->queues;
	for (uint16_t i = 0; i < rss->queue_count; i++)
		flow->queues[i] = rss->queues[i];
	for (unsigned int i = 0; i < rule->action_count; i++) {
		if (rule->actions[i].type == VERBS_ACTION_RECEIVE)
			flow->rule.actions[i].rss = &flow->rss;
	}
	return flow;
}

void
verbs_flow_update_rx_queue(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_queue_rules *rules = &verbs_steering_of(port)->queue_rules[queue->index];
	const bool vxlan = rules->by_tunnel[VERBS_VXLAN] != 0;
	const bool gre = rules->by_tunnel[VERBS_GRE] != 0;
	uint32_t tunnel_type = 0;

	/* This stays set: marked frames may still be in the ring after their rule has gone. */
	if (rules->marking != 0)
		verbs_queue_set_flags(queue, VERBS_QUEUE_RX_METADATA);

	/* A CQE says only that there was a tunnel. */
	if (vxlan && !gre)
		tunnel_type = RTE_PTYPE_TUNNEL_VXLAN;
	else if (gre && !vxlan)
		tunnel_type = RTE_PTYPE_TUNNEL_GRE;
	rte_atomic_store_explicit(&verbs_rxq_of(queue)->tunnel_type, tunnel_type,
				  rte_memory_order_relaxed);
}

/* Adds the rule to the counts of its queues, or with a step of -1 takes it out. */
static void
count_at_queues(struct verbs_port *port, const struct rte_flow *flow, int step)
{
	const bool marks = verbs_flow_find_action(&flow->rule, VERBS_ACTION_TAG) != NULL;

	for (uint16_t i = 0; i < flow->rss.queue_count; i++) {
		const uint16_t index = flow->queues[i];
		struct verbs_queue_rules *rules = &verbs_steering_of(port)->queue_rules[index];
		struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, index);

		if (marks)
			rules->marking += step;
		rules->by_tunnel[flow->rule.match.outer.tunnel] += step;
		if (queue != NULL)
			verbs_flow_update_rx_queue(port, queue);
	}
}

int
verbs_flow_check_queues(const struct verbs_port *port)
{
	for (uint16_t i = verbs_queue_count(port, VERBS_RX); i < VERBS_MAX_QUEUES; i++) {
		const struct verbs_queue_rules *rules = &verbs_steering_of(port)->queue_rules[i];

		for (size_t tunnel = 0; tunnel < VERBS_TUNNEL_KINDS; tunnel++) {
			if (rules->by_tunnel[tunnel] == 0)
				continue;
			verbs_error(VERBS_LOG_FLOW, port->name,
				    "a flow rule sends to Rx queue %u, which the port no longer "
				    "has; destroy the rule, or configure more queues",
				    i);
			return -EINVAL;
		}
	}
	return 0;
}

static struct rte_flow *
add_flow(struct verbs_port *port, const struct request *request, struct rte_flow_error *error)
{
	struct verbs_steering *steering = verbs_steering_of(port);
	struct verbs_flow_rule rule;
	struct verbs_rss_desc rss;
	struct rte_flow *flow;
	int ret;

	if (parse(port, request, &rule, &rss, error) != 0)
		return NULL;
	flow = copy_rule(&rule, &rss);
	if (flow == NULL) {
		rte_flow_error_set(error, ENOMEM, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				   "out of memory");
		return NULL;
	}

	/* The queues must look for marks before the first one arrives. */
	count_at_queues(port, flow, 1);
	ret = steering->engine->create(steering->context, &flow->rule, &flow->handle);
	if (ret != 0) {
		count_at_queues(port, flow, -1);
		free(flow);
		fail(ret, error);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&steering->flows, flow, entry);
	return flow;
}

static void
remove_flow(struct verbs_port *port, struct rte_flow *flow)
{
	struct verbs_steering *steering = verbs_steering_of(port);

	steering->engine->destroy(steering->context, flow->handle);
	count_at_queues(port, flow, -1);
	TAILQ_REMOVE(&steering->flows, flow, entry);
	free(flow);
}

void
verbs_flow_destroy_all(struct verbs_port *port)
{
	struct rte_flow *flow;
	struct rte_flow *next;

	RTE_TAILQ_FOREACH_SAFE(flow, &verbs_steering_of(port)->flows, entry, next)
		remove_flow(port, flow);
}

int
verbs_flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
		    const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
		    struct rte_flow_error *error)
{
	const struct request request = {.attr = attr, .pattern = pattern, .actions = actions};
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_flow_rule rule;
	struct verbs_rss_desc rss;
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = parse(port, &request, &rule, &rss, error);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

struct rte_flow *
verbs_flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
		  const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
		  struct rte_flow_error *error)
{
	const struct request request = {.attr = attr, .pattern = pattern, .actions = actions};
	struct verbs_port *port = verbs_port_of(dev);
	struct rte_flow *flow;

	pthread_mutex_lock(&port->lock);
	flow = add_flow(port, &request, error);
	pthread_mutex_unlock(&port->lock);
	return flow;
}

static int
refuse_to_destroy(const struct verbs_port *port, int ret, struct rte_flow_error *error)
{
	verbs_log_cannot(VERBS_LOG_FLOW, port->name, "destroy a flow rule", ret);
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_HANDLE, NULL,
				  "the kernel refuses, so no rule was destroyed; see `dmesg`, and "
				  "try again");
}

int
verbs_flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_steering *steering = verbs_steering_of(port);
	int ret;

	if (flow == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_HANDLE, NULL,
					  "there is no rule to destroy");
	pthread_mutex_lock(&port->lock);
	ret = steering->engine->withdraw(steering->context, flow->handle);
	if (ret == 0)
		remove_flow(port, flow);
	else
		steering->engine->restore(steering->context, flow->handle);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return refuse_to_destroy(port, ret, error);
	return 0;
}

/* Takes every rule out of the device, or none. */
static int
withdraw_all(struct verbs_steering *steering)
{
	int ret = steering->engine->clear(steering->context);
	struct rte_flow *flow;

	TAILQ_FOREACH(flow, &steering->flows, entry) {
		if (ret != 0)
			break;
		ret = steering->engine->withdraw(steering->context, flow->handle);
	}
	if (ret == 0)
		return 0;
	TAILQ_FOREACH(flow, &steering->flows, entry)
		steering->engine->restore(steering->context, flow->handle);
	return ret;
}

int
verbs_flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = withdraw_all(verbs_steering_of(port));
	if (ret == 0)
		verbs_flow_destroy_all(port);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return refuse_to_destroy(port, ret, error);
	return 0;
}

static int
read_counts(const struct verbs_port *port, struct rte_flow *flow,
	    struct rte_flow_query_count *result)
{
	struct verbs_flow_counts counts;
	int ret = verbs_steering_of(port)->engine->query(flow->handle, &counts);

	if (ret != 0)
		return ret;
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = counts.packets - flow->counts_at_reset.packets;
	result->bytes = counts.bytes - flow->counts_at_reset.bytes;
	if (result->reset)
		flow->counts_at_reset = counts;
	return 0;
}

int
verbs_flow_query(struct rte_eth_dev *dev, struct rte_flow *flow,
		 const struct rte_flow_action *action, void *data, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	if (flow == NULL || action == NULL || data == NULL ||
	    action->type != RTE_FLOW_ACTION_TYPE_COUNT ||
	    verbs_flow_find_action(&flow->rule, VERBS_ACTION_COUNT) == NULL)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
					  "only the count action of a rule can be queried");
	pthread_mutex_lock(&port->lock);
	ret = read_counts(port, flow, data);
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return fail(ret, error);
	return 0;
}

int
verbs_flow_isolate(struct rte_eth_dev *dev, int on, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters wanted;
	int ret = 0;

	pthread_mutex_lock(&port->lock);
	wanted = verbs_steering_of(port)->filters;
	if (wanted.isolated != (on != 0)) {
		wanted.isolated = on != 0;
		ret = verbs_filters_apply(port, &wanted);
	}
	pthread_mutex_unlock(&port->lock);
	if (ret != 0)
		return fail(ret, error);
	return 0;
}
