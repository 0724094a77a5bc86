/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>

#include "devx/bits.h"
#include "devx/match.h"
#include "steering/features.h"

static struct bits
bits_of(const struct raw_match *match)
{
	return (struct bits){.bytes = (uint8_t *)match->bytes, .size = RAW_MATCH_SIZE};
}

/* No rule has both TCP's and UDP's ports, so they share their place. */
static void
take_layer(struct bits raw, uint32_t at, struct match_layer *layer)
{
	bits_take_bytes(raw, at + LAYER_DESTINATION_MAC, layer->macs, ETH_ALEN);
	bits_take_bytes(raw, at + LAYER_SOURCE_MAC, layer->macs + ETH_ALEN, ETH_ALEN);
	bits_take_bytes(raw, at + LAYER_IPV6_SOURCE, layer->source, sizeof(layer->source));
	bits_take_bytes(raw, at + LAYER_IPV6_DESTINATION, layer->destination,
			sizeof(layer->destination));
	layer->source_port = htobe16(bits_take(raw, at + LAYER_TCP_SOURCE_PORT) |
				     bits_take(raw, at + LAYER_UDP_SOURCE_PORT));
	layer->destination_port = htobe16(bits_take(raw, at + LAYER_TCP_DESTINATION_PORT) |
					  bits_take(raw, at + LAYER_UDP_DESTINATION_PORT));
	layer->tcp_flags = htobe16(bits_take(raw, at + LAYER_TCP_FLAGS));
	layer->ethertype = htobe16(bits_take(raw, at + LAYER_ETHERTYPE));
	layer->tci = htobe16(bits_take(raw, at + LAYER_TCI));
	layer->has_cvlan = bits_take(raw, at + LAYER_CVLAN);
	layer->has_svlan = bits_take(raw, at + LAYER_SVLAN);
	layer->ip_version = bits_take(raw, at + LAYER_IP_VERSION);
	layer->protocol = bits_take(raw, at + LAYER_PROTOCOL);
	layer->traffic_class = bits_take(raw, at + LAYER_TRAFFIC_CLASS);
	layer->fragment = bits_take(raw, at + LAYER_FRAGMENT);
	layer->ttl = bits_take(raw, at + LAYER_TTL);
}

/* Those of a layer's fields that lie outside its section. */
static void
take_rest_of_layers(struct bits raw, struct match_layer *outer, struct match_layer *inner)
{
	outer->second_tci = htobe16(bits_take(raw, MISC_OUTER_SECOND_TCI));
	inner->second_tci = htobe16(bits_take(raw, MISC_INNER_SECOND_TCI));
	outer->has_second_cvlan = bits_take(raw, MISC_OUTER_SECOND_CVLAN);
	inner->has_second_cvlan = bits_take(raw, MISC_INNER_SECOND_CVLAN);
	outer->has_second_svlan = bits_take(raw, MISC_OUTER_SECOND_SVLAN);
	inner->has_second_svlan = bits_take(raw, MISC_INNER_SECOND_SVLAN);
	outer->flow_label = htobe32(bits_take(raw, MISC_OUTER_FLOW_LABEL));
	inner->flow_label = htobe32(bits_take(raw, MISC_INNER_FLOW_LABEL));
	outer->spi = htobe32(bits_take(raw, MISC_OUTER_SPI));
	inner->spi = htobe32(bits_take(raw, MISC_INNER_SPI));
	outer->mpls = htobe32(bits_take(raw, MISC_OUTER_MPLS));
	inner->mpls = htobe32(bits_take(raw, MISC_INNER_MPLS));
}

static void
take_tunnels(struct bits raw, union match *match)
{
	match->vni = htobe32(bits_take(raw, MISC_VXLAN_VNI));
	match->gre_has_checksum = bits_take(raw, MISC_GRE_HAS_CHECKSUM);
	match->gre_has_key = bits_take(raw, MISC_GRE_HAS_KEY);
	match->gre_has_sequence = bits_take(raw, MISC_GRE_HAS_SEQUENCE);
	match->gre_protocol = htobe16(bits_take(raw, MISC_GRE_PROTOCOL));
	match->gre_key = htobe32(bits_take(raw, MISC_GRE_KEY));
	match->gpe_vni = htobe32(bits_take(raw, MISC_GPE_VNI));
	match->gpe_protocol = bits_take(raw, MISC_GPE_PROTOCOL);
	match->gpe_flags = bits_take(raw, MISC_GPE_FLAGS);
	match->geneve_vni = htobe32(bits_take(raw, MISC_GENEVE_VNI));
	match->geneve_oam = bits_take(raw, MISC_GENEVE_OAM);
	match->geneve_option_words = bits_take(raw, MISC_GENEVE_OPTION_WORDS);
	match->geneve_protocol = htobe16(bits_take(raw, MISC_GENEVE_PROTOCOL));
	match->gtp_teid = htobe32(bits_take(raw, MISC_GTP_TEID));
	match->gtp_type = bits_take(raw, MISC_GTP_TYPE);
	match->gtp_flags = bits_take(raw, MISC_GTP_FLAGS);
	match->mpls_over_gre = htobe32(bits_take(raw, MISC_MPLS_OVER_GRE));
	match->mpls_over_udp = htobe32(bits_take(raw, MISC_MPLS_OVER_UDP));
}

