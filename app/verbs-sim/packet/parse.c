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
#define VXLAN_HEADER_SIZE 8
#define VXLAN_GPE_PORT 4790
#define GENEVE_PORT 6081
#define GENEVE_HEADER_MIN 8
#define GTP_PORT 2152
#define GTP_HEADER_MIN 8
#define GTP_OPTIONS_SIZE 4
#define GTP_HAS_OPTIONS 0x07
#define GTP_HAS_EXTENSION 0x04
#define GTP_USER_DATA 0xff
#define MPLS_PORT 6635
#define MPLS_LABEL_SIZE 4
#define MPLS_BOTTOM 0x100
#define MPLS_CONTROL_WORD_SIZE 4
#define ESP_HEADER_SIZE 8
#define GRE_HEADER_MIN 4
#define GRE_OPTION_SIZE 4

/* What VXLAN-GPE carries. */
enum {
	GPE_IPV4 = 1,
	GPE_IPV6 = 2,
	GPE_ETHERNET = 3,
};

struct parser {
	const uint8_t *data;
	uint32_t end;
	bool ignore_ip_length;
	struct parsers knows;
};

static bool
knows(const struct parser *parser, uint32_t header)
{
	return (parser->knows.enabled & header) != 0;
}

static bool
has_room(const struct parser *parser, uint32_t offset, uint32_t size)
{
	return offset + size <= parser->end;
}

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

/* For where no field says what follows. Each of the two checks the version. */
static void
parse_any_ip(const struct parser *parser, struct layer *layer, uint32_t offset)
{
	layer->l3 = offset;
	parse_ipv4(parser, layer);
	parse_ipv6(parser, layer);
}

static bool
starts_mpls(const struct parser *parser, uint16_t ethertype, uint32_t offset)
{
	return (ethertype == ETH_P_MPLS_UC || ethertype == ETH_P_MPLS_MC) &&
	       knows(parser, PARSE_MPLS) && has_room(parser, offset, MPLS_LABEL_SIZE);
}

/* Returns where the stack ends, which is the end of the frame if it has no bottom. */
static uint32_t
skip_labels(const struct parser *parser, uint32_t offset)
{
	for (; has_room(parser, offset, MPLS_LABEL_SIZE); offset += MPLS_LABEL_SIZE)
		if ((load_be32(parser->data + offset) & MPLS_BOTTOM) != 0)
			return offset + MPLS_LABEL_SIZE;
	return parser->end;
}

static void
parse_ethernet(const struct parser *parser, struct layer *layer, uint32_t offset)
{
	if (!has_room(parser, offset, ETH_HLEN))
		return;
	layer->has_ethernet = true;
	layer->l2 = offset;
	layer->ethertype = load_be16(parser->data + offset + MAC_PAIR_SIZE);
	offset += ETH_HLEN;
	for (int tag = 0; tag < VLAN_TAGS_MAX && has_room(parser, offset, VLAN_TAG_SIZE); tag++) {
		if (layer->ethertype != ETH_P_8021Q && layer->ethertype != ETH_P_8021AD)
			break;
		if (tag == 0) {
			layer->has_cvlan = layer->ethertype == ETH_P_8021Q;
			layer->has_svlan = !layer->has_cvlan;
			layer->tci = load_be16(parser->data + offset);
		} else {
			layer->has_second_cvlan = layer->ethertype == ETH_P_8021Q;
			layer->has_second_svlan = !layer->has_second_cvlan;
			layer->second_tci = load_be16(parser->data + offset);
		}
		layer->ethertype = load_be16(parser->data + offset + 2);
		offset += VLAN_TAG_SIZE;
	}
	layer->l2_end = offset;
	/* IP behind these labels is of the same layer: hw/mlx5/fs.c lets a rule name both. */
	if (starts_mpls(parser, layer->ethertype, offset)) {
		layer->mpls = offset;
		parse_any_ip(parser, layer, skip_labels(parser, offset));
	} else {
		parse_network(parser, layer, offset);
	}
}

static void
parse_inner(const struct parser *parser, struct packet *packet, uint16_t ethertype, uint32_t offset)
{
	if (ethertype == ETH_P_TEB) {
		parse_ethernet(parser, &packet->inner, offset);
	} else {
		packet->inner.ethertype = ethertype;
		parse_network(parser, &packet->inner, offset);
	}
}

static void
parse_inner_ip(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	parse_any_ip(parser, &packet->inner, offset);
	if (packet->inner.ip_version == 4)
		packet->inner.ethertype = ETH_P_IP;
	else if (packet->inner.ip_version == 6)
		packet->inner.ethertype = ETH_P_IPV6;
}

/* Ethernet comes behind a control word, whose first four bits are 0 (RFC 4385). */
static void
parse_tunnel_mpls(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	packet->tunnel_mpls = offset;
	offset = skip_labels(parser, offset);
	if (has_room(parser, offset, MPLS_CONTROL_WORD_SIZE) && parser->data[offset] >> 4 == 0)
		parse_ethernet(parser, &packet->inner, offset + MPLS_CONTROL_WORD_SIZE);
	else
		parse_inner_ip(parser, packet, offset);
}

static void
parse_gre(const struct parser *parser, struct packet *packet)
{
	uint16_t flags = load_be16(parser->data + packet->outer.l4);
	uint16_t protocol = load_be16(parser->data + packet->outer.l4 + 2);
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
	packet->tunnel = TUNNEL_GRE;
	if ((flags & GRE_KEY) != 0)
		packet->gre_key = key;
	if (starts_mpls(parser, protocol, inner))
		parse_tunnel_mpls(parser, packet, inner);
	else
		parse_inner(parser, packet, protocol, inner);
}

