/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that pop, push and set VLAN tags. */

#include <netinet/in.h>

#include "flow/parse/action.h"

#define VLAN_ID_MASK 0x0fff
#define PCP_SHIFT 13
#define PCP_MASK 0xe000

static int
parse_pop(struct verbs_parser *parser, const struct rte_flow_action *action __rte_unused)
{
	struct verbs_flow_actions *actions = &parser->rule->actions;
	const int ret = verbs_parser_reach(parser, VERBS_POPPED);

	if (ret != 0)
		return ret;
	if (actions->pops == VERBS_MAX_VLAN_EDITS)
		return verbs_parser_refuse(parser, ENOTSUP, "a rule pops at most two tags");
	actions->pops++;
	return verbs_parser_need(parser,
				 actions->pops == 1 ? VERBS_FEATURE_POP : VERBS_FEATURE_SECOND_POP);
}

/* As in OpenFlow and net_mlx5, a new tag starts as the one that the pattern names. */
static uint16_t
inherited_tci(const struct verbs_parser *parser)
{
	const struct verbs_flow_layer *layer = verbs_parser_outermost(parser);
	const uint16_t mask = ntohs(layer->mask.vlan_tci);
	uint16_t known = 0;

	if ((mask & VLAN_ID_MASK) == VLAN_ID_MASK)
		known |= VLAN_ID_MASK;
	if ((mask & PCP_MASK) == PCP_MASK)
		known |= PCP_MASK;
	return ntohs(layer->value.vlan_tci) & known;
}

static int
parse_push(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_of_push_vlan *conf = action->conf;
	struct verbs_flow_actions *actions = &parser->rule->actions;
	const uint16_t type = ntohs(conf->ethertype);
	const int ret = verbs_parser_reach(parser, VERBS_PUSHED);

	if (ret != 0)
		return ret;
	if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
		return verbs_parser_refuse(parser, EINVAL, "a tag's type is 0x8100 or 0x88a8");
	if (actions->pushes == VERBS_MAX_VLAN_EDITS)
		return verbs_parser_refuse(parser, ENOTSUP, "a rule pushes at most two tags");
	actions->pushed_tags[actions->pushes++] = (uint32_t)type << 16 | inherited_tci(parser);
	return verbs_parser_need(parser, actions->pushes == 1 ? VERBS_FEATURE_PUSH
							      : VERBS_FEATURE_SECOND_PUSH);
}

static int
fill_pushed_tag(struct verbs_parser *parser, uint16_t value, uint16_t mask)
{
	struct verbs_flow_actions *actions = &parser->rule->actions;
	uint32_t *tag = &actions->pushed_tags[actions->pushes - 1];

	*tag = (*tag & ~(uint32_t)mask) | value;
	return verbs_parser_reach(parser, VERBS_PUSHED);
}

static int
parse_set_vid(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	static const uint8_t tag_after_pops[] = {VERBS_FIRST_TAG, VERBS_SECOND_TAG, 0};
	const struct rte_flow_action_of_set_vlan_vid *conf = action->conf;
	const struct verbs_flow_actions *actions = &parser->rule->actions;
	const uint16_t id = ntohs(conf->vlan_vid);

	if (id > VLAN_ID_MASK)
		return verbs_parser_refuse(parser, EINVAL, "give a VLAN ID from 0 to 4095");
	if (actions->pushes != 0)
		return fill_pushed_tag(parser, id, VLAN_ID_MASK);
	if ((verbs_parser_outermost(parser)->value.vlan_tags & tag_after_pops[actions->pops]) == 0)
		return verbs_parser_refuse(parser, EINVAL,
					   "the pattern must have the tag that this sets, or else "
					   "of_push_vlan must come first");
	return verbs_parser_set_word(parser, VERBS_WORD_VLAN_ID, id, VLAN_ID_MASK);
}

static int
parse_set_pcp(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_of_set_vlan_pcp *conf = action->conf;

	if (conf->vlan_pcp > PCP_MASK >> PCP_SHIFT)
		return verbs_parser_refuse(parser, EINVAL, "give a VLAN priority from 0 to 7");
	if (parser->rule->actions.pushes == 0)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the card sets a priority only in a new tag; put "
					   "of_push_vlan first");
	return fill_pushed_tag(parser, conf->vlan_pcp << PCP_SHIFT, PCP_MASK);
}

const struct verbs_action_kind verbs_vlan_actions[] = {
	{.type = RTE_FLOW_ACTION_TYPE_OF_POP_VLAN, .parse = parse_pop},
	{.type = RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN, .needs_conf = true, .parse = parse_push},
	{.type = RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID, .needs_conf = true, .parse = parse_set_vid},
	{.type = RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP, .needs_conf = true, .parse = parse_set_pcp},
	{.type = RTE_FLOW_ACTION_TYPE_END},
};