/* Returns the position of the first bit that is in no known field, or -1. */
static long
decode(struct raw_match copy, union match *match)
{
	struct bits raw = bits_of(&copy);

	memset(match, 0, sizeof(*match));
	take_layer(raw, MATCH_OUTER, &match->outer);
	take_layer(raw, MATCH_INNER, &match->inner);
	take_rest_of_layers(raw, &match->outer, &match->inner);
	take_tunnels(raw, match);
	match->icmp.type = bits_take(raw, MISC_ICMP_TYPE);
	match->icmp.code = bits_take(raw, MISC_ICMP_CODE);
	match->icmp.data = htobe32(bits_take(raw, MISC_ICMP_DATA));
	match->icmp6.type = bits_take(raw, MISC_ICMP6_TYPE);
	match->icmp6.code = bits_take(raw, MISC_ICMP6_CODE);
	match->icmp6.data = htobe32(bits_take(raw, MISC_ICMP6_DATA));
	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		match->registers[i] =
			htobe32(bits_take(raw, MISC_FIRST_REGISTER - i * MISC_REGISTER));
	return bits_first_set(raw);
}

int
group_mask_read(const struct nic *nic, const struct raw_match *raw, uint8_t criteria,
		struct group_mask *mask, struct message *why)
{
	long unknown = decode(*raw, &mask->fields);

	if (criteria >> MATCH_SECTION_COUNT != 0)
		return explain(why, "there are no criteria 0x%x", criteria);
	for (size_t i = 0; i < RAW_MATCH_SIZE; i++)
		if (raw->bytes[i] != 0 && (criteria & 1U << i / MATCH_SECTION_SIZE) == 0)
			return explain(
				why,
				"its mask has bits in section %zu, which its criteria leave out",
				i / MATCH_SECTION_SIZE);
	if (unknown >= 0) {
		explain(why, "matching the field at bit 0x%lx", unknown);
		return -EOPNOTSUPP;
	}
	mask->raw = *raw;
	match_require_headers(&mask->fields, &mask->fields);
	return nic_check_mask(nic, &mask->fields, why);
}

bool
raw_match_fits(const struct raw_match *mask, const struct raw_match *value)
{
	uint8_t outside = 0;

	for (size_t i = 0; i < RAW_MATCH_SIZE; i++)
		outside |= value->bytes[i] & ~mask->bytes[i];
	return outside == 0;
}

static bool
masks_addresses(const struct match_layer *mask, size_t size)
{
	static const uint8_t zeros[sizeof(mask->source)];

	return memcmp(mask->source, zeros, size) != 0 ||
	       memcmp(mask->destination, zeros, size) != 0;
}

/*
 * A card keeps the ports of both protocols in one place, and the addresses of both versions
 * (libmlx5's dr_ste_v0.c). So they mean nothing until the rule says which it wants.
 */
static int
check_layer(struct bits raw_mask, uint32_t at, const struct match_layer *mask,
	    const struct match_layer *value, struct message *why)
{
	bool ipv4 = value->ip_version == 4 || be16toh(value->ethertype) == ETH_P_IP;
	bool ipv6 = value->ip_version == 6 || be16toh(value->ethertype) == ETH_P_IPV6;

	if (bits_get(raw_mask, at + LAYER_TCP_FIELDS) != 0 && value->protocol != IPPROTO_TCP)
		return explain(why, "it matches fields of TCP, but not that protocol");
	if (bits_get(raw_mask, at + LAYER_UDP_FIELDS) != 0 && value->protocol != IPPROTO_UDP)
		return explain(why, "it matches fields of UDP, but not that protocol");
	if (!ipv6 && masks_addresses(mask, ipv4 ? MATCH_IPV4_AT : sizeof(mask->source)))
		return explain(why, "it matches addresses, but not their version of IP");
	return 0;
}

int
raw_value_read(const struct group_mask *mask, const struct raw_match *raw, union match *value,
	       struct message *why)
{
	const union match *fields = &mask->fields;
	int ret;

	if (!raw_match_fits(&mask->raw, raw))
		return explain(why, "its value has bits outside its group's mask");
	decode(*raw, value);
	match_require_headers(value, fields);
	ret = check_layer(bits_of(&mask->raw), MATCH_OUTER, &fields->outer, &value->outer, why);
	if (ret != 0)
		return ret;
	return check_layer(bits_of(&mask->raw), MATCH_INNER, &fields->inner, &value->inner, why);
}

/* hw/mlx5/fs.c puts the same question to the mask as to the value, for IPv4 too. */
bool
raw_match_names_multicast(const struct raw_match *mask, const struct raw_match *value)
{
	const uint32_t ipv4 = MATCH_OUTER + LAYER_IPV4_DESTINATION;
	const uint32_t bit = MATCH_OUTER + LAYER_MULTICAST_BIT;
	struct bits mask_bits = bits_of(mask), value_bits = bits_of(value);

	return (bits_get(mask_bits, bit) & bits_get(value_bits, bit)) != 0 ||
	       (IN_MULTICAST(bits_get(mask_bits, ipv4)) &&
		IN_MULTICAST(bits_get(value_bits, ipv4)));
}
