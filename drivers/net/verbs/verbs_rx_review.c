/* SPDX-License-Identifier: BSD-3-Clause */

/* The only code that reads a received frame. It trusts none of it. */

#include <netinet/ip.h>

#include <rte_ip.h>
#include <rte_net.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "verbs_rxq.h"

#define MAX_TAGS 4
#define MAX_IPV4_HEADER 60
#define INNER_SHIFT 16
#define OUTER_TYPES (RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK)
#define INNER_TYPES (RTE_PTYPE_INNER_L2_MASK | RTE_PTYPE_INNER_L3_MASK | RTE_PTYPE_INNER_L4_MASK)

/* A frame from one of its Ethernet headers on, with the headers that follow. */
struct view {
	struct rte_mbuf mbuf;
	struct rte_net_hdr_lens lengths;
	uint32_t types;
};

static void
parse(struct view *view, uint32_t layers)
{
	memset(&view->lengths, 0, sizeof(view->lengths));
	view->types = rte_net_get_ptype(&view->mbuf, &view->lengths, layers);
}

static bool
skip(struct view *view, uint32_t bytes)
{
	return bytes < view->mbuf.data_len && rte_pktmbuf_adj(&view->mbuf, bytes) != NULL;
}

/* rte_net knows one tag and 802.1ad pairs; the device also looks past other stacks. */
static void
skip_tags(struct view *view)
{
	for (int i = 0; i < MAX_TAGS && view->mbuf.data_len >= RTE_ETHER_HDR_LEN; i++) {
		const uint8_t *type = rte_pktmbuf_mtod_offset(&view->mbuf, const uint8_t *,
							      2 * RTE_ETHER_ADDR_LEN);
		uint16_t value = type[0] << 8 | type[1];

		if (value != RTE_ETHER_TYPE_VLAN && value != RTE_ETHER_TYPE_QINQ)
			return;
		skip(view, RTE_VLAN_HLEN);
	}
}

static void
open_view(struct view *view, const struct rte_mbuf *packet)
{
	view->mbuf = *packet;
	skip_tags(view);
	/* Some releases of rte_net go on into tunnels over UDP, also those that no device knows. */
	parse(view, OUTER_TYPES);
	if ((view->types & RTE_PTYPE_L4_MASK) == 0)
		parse(view, RTE_PTYPE_ALL_MASK);
}

/* Moves the view to the frame inside VXLAN. */
static bool
enter_vxlan(struct view *view)
{
	uint32_t offset = view->lengths.l2_len + view->lengths.l3_len;
	const struct rte_udp_hdr *udp;
	struct rte_udp_hdr copy;

	if ((view->types & RTE_PTYPE_L4_MASK) != RTE_PTYPE_L4_UDP)
		return false;
	udp = rte_pktmbuf_read(&view->mbuf, offset, sizeof(*udp), &copy);
	if (udp == NULL || udp->dst_port != RTE_BE16(RTE_VXLAN_DEFAULT_PORT) ||
	    !skip(view, offset + RTE_ETHER_VXLAN_HLEN))
		return false;
	skip_tags(view);
	parse(view, OUTER_TYPES);
	return true;
}

/* The IP header that the device's verdict was about. */
struct ip_layer {
	uint32_t offset;
	uint32_t header_length;
	bool ipv4;
};

/* Not inner_l2_len, in which some releases of rte_net count the tunnel's header again. */
static uint32_t
inner_l2_length(uint32_t types)
{
	switch (types & RTE_PTYPE_INNER_L2_MASK) {
	case RTE_PTYPE_INNER_L2_ETHER:
		return RTE_ETHER_HDR_LEN;
	case RTE_PTYPE_INNER_L2_ETHER_VLAN:
		return RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN;
	case RTE_PTYPE_INNER_L2_ETHER_QINQ:
		return RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN;
	default:
		return 0;
	}
}

