/* SPDX-License-Identifier: BSD-3-Clause */

/* The actions that encapsulate and decapsulate. */

#include "flow/parse/action.h"

/* As in net_mlx5, a raw action that is no longer than this concerns an Ethernet header alone. */
#define LONGEST_L2_HEADER (sizeof(struct rte_ether_hdr) + sizeof(struct rte_ipv4_hdr))

static const enum verbs_flow_feature features[] = {
	[VERBS_DECAP_L2] = VERBS_FEATURE_DECAP_L2,
	[VERBS_DECAP_L3] = VERBS_FEATURE_DECAP_L3,
	[VERBS_ENCAP_L2] = VERBS_FEATURE_ENCAP_L2,
	[VERBS_ENCAP_L3] = VERBS_FEATURE_ENCAP_L3,
};

static int
begin(struct verbs_parser *parser, enum verbs_reformat_kind kind)
{
	const bool decapsulates = kind == VERBS_DECAP_L2 || kind == VERBS_DECAP_L3;
	const int ret = verbs_parser_need(parser, features[kind]);

	if (ret != 0)
		return ret;
	if (parser->rule->actions.reformat != NULL)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"a rule adds or removes one tunnel; jump to a second rule");
	if (decapsulates && parser->rewrote_headers)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the headers that were rewritten would be removed; "
					   "decapsulate first");
	parser->draft->reformat.kind = kind;
	parser->draft->causes.reformat = parser->cause;
	parser->rule->actions.reformat = &parser->draft->reformat;
	return verbs_parser_reach(parser, decapsulates ? VERBS_DECAPSULATED : VERBS_ENCAPSULATED);
}

static int
parse_decap(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct verbs_flow_match *match = &parser->rule->match;
	const bool vxlan = action->type == RTE_FLOW_ACTION_TYPE_VXLAN_DECAP;
	const int ret = begin(parser, VERBS_DECAP_L2);

	if (ret != 0)
		return ret;
	if (match->tunnel != (vxlan ? VERBS_VXLAN : VERBS_GRE))
		return verbs_parser_refuse(parser, EINVAL,
					   "the pattern must have the tunnel that this removes");
	if (!vxlan &&
	    match->tunnel_value.protocol != (RTE_ETHER_TYPE_TEB & match->tunnel_mask.protocol))
		return verbs_parser_refuse(parser, EINVAL,
					   "this tunnel has no Ethernet header inside; use "
					   "raw_decap, and then a raw_encap of one");
	return 0;
}

static int
refuse_length(const struct verbs_parser *parser)
{
	return verbs_parser_refuse(parser, ENOTSUP,
				   "the card cannot add so long a header; most take 128 bytes");
}

static int
finish_encap(struct verbs_parser *parser)
{
	struct verbs_reformat *reformat = &parser->draft->reformat;
	const char *objection = verbs_encap_header_finish(reformat);

	if (objection != NULL)
		return verbs_parser_refuse(parser, EINVAL, objection);
	if (reformat->length > parser->abilities->max_encap_header)
		return refuse_length(parser);
	return 0;
}

/* Both configurations are just the definition. */
static int
parse_encap(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_vxlan_encap *conf = action->conf;
	const int ret = begin(parser, VERBS_ENCAP_L2);
	const char *objection;

	if (ret != 0)
		return ret;
	objection = verbs_encap_header_from_items(conf->definition, &parser->draft->reformat);
	if (objection != NULL)
		return verbs_parser_refuse(parser, EINVAL, objection);
	return finish_encap(parser);
}

static int
take_raw_header(struct verbs_parser *parser, const struct rte_flow_action_raw_encap *conf)
{
	struct verbs_reformat *reformat = &parser->draft->reformat;

	if (conf == NULL || conf->data == NULL || conf->size == 0)
		return verbs_parser_refuse(parser, EINVAL, "raw_encap needs a header and its size");
	if (conf->size > sizeof(reformat->header))
		return refuse_length(parser);
	memcpy(reformat->header, conf->data, conf->size);
	reformat->length = conf->size;
	if (reformat->kind != VERBS_DECAP_L3)
		return finish_encap(parser);
	if (conf->size != RTE_ETHER_HDR_LEN && conf->size != RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
		return verbs_parser_refuse(
			parser, ENOTSUP,
			"what replaces a tunnel is an Ethernet header of 14 or 18 "
			"bytes; jump to a second rule to add another tunnel");
	return 0;
}

static int
parse_raw_encap(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	/* Otherwise the raw_decap before it has begun for both. */
	if (action != parser->paired_encap) {
		const int ret = begin(parser, VERBS_ENCAP_L2);

		if (ret != 0)
			return ret;
	}
	return take_raw_header(parser, action->conf);
}

/* An L3 tunnel is said as a pair: one action for the tunnel, and one for the Ethernet header. */
static int
parse_raw_decap(struct verbs_parser *parser, const struct rte_flow_action *action)
{
	const struct rte_flow_action_raw_decap *conf = action->conf;
	const bool only_l2 = conf != NULL && conf->size != 0 && conf->size <= LONGEST_L2_HEADER;
	const struct rte_flow_action *next = action + 1;

	while (next->type == RTE_FLOW_ACTION_TYPE_VOID)
		next++;
	if (next->type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP) {
		parser->paired_encap = next;
		return begin(parser, only_l2 ? VERBS_ENCAP_L3 : VERBS_DECAP_L3);
	}
	if (only_l2)
		return verbs_parser_refuse(parser, ENOTSUP,
					   "the card removes a whole tunnel, or else an Ethernet "
					   "header for the raw_encap that comes next");
	return begin(parser, VERBS_DECAP_L2);
}

const struct verbs_action_kind verbs_tunnel_actions[] = {
	{.type = RTE_FLOW_ACTION_TYPE_VXLAN_DECAP, .parse = parse_decap},
	{.type = RTE_FLOW_ACTION_TYPE_NVGRE_DECAP, .parse = parse_decap},
	{.type = RTE_FLOW_ACTION_TYPE_RAW_DECAP, .parse = parse_raw_decap},
	{.type = RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP, .needs_conf = true, .parse = parse_encap},
	{.type = RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP, .needs_conf = true, .parse = parse_encap},
	{.type = RTE_FLOW_ACTION_TYPE_RAW_ENCAP, .needs_conf = true, .parse = parse_raw_encap},
	{.type = RTE_FLOW_ACTION_TYPE_END},
};
