/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads received frames for their checksums and packet types. It trusts none of their bytes. */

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
	uint32_t ip_at, ip_length; /* these three from find_ip() */
	bool ipv4;
};

static bool
skip(struct view *view, uint32_t bytes)
{
	return bytes < view->mbuf.data_len && rte_pktmbuf_adj(&view->mbuf, bytes) != NULL;
}

/* rte_net knows one tag and 802.1ad pairs; the device also looks past other stacks. */
static void
parse(struct view *view)
{
	for (int i = 0; i < MAX_TAGS && view->mbuf.data_len >= RTE_ETHER_HDR_LEN; i++) {
		const uint8_t *header = rte_pktmbuf_mtod(&view->mbuf, const uint8_t *);
		uint16_t type = header[RTE_ETHER_HDR_LEN - 2] << 8 | header[RTE_ETHER_HDR_LEN - 1];

		if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
			break;
		skip(view, RTE_VLAN_HLEN);
	}
	memset(&view->lengths, 0, sizeof(view->lengths));
	view->types = rte_net_get_ptype(&view->mbuf, &view->lengths, OUTER_TYPES);
}

static void
open_view(struct view *view, const struct rte_mbuf *packet)
{
	view->mbuf = *packet;
	/* Some releases of rte_net go on into tunnels over UDP, also those that no device knows. */
	parse(view);
	if ((view->types & RTE_PTYPE_L4_MASK) == 0)
		view->types = rte_net_get_ptype(&view->mbuf, &view->lengths, RTE_PTYPE_ALL_MASK);
}

/* Copies bytes of the frame, if it has them all. */
static bool
copy_out(const struct view *view, uint32_t offset, void *to, uint32_t length)
{
	const void *from = rte_pktmbuf_read(&view->mbuf, offset, length, to);

	return from != NULL && memmove(to, from, length);
}

/* Moves the view to the frame inside VXLAN. */
static bool
enter_vxlan(struct view *view)
{
	uint32_t offset = view->lengths.l2_len + view->lengths.l3_len;
	struct rte_udp_hdr udp;

	if ((view->types & RTE_PTYPE_L4_MASK) != RTE_PTYPE_L4_UDP ||
	    !copy_out(view, offset, &udp, sizeof(udp)) ||
	    udp.dst_port != RTE_BE16(RTE_VXLAN_DEFAULT_PORT) ||
	    !skip(view, offset + RTE_ETHER_VXLAN_HLEN))
		return false;
	parse(view);
	return true;
}

/* Finds the IP header that the device's verdict was about. */
static bool
find_ip(struct view *view, bool tunnelled)
{
	/* Not inner_l2_len, in which some releases of rte_net count the tunnel's header again. */
	static const uint8_t inner_l2[16] = {
		[RTE_PTYPE_INNER_L2_ETHER >> INNER_SHIFT] = RTE_ETHER_HDR_LEN,
		[RTE_PTYPE_INNER_L2_ETHER_VLAN >> INNER_SHIFT] = RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN,
		[RTE_PTYPE_INNER_L2_ETHER_QINQ >> INNER_SHIFT] =
			RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN,
	};
	const struct rte_net_hdr_lens *lengths = &view->lengths;
	uint32_t inner = view->types & RTE_PTYPE_INNER_L3_MASK;

	if (tunnelled && inner != 0) {
		view->ip_at = lengths->l2_len + lengths->l3_len + lengths->tunnel_len +
			      inner_l2[(view->types & RTE_PTYPE_INNER_L2_MASK) >> INNER_SHIFT];
		view->ip_length = lengths->inner_l3_len;
		view->ipv4 =
			inner == RTE_PTYPE_INNER_L3_IPV4 || inner == RTE_PTYPE_INNER_L3_IPV4_EXT;
		return true;
	}
	if (tunnelled && !enter_vxlan(view))
		return false;
	view->ip_at = lengths->l2_len;
	view->ip_length = lengths->l3_len;
	view->ipv4 = RTE_ETH_IS_IPV4_HDR(view->types) != 0;
	return (view->types & RTE_PTYPE_L3_MASK) != 0;
}

static bool
sum_bytes(const struct view *view, uint32_t offset, uint32_t length, uint16_t *sum)
{
	return offset + length <= view->mbuf.pkt_len &&
	       rte_raw_cksum_mbuf(&view->mbuf, offset, length, sum) == 0;
}

static uint64_t
judge_ip(const struct view *view)
{
	uint16_t sum;

	if (!view->ipv4 || !sum_bytes(view, view->ip_at, view->ip_length, &sum))
		return RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN;
	return sum == 0xffff ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

/* What follows an IP header. Only TCP and UDP have a sum to confirm. */
struct payload {
	uint8_t protocol;
	uint32_t length, pseudo_header_sum;
	bool source_route; /* the sender summed its last hop, and not the header's destination */
};

static bool
read_ipv4(const struct view *view, struct payload *payload)
{
	union {
		struct rte_ipv4_hdr ip;
		uint8_t bytes[MAX_IPV4_HEADER];
	} copy;

	if (!copy_out(view, view->ip_at, &copy, RTE_MAX(view->ip_length, sizeof(copy.ip))))
		return false;
	payload->protocol = copy.ip.next_proto_id;
	payload->length = rte_be_to_cpu_16(copy.ip.total_length) - view->ip_length;
	payload->pseudo_header_sum = rte_ipv4_phdr_cksum(&copy.ip, 0);
	for (uint32_t at = sizeof(copy.ip); at + 1 < view->ip_length && copy.bytes[at] != IPOPT_EOL;
	     at += copy.bytes[at] == IPOPT_NOP ? 1 : RTE_MAX(copy.bytes[at + 1], 2))
		payload->source_route |=
			copy.bytes[at] == IPOPT_LSRR || copy.bytes[at] == IPOPT_SSRR;
	return (copy.ip.fragment_offset &
		RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)) == 0;
}

