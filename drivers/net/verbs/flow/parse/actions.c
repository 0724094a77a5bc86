/* SPDX-License-Identifier: BSD-3-Clause */

/* Walks a rule's actions, and parses those that edit nothing: fates, marks and counters. */

#include "flow/indirect.h"
#include "flow/parse/action.h"
#include "flow/steering.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"

int
verbs_parser_reach(struct verbs_parser *parser, enum verbs_edit_stage stage)
{
	if (parser->stage > stage || parser->stage == VERBS_ENCAPSULATED)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the card decapsulates, pops tags, rewrites, pushes tags and encapsulates, "
			"in that order; for another, jump to a second rule");
	parser->stage = stage;
	return 0;
}

const struct verbs_flow_layer *
verbs_parser_outermost(const struct verbs_parser *parser)
{
	const struct verbs_flow_rule *rule = parser->rule;

	return verbs_flow_decapsulates(&rule->actions) ? &rule->match.inner : &rule->match.outer;
}

static int
need_ingress(const struct verbs_parser *parser)
{
	if (parser->rule->direction != VERBS_FLOW_INGRESS)
		return verbs_parser_refuse(parser, ENOTSUP, "this action is for ingress rules");
	return 0;
}

static int
set_fate(struct verbs_parser *parser, enum verbs_flow_fate fate)
{
	if (parser->has_fate)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"a rule has just one of queue, rss, drop, jump and send_to_kernel");
	parser->has_fate = true;
	parser->rule->actions.fate = fate;
	parser->draft->causes.fate = parser->cause;
	if (fate == VERBS_FATE_RECEIVE || fate == VERBS_FATE_KERNEL)
		return need_ingress(parser);
	return 0;
}

static bool
is_hairpin(const struct verbs_parser *parser, uint16_t index)
{
	return verbs_queue_is_hairpin(parser->port, verbs_queue_at(parser->port, VERBS_RX, index));
}

static int
check_queues(const struct verbs_parser *parser, const struct verbs_rss_desc *rss)
{
	for (uint16_t i = 0; i < rss->queue_count; i++) {
		if (rss->queues[i] >= verbs_queue_count(parser->port, VERBS_RX))
			return verbs_parser_refuse(
				parser, EINVAL,
				"there is no such Rx queue; configure the port with more");
		if (is_hairpin(parser, rss->queues[i]) != is_hairpin(parser, rss->queues[0]))
			return verbs_parser_refuse(parser, ENOTSUP,
						   "the card cannot spread over hairpin queues and "
						   "others at once; use one kind");
	}
	return 0;
}

static int
check_rss(const struct verbs_parser *parser, const struct rte_flow_action_rss *conf)
{
	const struct verbs_caps *caps = &parser->port->shared->caps;

	if (caps->rss_types == 0)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "this device has no RSS; use the queue action");
	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the hash is Toeplitz; for a symmetric one, give a key that repeats 6d5a");
	if (conf->level > 2)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the level is 0 or 1, or 2 for the inside of a tunnel");
	if ((conf->types & ~caps->rss_types) != 0)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"only IP addresses, TCP and UDP ports and ESP's SPI can be hashed");
	if (conf->key_len != 0 && (conf->key_len != VERBS_RSS_KEY_SIZE || conf->key == NULL))
		return verbs_parser_refuse(parser, EINVAL, "give a key of 40 bytes, or none");
	if (conf->queue_num == 0 || conf->queue_num > caps->reta_size || conf->queue == NULL)
		return verbs_parser_refuse(parser, EINVAL,
					   "list at least one queue, and at most reta_size");
	return 0;
}

int
verbs_flow_parse_rss(const struct verbs_port *port, const struct rte_flow_action_rss *conf,
		     struct verbs_rss_desc *rss, const struct rte_flow_action *cause,
		     struct rte_flow_error *error)
{
	const struct verbs_parser parser = {
		.port = port,
		.error = error,
		.cause_type = RTE_FLOW_ERROR_TYPE_ACTION,
		.cause = cause,
	};
	const int ret = check_rss(&parser, conf);