static bool
find_ip_layer(struct view *view, bool tunnelled, struct ip_layer *ip)
{
	const struct rte_net_hdr_lens *lengths = &view->lengths;
	uint32_t inner = view->types & RTE_PTYPE_INNER_L3_MASK;

	if (tunnelled && inner != 0) {
		ip->offset = lengths->l2_len + lengths->l3_len + lengths->tunnel_len +
			     inner_l2_length(view->types);
		ip->header_length = lengths->inner_l3_len;
		ip->ipv4 = inner == RTE_PTYPE_INNER_L3_IPV4 || inner == RTE_PTYPE_INNER_L3_IPV4_EXT;
		return true;
	}
	if (tunnelled && !enter_vxlan(view))
		return false;
	ip->offset = lengths->l2_len;
	ip->header_length = lengths->l3_len;
	ip->ipv4 = RTE_ETH_IS_IPV4_HDR(view->types) != 0;
	return (view->types & RTE_PTYPE_L3_MASK) != 0;
}

static bool
sum_bytes(const struct view *view, uint32_t offset, uint32_t length, uint16_t *sum)
{
	return offset + length <= view->mbuf.pkt_len &&
	       rte_raw_cksum_mbuf(&view->mbuf, offset, length, sum) == 0;
}

static uint64_t
judge_ip(const struct view *view, const struct ip_layer *ip)
{
	uint16_t sum;

	if (!ip->ipv4 || !sum_bytes(view, ip->offset, ip->header_length, &sum))
		return RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN;
	return sum == 0xffff ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

/* The protocol after any option headers. A routing header, which changes the sum, stops the walk.
 */
static uint8_t
skip_ipv6_options(const struct view *view, const struct ip_layer *ip, uint8_t protocol)
{
	uint32_t at = sizeof(struct rte_ipv6_hdr);

	while (at < ip->header_length &&
	       (protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_DSTOPTS)) {
		uint8_t copy[2];
		const uint8_t *option = rte_pktmbuf_read(&view->mbuf, ip->offset + at, 2, copy);

		if (option == NULL)
			break;
		protocol = option[0];
		at += (option[1] + 1) * 8;
	}
	return at == ip->header_length ? protocol : IPPROTO_NONE;
}

/* Finds the protocol, the payload's length and the pseudo-header's sum. */
static bool
read_ip(const struct view *view, const struct ip_layer *ip, uint8_t *protocol, uint32_t *length,
	uint32_t *sum)
{
	union {
		struct rte_ipv4_hdr v4;
		struct rte_ipv6_hdr v6;
	} copy;
	size_t size = ip->ipv4 ? sizeof(copy.v4) : sizeof(copy.v6);
	const void *header = rte_pktmbuf_read(&view->mbuf, ip->offset, size, &copy);

	if (header == NULL)
		return false;
	memmove(&copy, header, size);
	if (ip->ipv4) {
		*protocol = copy.v4.next_proto_id;
		*length = rte_be_to_cpu_16(copy.v4.total_length) - ip->header_length;
		*sum = rte_ipv4_phdr_cksum(&copy.v4, 0);
		return rte_be_to_cpu_16(copy.v4.total_length) >= ip->header_length &&
		       (copy.v4.fragment_offset &
			RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)) == 0;
	}
	*protocol = skip_ipv6_options(view, ip, copy.v6.proto);
	*length = rte_be_to_cpu_16(copy.v6.payload_len) + size - ip->header_length;
	copy.v6.proto = *protocol;
	copy.v6.payload_len = rte_cpu_to_be_16(*length);
	/* Only these two have a sum to confirm, and DPDK would shift some others into a sign bit.
	 */
	if (*protocol != IPPROTO_TCP && *protocol != IPPROTO_UDP)
		return false;
	*sum = rte_ipv6_phdr_cksum(&copy.v6, 0);
	return *length <= UINT16_MAX;
}

/* With one, the sender summed the route's last hop and not the header's destination. */
static bool
has_source_route(const struct view *view, const struct ip_layer *ip)
{
	uint8_t copy[MAX_IPV4_HEADER];
	const uint8_t *header =
		ip->ipv4 ? rte_pktmbuf_read(&view->mbuf, ip->offset, ip->header_length, copy)
			 : NULL;
	uint32_t at = sizeof(struct rte_ipv4_hdr);

	while (header != NULL && at + 1 < ip->header_length && header[at] != IPOPT_EOL) {
		if (header[at] == IPOPT_LSRR || header[at] == IPOPT_SSRR)
			return true;
		at += header[at] == IPOPT_NOP ? 1 : RTE_MAX(header[at + 1], 2);
	}
	return false;
}

