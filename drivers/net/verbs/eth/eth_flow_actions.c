/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's actions: one fate (queue, rss or drop), a mark or flag, and a count. */

#include <stdlib.h>

#include "eth_flow_parse.h"
#include "verbs_rxq.h"

struct parser {
	const struct verbs_port *port;
	const struct rte_flow_action *action;
	struct verbs_rule *rule;
	struct rte_flow_error *error;
	bool has_fate;
};

static int
refuse(const struct parser *parser, int code, const char *why)
{
	return rte_flow_error_set(parser->error, code, RTE_FLOW_ERROR_TYPE_ACTION, parser->action,
				  why);
}

static int
spread_over(const struct parser *parser, const uint16_t *queues, uint32_t count,
	    const struct verbs_spread *how)
{
	struct verbs_spread *spread;

	for (uint32_t i = 0; i < count; i++) {
		if (queues[i] >= verbs_queue_count(parser->port, VERBS_RX))
			return refuse(parser, EINVAL,
				      "there is no such Rx queue; configure the port with more");
	}
	spread = calloc(1, sizeof(*spread) + count * sizeof(queues[0]));
	if (spread == NULL)
		return refuse(parser, ENOMEM, "out of memory");
	*spread = *how;
	spread->count = count;
	memcpy(spread->queues, queues, count * sizeof(queues[0]));
	parser->rule->spread = spread;
	return 0;
}

static int
read_queue(const struct parser *parser, const struct rte_flow_action_queue *queue)
{
	static const struct verbs_spread unhashed;

	return spread_over(parser, &queue->index, 1, &unhashed);
}

static int
read_rss(const struct parser *parser, const struct rte_flow_action_rss *rss)
{
	const struct verbs_shared *shared = parser->port->shared;
	struct verbs_spread how = {
		.types = rss->types != 0 ? rss->types : RTE_ETH_RSS_IP,
		.inner = rss->level == 2,
	};

	if (shared->caps.rss_types == 0)
		return refuse(parser, ENOTSUP, "this device has no RSS; use the queue action");
	if (rss->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    rss->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ)
		return refuse(
			parser, ENOTSUP,
			"the hash is Toeplitz; for a symmetric one, give a key that repeats 6d5a");
	if (rss->level > 2 || (how.inner && parser->rule->match.tunnel == VERBS_NO_TUNNEL))
		return refuse(parser, ENOTSUP,
			      "the level is 0 or 1, or 2 when the pattern has a vxlan or gre item");
	if ((how.types & ~shared->caps.rss_types) != 0)
		return refuse(parser, ENOTSUP,
			      "only IP addresses and TCP and UDP ports can be hashed");
	if (rss->key_len != 0 && (rss->key_len != sizeof(how.key) || rss->key == NULL))
		return refuse(parser, EINVAL, "give a key of 40 bytes, or none");
	if (rss->queue_num == 0 || rss->queue_num > shared->caps.reta_size || rss->queue == NULL)
		return refuse(parser, EINVAL, "list at least one queue, and at most reta_size");
	memcpy(how.key, rss->key_len != 0 ? rss->key : shared->rss.key, sizeof(how.key));
	return spread_over(parser, rss->queue, rss->queue_num, &how);
}

static int
read_fate(struct parser *parser)
{
	const struct rte_flow_action *action = parser->action;

	if (parser->has_fate)
		return refuse(parser, ENOTSUP, "a rule has just one of queue, rss and drop");
	parser->has_fate = true;
	if (action->type == RTE_FLOW_ACTION_TYPE_DROP)
		return 0;
	if (action->conf == NULL)
		return refuse(parser, EINVAL, "this action needs a configuration");
	return action->type == RTE_FLOW_ACTION_TYPE_QUEUE ? read_queue(parser, action->conf)
							  : read_rss(parser, action->conf);
}

static int
read_tag(const struct parser *parser)
{
	const struct rte_flow_action_mark *mark = parser->action->conf;

	if (!parser->port->shared->caps.marks)
		return refuse(parser, ENOTSUP, "this device does not deliver marks or flags");
	if (parser->rule->tag != 0)
		return refuse(parser, ENOTSUP, "a rule has just one mark or flag");
	if (parser->action->type == RTE_FLOW_ACTION_TYPE_FLAG)
		parser->rule->tag = VERBS_TAG_FLAG;
	else if (mark != NULL && mark->id <= VERBS_MAX_MARK)
		parser->rule->tag = mark->id + 1;
	else
		return refuse(parser, EINVAL, "give a mark from 0 to 0xfffffd");
	return 0;
}

static int
read_action(struct parser *parser)
{
	switch (parser->action->type) {
	case RTE_FLOW_ACTION_TYPE_VOID:
		return 0;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
	case RTE_FLOW_ACTION_TYPE_RSS:
	case RTE_FLOW_ACTION_TYPE_DROP:
		return read_fate(parser);
	case RTE_FLOW_ACTION_TYPE_MARK:
	case RTE_FLOW_ACTION_TYPE_FLAG:
		return read_tag(parser);
	case RTE_FLOW_ACTION_TYPE_COUNT:
		if (parser->rule->counts)
			return refuse(parser, ENOTSUP, "a rule has just one count");
		parser->rule->counts = true;
		return 0;
	default:
		return refuse(parser, ENOTSUP,
			      "the actions are queue, rss, drop, mark, flag and count");
	}
}

int
verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *actions,
			 struct verbs_rule *rule, struct rte_flow_error *error)
{
	struct parser parser = {port, actions, rule, error, false};

	for (; parser.action->type != RTE_FLOW_ACTION_TYPE_END; parser.action++) {
		int ret = read_action(&parser);

		if (ret != 0)
			return ret;
	}
	if (!parser.has_fate)
		return refuse(&parser, ENOTSUP, "say where the frames go: add queue, rss or drop");
	/* No mbuf would carry it. */
	if (rule->spread == NULL)
		rule->tag = 0;
	return 0;
}
