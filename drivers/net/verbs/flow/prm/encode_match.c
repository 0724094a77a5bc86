/* SPDX-License-Identifier: BSD-3-Clause */

/* A value and a mask have the same layout, so each function here writes one or the other. */

#include <netinet/in.h>

#include "flow/prm/encode.h"

#define GRE_FLAGS_SHIFT 12
#define IPV4_ADDRESS_OFFSET 12

/* Where the fields of the outer headers go, or those of the inner. */
struct places {
	size_t headers_at;
	uint32_t has_ip_version;
	uint32_t second_tci;
	uint32_t second_c_tag;
	uint32_t second_s_tag;
	uint32_t flow_label;
	uint32_t spi;
};

static const struct places outer_places = {
	.headers_at = PRM_MATCH_OUTER_AT,
	.has_ip_version = PRM_CAP_OUTER_IP_VERSION,
	.second_tci = PRM_OUTER_SECOND_TCI,
	.second_c_tag = PRM_OUTER_SECOND_C_TAG,
	.second_s_tag = PRM_OUTER_SECOND_S_TAG,
	.flow_label = PRM_OUTER_FLOW_LABEL,
	.spi = PRM_OUTER_SPI,
};

static const struct places inner_places = {
	.headers_at = PRM_MATCH_INNER_AT,
	.has_ip_version = PRM_CAP_INNER_IP_VERSION,
	.second_tci = PRM_INNER_SECOND_TCI,
	.second_c_tag = PRM_INNER_SECOND_C_TAG,
	.second_s_tag = PRM_INNER_SECOND_S_TAG,
	.flow_label = PRM_INNER_FLOW_LABEL,
	.spi = PRM_INNER_SPI,
};

static void
write_l2(uint8_t *match, const struct places *places, const struct verbs_flow_fields *from)
{
	uint8_t *headers = &match[places->headers_at];

	memcpy(&headers[PRM_SRC_MAC_AT], &from->src_mac, sizeof(from->src_mac));
	memcpy(&headers[PRM_DST_MAC_AT], &from->dst_mac, sizeof(from->dst_mac));
	verbs_prm_set(headers, PRM_ETHER_TYPE, ntohs(from->ether_type));
	verbs_prm_set(headers, PRM_VLAN_TCI, ntohs(from->vlan_tci));
	verbs_prm_set(headers, PRM_C_TAG, (from->vlan_tags & VERBS_FIRST_C_TAG) != 0);
	verbs_prm_set(headers, PRM_S_TAG, (from->vlan_tags & VERBS_FIRST_S_TAG) != 0);
	verbs_prm_set(match, places->second_tci, ntohs(from->second_vlan_tci));
	verbs_prm_set(match, places->second_c_tag, (from->vlan_tags & VERBS_SECOND_C_TAG) != 0);
	verbs_prm_set(match, places->second_s_tag, (from->vlan_tags & VERBS_SECOND_S_TAG) != 0);
	verbs_prm_set(match, PRM_MPLS, ntohl(from->mpls));
}

static void
write_l3(uint8_t *match, const struct places *places, enum verbs_flow_l3 l3,
	 const struct verbs_flow_fields *from)
{
	const size_t offset = l3 == VERBS_IPV4 ? IPV4_ADDRESS_OFFSET : 0;
	uint8_t *headers = &match[places->headers_at];

	memcpy(&headers[PRM_SRC_IP_AT + offset], from->src_ip, sizeof(from->src_ip) - offset);
	memcpy(&headers[PRM_DST_IP_AT + offset], from->dst_ip, sizeof(from->dst_ip) - offset);
	verbs_prm_set(headers, PRM_PROTOCOL, from->protocol);
	verbs_prm_set(headers, PRM_TRAFFIC_CLASS, from->traffic_class);
	verbs_prm_set(headers, PRM_FRAGMENT, from->fragment);
	verbs_prm_set(headers, PRM_TTL, from->ttl);
	verbs_prm_set(match, places->flow_label, ntohl(from->flow_label));
}

/* ICMP's fields have one place, which is for whichever layer has that protocol. */
static void
write_l4(uint8_t *match, const struct places *places, const struct verbs_flow_layer *layer,
	 const struct verbs_flow_fields *from)
{
	const bool tcp = layer->l4 == VERBS_TCP;
	const bool ipv4 = layer->l3 == VERBS_IPV4;
	uint8_t *headers = &match[places->headers_at];

	verbs_prm_set(headers, tcp ? PRM_TCP_SRC : PRM_UDP_SRC, ntohs(from->src_port));
	verbs_prm_set(headers, tcp ? PRM_TCP_DST : PRM_UDP_DST, ntohs(from->dst_port));
	verbs_prm_set(headers, PRM_TCP_FLAGS, from->tcp_flags);
	verbs_prm_set(match, places->spi, ntohl(from->spi));
	verbs_prm_set(match, ipv4 ? PRM_ICMP_TYPE : PRM_ICMP6_TYPE, from->icmp_type);
	verbs_prm_set(match, ipv4 ? PRM_ICMP_CODE : PRM_ICMP6_CODE, from->icmp_code);
	verbs_prm_set(match, PRM_ICMP_DATA, ntohl(from->icmp_data));
}