	if (ret != 0)
		return ret;
	rss->types = conf->types != 0 ? conf->types : RTE_ETH_RSS_IP;
	rss->inner = conf->level == 2;
	rss->queue_count = conf->queue_num;
	memcpy(rss->queues, conf->queue, conf->queue_num * sizeof(rss->queues[0]));
	memcpy(rss->key, conf->key_len != 0 ? conf->key : verbs_steering_of(port)->rss.key,
	       sizeof(rss->key));
	return check_queues(&parser, rss);
}

static int
parse_rss(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const int ret = set_fate(parser, VERBS_FATE_RECEIVE);

	if (ret != 0)
		return ret;
	parser->rule->actions.rss = &parser->draft->rss;
	return verbs_flow_parse_rss(parser->port, action->conf, &parser->draft->rss, action,
				    parser->error);
}

static int
parse_queue(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_queue *queue = action->conf;
	struct verbs_rss_desc *rss = &parser->draft->rss;
	const int ret = set_fate(parser, VERBS_FATE_RECEIVE);

	if (ret != 0)
		return ret;
	rss->queue_count = 1;
	rss->queues[0] = queue->index;
	parser->rule->actions.rss = rss;
	return check_queues(parser, rss);
}

static int
parse_drop(struct verbs_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	return set_fate(parser, VERBS_FATE_DROP);
}

static int
parse_jump(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_jump *jump = action->conf;
	int ret = set_fate(parser, VERBS_FATE_JUMP);

	if (ret != 0)
		return ret;
	ret = verbs_parser_need(parser, VERBS_FEATURE_GROUPS);
	if (ret != 0)
		return ret;
	if (jump->group <= parser->rule->group)
		return verbs_parser_refuse(
			parser, ENOTSUP, "a jump goes to a higher group, so that no frame circles");
	parser->rule->actions.next_group = jump->group;
	return verbs_parser_check_group(parser, jump->group);
}

static int
parse_send_to_kernel(struct verbs_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	const int ret = set_fate(parser, VERBS_FATE_KERNEL);

	if (ret != 0)
		return ret;
	return verbs_parser_need(parser, VERBS_FEATURE_KERNEL);
}

static int
parse_mark_or_flag(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_mark *mark = action->conf;

	if (!parser->port->shared->caps.marks)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "this device does not deliver marks or flags");
	if (parser->mark != NULL)
		return verbs_parser_refuse(parser, ENOTSUP, "a rule has just one mark or flag");
	parser->mark = action;
	parser->rule->actions.tag = VERBS_TAG_FLAG;
	if (action->type == RTE_FLOW_ACTION_TYPE_MARK) {
		if (mark == NULL || mark->id > VERBS_MAX_MARK)
			return verbs_parser_refuse(parser, EINVAL,
						   "give a mark from 0 to 0xfffffd");
		parser->rule->actions.tag = mark->id + 1;
	}
	return need_ingress(parser);
}

static int
refuse_second_counter(const struct verbs_parser *parser)
{
	return verbs_parser_refuse(parser, ENOTSUP,
				   "a rule has one counter: for one count and one age action, or "
				   "for one indirect action of either kind");
}

static int
parse_count(struct verbs_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	if (parser->draft->counts || parser->rule->actions.counter != NULL)
		return refuse_second_counter(parser);
	parser->draft->counts = true;
	return verbs_parser_need(parser, VERBS_FEATURE_COUNT);
}

static int
parse_age(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_age *age = action->conf;

	if (parser->draft->age != NULL || parser->rule->actions.counter != NULL)
		return refuse_second_counter(parser);
	if (age->timeout == 0)
		return verbs_parser_refuse(parser, EINVAL, "give a timeout of a second or more");
	parser->draft->age = age;
	return verbs_parser_need(parser, VERBS_FEATURE_COUNT);
}

