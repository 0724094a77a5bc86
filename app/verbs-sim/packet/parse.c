/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/ethernet.h>
#include <netinet/in.h>

#include "packet/parse.h"

#define VLAN_TAGS_MAX 2
#define IPV6_EXTENSIONS_MAX 8
#define IPV4_MORE_FRAGMENTS 0x2000
#define IPV4_OFFSET_MASK 0x1fff
#define IPV6_OFFSET_MASK 0xfff8
#define TCP_HEADER_MIN 20
#define UDP_HEADER_SIZE 8
#define VXLAN_PORT 4789
#define VXLAN_HEADER_SIZE 8
#define GENEVE_PORT 6081
#define GENEVE_HEADER_MIN 8
#define GENEVE_OPTION_WORDS 0x3f /* in its first byte, below the version */
#define ESP_HEADER_SIZE 8
#define GRE_HEADER_MIN 4
#define GRE_OPTION_SIZE 4
#define GRE_CHECKSUM 0x8000
#define GRE_KEY 0x2000
#define GRE_SEQUENCE 0x1000

struct parser {
	const uint8_t *data;
	uint32_t end;
	bool ignore_ip_length;
};

static void
parse_transport(const struct parser *parser, struct layer *layer, uint32_t offset)
{
	uint32_t room = layer->end - offset;
	uint32_t size = 0;

	layer->headers_end = offset;
	if (layer->protocol == IPPROTO_TCP && room >= TCP_HEADER_MIN) {
		size = (parser->data[offset + 12] >> 4) * 4;
		if (size < TCP_HEADER_MIN)
			return;
	} else if (layer->protocol == IPPROTO_UDP) {
		size = UDP_HEADER_SIZE;
	} else if (layer->protocol == IPPROTO_GRE) {
		size = GRE_HEADER_MIN;
	} else if (layer->protocol == IPPROTO_ESP && room >= ESP_HEADER_SIZE && !layer->fragment) {
		layer->esp = offset;
	}
	if (size != 0 && size <= room) {
		layer->l4 = offset;
		layer->payload = offset + size;
	}
}

static void
set_ip_end(const struct parser *parser, struct layer *layer, uint32_t header, uint32_t total)
{
	uint32_t room = parser->end - layer->l3;

	if (parser->ignore_ip_length)
		total = room;
	layer->whole = total >= header && total <= room;
	layer->end = layer->whole ? layer->l3 + total : parser->end;
}

static void
parse_ipv4(const struct parser *parser, struct layer *layer)
{
	const uint8_t *ip = parser->data + layer->l3;
	uint32_t room = parser->end - layer->l3;
	uint32_t header;
	uint16_t fragment;

	if (room < IPV4_HEADER_MIN)
		return;
	header = (ip[0] & 0xfU) * 4;
	if (header < IPV4_HEADER_MIN || header > room || ip[0] >> 4 != 4)
		return;
	fragment = load_be16(ip + 6);
	layer->ip_version = 4;
	layer->protocol = ip[9];
	layer->fragment = (fragment & (IPV4_MORE_FRAGMENTS | IPV4_OFFSET_MASK)) != 0;
	set_ip_end(parser, layer, header, load_be16(ip + 2));
	if ((fragment & IPV4_OFFSET_MASK) == 0)
		parse_transport(parser, layer, layer->l3 + header);
}

static bool
is_ipv6_extension(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
	       protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_DSTOPTS;
}

static void
parse_ipv6(const struct parser *parser, struct layer *layer)
{
	const uint8_t *ip = parser->data + layer->l3;
	uint32_t offset = layer->l3 + IPV6_HEADER_SIZE;

	if (offset > parser->end || ip[0] >> 4 != 6)
		return;
	layer->ip_version = 6;
	layer->protocol = ip[6];
	set_ip_end(parser, layer, IPV6_HEADER_SIZE, IPV6_HEADER_SIZE + load_be16(ip + 4));
	for (int i = 0; i < IPV6_EXTENSIONS_MAX && is_ipv6_extension(layer->protocol); i++) {
		const uint8_t *extension = parser->data + offset;
		uint8_t kind = layer->protocol;

		if (layer->end - offset < 8)
			return;
		offset += kind == IPPROTO_FRAGMENT ? 8 : (extension[1] + 1U) * 8;
		if (offset > layer->end)
			return;
		layer->protocol = extension[0];
		layer->routed |= kind == IPPROTO_ROUTING;
		layer->fragment |= kind == IPPROTO_FRAGMENT;
		if (kind == IPPROTO_FRAGMENT && (load_be16(extension + 2) & IPV6_OFFSET_MASK) != 0)
			return;
	}
	parse_transport(parser, layer, offset);
}