static void
write_fields(uint8_t *match, const struct places *places, const struct verbs_flow_layer *layer,
	     const struct verbs_flow_fields *from)
{
	write_l2(match, places, from);
	write_l3(match, places, layer->l3, from);
	write_l4(match, places, layer, from);
}

/*
 * As in the kernel, the version is matched where firmware can: not every tunnel has an EtherType.
 */
static void
write_layer(struct verbs_prm_match *to, const uint8_t *table_caps, const struct places *places,
	    const struct verbs_flow_layer *layer)
{
	struct verbs_flow_fields value;
	struct verbs_flow_fields mask;

	verbs_layer_spell_out(layer, &value, &mask);
	if (layer->l3 != VERBS_ANY_L3 && verbs_prm_get(table_caps, places->has_ip_version) != 0) {
		value.ether_type = 0;
		mask.ether_type = 0;
		verbs_prm_set(&to->value[places->headers_at], PRM_IP_VERSION,
			      layer->l3 == VERBS_IPV4 ? 4 : 6);
		verbs_prm_set(&to->mask[places->headers_at], PRM_IP_VERSION, UINT32_MAX);
	}
	write_fields(to->value, places, layer, &value);
	write_fields(to->mask, places, layer, &mask);
}

static void
write_tunnel(uint8_t *match, enum verbs_flow_tunnel tunnel, const struct verbs_tunnel_fields *from)
{
	switch (tunnel) {
	case VERBS_VXLAN:
		verbs_prm_set(match, PRM_VXLAN_VNI, from->id);
		break;
	case VERBS_VXLAN_GPE:
		verbs_prm_set(match, PRM_GPE_VNI, from->id);
		verbs_prm_set(match, PRM_GPE_PROTOCOL, from->protocol);
		verbs_prm_set(match, PRM_GPE_FLAGS, from->flags);
		break;
	case VERBS_GENEVE:
		verbs_prm_set(match, PRM_GENEVE_VNI, from->id);
		verbs_prm_set(match, PRM_GENEVE_PROTOCOL, from->protocol);
		verbs_prm_set(match, PRM_GENEVE_OPTION_WORDS, from->flags >> CHAR_BIT);
		verbs_prm_set(match, PRM_GENEVE_OAM, (from->flags & VERBS_GENEVE_OAM) != 0);
		break;
	case VERBS_GTP:
		verbs_prm_set(match, PRM_GTP_TEID, from->id);
		verbs_prm_set(match, PRM_GTP_TYPE, from->protocol);
		verbs_prm_set(match, PRM_GTP_FLAGS, from->flags);
		break;
	case VERBS_MPLS_OVER_UDP:
		verbs_prm_set(match, PRM_MPLS_OVER_UDP, from->mpls);
		break;
	case VERBS_GRE:
		verbs_prm_set(match, PRM_GRE_KEY, from->id);
		verbs_prm_set(match, PRM_GRE_PROTOCOL, from->protocol);
		verbs_prm_set(match, PRM_GRE_FLAGS, from->flags >> GRE_FLAGS_SHIFT);
		verbs_prm_set(match, PRM_MPLS_OVER_GRE, from->mpls);
		break;
	case VERBS_NO_TUNNEL:
	case VERBS_IP_IN_IP:
		break;
	}
}

void
verbs_prm_encode_match(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction,
		       const struct verbs_flow_match *match, struct verbs_prm_match *encoded)
{
	memset(encoded, 0, sizeof(*encoded));
	write_layer(encoded, caps->tables[direction], &outer_places, &match->outer);
	write_layer(encoded, caps->tables[direction], &inner_places, &match->inner);
	write_tunnel(encoded->value, match->tunnel, &match->tunnel_value);
	write_tunnel(encoded->mask, match->tunnel, &match->tunnel_mask);
	for (unsigned int i = 0; i < VERBS_REGISTERS; i++) {
		const uint32_t field = PRM_REGISTER_0 - i * PRM_WORD;

		verbs_prm_set(encoded->value, field, match->register_values[i]);
		verbs_prm_set(encoded->mask, field, match->register_masks[i]);
	}
}

uint8_t
verbs_prm_sections_of(const uint8_t mask[PRM_MATCH_SIZE])
{
	static const uint8_t empty[PRM_MATCH_SECTION_SIZE];
	uint8_t sections = 0;

	for (size_t i = 0; i < PRM_MATCH_SIZE / sizeof(empty); i++) {
		if (memcmp(&mask[i * sizeof(empty)], empty, sizeof(empty)) != 0)
			sections |= 1U << i;
	}
	return sections;
}
