/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>
#include <string.h>

#include <rte_ethdev.h>

#include "eth_match.h"

/* The RSS types that ask for a hash of this kind of packet. */
static const uint64_t rss_types_of[3][3] = {
	[VERBS_IPV4] = {RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER,
			RTE_ETH_RSS_NONFRAG_IPV4_TCP, RTE_ETH_RSS_NONFRAG_IPV4_UDP},
	[VERBS_IPV6] = {RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 | RTE_ETH_RSS_NONFRAG_IPV6_OTHER |
				RTE_ETH_RSS_IPV6_EX,
			RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX,
			RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX},
};

static uint64_t
sides(uint64_t types, uint64_t source_only, uint64_t destination_only, uint64_t source,
      uint64_t destination)
{
	types &= source_only | destination_only;
	return (types != destination_only ? source : 0) | (types != source_only ? destination : 0);
}

static uint64_t
hash_fields(uint64_t types, uint8_t l3, uint8_t l4)
{
	bool by_ports = l4 != VERBS_ANY_L4 && (types & rss_types_of[l3][l4]) != 0;
	uint64_t fields;

	if (!by_ports && (types & rss_types_of[l3][VERBS_ANY_L4]) == 0)
		return 0;
	fields = sides(types, RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY,
		       l3 == VERBS_IPV4 ? IBV_RX_HASH_SRC_IPV4 : IBV_RX_HASH_SRC_IPV6,
		       l3 == VERBS_IPV4 ? IBV_RX_HASH_DST_IPV4 : IBV_RX_HASH_DST_IPV6);
	if (!by_ports)
		return fields;
	return fields |
	       sides(types, RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY,
		     l4 == VERBS_TCP ? IBV_RX_HASH_SRC_PORT_TCP : IBV_RX_HASH_SRC_PORT_UDP,
		     l4 == VERBS_TCP ? IBV_RX_HASH_DST_PORT_TCP : IBV_RX_HASH_DST_PORT_UDP);
}

bool
verbs_layer_narrow_l3(struct verbs_layer *layer, uint8_t l3)
{
	uint16_t type = htons(l3 == VERBS_IPV4 ? RTE_ETHER_TYPE_IPV4 : RTE_ETHER_TYPE_IPV6);

	if ((layer->l3 != VERBS_ANY_L3 && layer->l3 != l3) ||
	    (type & layer->mask.eth.ether_type) != layer->value.eth.ether_type)
		return false;
	/* The version says it all, and equal matches must have equal bytes. */
	layer->mask.eth.ether_type = 0;
	layer->value.eth.ether_type = 0;
	layer->l3 = l3;
	return true;
}

static bool
set_protocol(struct verbs_layer *layer, uint8_t protocol, uint8_t new_mask)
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
verbs_layer_require_protocol(struct verbs_layer *layer, uint8_t protocol)
{
	return set_protocol(layer, protocol, UINT8_MAX);
}

bool
verbs_layer_narrow_l4(struct verbs_layer *layer, uint8_t l4)
{
	if ((layer->l4 != VERBS_ANY_L4 && layer->l4 != l4) ||
	    !set_protocol(layer, l4 == VERBS_TCP ? IPPROTO_TCP : IPPROTO_UDP, 0))
		return false;
	layer->l4 = l4;
	return true;
}

static uint8_t
level_of(const struct verbs_layer *layer)
{
	if (layer->l4 != VERBS_ANY_L4)
		return 0;
	return layer->l3 != VERBS_ANY_L3 ? 1 : 2;
}

/* Makes the variant for one kind of packet, unless the match excludes it. */
static bool
make_variant(const struct verbs_match *match, bool inner, uint8_t l3, uint8_t l4,
	     struct verbs_variant *variant)
{
	struct verbs_layer *layer = inner ? &variant->match.inner : &variant->match.outer;

	memcpy(&variant->match, match, sizeof(*match));
	if ((l3 != VERBS_ANY_L3 && !verbs_layer_narrow_l3(layer, l3)) ||
	    (l4 != VERBS_ANY_L4 && !verbs_layer_narrow_l4(layer, l4)))
		return false;
	variant->level = level_of(layer);
	return true;
}

unsigned int
verbs_match_expand(const struct verbs_match *match, uint64_t rss_types, bool inner,
		   struct verbs_variant variants[VERBS_MAX_VARIANTS])
{
	const struct verbs_layer *layer = inner ? &match->inner : &match->outer;
	uint64_t where = inner ? IBV_RX_HASH_INNER : 0;
	unsigned int count = 0;

	for (unsigned int l3 = VERBS_IPV4; l3 <= VERBS_IPV6; l3++) {
		uint64_t by_addresses = hash_fields(rss_types, l3, layer->l4);

		for (uint8_t l4 = VERBS_TCP; layer->l4 == VERBS_ANY_L4 && l4 <= VERBS_UDP; l4++) {
			uint64_t fields = hash_fields(rss_types, l3, l4);

			if (fields != by_addresses &&
			    make_variant(match, inner, l3, l4, &variants[count]))
				variants[count++].hash_fields = fields | where;
		}
		if ((by_addresses != 0 || layer->l3 == l3) &&
		    make_variant(match, inner, l3, VERBS_ANY_L4, &variants[count]))
			variants[count++].hash_fields =
				by_addresses != 0 ? by_addresses | where : 0;
	}
	if (layer->l3 == VERBS_ANY_L3) {
		make_variant(match, inner, VERBS_ANY_L3, VERBS_ANY_L4, &variants[count]);
		variants[count++].hash_fields = 0;
	}
	return count;
}

void
verbs_layer_normalize(struct verbs_layer *layer)
{
	if (layer->mask.eth.ether_type == UINT16_MAX && !verbs_layer_narrow_l3(layer, VERBS_IPV4))
		verbs_layer_narrow_l3(layer, VERBS_IPV6);
	if ((layer->mask.ipv4.proto | layer->mask.ipv6.next_hdr) == UINT8_MAX &&
	    !verbs_layer_narrow_l4(layer, VERBS_TCP))
		verbs_layer_narrow_l4(layer, VERBS_UDP);
}