static void
parse_network(const struct parser *parser, struct layer *layer, uint32_t offset)
{
	layer->l3 = offset;
	if (layer->ethertype == ETH_P_IP)
		parse_ipv4(parser, layer);
	else if (layer->ethertype == ETH_P_IPV6)
		parse_ipv6(parser, layer);
}

static void
parse_ethernet(const struct parser *parser, struct layer *layer, uint32_t offset)
{
	if (parser->end - offset < ETH_HLEN)
		return;
	layer->has_ethernet = true;
	layer->l2 = offset;
	layer->ethertype = load_be16(parser->data + offset + MAC_PAIR_SIZE);
	offset += ETH_HLEN;
	for (int tag = 0; tag < VLAN_TAGS_MAX && parser->end - offset >= VLAN_TAG_SIZE; tag++) {
		if (layer->ethertype != ETH_P_8021Q && layer->ethertype != ETH_P_8021AD)
			break;
		if (tag == 0) {
			layer->has_cvlan = layer->ethertype == ETH_P_8021Q;
			layer->has_svlan = !layer->has_cvlan;
			layer->tci = load_be16(parser->data + offset);
		}
		layer->ethertype = load_be16(parser->data + offset + 2);
		offset += VLAN_TAG_SIZE;
	}
	parse_network(parser, layer, offset);
}

static void
parse_gre(const struct parser *parser, struct packet *packet)
{
	uint16_t flags = load_be16(parser->data + packet->outer.l4);
	uint32_t key = packet->outer.payload;
	uint32_t inner;

	if ((flags & GRE_CHECKSUM) != 0)
		key += GRE_OPTION_SIZE;
	inner = key;
	if ((flags & GRE_KEY) != 0)
		inner += GRE_OPTION_SIZE;
	if ((flags & GRE_SEQUENCE) != 0)
		inner += GRE_OPTION_SIZE;
	if (inner > parser->end || (flags & ~(GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE)) != 0)
		return;
	packet->gre_protocol = load_be16(parser->data + packet->outer.l4 + 2);
	if ((flags & GRE_KEY) != 0)
		packet->tunnel_id = load_be32(parser->data + key);
	if (packet->gre_protocol == ETH_P_TEB) {
		parse_ethernet(parser, &packet->inner, inner);
	} else {
		packet->inner.ethertype = packet->gre_protocol;
		parse_network(parser, &packet->inner, inner);
	}
	if (packet->inner.has_ethernet || packet->inner.ip_version != 0)
		packet->tunnel = TUNNEL_GRE;
}

static void
parse(struct packet *packet, const uint8_t *data, uint32_t length, bool ignore_ip_length)
{
	struct parser parser = {.data = data, .end = length, .ignore_ip_length = ignore_ip_length};
	const struct layer *outer = &packet->outer;

	*packet = (struct packet){.data = data, .length = length};
	parse_ethernet(&parser, &packet->outer, 0);
	if (outer->l4 == 0 || outer->fragment)
		return;
	parser.end = outer->end;
	if (outer->protocol == IPPROTO_GRE) {
		parse_gre(&parser, packet);
	} else if (outer->protocol == IPPROTO_UDP &&
		   load_be16(data + outer->l4 + 2) == VXLAN_PORT &&
		   outer->end - outer->payload >= VXLAN_HEADER_SIZE + ETH_HLEN) {
		packet->tunnel = TUNNEL_VXLAN;
		packet->tunnel_id = load_be32(data + outer->payload + 4) >> 8;
		parse_ethernet(&parser, &packet->inner, outer->payload + VXLAN_HEADER_SIZE);
	}
}

