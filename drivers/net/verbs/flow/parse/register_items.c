/* SPDX-License-Identifier: BSD-3-Clause */

/* The items for what the rules of earlier groups have noted of a frame. */

#include "flow/parse/item.h"
#include "queue/rxq.h"

static int
match_register(const struct verbs_pattern *pattern, unsigned int number, uint32_t value,
	       uint32_t mask)
{
	struct verbs_flow_match *match = pattern->match;
	const int ret = verbs_parser_need_register(pattern->parser, number);

	if (ret != 0)
		return ret;
	if (((match->register_values[number] ^ value) & match->register_masks[number] & mask) != 0)
		return verbs_pattern_refuse(pattern, "an earlier item asks for another value");
	match->register_values[number] |= value;
	match->register_masks[number] |= mask;
	return 0;
}

static int
parse_mark(struct verbs_pattern *pattern)
{
	if (pattern->value.mark.id > VERBS_MAX_MARK)
		return verbs_parser_refuse(pattern->parser, EINVAL,
					   "give a mark from 0 to 0xfffffd");
	return match_register(pattern, VERBS_MARK_REGISTER,
			      pattern->value.mark.id | VERBS_MARK_IS_SET,
			      (pattern->mask.mark.id & VERBS_TAG_MASK) | VERBS_MARK_IS_SET);
}

static int
parse_meta(struct verbs_pattern *pattern)
{
	const struct verbs_flow_rule *rule = pattern->parser->rule;

	if (rule->direction == VERBS_FLOW_EGRESS && rule->group == 0)
		return verbs_pattern_refuse(
			pattern, "an mbuf's metadata does not reach the card; meta is only "
				 "what set_meta has set in an earlier group");
	return match_register(pattern, VERBS_META_REGISTER, pattern->value.meta.data,
			      pattern->mask.meta.data);
}

/* The index chooses the tag whatever its mask is. */
static int
parse_tag(struct verbs_pattern *pattern)
{
	const struct rte_flow_item_tag *spec = pattern->item->spec;

	if (spec == NULL)
		return verbs_parser_refuse(pattern->parser, EINVAL, "a tag item needs a spec");
	return match_register(pattern, VERBS_FIRST_TAG_REGISTER + spec->index,
			      pattern->value.tag.data, pattern->mask.tag.data);
}

const struct verbs_item_kind verbs_register_items[] = {
	{
		.type = RTE_FLOW_ITEM_TYPE_MARK,
		.size = sizeof(struct rte_flow_item_mark),
		.default_mask = &rte_flow_item_mark_mask,
		.supported.mark.id = UINT32_MAX,
		.follows = VERBS_ANYWHERE,
		.parse = parse_mark,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_META,
		.size = sizeof(struct rte_flow_item_meta),
		.default_mask = &rte_flow_item_meta_mask,
		.supported.meta.data = UINT32_MAX,
		.follows = VERBS_ANYWHERE,
		.parse = parse_meta,
	},
	{
		.type = RTE_FLOW_ITEM_TYPE_TAG,
		.size = offsetof(struct rte_flow_item_tag, index),
		.default_mask = &rte_flow_item_tag_mask,
		.supported.tag.data = UINT32_MAX,
		.follows = VERBS_ANYWHERE,
		.parse = parse_tag,
	},
	{.type = RTE_FLOW_ITEM_TYPE_END},
};