static uint64_t
judge_l4(const struct view *view, const struct ip_layer *ip)
{
	uint32_t offset = ip->offset + ip->header_length;
	const struct rte_udp_hdr *udp;
	struct rte_udp_hdr copy;
	uint16_t payload_sum;
	uint8_t protocol;
	uint32_t length;
	uint32_t sum;

	if (!read_ip(view, ip, &protocol, &length, &sum) || length < sizeof(*udp) ||
	    (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP) ||
	    !sum_bytes(view, offset, length, &payload_sum))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	udp = rte_pktmbuf_read(&view->mbuf, offset, sizeof(*udp), &copy);
	if (protocol == IPPROTO_UDP &&
	    (udp == NULL || udp->dgram_cksum == 0 || rte_be_to_cpu_16(udp->dgram_len) != length))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if ((sum + payload_sum) % 0xffff == 0)
		return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	return has_source_route(view, ip) ? RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN
					  : RTE_MBUF_F_RX_L4_CKSUM_BAD;
}

static void
confirm_checksums(struct rte_mbuf *packet)
{
	uint64_t suspect = packet->ol_flags & VERBS_RX_CHECKSUM_BAD;
	bool tunnelled = (packet->packet_type & INNER_TYPES) != 0;
	struct ip_layer ip;
	struct view view;

	open_view(&view, packet);
	/* In a tunnel one bit stands for both IP headers. A bad outer one keeps the flag. */
	if (tunnelled && find_ip_layer(&view, false, &ip) &&
	    judge_ip(&view, &ip) == RTE_MBUF_F_RX_IP_CKSUM_BAD)
		suspect &= ~RTE_MBUF_F_RX_IP_CKSUM_BAD;
	packet->ol_flags &= ~suspect;
	if (!find_ip_layer(&view, tunnelled, &ip))
		return;
	if ((suspect & RTE_MBUF_F_RX_IP_CKSUM_BAD) != 0)
		packet->ol_flags |= judge_ip(&view, &ip);
	if ((suspect & RTE_MBUF_F_RX_L4_CKSUM_BAD) != 0)
		packet->ol_flags |= judge_l4(&view, &ip);
}

static uint32_t
as_inner(uint32_t types)
{
	/* The two sets of L3 values differ; those of L4 are the same. */
	static const uint32_t inner_l3[16] = {
		[RTE_PTYPE_L3_IPV4 >> 4] = RTE_PTYPE_INNER_L3_IPV4,
		[RTE_PTYPE_L3_IPV4_EXT >> 4] = RTE_PTYPE_INNER_L3_IPV4_EXT,
		[RTE_PTYPE_L3_IPV6 >> 4] = RTE_PTYPE_INNER_L3_IPV6,
		[RTE_PTYPE_L3_IPV6_EXT >> 4] = RTE_PTYPE_INNER_L3_IPV6_EXT,
	};

	return RTE_PTYPE_INNER_L2_ETHER | inner_l3[(types & RTE_PTYPE_L3_MASK) >> 4] |
	       (types & RTE_PTYPE_L4_MASK) << INNER_SHIFT;
}

static uint32_t
exact_type(const struct rte_mbuf *packet)
{
	uint32_t types = rte_net_get_ptype(packet, NULL, RTE_PTYPE_L2_MASK) & RTE_PTYPE_L2_MASK;
	struct view view;

	open_view(&view, packet);
	types |= view.types & ~RTE_PTYPE_L2_MASK;
	if (enter_vxlan(&view))
		types |= RTE_PTYPE_TUNNEL_VXLAN | as_inner(view.types);
	return types;
}

void
verbs_rx_review(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];

		if (packet->hash.rss == 0)
			packet->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
		if (unlikely(packet->pkt_len > (uint32_t)rxq->room * packet->nb_segs)) {
			/* Only a broken device says so; what lies beyond is not ours to read. */
			packet->ol_flags &= ~VERBS_RX_CHECKSUM_BAD;
			continue;
		}
		if ((packet->ol_flags & VERBS_RX_CHECKSUM_BAD) != 0)
			confirm_checksums(packet);
		if (rxq->exact_types)
			packet->packet_type = exact_type(packet);
	}
}