void
packet_parse(struct packet *packet, const uint8_t *data, uint32_t length)
{
	parse(packet, data, length, false);
}

static void
parse_geneve(const struct parser *parser, struct packet *packet)
{
	const uint8_t *header = parser->data + packet->outer.payload;
	uint32_t inner = packet->outer.payload + GENEVE_HEADER_MIN;

	if (inner > parser->end || header[0] > GENEVE_OPTION_WORDS)
		return;
	inner += header[0] * 4;
	if (inner > parser->end)
		return;
	packet->inner.ethertype = load_be16(header + 2);
	if (packet->inner.ethertype == ETH_P_TEB)
		parse_ethernet(parser, &packet->inner, inner);
	else
		parse_network(parser, &packet->inner, inner);
}

static void
parse_geneve_or_ip_in_ip(const struct parser *parser, struct packet *packet)
{
	const struct layer *outer = &packet->outer;

	if (outer->protocol == IPPROTO_UDP && outer->l4 != 0 &&
	    load_be16(parser->data + outer->l4 + 2) == GENEVE_PORT) {
		parse_geneve(parser, packet);
	} else if (outer->protocol == IPPROTO_IPIP || outer->protocol == IPPROTO_IPV6) {
		packet->inner.ethertype = outer->protocol == IPPROTO_IPIP ? ETH_P_IP : ETH_P_IPV6;
		if (outer->headers_end != 0)
			parse_network(parser, &packet->inner, outer->headers_end);
	}
}

static bool
hint_fits(const struct layer *layer, uint16_t l3, bool ipv6, uint16_t l4, bool udp)
{
	if (layer->ip_version != (ipv6 ? 6 : 4) || layer->l3 != l3)
		return false;
	return l4 == 0 || (layer->l4 == l4 && udp == (layer->protocol == IPPROTO_UDP));
}

/* A card would write its checksums wherever it is told to. We insist that headers are there. */
static bool
follow_offsets(const struct parser *parser, struct packet *packet, const struct parse_hints *hints)
{
	const struct layer *outer = &packet->outer;
	struct layer *inner = &packet->inner;
	bool ipv6 = (hints->flags & SWP_INNER_IPV6) != 0;

	if (!hint_fits(outer, hints->outer_l3, (hints->flags & SWP_OUTER_IPV6) != 0,
		       hints->outer_l4, (hints->flags & SWP_OUTER_UDP) != 0))
		return false;
	if (hints->inner_l3 == 0)
		return hints->inner_l4 == 0;
	if (outer->fragment || hints->inner_l3 < MAX(outer->headers_end, outer->payload) ||
	    hints->inner_l3 > parser->end)
		return false;
	*inner = (struct layer){.ethertype = ipv6 ? ETH_P_IPV6 : ETH_P_IP};
	parse_network(parser, inner, hints->inner_l3);
	if (hints->inner_l4 == 0)
		inner->l4 = 0;
	return hint_fits(inner, hints->inner_l3, ipv6, hints->inner_l4,
			 (hints->flags & SWP_INNER_UDP) != 0);
}

bool
packet_parse_sent(struct packet *packet, const uint8_t *data, uint32_t length,
		  const struct parse_hints *hints, bool is_template)
{
	struct parser parser = {.data = data, .ignore_ip_length = is_template};
	bool fits = true;

	parse(packet, data, length, is_template);
	parser.end = packet->outer.end;
	if ((hints->outer_l3 | hints->outer_l4 | hints->inner_l3 | hints->inner_l4) != 0)
		fits = follow_offsets(&parser, packet, hints);
	else if (hints->knows_geneve && !packet->outer.fragment)
		parse_geneve_or_ip_in_ip(&parser, packet);
	if (packet->tunnel == TUNNEL_NONE && packet->inner.ip_version != 0)
		packet->tunnel = TUNNEL_OTHER;
	return fits;
}

bool
layer_has_ports(const struct layer *layer)
{
	return layer->l4 != 0 && !layer->fragment && layer->protocol != IPPROTO_GRE;
}
