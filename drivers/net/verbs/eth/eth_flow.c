/* SPDX-License-Identifier: BSD-3-Clause */

/* The rte_flow operations. Rules outlive a stop, and are installed again at each start. */

#include "eth_link.h"

#define FAIL(code, why) VERBS_FLOW_FAIL(code, UNSPECIFIED, NULL, why)

/* A match that a rule has taken at its priority. */
struct claim {
	struct verbs_match match;
	uint32_t priority;
};

struct rte_flow {
	struct verbs_rule rule;
	struct verbs_spread spread;
	uint64_t counts_at_reset[2];
	unsigned int claim_count;
	struct claim claims[]; /* and after them, the spread's queues */
};

static int
compare_claims(const void *one, const void *other)
{
	return memcmp(one, other, sizeof(struct claim));
}

static void
free_flow(struct verbs_port *port, struct rte_flow *flow)
{
	for (unsigned int i = 0; flow != NULL && i < flow->claim_count; i++)
		tdelete(&flow->claims[i], &VERBS_ETH(port)->claims, compare_claims);
	free(flow);
}

static int
check_attributes(const struct rte_flow_attr *attributes, struct rte_flow_error *error)
{
	if (attributes == NULL)
		return VERBS_FLOW_FAIL(EINVAL, ATTR, NULL, "the attributes are missing");
	if (attributes->transfer)
		return VERBS_FLOW_FAIL(ENOTSUP, ATTR_TRANSFER, attributes,
				       "there are only ingress rules");
	if (attributes->egress || !attributes->ingress)
		return VERBS_FLOW_FAIL(ENOTSUP, ATTR_EGRESS, attributes,
				       "there are only ingress rules");
	if (attributes->group != 0)
		return VERBS_FLOW_FAIL(ENOTSUP, ATTR_GROUP, attributes, "there is only group 0");
	if (attributes->priority >= VERBS_FLOW_PRIORITIES)
		return VERBS_FLOW_FAIL(ENOTSUP, ATTR_PRIORITY, attributes,
				       "the priorities are 0, 1 and 2");
	return 0;
}

/* Makes a rule that holds its claims, but is not listed. The caller frees it, also on failure. */
static int
prepare(struct verbs_port *port, const struct rte_flow_attr *attributes,
	const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
	struct rte_flow **made, struct rte_flow_error *error)
{
	struct verbs_variant variants[VERBS_MAX_VARIANTS];
	struct verbs_spread spread = {0};
	struct verbs_rule rule = {0};
	int ret = pattern == NULL || actions == NULL
			  ? FAIL(EINVAL, "a rule needs a pattern and actions")
			  : check_attributes(attributes, error);

	ret = ret ?: verbs_flow_parse_pattern(&port->shared->caps, pattern, &rule.match, error);
	ret = ret ?: verbs_flow_parse_actions(port, actions, &rule, &spread, error);
	if (ret != 0)
		return ret;
	const size_t count = verbs_rule_variants(&rule, variants);
	const size_t listed = spread.count * sizeof(uint16_t);
	struct rte_flow *flow = *made =
		calloc(1, sizeof(*flow) + count * sizeof(struct claim) + listed);

	if (flow == NULL)
		return FAIL(ENOMEM, "out of memory");
	flow->rule = rule;
	flow->rule.priority = VERBS_PRIORITY_OF_FLOW(attributes->priority);
	if (rule.spread != NULL) {
		flow->spread = spread;
		flow->spread.queues = memcpy(&flow->claims[count], spread.queues, listed);
		flow->rule.spread = &flow->spread;
	}
	for (struct claim *claim = flow->claims, **holder; flow->claim_count < count;
	     claim++, flow->claim_count++) {
		memcpy(&claim->match, &variants[flow->claim_count].match, sizeof(claim->match));
		claim->priority = flow->rule.priority;
		holder = tsearch(claim, &VERBS_ETH(port)->claims, compare_claims);
		if (holder == NULL)
			return FAIL(ENOMEM, "out of memory");
		if (*holder != claim)
			return VERBS_FLOW_FAIL(EEXIST, ITEM, pattern,
					       "a rule of this priority, or its RSS, already takes "
					       "these frames; use another priority");
	}
	return 0;
}

void
verbs_flows_brief(struct verbs_port *port, struct verbs_queue *queue)
{
	if (queue == NULL || queue->direction != VERBS_RX)
		return;
	const struct verbs_queue_rules *rules = &VERBS_ETH(port)->queue_rules[queue->index];
	const bool vxlan = rules->by_tunnel[VERBS_VXLAN] != 0;
	const bool gre = rules->by_tunnel[VERBS_GRE] != 0;
	const uint32_t kind = vxlan ? RTE_PTYPE_TUNNEL_VXLAN : RTE_PTYPE_TUNNEL_GRE;

	/* This stays set: marked frames may still be in the ring after their rule has gone. */
	if (rules->marking != 0)
		verbs_gate_set(queue, VERBS_GATE_EXTRAS, true);
	/* A CQE says only that there was a tunnel. */
	VERBS_WRITE(VERBS_RXQ(queue)->tunnel_type, vxlan != gre ? kind : 0);
}

