/* SPDX-License-Identifier: BSD-3-Clause */

/* Narrows what a rule matches, down to the kinds of packet that one hash QP can serve. */

#include "eth_rule.h"

/* The RSS types that ask for a hash of this kind of packet. */
static const uint64_t rss_types_of[3][3] = {
	[VERBS_IPV4] = {RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER,
			RTE_ETH_RSS_NONFRAG_IPV4_TCP, RTE_ETH_RSS_NONFRAG_IPV4_UDP},
	[VERBS_IPV6] = {RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER |
				RTE_ETH_RSS_IPV6_EX,
			RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX,
			RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX},
};

/* Of the bits in `fields`, those of the sides that `types` asks for. Both "only"s mean both. */
static uint64_t
sides(uint64_t fields, uint64_t types, uint64_t source_only, uint64_t destination_only)
{
	const uint64_t sources = IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_SRC_IPV6 |
				 IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_SRC_PORT_UDP;

	types &= source_only | destination_only;
	return fields & (types == source_only	     ? sources
			 : types == destination_only ? ~sources
						     : fields);
}

static uint64_t
hash_fields(uint64_t types, uint8_t l3, uint8_t l4)
{
	uint64_t addresses = sides(l3 == VERBS_IPV4 ? VERBS_HASH(IPV4) : VERBS_HASH(IPV6), types,
				   RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY);
	uint64_t ports = sides(l4 == VERBS_TCP ? VERBS_HASH(PORT_TCP) : VERBS_HASH(PORT_UDP), types,
			       RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY);

	if (l4 != VERBS_ANY_L4 && (types & rss_types_of[l3][l4]) != 0)
		return addresses | ports;
	return (types & rss_types_of[l3][VERBS_ANY_L4]) != 0 ? addresses : 0;
}

bool
verbs_layer_narrow_l3(struct verbs_layer *layer, uint8_t l3)
{
	uint16_t type = htons(l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);

	if ((layer->l3 != VERBS_ANY_L3 && layer->l3 != l3) ||
	    (type & layer->mask.eth.ether_type) != layer->value.eth.ether_type)
		return false;
	/* The version says it all, and equal matches must have equal bytes. */
	layer->mask.eth.ether_type = layer->value.eth.ether_type = 0;
	layer->l3 = l3;
	return true;
}

bool
verbs_layer_set_protocol(struct verbs_layer *layer, uint8_t protocol, uint8_t new_mask)
{
	bool ipv4 = layer->l3 == VERBS_IPV4;
	uint8_t *value = ipv4 ? &layer->value.ipv4.proto : &layer->value.ipv6.next_hdr;
	uint8_t *mask = ipv4 ? &layer->mask.ipv4.proto : &layer->mask.ipv6.next_hdr;

	if ((protocol & *mask) != *value)
		return false;
	*value = protocol & new_mask;
	*mask = new_mask;
	return true;
}

bool
verbs_layer_narrow_l4(struct verbs_layer *layer, uint8_t l4)
{
	if ((layer->l4 != VERBS_ANY_L4 && layer->l4 != l4) ||
	    !verbs_layer_set_protocol(layer, l4 == VERBS_TCP ? IPPROTO_TCP : IPPROTO_UDP, 0))
		return false;
	layer->l4 = l4;
	return true;
}

/* Makes the variant for one kind of packet, unless the match excludes it. */
static bool
make_variant(const struct verbs_match *match, bool inner, uint8_t l3, uint8_t l4, uint64_t fields,
	     struct verbs_variant *variant)
{
	struct verbs_layer *layer = inner ? &variant->match.inner : &variant->match.outer;

	memcpy(&variant->match, match, sizeof(*match));
	if ((l3 != VERBS_ANY_L3 && !verbs_layer_narrow_l3(layer, l3)) ||
	    (l4 != VERBS_ANY_L4 && !verbs_layer_narrow_l4(layer, l4)))
		return false;
	variant->level = (layer->l3 == VERBS_ANY_L3) + (layer->l4 == VERBS_ANY_L4);
	variant->hash_fields = fields != 0 && inner ? fields | (uint32_t)IBV_RX_HASH_INNER : fields;
	return true;
}

unsigned int
verbs_rule_variants(const struct verbs_rule *rule, struct verbs_variant *variants)
{
	const uint64_t types = rule->spread != NULL ? rule->spread->types : 0;
	const bool inner = types != 0 && rule->spread->inner;
	const struct verbs_layer *layer = inner ? &rule->match.inner : &rule->match.outer;
	struct verbs_variant *next = variants;

	for (unsigned int l3 = VERBS_IPV4; l3 <= VERBS_IPV6; l3++) {
		uint64_t widest = hash_fields(types, l3, layer->l4);

		for (uint8_t l4 = VERBS_TCP; layer->l4 == VERBS_ANY_L4 && l4 <= VERBS_UDP; l4++) {
			if (hash_fields(types, l3, l4) != widest)
				next += make_variant(&rule->match, inner, l3, l4,
						     hash_fields(types, l3, l4), next);
		}
		if (widest != 0 || layer->l3 == l3)
			next += make_variant(&rule->match, inner, l3, VERBS_ANY_L4, widest, next);
	}
	if (layer->l3 == VERBS_ANY_L3)
		next += make_variant(&rule->match, inner, VERBS_ANY_L3, VERBS_ANY_L4, 0, next);
	return next - variants;
}
