/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Not rte_net_get_ptype(): it takes any IP version and any run of tags for good, knows no VXLAN in
 * some releases, and a header that it passes but the card does not would fail the whole queue.
 */

#include <string.h>

#include <rte_ether.h>
#include <rte_gre.h>
#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "datapath/tx_headers.h"

/* A card's steering knows a first and a second tag, and none beyond. */
#define MAX_TAGS 2
#define MAX_IPV6_EXTENSIONS 8
#define IPV6_EXTENSION_UNIT 8
#define IP_VERSION_SHIFT 4
#define TCP_OFFSET_SHIFT 4
#define TCP_OFFSET_UNIT 4

/* In GRE's first two bytes. Each adds a word to the header. */
#define GRE_CHECKSUM 0x8000
#define GRE_KEY 0x2000
#define GRE_SEQUENCE 0x1000
#define GRE_OPTIONS (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE)

/* The bytes that are still to be read. */
struct cursor {
	const uint8_t *next;
	uint32_t left;
};

static bool
skip(struct cursor *at, uint32_t length)
{
	if (length > at->left)
		return false;
	at->next += length;
	at->left -= length;
	return true;
}

static bool
take(struct cursor *at, void *header, uint32_t length)
{
	const uint8_t *start = at->next;

	if (!skip(at, length))
		return false;
	memcpy(header, start, length);
	return true;
}

static bool
is_tag(rte_be16_t type)
{
	return type == RTE_BE16(RTE_ETHER_TYPE_VLAN) || type == RTE_BE16(RTE_ETHER_TYPE_QINQ);
}

static bool
pass_ethernet(struct cursor *at, unsigned int most_tags, rte_be16_t *type)
{
	struct rte_ether_hdr ethernet;
	struct rte_vlan_hdr tag;

	if (!take(at, &ethernet, sizeof(ethernet)))
		return false;
	*type = ethernet.ether_type;
	for (unsigned int i = 0; i < most_tags && is_tag(*type); i++) {
		if (!take(at, &tag, sizeof(tag)))
			return false;
		*type = tag.eth_proto;
	}
	return true;
}

static bool
pass_ipv4(struct cursor *at, uint8_t *protocol)
{
	const rte_be16_t fragment_bits = RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK);
	struct rte_ipv4_hdr ip;

	if (!take(at, &ip, sizeof(ip)) || ip.version_ihl >> IP_VERSION_SHIFT != 4)
		return false;
	if (rte_ipv4_hdr_len(&ip) < sizeof(ip) || (ip.fragment_offset & fragment_bits) != 0)
		return false;
	*protocol = ip.next_proto_id;
	return skip(at, rte_ipv4_hdr_len(&ip) - sizeof(ip));
}

/* A fragment header is not passed, so its number stands as the protocol. */
static bool
pass_ipv6(struct cursor *at, uint8_t *protocol)
{
	struct rte_ipv6_hdr ip;

	if (!take(at, &ip, sizeof(ip)) || rte_be_to_cpu_32(ip.vtc_flow) >> 28 != 6)
		return false;
	*protocol = ip.proto;
	for (unsigned int i = 0; i < MAX_IPV6_EXTENSIONS; i++) {
		uint8_t extension[IPV6_EXTENSION_UNIT];

		if (*protocol != IPPROTO_HOPOPTS && *protocol != IPPROTO_ROUTING &&
		    *protocol != IPPROTO_DSTOPTS)
			break;
		if (!take(at, extension, sizeof(extension)) ||
		    !skip(at, extension[1] * IPV6_EXTENSION_UNIT))
			return false;
		*protocol = extension[0];
	}
	return true;
}

static bool
pass_ip(struct cursor *at, rte_be16_t type, uint8_t *protocol)
{
	if (type == RTE_BE16(RTE_ETHER_TYPE_IPV4))
		return pass_ipv4(at, protocol);
	return type == RTE_BE16(RTE_ETHER_TYPE_IPV6) && pass_ipv6(at, protocol);
}

static bool
pass_vxlan(struct cursor *at, rte_be16_t *inner_type)
{
	struct rte_udp_hdr udp;

	if (!take(at, &udp, sizeof(udp)) || udp.dst_port != RTE_BE16(RTE_VXLAN_DEFAULT_PORT))
		return false;
	return skip(at, sizeof(struct rte_vxlan_hdr)) && pass_ethernet(at, MAX_TAGS, inner_type);
}

static bool
pass_gre(struct cursor *at, rte_be16_t *inner_type)
{
	rte_be16_t flags_and_type[2];
	uint16_t flags;

	if (!take(at, flags_and_type, sizeof(flags_and_type)))
		return false;
	flags = rte_be_to_cpu_16(flags_and_type[0]);
	if ((flags & ~GRE_OPTIONS) != 0 || !skip(at, __builtin_popcount(flags) * sizeof(uint32_t)))
		return false;
	*inner_type = flags_and_type[1];
	if (*inner_type == RTE_BE16(RTE_ETHER_TYPE_TEB))
		return pass_ethernet(at, MAX_TAGS, inner_type);
	return true;
}

/* From the end of the outer IP header to the start of the inner one. */
static bool
pass_tunnel(struct cursor *at, uint8_t protocol, rte_be16_t *inner_type)
{
	if (protocol == IPPROTO_UDP)
		return pass_vxlan(at, inner_type);
	return protocol == IPPROTO_GRE && pass_gre(at, inner_type);
}

/* From the start of the packet to the end of its first IP header. */
static bool
pass_outer(const struct verbs_tx_headers *headers, struct cursor *at, uint8_t *protocol)
{
	rte_be16_t type;

	*at = (struct cursor){.next = headers->bytes, .left = headers->length};
	return pass_ethernet(at, MAX_TAGS - headers->tag_inserted, &type) &&
	       pass_ip(at, type, protocol);
}