static void
tally(struct verbs_port *port, const struct rte_flow *flow, int step)
{
	for (uint16_t i = 0; i < flow->spread.count; i++) {
		struct verbs_queue_rules *rules =
			&VERBS_ETH(port)->queue_rules[flow->spread.queues[i]];

		rules->marking += flow->rule.tag != 0 ? step : 0;
		rules->by_tunnel[flow->rule.match.outer.tunnel] += step;
		verbs_flows_brief(port, verbs_queue_at(port, VERBS_RX, flow->spread.queues[i]));
	}
}

static void
remove_flow(struct verbs_port *port, struct rte_flow *flow)
{
	verbs_rule_take_down(port, &flow->rule, &flow->rule.installed);
	tally(port, flow, -1);
	TAILQ_REMOVE(&VERBS_ETH(port)->rules, &flow->rule, link);
	free_flow(port, flow);
}

static int
validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attributes,
	 const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
	 struct rte_flow_error *error)
{
	VERBS_LOCK_PORT(port, dev);
	struct rte_flow *flow = NULL;
	int ret = prepare(port, attributes, pattern, actions, &flow, error);

	free_flow(port, flow);
	return ret;
}

static struct rte_flow *
create(struct rte_eth_dev *dev, const struct rte_flow_attr *attributes,
       const struct rte_flow_item pattern[], const struct rte_flow_action actions[],
       struct rte_flow_error *error)
{
	VERBS_LOCK_PORT(port, dev);
	struct rte_flow *flow = NULL;
	int ret = prepare(port, attributes, pattern, actions, &flow, error);

	if (ret != 0 || flow == NULL) {
		free_flow(port, flow);
		return NULL;
	}
	TAILQ_INSERT_TAIL(&VERBS_ETH(port)->rules, &flow->rule, link);
	/* The queues must look for marks before the first one arrives. */
	tally(port, flow, 1);
	if (VERBS_ETH(port)->steering)
		ret = verbs_rule_put_up(port, &flow->rule, &flow->rule.installed);
	if (ret == 0)
		return flow;
	remove_flow(port, flow);
	FAIL(-ret, verbs_explain(-ret));
	return NULL;
}

static int
destroy(struct rte_eth_dev *dev, struct rte_flow *flow, struct rte_flow_error *error)
{
	VERBS_LOCK_PORT(port, dev);
	if (flow == NULL)
		return VERBS_FLOW_FAIL(EINVAL, HANDLE, NULL, "there is no rule to destroy");
	remove_flow(port, flow);
	return 0;
}

static int
flush(struct rte_eth_dev *dev, struct rte_flow_error *error __rte_unused)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_rule *rule, *next;

	RTE_TAILQ_FOREACH_SAFE(rule, &VERBS_ETH(port)->rules, link, next) {
		if (VERBS_IS_FLOW(rule))
			remove_flow(port, container_of(rule, struct rte_flow, rule));
	}
	return 0;
}

static int
query(struct rte_eth_dev *dev, struct rte_flow *flow, const struct rte_flow_action *action,
      void *data, struct rte_flow_error *error)
{
	VERBS_LOCK_PORT(port, dev);
	struct rte_flow_query_count *result = data;

	if (flow == NULL || action == NULL || result == NULL ||
	    action->type != RTE_FLOW_ACTION_TYPE_COUNT || !flow->rule.counts)
		return VERBS_FLOW_FAIL(ENOTSUP, ACTION, action,
				       "only the count action of a rule can be queried");
	uint64_t counts[2] = {flow->rule.past_counts[0], flow->rule.past_counts[1]};
	int ret = verbs_add_counts(&flow->rule.installed, counts);

	if (ret != 0)
		return FAIL(-ret, verbs_explain(-ret));
	result->hits_set = result->bytes_set = 1;
	result->hits = counts[0] - flow->counts_at_reset[0];
	result->bytes = counts[1] - flow->counts_at_reset[1];
	if (result->reset)
		memcpy(flow->counts_at_reset, counts, sizeof(counts));
	return 0;
}

static int
isolate(struct rte_eth_dev *dev, int on, struct rte_flow_error *error)
{
	int ret = VERBS_FILTERS_SET(dev, isolated, &(bool){on != 0});

	return ret == 0 ? 0 : FAIL(-ret, verbs_explain(-ret));
}

const struct rte_flow_ops verbs_flow_ops = {validate, create, destroy,
					    flush,    query,  .isolate = isolate};

/* The filters have no rules at this point. */
int
verbs_flows_install(struct verbs_port *port)
{
	struct verbs_rule *rule;
	int ret = 0;

	for (uint16_t i = verbs_queue_count(port, VERBS_RX); i < VERBS_MAX_QUEUES; i++) {
		const uint32_t *rules = VERBS_ETH(port)->queue_rules[i].by_tunnel;

		if (rules[VERBS_NO_TUNNEL] + rules[VERBS_VXLAN] + rules[VERBS_GRE] != 0)
			return VERBS_FAIL(port, flow, EINVAL,
					  "a flow rule sends to Rx queue %u, which the port no "
					  "longer has; destroy the rule, or configure more queues",
					  i);
	}
	TAILQ_FOREACH(rule, &VERBS_ETH(port)->rules, link)
		ret = ret ?: verbs_rule_put_up(port, rule, &rule->installed);
	return VERBS_TRY(port, flow, "install a flow rule", ret);
}
