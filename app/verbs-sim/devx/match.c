/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <stdio.h>

#include "device/violation.h"
#include "devx/bits.h"
#include "devx/match.h"
#include "steering/match.h"

/* Each has a bit among a matcher's criteria. */
#define SECTION_SIZE 64

enum {
	OUTER = WITHIN(0x000),
	MISC = WITHIN(0x200),
	INNER = WITHIN(0x400),

	LAYER_SOURCE_MAC = WITHIN(0x00),
	LAYER_ETHERTYPE = BITS(0x30, 16),
	LAYER_DESTINATION_MAC = WITHIN(0x40),
	LAYER_GROUP_BIT = BITS(0x47, 1),
	LAYER_TCI = BITS(0x70, 16),
	LAYER_PROTOCOL = BITS(0x80, 8),
	LAYER_TRAFFIC_CLASS = BITS(0x88, 8),
	LAYER_CVLAN = BITS(0x90, 1),
	LAYER_SVLAN = BITS(0x91, 1),
	LAYER_FRAGMENT = BITS(0x92, 1),
	LAYER_IP_VERSION = BITS(0x93, 4),
	LAYER_TCP_PORTS = BITS(0xa0, 32),
	LAYER_TTL = BITS(0xd8, 8),
	LAYER_UDP_PORTS = BITS(0xe0, 32),
	LAYER_SOURCE = WITHIN(0x100),
	LAYER_DESTINATION = WITHIN(0x180),
	IPV4_ADDRESS = BITS(0x60, 32), /* the end of an address field */

	GRE_PROTOCOL = MISC + BITS(0x70, 16),
	GRE_KEY = MISC + BITS(0x80, 32),
	VXLAN_VNI = MISC + BITS(0xa0, 24),
	OUTER_FLOW_LABEL = MISC + BITS(0xec, 20),
	INNER_FLOW_LABEL = MISC + BITS(0x10c, 20),
};

/* Which of the fields that share a place are meant. The value tells, for the mask too. */
struct shape {
	bool ipv4;
	uint32_t ports;
};

static struct shape
shape_of(struct bits value, uint32_t layer)
{
	uint8_t protocol = bits_get(value, layer + LAYER_PROTOCOL);

	return (struct shape){
		.ipv4 = bits_get(value, layer + LAYER_IP_VERSION) == 4 ||
			bits_get(value, layer + LAYER_ETHERTYPE) == ETH_P_IP,
		.ports = protocol == IPPROTO_TCP   ? LAYER_TCP_PORTS
			 : protocol == IPPROTO_UDP ? LAYER_UDP_PORTS
						   : 0,
	};
}

static void
take_layer(struct bits raw, uint32_t at, struct shape shape, struct match_layer *layer)
{
	uint32_t address = shape.ipv4 ? IPV4_ADDRESS : 0;
	size_t address_size = shape.ipv4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	uint32_t ports = shape.ports != 0 ? bits_take(raw, at + shape.ports) : 0;

	bits_take_bytes(raw, at + LAYER_DESTINATION_MAC, layer->macs, ETH_ALEN);
	bits_take_bytes(raw, at + LAYER_SOURCE_MAC, layer->macs + ETH_ALEN, ETH_ALEN);
	bits_take_bytes(raw, at + LAYER_SOURCE + address, layer->source, address_size);
	bits_take_bytes(raw, at + LAYER_DESTINATION + address, layer->destination, address_size);
	layer->ethertype = htobe16(bits_take(raw, at + LAYER_ETHERTYPE));
	layer->tci = htobe16(bits_take(raw, at + LAYER_TCI));
	layer->has_cvlan = bits_take(raw, at + LAYER_CVLAN);
	layer->has_svlan = bits_take(raw, at + LAYER_SVLAN);
	layer->ip_version = bits_take(raw, at + LAYER_IP_VERSION);
	layer->protocol = bits_take(raw, at + LAYER_PROTOCOL);
	layer->traffic_class = bits_take(raw, at + LAYER_TRAFFIC_CLASS);
	layer->fragment = bits_take(raw, at + LAYER_FRAGMENT);
	layer->ttl = bits_take(raw, at + LAYER_TTL);
	layer->source_port = htobe16(ports >> 16);
	layer->destination_port = htobe16(ports);
}

static void
take_match(struct bits raw, struct shape outer, struct shape inner, union match *match)
{
	take_layer(raw, OUTER, outer, &match->outer);
	take_layer(raw, INNER, inner, &match->inner);
	match->outer.flow_label = htobe32(bits_take(raw, OUTER_FLOW_LABEL));
	match->inner.flow_label = htobe32(bits_take(raw, INNER_FLOW_LABEL));
	match->gre_protocol = htobe16(bits_take(raw, GRE_PROTOCOL));
	match->gre_key = htobe32(bits_take(raw, GRE_KEY));
	match->vni = htobe32(bits_take(raw, VXLAN_VNI));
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
	const uint32_t ipv4 = OUTER + LAYER_DESTINATION + IPV4_ADDRESS;

	return (bits_get(mask, LAYER_GROUP_BIT) & bits_get(value, LAYER_GROUP_BIT)) != 0 ||
	       (IN_MULTICAST(bits_get(mask, ipv4)) && IN_MULTICAST(bits_get(value, ipv4)));
}

int
raw_match_read(const struct nic *nic, struct raw_match mask, struct raw_match value,
	       uint8_t criteria, uint16_t priority, struct rule *rule)
{
	struct bits mask_bits = {mask.bytes, RAW_MATCH_SIZE};
	struct bits value_bits = {value.bytes, RAW_MATCH_SIZE};
	struct shape outer = shape_of(value_bits, OUTER), inner = shape_of(value_bits, INNER);
	char what[48];

	if (priority >= USER_PRIORITY_COUNT)
		return -ENOMEM;
	for (size_t i = 0; i < RAW_MATCH_SIZE; i++)
		if ((value.bytes[i] & ~mask.bytes[i]) != 0 ||
		    (mask.bytes[i] != 0 && (criteria & 1U << i / SECTION_SIZE) == 0))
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
