/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "steering/match.h"

#define TCP_FLAGS_MASK 0x1ff
#define ICMP_HEADER_SIZE 8
#define ESP_HEADER_SIZE 8
#define ESP_PORT 4500
#define GENEVE_OAM 0x80

_Static_assert(sizeof(union match) == MATCH_WORDS * sizeof(uint64_t), "words cover the fields");

static uint32_t
word_at(const uint8_t *bytes)
{
	return htobe32(load_be32(bytes));
}

/* net_mlx5 matches the same field for ESP in UDP (RFC 3948). */
static uint32_t
esp_offset(const uint8_t *frame, const struct layer *layer)
{
	if (layer_has_ports(layer) && layer->protocol == IPPROTO_UDP &&
	    load_be16(frame + layer->l4 + 2) == ESP_PORT &&
	    layer->end - layer->payload >= ESP_HEADER_SIZE)
		return layer->payload;
	return layer->esp;
}

static void
match_from_transport(struct match_layer *key, const uint8_t *frame, const struct layer *layer)
{
	uint32_t esp = esp_offset(frame, layer);

	if (esp != 0) {
		key->has_spi = 1;
		key->spi = word_at(frame + esp);
	}
	if (!layer_has_ports(layer))
		return;
	key->has_ports = 1;
	memcpy(&key->source_port, frame + layer->l4, 2);
	memcpy(&key->destination_port, frame + layer->l4 + 2, 2);
	if (layer->protocol == IPPROTO_TCP)
		key->tcp_flags =
			htobe16(load_be16(frame + layer->l4 + TCP_FLAGS_AT - 1) & TCP_FLAGS_MASK);
}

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
	key->second_tci = htobe16(layer->second_tci);
	key->has_second_cvlan = layer->has_second_cvlan;
	key->has_second_svlan = layer->has_second_svlan;
	if (layer->mpls != 0) {
		key->has_mpls = 1;
		key->mpls = word_at(frame + layer->mpls);
	}
	key->fragment = layer->fragment;
	key->ip_version = layer->ip_version;
	key->protocol = layer->protocol;
	if (layer->ip_version == 4) {
		key->traffic_class = ip[1];
		key->ttl = ip[8];
		memcpy(key->source + MATCH_IPV4_AT, ip + 12, 4);
		memcpy(key->destination + MATCH_IPV4_AT, ip + 16, 4);
	} else if (layer->ip_version == 6) {
		key->traffic_class = (uint8_t)(load_be16(ip) >> 4);
		key->ttl = ip[7];
		key->flow_label = htobe32(load_be32(ip) & FLOW_LABEL_MASK);
		memcpy(key->source, ip + 8, 16);
		memcpy(key->destination, ip + 24, 16);
	}
	match_from_transport(key, frame, layer);
}

static void
match_from_icmp(union match *key, const uint8_t *frame, const struct layer *layer)
{
	const uint8_t *header = frame + layer->headers_end;
	struct match_icmp *icmp;

	if (layer->ip_version == 4 && layer->protocol == IPPROTO_ICMP)
		icmp = &key->icmp;
	else if (layer->ip_version == 6 && layer->protocol == IPPROTO_ICMPV6)
		icmp = &key->icmp6;
	else
		return;
	if (layer->fragment || layer->headers_end == 0 ||
	    layer->end - layer->headers_end < ICMP_HEADER_SIZE)
		return;
	icmp->present = 1;
	icmp->type = header[0];
	icmp->code = header[1];
	icmp->data = word_at(header + 4);
}

static void
match_from_gre(union match *key, const struct packet *packet)
{
	const uint8_t *header = packet->data + packet->outer.l4;
	uint16_t flags = load_be16(header);

	key->is_gre = 1;
	key->gre_has_checksum = (flags & GRE_CHECKSUM) != 0;
	key->gre_has_key = (flags & GRE_KEY) != 0;
	key->gre_has_sequence = (flags & GRE_SEQUENCE) != 0;
	memcpy(&key->gre_protocol, header + 2, 2);
	if (packet->gre_key != 0)
		key->gre_key = word_at(packet->data + packet->gre_key);
	if (packet->tunnel_mpls != 0) {
		key->is_mpls_over_gre = 1;
		key->mpls_over_gre = word_at(packet->data + packet->tunnel_mpls);
	}
}