static void
parse_vxlan(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	if (!has_room(parser, offset, VXLAN_HEADER_SIZE + ETH_HLEN))
		return;
	packet->tunnel = TUNNEL_VXLAN;
	parse_ethernet(parser, &packet->inner, offset + VXLAN_HEADER_SIZE);
}

static void
parse_vxlan_gpe(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	static const uint16_t ethertypes[] = {
		[GPE_IPV4] = ETH_P_IP,
		[GPE_IPV6] = ETH_P_IPV6,
		[GPE_ETHERNET] = ETH_P_TEB,
	};
	uint8_t protocol;

	if (!has_room(parser, offset, VXLAN_HEADER_SIZE))
		return;
	packet->tunnel = TUNNEL_VXLAN_GPE;
	protocol = parser->data[offset + 3];
	if (protocol < ARRAY_SIZE(ethertypes))
		parse_inner(parser, packet, ethertypes[protocol], offset + VXLAN_HEADER_SIZE);
}

static void
parse_geneve(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	const uint8_t *header = parser->data + offset;
	uint32_t size;

	if (!has_room(parser, offset, GENEVE_HEADER_MIN) || header[0] > GENEVE_OPTION_WORDS)
		return;
	size = GENEVE_HEADER_MIN + header[0] * 4;
	if (!has_room(parser, offset, size))
		return;
	packet->tunnel = TUNNEL_GENEVE;
	parse_inner(parser, packet, load_be16(header + 2), offset + size);
}

/* The options and each extension end with the type of the next extension, or with 0. */
static void
parse_gtp(const struct parser *parser, struct packet *packet, uint32_t offset)
{
	const uint8_t *header = parser->data + offset;

	if (!has_room(parser, offset, GTP_HEADER_MIN))
		return;
	packet->tunnel = TUNNEL_GTP;
	offset += GTP_HEADER_MIN;
	if ((header[0] & GTP_HAS_OPTIONS) != 0)
		offset += GTP_OPTIONS_SIZE;
	while ((header[0] & GTP_HAS_EXTENSION) != 0 && offset < parser->end &&
	       parser->data[offset - 1] != 0) {
		if (parser->data[offset] == 0)
			return;
		offset += parser->data[offset] * 4;
	}
	if (header[1] == GTP_USER_DATA && offset < parser->end)
		parse_inner_ip(parser, packet, offset);
}

static bool
is_vxlan_port(const struct parser *parser, uint16_t port)
{
	for (size_t i = 0; i < ADDED_VXLAN_PORTS_MAX; i++)
		if (port != 0 && port == parser->knows.vxlan_ports[i])
			return true;
	return port == VXLAN_PORT;
}

static void
parse_udp_tunnel(const struct parser *parser, struct packet *packet)
{
	uint16_t port = load_be16(parser->data + packet->outer.l4 + 2);
	uint32_t offset = packet->outer.payload;

	if (is_vxlan_port(parser, port)) {
		parse_vxlan(parser, packet, offset);
	} else if (port == VXLAN_GPE_PORT && knows(parser, PARSE_VXLAN_GPE)) {
		parse_vxlan_gpe(parser, packet, offset);
	} else if (port == GENEVE_PORT && knows(parser, PARSE_GENEVE)) {
		parse_geneve(parser, packet, offset);
	} else if (port == GTP_PORT && knows(parser, PARSE_GTP)) {
		parse_gtp(parser, packet, offset);
	} else if (port == MPLS_PORT && starts_mpls(parser, ETH_P_MPLS_UC, offset)) {
		packet->tunnel = TUNNEL_MPLS_OVER_UDP;
		parse_tunnel_mpls(parser, packet, offset);
	}
}

/* Leaves the parser's end at that of the outer IP packet. */
static void
parse(struct parser *parser, struct packet *packet)
{
	const struct layer *outer = &packet->outer;

	*packet = (struct packet){.data = parser->data, .length = parser->end};
	parse_ethernet(parser, &packet->outer, 0);
	parser->end = outer->end;
	if (outer->headers_end == 0 || outer->fragment)
		return;
	if (outer->protocol == IPPROTO_GRE && outer->l4 != 0) {
		parse_gre(parser, packet);
	} else if (outer->protocol == IPPROTO_UDP && outer->l4 != 0) {
		parse_udp_tunnel(parser, packet);
	} else if ((outer->protocol == IPPROTO_IPIP || outer->protocol == IPPROTO_IPV6) &&
		   knows(parser, PARSE_IP_IN_IP)) {
		packet->tunnel = TUNNEL_IP_IN_IP;
		parse_inner(parser, packet, outer->protocol == IPPROTO_IPIP ? ETH_P_IP : ETH_P_IPV6,
			    outer->headers_end);
	}
}

void
packet_parse(struct packet *packet, const uint8_t *data, uint32_t length,
	     const struct parsers *parsers)
{
	struct parser parser = {.data = data, .end = length, .knows = *parsers};

	parse(&parser, packet);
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
	struct parser parser = {.data = data, .end = length, .ignore_ip_length = is_template};
	bool has_offsets =
		(hints->outer_l3 | hints->outer_l4 | hints->inner_l3 | hints->inner_l4) != 0;

	if (hints->knows_geneve && !has_offsets)
		parser.knows.enabled = PARSE_GENEVE | PARSE_IP_IN_IP;
	parse(&parser, packet);
	return !has_offsets || follow_offsets(&parser, packet, hints);
}

bool
layer_has_ports(const struct layer *layer)
{
	return layer->l4 != 0 && !layer->fragment && layer->protocol != IPPROTO_GRE;
}
