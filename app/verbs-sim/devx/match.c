/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdio.h>

#include "device/violation.h"
#include "devx/bits.h"
#include "devx/match.h"
#include "steering/match.h"

/* Which of the fields that share a place are meant. The value tells, for the mask too. */
struct shape {
	bool ipv4;
	uint8_t protocol;
};

static struct shape
shape_of(struct bits value, uint32_t layer)
{
	return (struct shape){
		.ipv4 = bits_get(value, layer + LAYER_IP_VERSION) == 4 ||
			bits_get(value, layer + LAYER_ETHERTYPE) == ETH_P_IP,
		.protocol = bits_get(value, layer + LAYER_PROTOCOL),
	};
}

static void
take_addresses(struct bits raw, uint32_t at, struct shape shape, struct match_layer *layer)
{
	uint32_t source = shape.ipv4 ? LAYER_IPV4_SOURCE : LAYER_IPV6_SOURCE;
	uint32_t destination = shape.ipv4 ? LAYER_IPV4_DESTINATION : LAYER_IPV6_DESTINATION;

	bits_take_bytes(raw, at + LAYER_DESTINATION_MAC, layer->macs, ETH_ALEN);
	bits_take_bytes(raw, at + LAYER_SOURCE_MAC, layer->macs + ETH_ALEN, ETH_ALEN);
	bits_take_bytes(raw, at + source, layer->source, sizeof(layer->source));
	bits_take_bytes(raw, at + destination, layer->destination, sizeof(layer->destination));
}

static void
take_ports(struct bits raw, uint32_t at, struct shape shape, struct match_layer *layer)
{
	if (shape.protocol == IPPROTO_TCP) {
		layer->source_port = htobe16(bits_take(raw, at + LAYER_TCP_SOURCE_PORT));
		layer->destination_port = htobe16(bits_take(raw, at + LAYER_TCP_DESTINATION_PORT));
	} else if (shape.protocol == IPPROTO_UDP) {
		layer->source_port = htobe16(bits_take(raw, at + LAYER_UDP_SOURCE_PORT));
		layer->destination_port = htobe16(bits_take(raw, at + LAYER_UDP_DESTINATION_PORT));
	}
}

static void
take_layer(struct bits raw, uint32_t at, struct shape shape, struct match_layer *layer)
{
	take_addresses(raw, at, shape, layer);
	take_ports(raw, at, shape, layer);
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

static void
take_match(struct bits raw, struct shape outer, struct shape inner, union match *match)
{
	take_layer(raw, MATCH_OUTER, outer, &match->outer);
	take_layer(raw, MATCH_INNER, inner, &match->inner);
	match->outer.flow_label = htobe32(bits_take(raw, MISC_OUTER_FLOW_LABEL));
	match->inner.flow_label = htobe32(bits_take(raw, MISC_INNER_FLOW_LABEL));
	match->gre_protocol = htobe16(bits_take(raw, MISC_GRE_PROTOCOL));
	match->gre_key = htobe32(bits_take(raw, MISC_GRE_KEY));
	match->vni = htobe32(bits_take(raw, MISC_VXLAN_VNI));
}

/* A field that is matched, even against 0, must be in the packet. */
static void
require_ports(struct match_layer *mask, struct match_layer *value)
{
	mask->has_ports = (mask->source_port | mask->destination_port) != 0;
	value->has_ports = mask->has_ports;
}

/* hw/mlx5/fs.c puts the same question to the mask as to the value, for IPv4 too. */
static bool
names_multicast(struct bits mask, struct bits value)
{
	const uint32_t ipv4 = MATCH_OUTER + LAYER_IPV4_DESTINATION;
	const uint32_t bit = MATCH_OUTER + LAYER_MULTICAST_BIT;

	return (bits_get(mask, bit) & bits_get(value, bit)) != 0 ||
	       (IN_MULTICAST(bits_get(mask, ipv4)) && IN_MULTICAST(bits_get(value, ipv4)));
}

int
raw_match_read(const struct nic *nic, struct raw_match mask, struct raw_match value,
	       uint8_t criteria, uint16_t priority, struct rule *rule)
{
	struct bits mask_bits = {.bytes = mask.bytes, .size = RAW_MATCH_SIZE};
	struct bits value_bits = {.bytes = value.bytes, .size = RAW_MATCH_SIZE};
	struct shape outer = shape_of(value_bits, MATCH_OUTER);
	struct shape inner = shape_of(value_bits, MATCH_INNER);
	char what[48];

	if (priority >= USER_PRIORITY_COUNT)
		return -ENOMEM;
	for (size_t i = 0; i < RAW_MATCH_SIZE; i++)
		if ((value.bytes[i] & ~mask.bytes[i]) != 0 ||
		    (mask.bytes[i] != 0 && (criteria & 1U << i / MATCH_SECTION_SIZE) == 0))
			return -EINVAL;
	if (names_multicast(mask_bits, value_bits))
		rule->priority = PRIORITY_MULTICAST;
	else
		rule->priority = rule_root_priority(priority, false);
	take_match(mask_bits, outer, inner, &rule->mask);
	take_match(value_bits, outer, inner, &rule->value);
	require_ports(&rule->mask.outer, &rule->value.outer);
	require_ports(&rule->mask.inner, &rule->value.inner);
	rule->mask.is_vxlan = rule->mask.vni != 0;
	rule->value.is_vxlan = rule->mask.is_vxlan;
	if (bits_first_set(mask_bits) < 0)
		return 0;
	(void)snprintf(what, sizeof(what), "matching the field at bit 0x%lx",
		       bits_first_set(mask_bits));
	return not_simulated(nic, what);
}