static int
parse_shared_rss(struct verbs_parser *parser, const struct verbs_rss_desc *rss)
{
	int ret = set_fate(parser, VERBS_FATE_RECEIVE);

	if (ret != 0)
		return ret;
	ret = verbs_parser_need(parser, VERBS_FEATURE_SHARED_RSS);
	if (ret != 0)
		return ret;
	parser->rule->actions.rss = rss;
	parser->rule->actions.rss_may_change = true;
	return check_queues(parser, rss);
}

static int
parse_indirect(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_handle *handle = action->conf;
	const struct verbs_flow_draft *draft = parser->draft;

	if (!verbs_indirect_exists(parser->port, handle))
		return verbs_parser_refuse(parser, EINVAL, "this port has no such indirect action");
	if (handle->type == RTE_FLOW_ACTION_TYPE_RSS)
		return parse_shared_rss(parser, &handle->rss->desc);
	if (draft->counts || draft->age != NULL || parser->rule->actions.counter != NULL)
		return refuse_second_counter(parser);
	parser->rule->actions.counter = handle->counter;
	return verbs_parser_need(parser, VERBS_FEATURE_COUNT);
}

static const struct verbs_action_kind plain_actions[] = {
	{.type = RTE_FLOW_ACTION_TYPE_QUEUE, .needs_conf = true, .parse = parse_queue},
	{.type = RTE_FLOW_ACTION_TYPE_RSS, .needs_conf = true, .parse = parse_rss},
	{.type = RTE_FLOW_ACTION_TYPE_DROP, .parse = parse_drop},
	{.type = RTE_FLOW_ACTION_TYPE_JUMP, .needs_conf = true, .parse = parse_jump},
	{.type = RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL, .parse = parse_send_to_kernel},
	{.type = RTE_FLOW_ACTION_TYPE_MARK, .parse = parse_mark_or_flag},
	{.type = RTE_FLOW_ACTION_TYPE_FLAG, .parse = parse_mark_or_flag},
	{.type = RTE_FLOW_ACTION_TYPE_COUNT, .parse = parse_count},
	{.type = RTE_FLOW_ACTION_TYPE_AGE, .needs_conf = true, .parse = parse_age},
	{.type = RTE_FLOW_ACTION_TYPE_INDIRECT, .needs_conf = true, .parse = parse_indirect},
	{.type = RTE_FLOW_ACTION_TYPE_END},
};

static const struct verbs_action_kind *
find_kind(enum rte_flow_action_type type)
{
	const struct verbs_action_kind *const lists[] = {plain_actions, verbs_rewrite_actions,
							 verbs_vlan_actions, verbs_tunnel_actions};

	for (size_t i = 0; i < RTE_DIM(lists); i++) {
		for (const struct verbs_action_kind *kind = lists[i];
		     kind->type != RTE_FLOW_ACTION_TYPE_END; kind++) {
			if (kind->type == type)
				return kind;
		}
	}
	return NULL;
}

static int
parse_action(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct verbs_action_kind *kind = find_kind(action->type);

	if (kind == NULL)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"the actions are queue, rss, drop, jump, send_to_kernel, mark, flag, "
			"count, age, indirect, and those that rewrite headers, tags and meta, push "
			"and pop VLANs, and encapsulate and decapsulate");
	if (kind->needs_conf && action->conf == NULL)
		return verbs_parser_refuse(parser, EINVAL, "this action needs a configuration");
	return kind->parse(parser, action);
}

