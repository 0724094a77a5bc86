/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_flow's actions: one fate (queue, rss or drop), a mark or flag, and a count. */

#include "flow/parse.h"
#include "flow/steering.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"

struct parser {
	const struct verbs_port *port;
	struct verbs_flow_rule *rule;
	struct verbs_rss_desc *rss;
	const struct rte_flow_action *action;
	struct rte_flow_error *error;
};

static int
refuse(const struct parser *parser, int code, const char *why)
{
	rte_flow_error_set(parser->error, code, RTE_FLOW_ERROR_TYPE_ACTION, parser->action, why);
	return -code;
}

static bool
has(const struct parser *parser, enum verbs_flow_action_type type)
{
	return verbs_flow_find_action(parser->rule, type) != NULL;
}

static bool
has_fate(const struct parser *parser)
{
	return has(parser, VERBS_ACTION_RECEIVE) || has(parser, VERBS_ACTION_DROP);
}

/* There is room, since no kind of action comes twice. */
static struct verbs_flow_action *
append(const struct parser *parser, enum verbs_flow_action_type type)
{
	struct verbs_flow_action *action = &parser->rule->actions[parser->rule->action_count++];

	action->type = type;
	return action;
}

static int
check_rss(const struct parser *parser, const struct rte_flow_action_rss *conf)
{
	const struct verbs_caps *caps = &parser->port->shared->caps;
	const bool tunnel = parser->rule->match.outer.tunnel != VERBS_NO_TUNNEL;

	if (caps->rss_types == 0)
		return refuse(parser, ENOTSUP, "this device has no RSS; use the queue action");
	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ)
		return refuse(
			parser, ENOTSUP,
			"the hash is Toeplitz; for a symmetric one, give a key that repeats 6d5a");
	if (conf->level > 2 || (conf->level == 2 && !tunnel))
		return refuse(parser, ENOTSUP,
			      "the level is 0 or 1, or 2 when the pattern has a vxlan or gre item");
	if ((conf->types & ~caps->rss_types) != 0)
		return refuse(parser, ENOTSUP,
			      "only IP addresses and TCP and UDP ports can be hashed");
	if (conf->key_len != 0 && (conf->key_len != VERBS_RSS_KEY_SIZE || conf->key == NULL))
		return refuse(parser, EINVAL, "give a key of 40 bytes, or none");
	if (conf->queue_num == 0 || conf->queue_num > caps->reta_size || conf->queue == NULL)
		return refuse(parser, EINVAL, "list at least one queue, and at most reta_size");
	return 0;
}

static int
read_rss(const struct parser *parser, const struct rte_flow_action_rss *conf)
{
	const uint8_t *key = verbs_steering_of(parser->port)->rss.key;
	struct verbs_rss_desc *rss = parser->rss;
	int ret = check_rss(parser, conf);

	if (ret != 0)
		return ret;
	rss->types = conf->types != 0 ? conf->types : RTE_ETH_RSS_IP;
	rss->inner = conf->level == 2;
	rss->queue_count = conf->queue_num;
	rss->queues = conf->queue;
	if (conf->key_len != 0)
		key = conf->key;
	memcpy(rss->key, key, sizeof(rss->key));
	return 0;
}

static int
parse_receive(const struct parser *parser)
{
	const struct rte_flow_action *action = parser->action;
	struct verbs_rss_desc *rss = parser->rss;

	if (action->conf == NULL)
		return refuse(parser, EINVAL, "this action needs a configuration");
	if (action->type == RTE_FLOW_ACTION_TYPE_QUEUE) {
		rss->queue_count = 1;
		rss->queues = &((const struct rte_flow_action_queue *)action->conf)->index;
	} else {
		int ret = read_rss(parser, action->conf);

		if (ret != 0)
			return ret;
	}
	for (uint16_t i = 0; i < rss->queue_count; i++) {
		if (rss->queues[i] >= verbs_queue_count(parser->port, VERBS_RX))
			return refuse(parser, EINVAL,
				      "there is no such Rx queue; configure the port with more");
	}
	append(parser, VERBS_ACTION_RECEIVE)->rss = rss;
	return 0;
}

static int
parse_fate(const struct parser *parser)
{
	if (has_fate(parser))
		return refuse(parser, ENOTSUP, "a rule has just one of queue, rss and drop");
	if (parser->action->type != RTE_FLOW_ACTION_TYPE_DROP)
		return parse_receive(parser);
	append(parser, VERBS_ACTION_DROP);
	return 0;
}

static int
parse_tag(const struct parser *parser)
{
	const struct rte_flow_action_mark *mark = parser->action->conf;
	uint32_t tag = VERBS_TAG_FLAG;

	if (!parser->port->shared->caps.marks)
		return refuse(parser, ENOTSUP, "this device does not deliver marks or flags");
	if (has(parser, VERBS_ACTION_TAG))
		return refuse(parser, ENOTSUP, "a rule has just one mark or flag");
	if (parser->action->type == RTE_FLOW_ACTION_TYPE_MARK) {
		if (mark == NULL || mark->id > VERBS_MAX_MARK)
			return refuse(parser, EINVAL, "give a mark from 0 to 0xfffffd");
		tag = mark->id + 1;
	}
	append(parser, VERBS_ACTION_TAG)->tag = tag;
	return 0;
}

static int
parse_count(const struct parser *parser)
{
	if (has(parser, VERBS_ACTION_COUNT))
		return refuse(parser, ENOTSUP, "a rule has just one count");
	append(parser, VERBS_ACTION_COUNT);
	return 0;
}

static int
parse_action(const struct parser *parser)
{
	switch (parser->action->type) {
	case RTE_FLOW_ACTION_TYPE_VOID:
		return 0;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
	case RTE_FLOW_ACTION_TYPE_RSS:
	case RTE_FLOW_ACTION_TYPE_DROP:
		return parse_fate(parser);
	case RTE_FLOW_ACTION_TYPE_MARK:
	case RTE_FLOW_ACTION_TYPE_FLAG:
		return parse_tag(parser);
	case RTE_FLOW_ACTION_TYPE_COUNT:
		return parse_count(parser);
	default:
		return refuse(parser, ENOTSUP,
			      "the actions are queue, rss, drop, mark, flag and count");
	}
}

int
verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *actions,
			 struct verbs_flow_rule *rule, struct verbs_rss_desc *rss,
			 struct rte_flow_error *error)
{
	struct parser parser = {
		.port = port,
		.rule = rule,
		.rss = rss,
		.action = actions,
		.error = error,
	};

	memset(rss, 0, sizeof(*rss));
	for (; parser.action->type != RTE_FLOW_ACTION_TYPE_END; parser.action++) {
		int ret = parse_action(&parser);

		if (ret != 0)
			return ret;
	}
	if (!has_fate(&parser))
		return refuse(&parser, ENOTSUP, "say where the frames go: add queue, rss or drop");
	return 0;
}
