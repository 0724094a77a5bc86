/* SPDX-License-Identifier: BSD-3-Clause */

/* No source says when a card merges. These are the rules under which the result is sound TCP. */

#include <netinet/in.h>

#include "packet/checksum.h"
#include "packet/lro.h"

#define SEGMENTS_MAX UINT8_MAX

enum {
	IPV4_TTL_AT = 8,
	IPV4_ADDRESSES_AT = 12,
	IPV6_HOP_LIMIT_AT = 7,
	IPV6_ADDRESSES_AT = 8,
	TCP_SEQUENCE_AT = 4,
	TCP_ACK_AT = 8,
	TCP_WINDOW_AT = 14,
	TCP_OPTIONS_AT = 20,
};

/* Linux (en_rx.c) and net_mlx5 both look for TCP straight after a plain IP header. */
static bool
is_data_segment(const struct packet *packet)
{
	const struct layer *layer = &packet->outer;
	const uint32_t ip_size = layer->ip_version == 4 ? IPV4_HEADER_MIN : IPV6_HEADER_SIZE;

	return layer_has_ports(layer) && layer->protocol == IPPROTO_TCP && layer->mpls == 0 &&
	       layer->l4 == layer->l3 + ip_size && layer->end > layer->payload &&
	       (packet->data[layer->l4 + TCP_FLAGS_AT] & ~TCP_PSH) == TCP_ACK &&
	       checksum_l3_ok(packet->data, layer) && checksum_l4_ok(packet->data, layer);
}

static bool
has_push(const struct packet *packet)
{
	return (packet->data[packet->outer.l4 + TCP_FLAGS_AT] & TCP_PSH) != 0;
}

bool
lro_can_start(const struct lro_limits *limits, const struct packet *packet)
{
	const struct layer *layer = &packet->outer;

	return (layer->ip_version == 4 ? limits->ipv4 : limits->ipv6) && is_data_segment(packet) &&
	       !has_push(packet) && layer->end - layer->payload >= limits->min_mss;
}

static void
note_segment(struct lro *lro, const struct packet *packet)
{
	const struct layer *layer = &packet->outer;
	const uint8_t *tcp = packet->data + layer->l4;
	const uint32_t ttl_at = layer->ip_version == 4 ? IPV4_TTL_AT : IPV6_HOP_LIMIT_AT;

	lro->segments++;
	lro->next_sequence = load_be32(tcp + TCP_SEQUENCE_AT) + (layer->end - layer->payload);
	lro->ack = load_be32(tcp + TCP_ACK_AT);
	lro->window = load_be16(tcp + TCP_WINDOW_AT);
	lro->min_ttl = MIN(lro->min_ttl, packet->data[layer->l3 + ttl_at]);
	lro->push = has_push(packet);
}

void
lro_start(struct lro *lro, const struct packet *packet)
{
	memcpy(lro->frame, packet->data, packet->length);
	lro->packet = *packet;
	lro->packet.data = lro->frame;
	lro->segments = 0;
	lro->min_ttl = UINT8_MAX;
	note_segment(lro, packet);
}

static bool
agree(const struct lro *lro, const struct packet *packet, uint32_t start, uint32_t end)
{
	return memcmp(lro->frame + start, packet->data + start, end - start) == 0;
}

/*
 * The Ethernet header, the traffic class and flow label, the addresses, the ports and the options.
 */
static bool
is_same_flow(const struct lro *lro, const struct packet *packet)
{
	const struct layer *layer = &lro->packet.outer;
	const bool ipv4 = layer->ip_version == 4;

	return packet->outer.l4 == layer->l4 && packet->outer.payload == layer->payload &&
	       agree(lro, packet, 0, layer->l3 + (ipv4 ? 2 : 4)) &&
	       agree(lro, packet, layer->l3 + (ipv4 ? IPV4_ADDRESSES_AT : IPV6_ADDRESSES_AT),
		     layer->l4 + TCP_SEQUENCE_AT) &&
	       agree(lro, packet, layer->l4 + TCP_OPTIONS_AT, layer->payload);
}

bool
lro_append(struct lro *lro, const struct lro_limits *limits, const struct packet *packet,
	   uint32_t room)
{
	const struct layer *layer = &packet->outer;
	const uint8_t *tcp = packet->data + layer->l4;
	/* Whatever followed the first segment's IP packet is dropped. */
	const uint32_t length = lro->segments == 1 ? lro->packet.outer.end : lro->packet.length;
	const uint32_t added = layer->end - layer->payload;

	if (lro->segments == SEGMENTS_MAX || !is_data_segment(packet) || !is_same_flow(lro, packet))
		return false;
	if (load_be32(tcp + TCP_SEQUENCE_AT) != lro->next_sequence ||
	    (int32_t)(load_be32(tcp + TCP_ACK_AT) - lro->ack) < 0)
		return false;
	if (length + added - layer->l4 > limits->ip_payload_max ||
	    length + added > MIN(room, LRO_FRAME_MAX))
		return false;
	memcpy(lro->frame + length, packet->data + layer->payload, added);
	lro->packet.length = length + added;
	note_segment(lro, packet);
	return true;
}
