/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "packet.h"

static void
parse_ipv4(const uint8_t *bytes, struct headers *headers)
{
	const uint8_t *ip = &bytes[headers->l3];

	headers->protocol = ip[9];
	headers->fragment = (get16(&ip[6]) & 0x3fff) != 0;
	headers->later_fragment = (get16(&ip[6]) & 0x1fff) != 0;
	headers->l4 = headers->l3 + 4 * (ip[0] & 0xf);
}

static void
parse_ipv6(const uint8_t *bytes, struct headers *headers)
{
	uint8_t next = bytes[headers->l3 + 6];
	int at = headers->l3 + 40;

	while (next == IPPROTO_HOPOPTS || next == IPPROTO_DSTOPTS || next == IPPROTO_FRAGMENT) {
		if (next == IPPROTO_FRAGMENT) {
			headers->fragment = true;
			headers->later_fragment = get16(&bytes[at + 2]) >> 3 != 0;
		}
		next = bytes[at];
		at += 8 + 8 * bytes[at + 1];
	}
	headers->protocol = next;
	headers->l4 = at;
}

static uint16_t
type_by_version(const uint8_t *ip)
{
	return ip[0] >> 4 == 4 ? TYPE_IPV4 : TYPE_IPV6;
}

static struct headers
parse_headers(const uint8_t *bytes, int start, uint16_t type)
{
	struct headers headers = {.start = start, .type = type, .l3 = start};

	if (type == TYPE_ETHERNET) {
		headers.ethernet = true;
		headers.type = get16(&bytes[tag_at(&headers, 0)]);
		while (headers.type == TYPE_8021Q || headers.type == TYPE_8021AD)
			headers.type = get16(&bytes[tag_at(&headers, ++headers.tags)]);
		headers.l3 = tag_at(&headers, headers.tags) + 2;
	}
	headers.network = headers.type;
	if (headers.type == TYPE_MPLS) {
		headers.l3 += 4;
		headers.network = type_by_version(&bytes[headers.l3]);
	}
	if (headers.network == TYPE_IPV4)
		parse_ipv4(bytes, &headers);
	if (headers.network == TYPE_IPV6)
		parse_ipv6(bytes, &headers);
	return headers;
}

/* For a tunnel that does not say what it carries. */
static struct headers
parse_by_version(const uint8_t *bytes, int start)
{
	return parse_headers(bytes, start, type_by_version(&bytes[start]));
}

static void
parse_gre(const uint8_t *bytes, struct layout *layout)
{
	const uint16_t flags = get16(&bytes[layout->outer.l4]);
	const uint16_t type = get16(&bytes[layout->outer.l4 + 2]);
	int at = layout->outer.l4 + 4;

	layout->tunnel = RTE_FLOW_ITEM_TYPE_GRE;
	layout->tunnel_header = layout->outer.l4;
	if ((flags & GRE_CHECKSUM) != 0)
		at += 4;
	if ((flags & GRE_KEY) != 0) {
		layout->gre_key = at;
		at += 4;
	}
	if ((flags & GRE_SEQUENCE) != 0)
		at += 4;
	if (type == TYPE_MPLS) {
		layout->label = at;
		layout->inner = parse_by_version(bytes, at + 4);
	} else {
		layout->inner = parse_headers(bytes, at, type);
	}
}

static void
parse_udp_tunnel(const uint8_t *bytes, struct layout *layout)
{
	static const uint16_t gpe_types[] = {0, TYPE_IPV4, TYPE_IPV6, TYPE_ETHERNET};
	const int at = layout->outer.l4 + 8;
	const uint8_t *header = &bytes[at];

	switch (get16(&bytes[layout->outer.l4 + 2])) {
	case PORT_VXLAN:
	case PORT_OTHER_VXLAN:
		layout->tunnel = RTE_FLOW_ITEM_TYPE_VXLAN;
		layout->inner = parse_headers(bytes, at + 8, TYPE_ETHERNET);
		break;
	case PORT_VXLAN_GPE:
		layout->tunnel = RTE_FLOW_ITEM_TYPE_VXLAN_GPE;
		layout->inner = parse_headers(bytes, at + 8, gpe_types[header[3] & 3]);
		break;
	case PORT_GENEVE:
		layout->tunnel = RTE_FLOW_ITEM_TYPE_GENEVE;
		layout->inner =
			parse_headers(bytes, at + 8 + 4 * (header[0] & 0x3f), get16(&header[2]));
		break;
	case PORT_GTP:
		layout->tunnel = RTE_FLOW_ITEM_TYPE_GTP;
		if (header[1] == GTP_DATA)
			layout->inner =
				parse_by_version(bytes, at + ((header[0] & 7) != 0 ? 12 : 8));
		break;
	case PORT_MPLS:
		layout->tunnel = RTE_FLOW_ITEM_TYPE_MPLS;
		layout->label = at;
		layout->inner = parse_by_version(bytes, at + 4);
		return;
	default:
		return;
	}
	layout->tunnel_header = at;
}