bool
verbs_tx_headers_have_tunnel(const struct verbs_tx_headers *headers)
{
	struct cursor at;
	uint8_t protocol;
	rte_be16_t type;

	return pass_outer(headers, &at, &protocol) && pass_tunnel(&at, protocol, &type);
}

uint32_t
verbs_tx_headers_find_ip(const struct verbs_tx_headers *headers, bool tunnelled)
{
	struct cursor at = {.next = headers->bytes, .left = headers->length};
	uint8_t protocol;
	rte_be16_t type;

	if (!pass_ethernet(&at, MAX_TAGS - headers->tag_inserted, &type))
		return 0;
	if (tunnelled && !(pass_ip(&at, type, &protocol) && pass_tunnel(&at, protocol, &type)))
		return 0;
	if (type != RTE_BE16(RTE_ETHER_TYPE_IPV4) && type != RTE_BE16(RTE_ETHER_TYPE_IPV6))
		return 0;
	return at.next - headers->bytes;
}

bool
verbs_tx_headers_end_with_tcp(const struct verbs_tx_headers *headers, bool tunnelled)
{
	struct rte_tcp_hdr tcp;
	struct cursor at;
	uint8_t protocol;
	rte_be16_t type;

	if (!pass_outer(headers, &at, &protocol))
		return false;
	if (tunnelled && !(pass_tunnel(&at, protocol, &type) && pass_ip(&at, type, &protocol)))
		return false;
	if (protocol != IPPROTO_TCP || !take(&at, &tcp, sizeof(tcp)))
		return false;
	return (size_t)(tcp.data_off >> TCP_OFFSET_SHIFT) * TCP_OFFSET_UNIT ==
	       sizeof(tcp) + at.left;
}

static uint32_t
offset_of(const struct verbs_tx_headers *headers, const struct cursor *at)
{
	return at->next - headers->bytes;
}

/* Up to where the tunnel's own header may start. */
static bool
pass_carrier(const struct verbs_tx_headers *headers, struct cursor *at,
	     struct verbs_tx_tunnel *tunnel)
{
	uint8_t protocol;
	rte_be16_t type;

	if (!pass_ethernet(at, MAX_TAGS - headers->tag_inserted, &type))
		return false;
	tunnel->outer_l3 = offset_of(headers, at);
	tunnel->outer_ipv6 = type == RTE_BE16(RTE_ETHER_TYPE_IPV6);
	tunnel->outer_udp = 0;
	if (!pass_ip(at, type, &protocol))
		return false;
	switch (protocol) {
	case IPPROTO_UDP:
		tunnel->outer_udp = offset_of(headers, at);
		return skip(at, sizeof(struct rte_udp_hdr));
	case IPPROTO_GRE:
		return skip(at, sizeof(struct rte_gre_hdr));
	default:
		return protocol != IPPROTO_TCP && protocol != IPPROTO_FRAGMENT;
	}
}

static bool
pass_transport(struct cursor *at, uint8_t protocol)
{
	struct rte_tcp_hdr tcp;
	size_t length;

	if (protocol == IPPROTO_UDP)
		return skip(at, sizeof(struct rte_udp_hdr));
	if (!take(at, &tcp, sizeof(tcp)))
		return false;
	length = (size_t)(tcp.data_off >> TCP_OFFSET_SHIFT) * TCP_OFFSET_UNIT;
	return length >= sizeof(tcp) && skip(at, length - sizeof(tcp));
}

bool
verbs_tx_headers_find_tunnel(const struct verbs_tx_headers *headers, struct verbs_tx_tunnel *tunnel)
{
	struct cursor at = {.next = headers->bytes, .left = headers->length};
	uint8_t protocol;

	if (!pass_carrier(headers, &at, tunnel) || tunnel->inner_l3 < offset_of(headers, &at) ||
	    !skip(&at, tunnel->inner_l3 - offset_of(headers, &at)) || at.left == 0)
		return false;
	tunnel->inner_ipv6 = at.next[0] >> IP_VERSION_SHIFT == 6;
	if (!(tunnel->inner_ipv6 ? pass_ipv6(&at, &protocol) : pass_ipv4(&at, &protocol)))
		return false;
	tunnel->inner_l4 = 0;
	tunnel->inner_udp = protocol == IPPROTO_UDP;
	if (protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) {
		tunnel->inner_l4 = offset_of(headers, &at);
		if (!pass_transport(&at, protocol))
			return false;
	}
	tunnel->end = offset_of(headers, &at);
	return true;
}

static uint32_t
end_of_ip(const struct verbs_tx_headers *headers, uint32_t start, bool ipv6)
{
	struct rte_ipv6_hdr v6;
	struct rte_ipv4_hdr v4;

	if (ipv6) {
		memcpy(&v6, &headers->bytes[start], sizeof(v6));
		return start + sizeof(v6) + rte_be_to_cpu_16(v6.payload_len);
	}
	memcpy(&v4, &headers->bytes[start], sizeof(v4));
	return start + rte_be_to_cpu_16(v4.total_length);
}

bool
verbs_tx_tunnel_lengths_agree(const struct verbs_tx_headers *headers,
			      const struct verbs_tx_tunnel *tunnel, uint32_t frame_length)
{
	const uint32_t outer_end = end_of_ip(headers, tunnel->outer_l3, tunnel->outer_ipv6);
	const uint32_t inner_end = end_of_ip(headers, tunnel->inner_l3, tunnel->inner_ipv6);

	return tunnel->end <= inner_end && inner_end <= outer_end && outer_end <= frame_length;
}