/* A later group can match the mark only in a register, and finds none after a flag. */
static int
finish_mark(struct verbs_parser *parser)
{
	struct verbs_flow_actions *actions = &parser->rule->actions;
	const struct verbs_flow_abilities *abilities = parser->abilities;
	const uint32_t noted =
		actions->tag == VERBS_TAG_FLAG ? 0 : (actions->tag - 1) | VERBS_MARK_IS_SET;

	/* No mbuf would carry it. */
	if (actions->fate == VERBS_FATE_DROP || actions->fate == VERBS_FATE_KERNEL)
		actions->tag = 0;
	if (actions->tag == 0 || actions->fate != VERBS_FATE_JUMP ||
	    abilities->lacks[VERBS_FEATURE_REGISTERS] != NULL ||
	    (abilities->registers & RTE_BIT32(VERBS_MARK_REGISTER)) == 0)
		return 0;
	parser->cause = parser->mark;
	return verbs_parser_set_word(parser, VERBS_WORD_REGISTERS + VERBS_MARK_REGISTER, noted,
				     UINT32_MAX);
}

static int
finish_rss(struct verbs_parser *parser)
{
	const struct verbs_flow_actions *actions = &parser->rule->actions;

	if (actions->rss == NULL || !actions->rss->inner)
		return 0;
	if (parser->rule->match.tunnel == VERBS_NO_TUNNEL)
		return verbs_parser_refuse(
			parser, ENOTSUP, "the level is 0 or 1, or 2 when the pattern has a tunnel");
	if (!verbs_flow_decapsulates(actions))
		return 0;
	if (actions->rss_may_change)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "once decapsulated, the inner headers are of level 1");
	parser->draft->rss.inner = false;
	return 0;
}

/*
 * Outside group 0, and for an indirect action, a table of its own tells RSS the packet's kind. The
 * way from a table to the kernel is a table too, and pops and copies are always made in one.
 */
static bool
leads_to_a_table(const struct verbs_flow_rule *rule)
{
	const uint64_t in_tables =
		VERBS_FEATURE_BIT(VERBS_FEATURE_POP) | VERBS_FEATURE_BIT(VERBS_FEATURE_COPY);
	const struct verbs_flow_actions *actions = &rule->actions;

	if (actions->fate == VERBS_FATE_RECEIVE)
		return actions->rss_may_change || (rule->group != 0 && actions->rss->types != 0);
	if (actions->fate == VERBS_FATE_KERNEL)
		return rule->group != 0 || (rule->features & in_tables) != 0;
	return actions->fate == VERBS_FATE_JUMP;
}

static int
finish(struct verbs_parser *parser)
{
	struct verbs_flow_rule *rule = parser->rule;
	int ret;

	if (!parser->has_fate && rule->direction == VERBS_FLOW_INGRESS)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"say where the frames go: add queue, rss, drop, jump or send_to_kernel");
	if (!parser->has_fate)
		parser->draft->causes.fate = parser->cause;
	ret = finish_mark(parser);
	if (ret != 0)
		return ret;
	parser->cause = parser->draft->causes.fate;
	ret = finish_rss(parser);
	if (ret != 0)
		return ret;

	/* Nobody would see the edits, and firmware refuses them beside a drop. */
	if (rule->actions.fate == VERBS_FATE_DROP)
		rule->actions = (struct verbs_flow_actions){.fate = VERBS_FATE_DROP,
							    .counter = rule->actions.counter};
	if (verbs_flow_decapsulates(&rule->actions))
		rule->actions.tunnel_type = 0;
	if (rule->actions.reformat != NULL && leads_to_a_table(rule))
		return verbs_parser_need(parser, VERBS_FEATURE_REFORMAT_THEN_TABLE);
	return 0;
}

int
verbs_parse_actions(struct verbs_parser *parser, const struct rte_flow_action *actions)
{
	const struct rte_flow_action *action;

	parser->cause_type = RTE_FLOW_ERROR_TYPE_ACTION;
	for (action = actions; action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		int ret;

		if (action->type == RTE_FLOW_ACTION_TYPE_VOID)
			continue;
		parser->cause = action;
		ret = parse_action(parser, action);
		if (ret != 0)
			return ret;
	}
	parser->cause = action;
	return finish(parser);
}
