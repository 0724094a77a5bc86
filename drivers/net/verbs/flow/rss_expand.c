/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_ethdev.h>

#include "flow/rss_expand.h"

#define SOURCE_FIELDS                                                                              \
	(IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_SRC_PORT_TCP |                  \
	 IBV_RX_HASH_SRC_PORT_UDP)

struct expansion {
	const struct verbs_flow_match *match;
	uint64_t types;
	bool inner;	  /* it is the inner layer of the match that is hashed */
	bool stays_inner; /* and the rule leaves the tunnel around it */
	struct verbs_flow_variant *variants;
	unsigned int count;
};

/* The RSS types that ask for a hash of this kind of packet. */
static const uint64_t rss_types_of[VERBS_L3_KINDS][VERBS_L4_KINDS] = {
	[VERBS_IPV4][VERBS_ANY_L4] =
		RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_OTHER,
	[VERBS_IPV4][VERBS_TCP] = RTE_ETH_RSS_NONFRAG_IPV4_TCP,
	[VERBS_IPV4][VERBS_UDP] = RTE_ETH_RSS_NONFRAG_IPV4_UDP,
	[VERBS_IPV6][VERBS_ANY_L4] = RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_FRAG_IPV6 |
				     RTE_ETH_RSS_NONFRAG_IPV6_OTHER | RTE_ETH_RSS_IPV6_EX,
	[VERBS_IPV6][VERBS_TCP] = RTE_ETH_RSS_NONFRAG_IPV6_TCP | RTE_ETH_RSS_IPV6_TCP_EX,
	[VERBS_IPV6][VERBS_UDP] = RTE_ETH_RSS_NONFRAG_IPV6_UDP | RTE_ETH_RSS_IPV6_UDP_EX,
};

/* Of the bits in `fields`, those of the sides that `types` asks for. Both "only"s mean both. */
static uint64_t
sides(uint64_t fields, uint64_t types, uint64_t source_only, uint64_t destination_only)
{
	types &= source_only | destination_only;
	if (types == source_only)
		return fields & SOURCE_FIELDS;
	if (types == destination_only)
		return fields & ~(uint64_t)SOURCE_FIELDS;
	return fields;
}

static uint64_t
hash_fields(uint64_t types, enum verbs_flow_l3 l3, enum verbs_flow_l4 l4)
{
	const uint64_t addresses = sides(l3 == VERBS_IPV4 ? VERBS_HASH_IPV4 : VERBS_HASH_IPV6,
					 types, RTE_ETH_RSS_L3_SRC_ONLY, RTE_ETH_RSS_L3_DST_ONLY);
	const uint64_t ports = sides(l4 == VERBS_TCP ? VERBS_HASH_TCP : VERBS_HASH_UDP, types,
				     RTE_ETH_RSS_L4_SRC_ONLY, RTE_ETH_RSS_L4_DST_ONLY);

	if (l4 != VERBS_ANY_L4 && (types & rss_types_of[l3][l4]) != 0)
		return addresses | ports;
	if ((types & rss_types_of[l3][VERBS_ANY_L4]) != 0)
		return addresses;
	return 0;
}

uint64_t
verbs_rss_hash_fields(const struct verbs_rss_desc *rss, enum verbs_flow_l3 l3, uint8_t protocol)
{
	enum verbs_flow_l4 l4 = VERBS_ANY_L4;
	uint64_t fields;

	if (protocol == IPPROTO_TCP)
		l4 = VERBS_TCP;
	else if (protocol == IPPROTO_UDP)
		l4 = VERBS_UDP;
	fields = hash_fields(rss->types, l3, l4);
	if (protocol == IPPROTO_ESP && (rss->types & RTE_ETH_RSS_ESP) != 0)
		fields |= IBV_RX_HASH_IPSEC_SPI;
	if (fields != 0 && rss->inner)
		fields |= (uint32_t)IBV_RX_HASH_INNER;
	return fields;
}

static const struct verbs_flow_layer *
hashed_layer(const struct expansion *expansion)
{
	return expansion->inner ? &expansion->match->inner : &expansion->match->outer;
}

/* Adds the variant for one kind of packet, unless the match excludes that. */
static void
add_variant(struct expansion *expansion, enum verbs_flow_l3 l3, enum verbs_flow_l4 l4,
	    uint64_t fields)
{
	const bool for_esp = (fields & IBV_RX_HASH_IPSEC_SPI) != 0;
	struct verbs_flow_layer layer = *hashed_layer(expansion);
	struct verbs_flow_variant *variant;

	if (l3 != VERBS_ANY_L3 && !verbs_layer_narrow_l3(&layer, l3))
		return;
	if (l4 != VERBS_ANY_L4 && !verbs_layer_narrow_l4(&layer, l4))
		return;
	if (for_esp && !verbs_layer_narrow_protocol(&layer, IPPROTO_ESP))
		return;

	variant = &expansion->variants[expansion->count++];
	variant->match = *expansion->match;
	variant->hash_fields = fields;
	variant->level = (layer.l3 == VERBS_ANY_L3) + (layer.l4 == VERBS_ANY_L4 && !for_esp);
	if (!expansion->inner) {
		variant->match.outer = layer;
		return;
	}
	variant->match.inner = layer;
	if (fields != 0 && expansion->stays_inner)
		variant->hash_fields |= (uint32_t)IBV_RX_HASH_INNER;
}

static void
expand_ip_version(struct expansion *expansion, enum verbs_flow_l3 l3)
{
	const struct verbs_flow_layer *layer = hashed_layer(expansion);
	const uint64_t widest = hash_fields(expansion->types, l3, layer->l4);
	const bool hashes_spi = (expansion->types & RTE_ETH_RSS_ESP) != 0;

	if (hashes_spi && layer->mask.protocol == UINT8_MAX &&
	    layer->value.protocol == IPPROTO_ESP) {
		add_variant(expansion, l3, VERBS_ANY_L4, widest | IBV_RX_HASH_IPSEC_SPI);
		return;
	}
	if (layer->l4 == VERBS_ANY_L4) {
		for (enum verbs_flow_l4 l4 = VERBS_TCP; l4 <= VERBS_UDP; l4++) {
			const uint64_t fields = hash_fields(expansion->types, l3, l4);

			if (fields != widest)
				add_variant(expansion, l3, l4, fields);
		}
		if (hashes_spi)
			add_variant(expansion, l3, VERBS_ANY_L4, widest | IBV_RX_HASH_IPSEC_SPI);
	}
	if (widest != 0 || layer->l3 == l3)
		add_variant(expansion, l3, VERBS_ANY_L4, widest);
}

unsigned int
verbs_rss_expand(const struct verbs_flow_rule *rule,
		 struct verbs_flow_variant variants[VERBS_MAX_VARIANTS])
{
	const struct verbs_rss_desc *rss = rule->actions.rss;
	struct expansion expansion = {.match = &rule->match, .variants = variants};

	if (rss != NULL && rss->types != 0 && !rule->actions.rss_may_change) {
		expansion.types = rss->types;
		expansion.stays_inner = rss->inner;
		expansion.inner = rss->inner || verbs_flow_decapsulates(&rule->actions);
	}
	expand_ip_version(&expansion, VERBS_IPV4);
	expand_ip_version(&expansion, VERBS_IPV6);
	if (hashed_layer(&expansion)->l3 == VERBS_ANY_L3)
		add_variant(&expansion, VERBS_ANY_L3, VERBS_ANY_L4, 0);
	return expansion.count;
}