/* Looks past option headers. A routing header, which changes the sum, stops the walk. */
static bool
read_ipv6(const struct view *view, struct payload *payload)
{
	struct rte_ipv6_hdr ip;
	uint32_t at = sizeof(ip);
	uint8_t option[2];

	if (!copy_out(view, view->ip_at, &ip, sizeof(ip)))
		return false;
	while (at < view->ip_length &&
	       (ip.proto == IPPROTO_HOPOPTS || ip.proto == IPPROTO_DSTOPTS) &&
	       copy_out(view, view->ip_at + at, option, sizeof(option))) {
		ip.proto = option[0];
		at += (option[1] + 1) * 8;
	}
	/* DPDK would shift some other protocols into a sign bit. */
	if (at != view->ip_length || (ip.proto != IPPROTO_TCP && ip.proto != IPPROTO_UDP))
		return false;
	payload->protocol = ip.proto;
	payload->length = rte_be_to_cpu_16(ip.payload_len) + sizeof(ip) - at;
	ip.payload_len = rte_cpu_to_be_16(payload->length);
	payload->pseudo_header_sum = rte_ipv6_phdr_cksum(&ip, 0);
	return true;
}

static uint64_t
judge_l4(const struct view *view)
{
	uint32_t offset = view->ip_at + view->ip_length;
	struct payload l4 = {0};
	struct rte_udp_hdr udp;
	uint16_t sum;

	if (!(view->ipv4 ? read_ipv4 : read_ipv6)(view, &l4) || l4.length < sizeof(udp) ||
	    l4.length > UINT16_MAX || !copy_out(view, offset, &udp, sizeof(udp)))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if (l4.protocol != IPPROTO_TCP && (l4.protocol != IPPROTO_UDP || udp.dgram_cksum == 0 ||
					   rte_be_to_cpu_16(udp.dgram_len) != l4.length))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if (!sum_bytes(view, offset, l4.length, &sum))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if ((l4.pseudo_header_sum + sum) % 0xffff == 0)
		return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	return l4.source_route ? RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN : RTE_MBUF_F_RX_L4_CKSUM_BAD;
}

static void
confirm_checksums(struct rte_mbuf *packet)
{
	uint64_t suspect = packet->ol_flags & VERBS_RX_CHECKSUM_BAD;
	bool tunnelled = (packet->packet_type & INNER_TYPES) != 0;
	struct view view;

	open_view(&view, packet);
	/* In a tunnel one bit stands for both IP headers. A bad outer one keeps the flag. */
	if (tunnelled && find_ip(&view, false) && judge_ip(&view) == RTE_MBUF_F_RX_IP_CKSUM_BAD)
		suspect &= ~RTE_MBUF_F_RX_IP_CKSUM_BAD;
	packet->ol_flags &= ~suspect;
	if (!find_ip(&view, tunnelled))
		return;
	if ((suspect & RTE_MBUF_F_RX_IP_CKSUM_BAD) != 0)
		packet->ol_flags |= judge_ip(&view);
	if ((suspect & RTE_MBUF_F_RX_L4_CKSUM_BAD) != 0)
		packet->ol_flags |= judge_l4(&view);
}

static uint32_t
exact_type(const struct rte_mbuf *packet)
{
	/* The two sets of L3 values differ; those of L4 are the same. */
	static const uint32_t inner_l3[16] = {
		[RTE_PTYPE_L3_IPV4 >> 4] = RTE_PTYPE_INNER_L3_IPV4,
		[RTE_PTYPE_L3_IPV4_EXT >> 4] = RTE_PTYPE_INNER_L3_IPV4_EXT,
		[RTE_PTYPE_L3_IPV6 >> 4] = RTE_PTYPE_INNER_L3_IPV6,
		[RTE_PTYPE_L3_IPV6_EXT >> 4] = RTE_PTYPE_INNER_L3_IPV6_EXT,
	};
	uint32_t types = rte_net_get_ptype(packet, NULL, RTE_PTYPE_L2_MASK) & RTE_PTYPE_L2_MASK;
	struct view view;

	open_view(&view, packet);
	types |= view.types & ~RTE_PTYPE_L2_MASK;
	if (!enter_vxlan(&view))
		return types;
	return types | RTE_PTYPE_TUNNEL_VXLAN | RTE_PTYPE_INNER_L2_ETHER |
	       inner_l3[(view.types & RTE_PTYPE_L3_MASK) >> 4] |
	       (view.types & RTE_PTYPE_L4_MASK) << INNER_SHIFT;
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
