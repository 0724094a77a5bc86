/* SPDX-License-Identifier: BSD-3-Clause */

/* Walks a pattern, and reads each item's spec, mask and range for the item's own function. */

#include <netinet/in.h>

#include "flow/parse/item.h"

int
verbs_pattern_refuse(const struct verbs_pattern *pattern, const char *why)
{
	return verbs_parser_refuse(pattern->parser, ENOTSUP, why);
}

int
verbs_pattern_need_if(const struct verbs_pattern *pattern, bool condition,
		      enum verbs_flow_feature feature)
{
	return condition ? verbs_parser_need(pattern->parser, feature) : 0;
}

int
verbs_pattern_narrow_protocol(const struct verbs_pattern *pattern, uint8_t protocol)
{
	if (!verbs_layer_narrow_protocol(pattern->layer, protocol))
		return verbs_pattern_refuse(pattern, "the IP item names another protocol");
	return 0;
}

int
verbs_pattern_enter_tunnel(struct verbs_pattern *pattern, enum verbs_flow_tunnel tunnel,
			   uint32_t type)
{
	const int ret = verbs_parser_need(pattern->parser, VERBS_FEATURE_TUNNELS);

	if (ret != 0)
		return ret;
	if (pattern->match->tunnel != VERBS_NO_TUNNEL)
		return verbs_pattern_refuse(pattern, "only one tunnel can be matched");
	pattern->match->tunnel = tunnel;
	pattern->parser->rule->actions.tunnel_type = type;
	pattern->layer = &pattern->match->inner;
	pattern->position = VERBS_AT_START;
	pattern->first_tag_is_named = false;
	return 0;
}

static const struct verbs_item_kind *
find_kind(enum rte_flow_item_type type)
{
	const struct verbs_item_kind *const lists[] = {verbs_header_items, verbs_tunnel_items,
						       verbs_register_items};

	for (size_t i = 0; i < RTE_DIM(lists); i++) {
		for (const struct verbs_item_kind *kind = lists[i];
		     kind->type != RTE_FLOW_ITEM_TYPE_END; kind++) {
			if (kind->type == type)
				return kind;
		}
	}
	return NULL;
}

static int
read_spec(struct verbs_pattern *pattern, const struct verbs_item_kind *kind)
{
	const struct rte_flow_item *item = pattern->item;
	const uint8_t *given_mask = item->mask != NULL ? item->mask : kind->default_mask;
	const uint8_t *given_last = item->last != NULL ? item->last : item->spec;
	const uint8_t *supported = (const uint8_t *)&kind->supported;
	const uint8_t *spec = item->spec;
	struct rte_flow_error *error = pattern->parser->error;
	uint8_t *value = (uint8_t *)&pattern->value;
	uint8_t *last = (uint8_t *)&pattern->last;
	uint8_t *mask = (uint8_t *)&pattern->mask;

	memset(value, 0, sizeof(pattern->value));
	memset(last, 0, sizeof(pattern->last));
	memset(mask, 0, sizeof(pattern->mask));
	pattern->any_fragment = false;
	if (spec == NULL && (item->mask != NULL || item->last != NULL))
		return verbs_parser_refuse(pattern->parser, EINVAL,
					   "a mask or a range needs a spec");
	if (spec == NULL)
		return 0;

	for (size_t i = 0; i < kind->size; i++) {
		mask[i] = given_mask[i];
		value[i] = spec[i] & mask[i];
		last[i] = given_last[i] & mask[i];
		if ((mask[i] & ~supported[i]) != 0)
			return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
						  item, kind->refusal);
	}
	if (kind->take_range != NULL)
		kind->take_range(pattern);
	if (memcmp(value, last, kind->size) != 0)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST, item,
					  "ranges cannot be matched; use masks");
	return 0;
}

static int
parse_item(struct verbs_pattern *pattern)
{
	const struct verbs_item_kind *kind = find_kind(pattern->item->type);
	int ret;

	if (kind == NULL)
		return verbs_pattern_refuse(
			pattern,
			"the items are eth, vlan, ipv4, ipv6, ipv6_frag_ext, tcp, udp, icmp, "
			"icmp6, esp, vxlan, vxlan_gpe, geneve, gre, gre_key, nvgre, gtp, "
			"mpls, mark, meta and tag");
	if ((kind->follows & pattern->position) == 0)
		return verbs_pattern_refuse(pattern, kind->misplaced);
	ret = read_spec(pattern, kind);
	if (ret != 0)
		return ret;
	return kind->parse(pattern);
}

static bool
has_type(const struct verbs_flow_layer *layer, uint16_t type)
{
	return layer->mask.ether_type == UINT16_MAX && layer->value.ether_type == htons(type);
}

/* Says "IPv4" for its EtherType, "TCP" for its protocol number and so on, as the kernel does. */
static void
normalize(struct verbs_flow_layer *layer)
{
	if (has_type(layer, RTE_ETHER_TYPE_IPV4))
		verbs_layer_narrow_l3(layer, VERBS_IPV4);
	else if (has_type(layer, RTE_ETHER_TYPE_IPV6))
		verbs_layer_narrow_l3(layer, VERBS_IPV6);

	if (layer->mask.protocol != UINT8_MAX)
		return;
	if (layer->value.protocol == IPPROTO_TCP)
		verbs_layer_narrow_l4(layer, VERBS_TCP);
	else if (layer->value.protocol == IPPROTO_UDP)
		verbs_layer_narrow_l4(layer, VERBS_UDP);
}

int
verbs_parse_pattern(struct verbs_parser *parser, const struct rte_flow_item *items)
{
	struct verbs_pattern pattern = {
		.parser = parser,
		.match = &parser->rule->match,
		.layer = &parser->rule->match.outer,
		.position = VERBS_AT_START,
	};

	parser->cause_type = RTE_FLOW_ERROR_TYPE_ITEM;
	for (pattern.item = items; pattern.item->type != RTE_FLOW_ITEM_TYPE_END; pattern.item++) {
		int ret;

		if (pattern.item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		parser->cause = pattern.item;
		ret = parse_item(&pattern);
		if (ret != 0)
			return ret;
	}
	normalize(&pattern.match->outer);
	normalize(&pattern.match->inner);
	return 0;
}
