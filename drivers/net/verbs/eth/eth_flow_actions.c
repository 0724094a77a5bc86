/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's actions: one fate (queue, rss or drop), a mark or flag, and a count. */

#include "eth_link.h"

#define REFUSE(code, why) VERBS_FLOW_FAIL(code, ACTION, action, why)

static int
read_rss(const struct verbs_shared *shared, const struct rte_flow_action *action, bool tunnel,
	 struct verbs_spread *spread, struct rte_flow_error *error)
{
	const struct rte_flow_action_rss *rss = action->conf;

	*spread = (struct verbs_spread){
		rss->types ?: RTE_ETH_RSS_IP, rss->level == 2, rss->queue_num, rss->queue, {0}};
	if (shared->caps.rss_types == 0)
		return REFUSE(ENOTSUP, "this device has no RSS; use the queue action");
	if (rss->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    rss->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ)
		return REFUSE(
			ENOTSUP,
			"the hash is Toeplitz; for a symmetric one, give a key that repeats 6d5a");
	if (rss->level > 2 || (spread->inner && !tunnel))
		return REFUSE(ENOTSUP,
			      "the level is 0 or 1, or 2 when the pattern has a vxlan or gre item");
	if ((spread->types & ~shared->caps.rss_types) != 0)
		return REFUSE(ENOTSUP, "only IP addresses and TCP and UDP ports can be hashed");
	if (rss->key_len != 0 && (rss->key_len != sizeof(spread->key) || rss->key == NULL))
		return REFUSE(EINVAL, "give a key of 40 bytes, or none");
	if (rss->queue_num == 0 || rss->queue_num > shared->caps.reta_size || rss->queue == NULL)
		return REFUSE(EINVAL, "list at least one queue, and at most reta_size");
	memcpy(spread->key, rss->key_len != 0 ? rss->key : shared->rss.key, sizeof(spread->key));
	return 0;
}

static int
read_spread(const struct verbs_port *port, const struct rte_flow_action *action, bool tunnel,
	    struct verbs_spread *spread, struct rte_flow_error *error)
{
	const struct rte_flow_action_queue *queue = action->conf;
	int ret = 0;

	if (action->conf == NULL)
		return REFUSE(EINVAL, "this action needs a configuration");
	if (action->type == RTE_FLOW_ACTION_TYPE_QUEUE)
		*spread = (struct verbs_spread){.count = 1, .queues = &queue->index};
	else
		ret = read_rss(port->shared, action, tunnel, spread, error);
	for (uint32_t i = 0; ret == 0 && i < spread->count; i++) {
		if (spread->queues[i] >= verbs_queue_count(port, VERBS_RX))
			ret = REFUSE(EINVAL,
				     "there is no such Rx queue; configure the port with more");
	}
	return ret;
}

static int
read_tag(const struct verbs_port *port, const struct rte_flow_action *action, uint32_t *tag,
	 struct rte_flow_error *error)
{
	const struct rte_flow_action_mark *mark = action->conf;
	bool flag = action->type == RTE_FLOW_ACTION_TYPE_FLAG;

	if (!port->shared->caps.marks)
		return REFUSE(ENOTSUP, "this device does not deliver marks or flags");
	if (*tag != 0)
		return REFUSE(ENOTSUP, "a rule has just one mark or flag");
	if (!flag && (mark == NULL || mark->id > VERBS_MAX_MARK))
		return REFUSE(EINVAL, "give a mark from 0 to 0xfffffd");
	*tag = flag ? VERBS_TAG_FLAG : mark->id + 1;
	return 0;
}

int
verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *action,
			 struct verbs_rule *rule, struct verbs_spread *spread,
			 struct rte_flow_error *error)
{
	int fates = 0, ret = 0;

	for (; ret == 0 && action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		switch (action->type) {
		case RTE_FLOW_ACTION_TYPE_VOID:
			break;
		case RTE_FLOW_ACTION_TYPE_QUEUE:
		case RTE_FLOW_ACTION_TYPE_RSS:
		case RTE_FLOW_ACTION_TYPE_DROP:
			if (++fates > 1)
				return REFUSE(ENOTSUP,
					      "a rule has just one of queue, rss and drop");
			if (action->type != RTE_FLOW_ACTION_TYPE_DROP)
				ret = read_spread(port, action, rule->match.outer.tunnel, spread,
						  error);
			break;
		case RTE_FLOW_ACTION_TYPE_MARK:
		case RTE_FLOW_ACTION_TYPE_FLAG:
			ret = read_tag(port, action, &rule->tag, error);
			break;
		case RTE_FLOW_ACTION_TYPE_COUNT:
			ret = rule->counts ? REFUSE(ENOTSUP, "a rule has just one count") : 0;
			rule->counts = true;
			break;
		default:
			return REFUSE(ENOTSUP,
				      "the actions are queue, rss, drop, mark, flag and count");
		}
	}
	if (ret == 0 && fates == 0)
		return REFUSE(ENOTSUP, "say where the frames go: add queue, rss or drop");
	rule->spread = spread->count != 0 ? spread : NULL;
	rule->tag = spread->count != 0 ? rule->tag : 0; /* no mbuf would carry it */
	return ret;
}
