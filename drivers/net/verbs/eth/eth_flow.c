/* SPDX-License-Identifier: BSD-3-Clause */

/* The rte_flow operations. Rules outlive a stop, and are installed again at each start. */

#include <search.h>
#include <stdlib.h>

#include <rte_flow_driver.h>

#include "eth_flow_parse.h"
#include "verbs_log.h"
#include "verbs_rxq.h"

/* A match that a rule has taken at its priority. */
struct claim {
	struct verbs_match match;
	uint32_t priority;
};

struct rte_flow {
	TAILQ_ENTRY(rte_flow) link;
	struct verbs_rule rule;
	uint64_t counts_at_reset[2];
	unsigned int claim_count;
	struct claim claims[];
};

static int
fail(struct rte_flow_error *error, int code, const char *why)
{
	return rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL, why);
}

static int
compare_claims(const void *one, const void *other)
{
	return memcmp(one, other, sizeof(struct claim));
}

static void
free_flow(struct verbs_eth *eth, struct rte_flow *flow)
{
	for (unsigned int i = 0; i < flow->claim_count; i++)
		tdelete(&flow->claims[i], &eth->claims, compare_claims);
	free((void *)flow->rule.spread);
	free(flow);
}

static int
check_attributes(const struct rte_flow_attr *attributes, struct rte_flow_error *error)
{
	if (attributes == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
					  "the attributes are missing");
	if (attributes->transfer)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER,
					  attributes, "there are only ingress rules");
	if (attributes->egress || !attributes->ingress)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS,
					  attributes, "there are only ingress rules");
	if (attributes->group != 0)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_GROUP,
					  attributes, "there is only group 0");
	if (attributes->priority >= VERBS_FLOW_PRIORITIES)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY,
					  attributes, "the priorities are 0, 1 and 2");
	return 0;
}

static int
stake_claims(struct verbs_eth *eth, struct rte_flow *flow, const struct verbs_variant *variants,
	     unsigned int count, const struct rte_flow_item *pattern, struct rte_flow_error *error)
{
	for (; flow->claim_count < count; flow->claim_count++) {
		struct claim *claim = &flow->claims[flow->claim_count];
		struct claim **holder;

		memcpy(&claim->match, &variants[flow->claim_count].match, sizeof(claim->match));
		claim->priority = flow->rule.priority;
		holder = tsearch(claim, &eth->claims, compare_claims);
		if (holder == NULL)
			return fail(error, ENOMEM, "out of memory");
		if (*holder != claim)
			return rte_flow_error_set(error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM, pattern,
						  "a rule of this priority, or its RSS, already "
						  "takes these frames; use another priority");
	}
	return 0;
}

/* A rule that holds its claims, but is neither listed nor installed. NULL sets rte_errno. */
static struct rte_flow *
prepare(struct verbs_port *port, const struct rte_flow_attr *attributes,
	const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	struct rte_flow_error *error)
{
	struct verbs_variant variants[VERBS_MAX_VARIANTS];
	struct verbs_rule rule = {0};
	struct rte_flow *flow;
	unsigned int count;

	if (pattern == NULL || actions == NULL) {
		fail(error, EINVAL, "a rule needs a pattern and actions");
		return NULL;
	}
	if (check_attributes(attributes, error) != 0 ||
	    verbs_flow_parse_pattern(&port->shared->caps, pattern, &rule.match, error) != 0 ||
	    verbs_flow_parse_actions(port, actions, &rule, error) != 0)
		goto free_spread;
	rule.priority = VERBS_PRIORITY_OF_FLOW(attributes->priority);
	count = verbs_rule_variants(&rule, variants);
	flow = calloc(1, sizeof(*flow) + count * sizeof(flow->claims[0]));
	if (flow == NULL) {
		fail(error, ENOMEM, "out of memory");
		goto free_spread;
	}
	flow->rule = rule;
	if (stake_claims(verbs_eth_of(port), flow, variants, count, pattern, error) == 0)
		return flow;
	free_flow(verbs_eth_of(port), flow);
	return NULL;

free_spread:
	free((void *)rule.spread);
	return NULL;
}

void
verbs_flows_brief(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_queue_rules *rules = &verbs_eth_of(port)->queue_rules[queue->index];
	bool vxlan = rules->by_tunnel[VERBS_VXLAN] != 0;
	bool gre = rules->by_tunnel[VERBS_GRE] != 0;
	uint32_t kind = vxlan ? RTE_PTYPE_TUNNEL_VXLAN : RTE_PTYPE_TUNNEL_GRE;

	/* A CQE says only that there was a tunnel. */
	verbs_rxq_expect((struct verbs_rxq *)queue, rules->marking != 0, vxlan != gre ? kind : 0);
}

static void
tally(struct verbs_port *port, const struct verbs_rule *rule, int step)
{
	for (uint16_t i = 0; rule->spread != NULL && i < rule->spread->count; i++) {
		uint16_t index = rule->spread->queues[i];
		struct verbs_queue_rules *rules = &verbs_eth_of(port)->queue_rules[index];
		struct verbs_queue *queue = verbs_queue_at(port, VERBS_RX, index);

		rules->marking += rule->tag != 0 ? step : 0;
		rules->by_tunnel[rule->match.tunnel] += step;
		if (queue != NULL)
			verbs_flows_brief(port, queue);
	}
}

