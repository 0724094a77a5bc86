/* SPDX-License-Identifier: BSD-3-Clause */

#include "steering/match.h"

_Static_assert(sizeof(union match) == MATCH_WORDS * sizeof(uint64_t), "words cover the fields");

static void
match_from_layer(struct match_layer *key, const uint8_t *frame, const struct layer *layer)
{
	const uint8_t *ip = frame + layer->l3;

	if (layer->has_ethernet)
		memcpy(key->macs, frame + layer->l2, sizeof(key->macs));
	key->ethertype = htobe16(layer->ethertype);
	key->tci = htobe16(layer->tci);
	key->has_cvlan = layer->has_cvlan;
	key->has_svlan = layer->has_svlan;
	key->fragment = layer->fragment;
	key->ip_version = layer->ip_version;
	key->protocol = layer->protocol;
	if (layer->ip_version == 4) {
		key->traffic_class = ip[1];
		key->ttl = ip[8];
		memcpy(key->source, ip + 12, 4);
		memcpy(key->destination, ip + 16, 4);
	} else if (layer->ip_version == 6) {
		key->traffic_class = (uint8_t)(load_be16(ip) >> 4);
		key->ttl = ip[7];
		key->flow_label = htobe32(load_be32(ip) & FLOW_LABEL_MASK);
		memcpy(key->source, ip + 8, 16);
		memcpy(key->destination, ip + 24, 16);
	}
	if (layer_has_ports(layer)) {
		key->has_ports = 1;
		memcpy(&key->source_port, frame + layer->l4, 2);
		memcpy(&key->destination_port, frame + layer->l4 + 2, 2);
	}
}

void
match_from_packet(union match *key, const struct packet *packet)
{
	memset(key, 0, sizeof(*key));
	match_from_layer(&key->outer, packet->data, &packet->outer);
	if (packet->tunnel != TUNNEL_NONE)
		match_from_layer(&key->inner, packet->data, &packet->inner);
	key->gre_protocol = htobe16(packet->gre_protocol);
	key->is_vxlan = packet->tunnel == TUNNEL_VXLAN;
	if (key->is_vxlan)
		key->vni = htobe32(packet->tunnel_id);
	else
		key->gre_key = htobe32(packet->tunnel_id);
}