struct layout
layout_of(const struct packet *packet)
{
	const uint8_t *bytes = packet->bytes;
	struct layout layout = {.outer = parse_headers(bytes, 0, TYPE_ETHERNET)};

	if (layout.outer.type == TYPE_MPLS)
		layout.label = layout.outer.l3 - 4;
	if (layout.outer.fragment)
		return layout;
	switch (layout.outer.protocol) {
	case IPPROTO_UDP:
		parse_udp_tunnel(bytes, &layout);
		break;
	case IPPROTO_GRE:
		parse_gre(bytes, &layout);
		break;
	case IPPROTO_IPIP:
		layout.tunnel = RTE_FLOW_ITEM_TYPE_IPV4;
		layout.inner = parse_headers(bytes, layout.outer.l4, TYPE_IPV4);
		break;
	case IPPROTO_IPV6:
		layout.tunnel = RTE_FLOW_ITEM_TYPE_IPV6;
		layout.inner = parse_headers(bytes, layout.outer.l4, TYPE_IPV6);
		break;
	default:
		break;
	}
	return layout;
}

const uint8_t *
packet_addresses(const struct packet *packet, const struct headers *headers, int *size)
{
	if (headers->network == TYPE_IPV4) {
		*size = 8;
		return &packet->bytes[headers->l3 + 12];
	}
	*size = 32;
	return &packet->bytes[headers->l3 + 8];
}

bool
has_entropy(const struct packet *packet)
{
	return memchr(packet->entropy, true, packet->length) != NULL;
}

static uint32_t
sum_of(const uint8_t *bytes, int size)
{
	uint32_t sum = 0;

	for (int i = 0; i < size; i++)
		sum += i % 2 == 0 ? bytes[i] << 8 : bytes[i];
	return sum;
}

static void
put_checksum(uint8_t *header, int size, int field, uint32_t sum)
{
	put16(&header[field], 0);
	sum += sum_of(header, size);
	while (sum > 0xffff)
		sum = (sum & 0xffff) + (sum >> 16);
	put16(&header[field], ~sum);
}

static void
seal_transport(struct packet *packet, const struct headers *headers)
{
	const int size = packet->length - headers->l4;
	uint8_t *l4 = &packet->bytes[headers->l4];
	int addresses_size;
	const uint8_t *addresses = packet_addresses(packet, headers, &addresses_size);
	const uint32_t pseudo_header = sum_of(addresses, addresses_size) + headers->protocol + size;

	switch (headers->protocol) {
	case IPPROTO_TCP:
		put_checksum(l4, size, 16, pseudo_header);
		break;
	case IPPROTO_UDP:
		put16(&l4[4], size);
		if (get16(&l4[6]) == 0)
			break;
		put_checksum(l4, size, 6, pseudo_header);
		if (get16(&l4[6]) == 0)
			put16(&l4[6], 0xffff);
		break;
	case IPPROTO_ICMP:
		put_checksum(l4, size, 2, 0);
		break;
	case IPPROTO_ICMPV6:
		/*
		 * The card does not mend this one after an edit, so it is only computed at first.
		 */
		if (get16(&l4[2]) == 0)
			put_checksum(l4, size, 2, pseudo_header);
		if (get16(&l4[2]) == 0)
			put16(&l4[2], 0xffff);
		break;
	case IPPROTO_GRE:
		if ((get16(l4) & GRE_CHECKSUM) != 0)
			put_checksum(l4, size, 4, 0);
		break;
	default:
		break;
	}
}

/* A first fragment is summed as if it were all of its datagram, which serves to follow edits. */
void
packet_seal(struct packet *packet, const struct headers *headers)
{
	uint8_t *ip = &packet->bytes[headers->l3];

	if (headers->network == TYPE_IPV4) {
		put16(&ip[2], packet->length - headers->l3);
		put_checksum(ip, headers->l4 - headers->l3, 10, 0);
	}
	if (headers->network == TYPE_IPV6)
		put16(&ip[4], packet->length - headers->l3 - 40);
	if (is_ip(headers) && !headers->later_fragment)
		seal_transport(packet, headers);
}