static void
remove_flow(struct verbs_port *port, struct rte_flow *flow)
{
	verbs_rule_uninstall(port, &flow->rule);
	tally(port, &flow->rule, -1);
	TAILQ_REMOVE(&verbs_eth_of(port)->flows, flow, link);
	free_flow(verbs_eth_of(port), flow);
}

static int
validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attributes,
	 const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	 struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct rte_flow *flow;

	VERBS_LOCK(&port->lock);
	flow = prepare(port, attributes, pattern, actions, error);
	if (flow == NULL)
		return -rte_errno;
	free_flow(verbs_eth_of(port), flow);
	return 0;
}

static struct rte_flow *
create(struct rte_eth_dev *dev, const struct rte_flow_attr *attributes,
       const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
       struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_eth *eth = verbs_eth_of(port);
	struct rte_flow *flow;
	int ret;

	VERBS_LOCK(&port->lock);
	flow = prepare(port, attributes, pattern, actions, error);
	if (flow == NULL)
		return NULL;
	TAILQ_INSERT_TAIL(&eth->flows, flow, link);
	/* The queues must look for marks before the first one arrives. */
	tally(port, &flow->rule, 1);
	ret = eth->steering ? verbs_rule_install(port, &flow->rule) : 0;
	if (ret == 0)
		return flow;
	remove_flow(port, flow);
	fail(error, -ret, verbs_explain(-ret));
	return NULL;
}

static int
destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);

	if (flow == NULL)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_HANDLE, NULL,
					  "there is no rule to destroy");
	VERBS_LOCK(&port->lock);
	remove_flow(port, flow);
	return 0;
}

void
verbs_flows_destroy(struct verbs_port *port)
{
	struct rte_flow *next;

	for (struct rte_flow *flow = TAILQ_FIRST(&verbs_eth_of(port)->flows); flow != NULL;
	     flow = next) {
		next = TAILQ_NEXT(flow, link);
		remove_flow(port, flow);
	}
}

static int
flush(struct rte_eth_dev *dev, struct rte_flow_error *error __rte_unused)
{
	struct verbs_port *port = verbs_port_of(dev);

	VERBS_LOCK(&port->lock);
	verbs_flows_destroy(port);
	return 0;
}

static int
query(struct rte_eth_dev *dev, struct rte_flow *flow, const struct rte_flow_action *action,
      void *data, struct rte_flow_error *error)
{
	struct rte_flow_query_count *result = data;
	uint64_t counts[2];
	int ret;

	if (flow == NULL || action == NULL || result == NULL ||
	    action->type != RTE_FLOW_ACTION_TYPE_COUNT || !flow->rule.counts)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
					  "only the count action of a rule can be queried");
	VERBS_LOCK(&verbs_port_of(dev)->lock);
	ret = verbs_rule_read_counts(&flow->rule, counts);
	if (ret != 0)
		return fail(error, -ret, verbs_explain(-ret));
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = counts[0] - flow->counts_at_reset[0];
	result->bytes = counts[1] - flow->counts_at_reset[1];
	if (result->reset)
		memcpy(flow->counts_at_reset, counts, sizeof(counts));
	return 0;
}

static int
isolate(struct rte_eth_dev *dev, int on, struct rte_flow_error *error)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters wanted;
	int ret;

	VERBS_LOCK(&port->lock);
	wanted = verbs_eth_of(port)->filters;
	wanted.isolated = on != 0;
	ret = verbs_filters_apply(port, &wanted);
	return ret == 0 ? 0 : fail(error, -ret, verbs_explain(-ret));
}

int
verbs_flow_ops_get(struct rte_eth_dev *dev __rte_unused, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops flow_ops = {
		.validate = validate,
		.create = create,
		.destroy = destroy,
		.flush = flush,
		.query = query,
		.isolate = isolate,
	};

	*ops = &flow_ops;
	return 0;
}

int
verbs_flows_install(struct verbs_port *port)
{
	struct verbs_eth *eth = verbs_eth_of(port);
	struct rte_flow *flow;

	for (uint16_t i = verbs_queue_count(port, VERBS_RX); i < VERBS_MAX_QUEUES; i++) {
		const uint32_t *rules = eth->queue_rules[i].by_tunnel;

		if (rules[VERBS_NO_TUNNEL] + rules[VERBS_VXLAN] + rules[VERBS_GRE] != 0)
			return VERBS_FAIL(flow, EINVAL,
					  "%s: a flow rule sends to Rx queue %u, which the port no "
					  "longer has; destroy the rule, or configure more queues",
					  port->name, i);
	}
	TAILQ_FOREACH(flow, &eth->flows, link) {
		int ret = verbs_rule_install(port, &flow->rule);

		if (ret != 0)
			return verbs_refused(verbs_log_flow, port->name, "install a flow rule",
					     -ret);
	}
	return 0;
}

void
verbs_flows_uninstall(struct verbs_port *port)
{
	struct rte_flow *flow;

	TAILQ_FOREACH(flow, &verbs_eth_of(port)->flows, link)
		verbs_rule_uninstall(port, &flow->rule);
}

size_t
verbs_flows_using(const struct verbs_port *port, const struct verbs_slot *slot,
		  struct verbs_rule **rules)
{
	struct rte_flow *flow;
	size_t count = 0;

	TAILQ_FOREACH(flow, &verbs_eth_of(port)->flows, link) {
		if (!verbs_rule_uses(&flow->rule, slot))
			continue;
		if (rules != NULL)
			rules[count] = &flow->rule;
		count++;
	}
	return count;
}
