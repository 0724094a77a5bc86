/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "flow/match.h"

#define TUNNEL_KIND_WORD (2 * VERBS_LAYER_WORDS)
#define TUNNEL_FIELDS_WORD (TUNNEL_KIND_WORD + 1)
#define REGISTERS_WORD (TUNNEL_FIELDS_WORD + sizeof(struct verbs_tunnel_fields) / sizeof(uint64_t))

static_assert(REGISTERS_WORD + VERBS_REGISTERS / 2 == VERBS_MATCH_WORDS, "the words hold a match");

bool
verbs_layer_narrow_l3(struct verbs_flow_layer *layer, enum verbs_flow_l3 l3)
{
	const rte_be16_t type = htons(l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);

	if (layer->l3 != VERBS_ANY_L3 && layer->l3 != l3)
		return false;
	if ((type & layer->mask.ether_type) != layer->value.ether_type)
		return false;
	/* The version says it all, and equal matches must have equal bytes. */
	layer->l3 = l3;
	layer->value.ether_type = 0;
	layer->mask.ether_type = 0;
	return true;
}

bool
verbs_layer_narrow_protocol(struct verbs_flow_layer *layer, uint8_t protocol)
{
	if ((protocol & layer->mask.protocol) != layer->value.protocol)
		return false;
	layer->value.protocol = protocol;
	layer->mask.protocol = UINT8_MAX;
	return true;
}

bool
verbs_layer_narrow_l4(struct verbs_flow_layer *layer, enum verbs_flow_l4 l4)
{
	if (layer->l4 != VERBS_ANY_L4 && layer->l4 != l4)
		return false;
	if (!verbs_layer_narrow_protocol(layer, l4 == VERBS_TCP ? IPPROTO_TCP : IPPROTO_UDP))
		return false;
	/* As with the version. */
	layer->l4 = l4;
	layer->value.protocol = 0;
	layer->mask.protocol = 0;
	return true;
}

void
verbs_layer_spell_out(const struct verbs_flow_layer *layer, struct verbs_flow_fields *value,
		      struct verbs_flow_fields *mask)
{
	*value = layer->value;
	*mask = layer->mask;
	if (layer->l3 != VERBS_ANY_L3) {
		value->ether_type =
			htons(layer->l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);
		mask->ether_type = UINT16_MAX;
	}
	if (layer->l4 != VERBS_ANY_L4) {
		value->protocol = layer->l4 == VERBS_TCP ? IPPROTO_TCP : IPPROTO_UDP;
		mask->protocol = UINT8_MAX;
	}
}

static void
layer_to_bits(const struct verbs_flow_layer *layer, uint64_t *value_words, uint64_t *mask_words)
{
	struct verbs_flow_fields value;
	struct verbs_flow_fields mask;

	verbs_layer_spell_out(layer, &value, &mask);
	memcpy(value_words, &value, sizeof(value));
	memcpy(mask_words, &mask, sizeof(mask));
}

void
verbs_match_to_bits(const struct verbs_flow_match *match, struct verbs_match_bits *bits)
{
	layer_to_bits(&match->outer, bits->value, bits->mask);
	layer_to_bits(&match->inner, &bits->value[VERBS_LAYER_WORDS],
		      &bits->mask[VERBS_LAYER_WORDS]);
	bits->value[TUNNEL_KIND_WORD] = match->tunnel;
	bits->mask[TUNNEL_KIND_WORD] = match->tunnel != VERBS_NO_TUNNEL ? UINT8_MAX : 0;
	memcpy(&bits->value[TUNNEL_FIELDS_WORD], &match->tunnel_value, sizeof(match->tunnel_value));
	memcpy(&bits->mask[TUNNEL_FIELDS_WORD], &match->tunnel_mask, sizeof(match->tunnel_mask));
	memcpy(&bits->value[REGISTERS_WORD], match->register_values,
	       sizeof(match->register_values));
	memcpy(&bits->mask[REGISTERS_WORD], match->register_masks, sizeof(match->register_masks));
}

bool
verbs_bits_overlap(const struct verbs_match_bits *one, const struct verbs_match_bits *other)
{
	for (size_t i = 0; i < VERBS_MATCH_WORDS; i++) {
		if (((one->value[i] ^ other->value[i]) & one->mask[i] & other->mask[i]) != 0)
			return false;
	}
	return true;
}

bool
verbs_mask_covers(const uint64_t *mask, const uint64_t *other)
{
	for (size_t i = 0; i < VERBS_MATCH_WORDS; i++) {
		if ((other[i] & ~mask[i]) != 0)
			return false;
	}
	return true;
}

bool
verbs_bits_narrower(const struct verbs_match_bits *one, const struct verbs_match_bits *other)
{
	return verbs_mask_covers(one->mask, other->mask) &&
	       !verbs_mask_covers(other->mask, one->mask) && verbs_bits_overlap(one, other);
}

unsigned int
verbs_match_weight(const struct verbs_flow_match *match)
{
	struct verbs_match_bits bits;
	unsigned int weight = 0;

	verbs_match_to_bits(match, &bits);
	for (size_t i = 0; i < VERBS_MATCH_WORDS; i++)
		weight += __builtin_popcountll(bits.mask[i]);
	return weight;
}