static uint32_t
vni_of(const uint8_t *header)
{
	return htobe32(load_be32(header + 4) >> 8);
}

static void
match_from_tunnel(union match *key, const struct packet *packet)
{
	const uint8_t *header = packet->data + packet->outer.payload;

	switch (packet->tunnel) {
	case TUNNEL_VXLAN:
		key->is_vxlan = 1;
		key->vni = vni_of(header);
		break;
	case TUNNEL_VXLAN_GPE:
		key->is_gpe = 1;
		key->gpe_flags = header[0];
		key->gpe_protocol = header[3];
		key->gpe_vni = vni_of(header);
		break;
	case TUNNEL_GENEVE:
		key->is_geneve = 1;
		key->geneve_option_words = header[0] & GENEVE_OPTION_WORDS;
		key->geneve_oam = (header[1] & GENEVE_OAM) != 0;
		memcpy(&key->geneve_protocol, header + 2, 2);
		key->geneve_vni = vni_of(header);
		break;
	case TUNNEL_GTP:
		key->is_gtp = 1;
		key->gtp_flags = header[0];
		key->gtp_type = header[1];
		key->gtp_teid = word_at(header + 4);
		break;
	case TUNNEL_GRE:
		match_from_gre(key, packet);
		break;
	case TUNNEL_MPLS_OVER_UDP:
		key->is_mpls_over_udp = 1;
		key->mpls_over_udp = word_at(header);
		break;
	case TUNNEL_IP_IN_IP:
	case TUNNEL_NONE:
		break;
	}
}

void
match_from_packet(union match *key, const struct packet *packet)
{
	memset(key, 0, sizeof(*key));
	match_from_layer(&key->outer, packet->data, &packet->outer);
	match_from_icmp(key, packet->data, &packet->outer);
	match_from_tunnel(key, packet);
	if (packet_has_inner(packet)) {
		match_from_layer(&key->inner, packet->data, &packet->inner);
		match_from_icmp(key, packet->data, &packet->inner);
	}
}

static void
require_in_layer(struct match_layer *layer, const struct match_layer *mask)
{
	layer->has_ports = (mask->source_port | mask->destination_port | mask->tcp_flags) != 0;
	layer->has_spi = mask->spi != 0;
	layer->has_mpls = mask->mpls != 0;
}

void
match_require_headers(union match *match, const union match *mask)
{
	require_in_layer(&match->outer, &mask->outer);
	require_in_layer(&match->inner, &mask->inner);
	match->icmp.present = (mask->icmp.type | mask->icmp.code | mask->icmp.data) != 0;
	match->icmp6.present = (mask->icmp6.type | mask->icmp6.code | mask->icmp6.data) != 0;
	match->is_vxlan = mask->vni != 0;
	match->is_gre = (mask->gre_has_checksum | mask->gre_has_key | mask->gre_has_sequence) != 0;
	match->is_gpe = (mask->gpe_vni | mask->gpe_protocol | mask->gpe_flags) != 0;
	match->is_geneve = (mask->geneve_vni | mask->geneve_protocol | mask->geneve_oam |
			    mask->geneve_option_words) != 0;
	match->is_gtp = (mask->gtp_teid | mask->gtp_type | mask->gtp_flags) != 0;
	match->is_mpls_over_gre = mask->mpls_over_gre != 0;
	match->is_mpls_over_udp = mask->mpls_over_udp != 0;
}

uint32_t
match_parsers(const union match *mask)
{
	uint32_t parsers = 0;

	if (mask->is_gpe)
		parsers |= PARSE_VXLAN_GPE;
	if (mask->is_geneve)
		parsers |= PARSE_GENEVE;
	if (mask->outer.has_mpls || mask->inner.has_mpls || mask->is_mpls_over_gre ||
	    mask->is_mpls_over_udp)
		parsers |= PARSE_MPLS;
	if (mask->icmp.present || mask->icmp6.present)
		parsers |= PARSE_ICMP;
	if (mask->is_gtp)
		parsers |= PARSE_GTP;
	return parsers;
}
