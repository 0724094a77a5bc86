/* SPDX-License-Identifier: BSD-3-Clause */

/* The Internet checksum of RFC 1071, summed in the host's byte order. */

#include <netinet/in.h>

#include "packet/checksum.h"

static uint64_t
add_bytes(uint64_t sum, const uint8_t *bytes, uint32_t length)
{
	uint8_t tail[4] = {0};
	uint32_t word;
	size_t i;

	for (i = 0; i + sizeof(word) <= length; i += sizeof(word)) {
		memcpy(&word, bytes + i, sizeof(word));
		sum += word;
	}
	for (size_t j = 0; i + j < length; j++)
		tail[j] = bytes[i + j];
	memcpy(&word, tail, sizeof(word));
	return sum + word;
}

static uint16_t
complement(uint64_t sum)
{
	while (sum >> 16 != 0)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return (uint16_t)~sum;
}

uint16_t
checksum_sum(const uint8_t *bytes, uint32_t length)
{
	return (uint16_t)~complement(add_bytes(0, bytes, length));
}

/* Equation 3 of RFC 1624. */
void
checksum_adjust(uint8_t *field, uint32_t before, uint32_t after)
{
	store_be16(field, complement((uint64_t)(uint16_t)~load_be16(field) + ~before + after));
}

static uint16_t
ipv4_checksum(const uint8_t *ip)
{
	return complement(add_bytes(0, ip, (ip[0] & 0xfU) * 4));
}

static uint16_t
transport_checksum(const uint8_t *frame, const struct layer *layer)
{
	uint32_t length = layer->end - layer->l4;
	uint64_t sum = (uint64_t)htobe32(length) + htobe32(layer->protocol);

	if (layer->ip_version == 4)
		sum = add_bytes(sum, frame + layer->l3 + 12, 2 * sizeof(struct in_addr));
	else
		sum = add_bytes(sum, frame + layer->l3 + 8, 2 * sizeof(struct in6_addr));
	return complement(add_bytes(sum, frame + layer->l4, length));
}

bool
checksum_l3_ok(const uint8_t *frame, const struct layer *layer)
{
	return layer->whole && (layer->ip_version == 6 || ipv4_checksum(frame + layer->l3) == 0);
}

bool
checksum_l4_ok(const uint8_t *frame, const struct layer *layer)
{
	if (!layer_has_ports(layer) || !layer->whole || layer->routed)
		return false;
	if (layer->protocol == IPPROTO_UDP) {
		if (load_be16(frame + layer->l4 + 4) != layer->end - layer->l4)
			return false;
		/* Only IPv4 lets a sender leave the checksum out. */
		if (load_be16(frame + layer->l4 + UDP_CHECKSUM_AT) == 0)
			return layer->ip_version == 4;
	}
	return transport_checksum(frame, layer) == 0;
}

static void
fill_layer(uint8_t *frame, const struct layer *layer, bool l3, bool l4)
{
	uint16_t checksum;
	uint8_t *field;

	if (l3 && layer->ip_version == 4) {
		field = frame + layer->l3 + IPV4_CHECKSUM_AT;
		store_be16(field, 0);
		checksum = ipv4_checksum(frame + layer->l3);
		memcpy(field, &checksum, sizeof(checksum));
	}
	if (l4 && layer_has_ports(layer)) {
		bool udp = layer->protocol == IPPROTO_UDP;

		field = frame + layer->l4 + (udp ? UDP_CHECKSUM_AT : TCP_CHECKSUM_AT);
		store_be16(field, 0);
		checksum = transport_checksum(frame, layer);
		if (udp && checksum == 0)
			checksum = UINT16_MAX;
		memcpy(field, &checksum, sizeof(checksum));
	}
}

bool
checksum_fill(uint8_t *frame, uint32_t length, uint8_t flags, const struct parse_hints *hints)
{
	struct packet packet;

	if (!packet_parse_sent(&packet, frame, length, hints, false))
		return false;
	fill_layer(frame, &packet.inner, (flags & CHECKSUM_INNER_L3) != 0,
		   (flags & CHECKSUM_INNER_L4) != 0);
	fill_layer(frame, &packet.outer, (flags & CHECKSUM_L3) != 0, (flags & CHECKSUM_L4) != 0);
	return true;
}
