/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>
#include <netinet/in.h>

#include "common/hash.h"
#include "packet/checksum.h"
#include "packet/reformat.h"

/* The range that RFC 7348 recommends for a source port. */
#define ENTROPY_PORTS 0xc000

/* Puts `size` bytes in the place of those from `start` to `end`, in a frame of `length`. */
static uint32_t
splice(uint8_t *frame, uint32_t length, uint32_t start, uint32_t end, const uint8_t *bytes,
       uint32_t size)
{
	uint32_t new_length = length - (end - start) + size;

	if (new_length > EDITED_FRAME_MAX)
		return 0;
	memmove(frame + start + size, frame + end, length - end);
	if (size != 0)
		memcpy(frame + start, bytes, size);
	return new_length;
}

uint32_t
reformat_push_vlan(uint8_t *frame, const struct packet *packet, uint32_t tag)
{
	uint8_t bytes[VLAN_TAG_SIZE];

	if (!packet->outer.has_ethernet)
		return 0;
	store_be32(bytes, tag);
	return splice(frame, packet->length, MAC_PAIR_SIZE, MAC_PAIR_SIZE, bytes, sizeof(bytes));
}

uint32_t
reformat_pop_vlan(uint8_t *frame, const struct packet *packet)
{
	if (!packet->outer.has_cvlan && !packet->outer.has_svlan)
		return packet->length;
	return splice(frame, packet->length, MAC_PAIR_SIZE, MAC_PAIR_SIZE + VLAN_TAG_SIZE, NULL, 0);
}

uint32_t
reformat_decap(uint8_t *frame, const struct packet *packet)
{
	if (!packet->inner.has_ethernet)
		return 0;
	return splice(frame, packet->length, 0, packet->inner.l2, NULL, 0);
}

uint32_t
reformat_decap_ip(uint8_t *frame, const struct packet *packet, const struct reformat *ethernet)
{
	if (packet->inner.ip_version == 0)
		return 0;
	return splice(frame, packet->length, 0, packet->inner.l3, ethernet->bytes, ethernet->size);
}

static uint64_t
hash_bytes(uint64_t hash, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = hash_add(hash, bytes[i]);
	return hash;
}

/* A card's function is not public. Like it, this one gives each flow a value of its own. */
static uint16_t
entropy_of(const struct packet *packet)
{
	const struct layer *layer = &packet->outer;
	const uint8_t *ip = packet->data + layer->l3;
	uint64_t hash;

	if (layer->ip_version == 4)
		hash = hash_bytes(layer->protocol, ip + 12, 2 * sizeof(struct in_addr));
	else if (layer->ip_version == 6)
		hash = hash_bytes(layer->protocol, ip + 8, 2 * sizeof(struct in6_addr));
	else
		hash = hash_bytes(0, packet->data, MAC_PAIR_SIZE);
	if (layer_has_ports(layer))
		hash = hash_add(hash, load_be32(packet->data + layer->l4));
	return (uint16_t)hash;
}

/*
 * The kernel gives 0 for the lengths and the source port (core/en/tc_tun.c), and has to turn the
 * entropy off to keep the low byte of a GRE key (core/lib/port_tun.c). UDP's checksum stays as it
 * was given, which is why net_mlx5 clears it.
 */
static void
complete_tunnel(uint8_t *frame, uint32_t length, uint16_t entropy)
{
	const struct parse_hints no_hints = {0};
	const struct layer *outer;
	struct packet packet;

	packet_parse_sent(&packet, frame, length, &no_hints, true);
	outer = &packet.outer;
	if (outer->ip_version == 4)
		store_be16(frame + outer->l3 + 2, length - outer->l3);
	else
		store_be16(frame + outer->l3 + 4, length - outer->l3 - IPV6_HEADER_SIZE);
	if (outer->protocol == IPPROTO_UDP && outer->l4 != 0) {
		store_be16(frame + outer->l4, ENTROPY_PORTS | entropy);
		store_be16(frame + outer->l4 + 4, length - outer->l4);
	}
	if (packet.gre_key != 0 && packet.inner.has_ethernet)
		frame[packet.gre_key + 3] = (uint8_t)entropy;
	checksum_fill(frame, length, CHECKSUM_L3, &no_hints);
}

uint32_t
reformat_encap(uint8_t *frame, const struct packet *packet, const struct reformat *tunnel)
{
	uint32_t kept_from = tunnel->replaces_ethernet ? packet->outer.l2_end : 0;
	uint16_t entropy;
	uint32_t length;

	if (!packet->outer.has_ethernet)
		return 0;
	entropy = entropy_of(packet);
	length = splice(frame, packet->length, 0, kept_from, tunnel->bytes, tunnel->size);
	if (length != 0)
		complete_tunnel(frame, length, entropy);
	return length;
}
