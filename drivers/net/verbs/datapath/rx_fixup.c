/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads received frames for their checksums and packet types. It trusts none of their bytes. */

#include <netinet/ip.h>

#include <rte_ip.h>
#include <rte_net.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "datapath/rx_fixup.h"

#define MAX_TAGS 4
#define MAX_IPV4_HEADER 60
#define IPV6_OPTION_PAD1 0
#define IPV6_OPTION_HOME_ADDRESS 0xc9
#define L3_SHIFT 4
#define INNER_SHIFT 16
#define OUTER_TYPES (RTE_PTYPE_L2_MASK | RTE_PTYPE_L3_MASK | RTE_PTYPE_L4_MASK)
#define INNER_TYPES (RTE_PTYPE_INNER_L2_MASK | RTE_PTYPE_INNER_L3_MASK | RTE_PTYPE_INNER_L4_MASK)

/* A frame from one of its Ethernet headers on, with the headers that follow. */
struct view {
	struct rte_mbuf mbuf;
	struct rte_net_hdr_lens lengths;
	uint32_t types;	   /* as if it had no VLAN tag */
	unsigned int tags; /* that the view has passed over */

	/* From find_ip(). */
	uint32_t ip_at;
	uint32_t ip_length;
	bool ipv4;
};

/* What follows an IP header. Only TCP and UDP have a sum to confirm. */
struct payload {
	uint8_t protocol;
	uint32_t length;
	uint32_t pseudo_header_sum;
	bool readdressed; /* an option has the sender sum another address than the header's */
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
	view->tags = 0;
	while (view->tags < MAX_TAGS && view->mbuf.data_len >= RTE_ETHER_HDR_LEN) {
		const uint8_t *header = rte_pktmbuf_mtod(&view->mbuf, const uint8_t *);
		uint16_t type = header[RTE_ETHER_HDR_LEN - 2] << 8 | header[RTE_ETHER_HDR_LEN - 1];

		if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
			break;
		skip(view, RTE_VLAN_HLEN);
		view->tags++;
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

	if (from == NULL)
		return false;
	if (from != to)
		memcpy(to, from, length);
	return true;
}

/* Moves the view to the frame inside VXLAN, if there is one. */
static bool
enter_vxlan(struct view *view)
{
	const uint32_t offset = view->lengths.l2_len + view->lengths.l3_len;
	struct rte_udp_hdr udp;

	if ((view->types & RTE_PTYPE_L4_MASK) != RTE_PTYPE_L4_UDP)
		return false;
	if (!copy_out(view, offset, &udp, sizeof(udp)) ||
	    udp.dst_port != RTE_BE16(RTE_VXLAN_DEFAULT_PORT))
		return false;
	if (!skip(view, offset + RTE_ETHER_VXLAN_HLEN))
		return false;
	parse(view);
	return true;
}

/* Moves the view to the Ethernet frame inside GRE, if there is one. */
static bool
enter_gre(struct view *view)
{
	const struct rte_net_hdr_lens *lengths = &view->lengths;

	if ((view->types & RTE_PTYPE_INNER_L2_MASK) == 0 ||
	    !skip(view, lengths->l2_len + lengths->l3_len + lengths->tunnel_len))
		return false;
	parse(view);
	return true;
}

/* Finds the outer IP header, or the one inside the tunnel. */
static bool
find_ip(struct view *view, bool in_tunnel)
{
	const struct rte_net_hdr_lens *lengths = &view->lengths;
	const uint32_t inner = view->types & RTE_PTYPE_INNER_L3_MASK;

	if (in_tunnel && !enter_gre(view) && !enter_vxlan(view)) {
		/* The tunnel has no Ethernet header. */
		view->ip_at = lengths->l2_len + lengths->l3_len + lengths->tunnel_len;
		view->ip_length = lengths->inner_l3_len;
		view->ipv4 =
			inner == RTE_PTYPE_INNER_L3_IPV4 || inner == RTE_PTYPE_INNER_L3_IPV4_EXT;
		return inner != 0 && (view->types & RTE_PTYPE_INNER_L2_MASK) == 0;
	}
	view->ip_at = lengths->l2_len;
	view->ip_length = lengths->l3_len;
	view->ipv4 = RTE_ETH_IS_IPV4_HDR(view->types) != 0;
	return (view->types & RTE_PTYPE_L3_MASK) != 0;
}

/* Not rte_raw_cksum_mbuf(), which in some releases loses carries behind a segment of odd length. */
static bool
sum_bytes(const struct view *view, uint32_t offset, uint32_t length, uint16_t *sum)
{
	uint32_t total = 0;
	uint32_t done = 0;

	for (const struct rte_mbuf *mbuf = &view->mbuf; done < length; mbuf = mbuf->next) {
		uint16_t part_sum;
		uint32_t part;

		if (mbuf == NULL)
			return false;
		if (offset >= mbuf->data_len) {
			offset -= mbuf->data_len;
			continue;
		}
		part = RTE_MIN(length - done, mbuf->data_len - offset);
		part_sum = rte_raw_cksum(rte_pktmbuf_mtod_offset(mbuf, const void *, offset), part);
		total += done % 2 == 0 ? part_sum : rte_bswap16(part_sum);
		done += part;
		offset = 0;
	}
	*sum = rte_raw_cksum(&total, sizeof(total));
	return true;
}

static uint64_t
check_ip(const struct view *view)
{
	uint16_t sum;

	if (!view->ipv4 || !sum_bytes(view, view->ip_at, view->ip_length, &sum))
		return RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN;
	return sum == 0xffff ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
}

static bool
has_source_route(const uint8_t *header, uint32_t length)
{
	uint32_t at = sizeof(struct rte_ipv4_hdr);

	while (at + 1 < length && header[at] != IPOPT_EOL) {
		if (header[at] == IPOPT_LSRR || header[at] == IPOPT_SSRR)
			return true;
		if (header[at] == IPOPT_NOP)
			at++;
		else
			at += RTE_MAX(header[at + 1], 2);
	}
	return false;
}

/* False for a fragment too. */
static bool
read_ipv4(const struct view *view, struct payload *payload)
{
	const rte_be16_t fragment_bits = RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK);
	union {
		struct rte_ipv4_hdr ip;
		uint8_t bytes[MAX_IPV4_HEADER];
	} copy;

	if (!copy_out(view, view->ip_at, &copy, RTE_MAX(view->ip_length, sizeof(copy.ip))))
		return false;
	payload->protocol = copy.ip.next_proto_id;
	payload->length = rte_be_to_cpu_16(copy.ip.total_length) - view->ip_length;
	payload->pseudo_header_sum = rte_ipv4_phdr_cksum(&copy.ip, 0);
	payload->readdressed = has_source_route(copy.bytes, view->ip_length);
	return (copy.ip.fragment_offset & fragment_bits) == 0;
}

/* Among the IPv6 options from `at` up to `end`. A mobile node sums that address as its own. */
static bool
has_home_address(const struct view *view, uint32_t at, uint32_t end)
{
	uint8_t type_and_length[2];

	while (at < end && copy_out(view, at, type_and_length, sizeof(type_and_length))) {
		if (type_and_length[0] == IPV6_OPTION_HOME_ADDRESS)
			return true;
		if (type_and_length[0] == IPV6_OPTION_PAD1)
			at++;
		else
			at += sizeof(type_and_length) + type_and_length[1];
	}
	return false;
}

/* Looks past option headers. A routing header, which changes the sum, stops the walk. */
static bool
read_ipv6(const struct view *view, struct payload *payload)
{
	struct rte_ipv6_hdr ip;
	uint32_t at = sizeof(ip);

	if (!copy_out(view, view->ip_at, &ip, sizeof(ip)))
		return false;
	while (at < view->ip_length &&
	       (ip.proto == IPPROTO_HOPOPTS || ip.proto == IPPROTO_DSTOPTS)) {
		const uint32_t start = view->ip_at + at;
		uint8_t next_and_length[2];

		if (!copy_out(view, start, next_and_length, sizeof(next_and_length)))
			return false;
		ip.proto = next_and_length[0];
		at += (next_and_length[1] + 1) * 8;
		if (has_home_address(view, start + sizeof(next_and_length), view->ip_at + at))
			payload->readdressed = true;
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

/* Whether the payload is TCP, or UDP with a checksum over all of it. */
static bool
has_l4_checksum(const struct view *view, const struct payload *payload)
{
	struct rte_udp_hdr udp;

	if (payload->length < sizeof(udp) || payload->length > UINT16_MAX ||
	    !copy_out(view, view->ip_at + view->ip_length, &udp, sizeof(udp)))
		return false;
	if (payload->protocol == IPPROTO_UDP)
		return udp.dgram_cksum != 0 && rte_be_to_cpu_16(udp.dgram_len) == payload->length;
	return payload->protocol == IPPROTO_TCP;
}

static uint64_t
check_l4(const struct view *view)
{
	struct payload payload = {0};
	bool readable;
	uint16_t sum;

	if (view->ipv4)
		readable = read_ipv4(view, &payload);
	else
		readable = read_ipv6(view, &payload);
	if (!readable || !has_l4_checksum(view, &payload))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	if (!sum_bytes(view, view->ip_at + view->ip_length, payload.length, &sum))
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;

	if ((payload.pseudo_header_sum + sum) % 0xffff == 0)
		return RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	if (payload.readdressed)
		return RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN;
	return RTE_MBUF_F_RX_L4_CKSUM_BAD;
}

static void
confirm_checksums(struct rte_mbuf *packet)
{
	const bool tunnelled = (packet->packet_type & INNER_TYPES) != 0;
	uint64_t suspect = packet->ol_flags & VERBS_RX_CHECKSUM_BAD;
	struct view view;

	open_view(&view, packet);
	/* In a tunnel one bit stands for both IP headers. A bad outer one keeps the flag. */
	if (tunnelled && find_ip(&view, false) && check_ip(&view) == RTE_MBUF_F_RX_IP_CKSUM_BAD)
		suspect &= ~RTE_MBUF_F_RX_IP_CKSUM_BAD;
	packet->ol_flags &= ~suspect;
	if (!find_ip(&view, tunnelled))
		return;
	if ((suspect & RTE_MBUF_F_RX_IP_CKSUM_BAD) != 0)
		packet->ol_flags |= check_ip(&view);
	if ((suspect & RTE_MBUF_F_RX_L4_CKSUM_BAD) != 0)
		packet->ol_flags |= check_l4(&view);
}

/*
 * The view's types with its tags. The L2 type gives the offset of the IP header, whatever the
 * tags' EtherTypes are. No type stands for more than two, so nothing behind those is named.
 */
static uint32_t
tagged_types(const struct view *view)
{
	const uint32_t l2_type = view->types & RTE_PTYPE_L2_MASK;
	const uint32_t beyond_l2 = view->types & ~RTE_PTYPE_L2_MASK;
	unsigned int tags = view->tags;

	/* Tags beyond the first mbuf were left to rte_net. In DPDK 26.07 it calls any tag QinQ. */
	if (l2_type == RTE_PTYPE_L2_ETHER_VLAN || l2_type == RTE_PTYPE_L2_ETHER_QINQ)
		tags += (view->lengths.l2_len - RTE_ETHER_HDR_LEN) / RTE_VLAN_HLEN;
	switch (tags) {
	case 0:
		return view->types;
	case 1:
		return RTE_PTYPE_L2_ETHER_VLAN | beyond_l2;
	case 2:
		return RTE_PTYPE_L2_ETHER_QINQ | beyond_l2;
	default:
		return RTE_PTYPE_L2_ETHER_QINQ;
	}
}

static uint32_t
as_inner_l2_type(uint32_t types)
{
	switch (types & RTE_PTYPE_L2_MASK) {
	case RTE_PTYPE_L2_ETHER_VLAN:
		return RTE_PTYPE_INNER_L2_ETHER_VLAN;
	case RTE_PTYPE_L2_ETHER_QINQ:
		return RTE_PTYPE_INNER_L2_ETHER_QINQ;
	default:
		return RTE_PTYPE_INNER_L2_ETHER;
	}
}

/* The inner packet types that stand for these outer ones. */
static uint32_t
as_inner_types(uint32_t types)
{
	/* The two sets of L3 values differ; those of L4 are the same. */
	static const uint32_t inner_l3[(RTE_PTYPE_L3_MASK >> L3_SHIFT) + 1] = {
		[RTE_PTYPE_L3_IPV4 >> L3_SHIFT] = RTE_PTYPE_INNER_L3_IPV4,
		[RTE_PTYPE_L3_IPV4_EXT >> L3_SHIFT] = RTE_PTYPE_INNER_L3_IPV4_EXT,
		[RTE_PTYPE_L3_IPV6 >> L3_SHIFT] = RTE_PTYPE_INNER_L3_IPV6,
		[RTE_PTYPE_L3_IPV6_EXT >> L3_SHIFT] = RTE_PTYPE_INNER_L3_IPV6_EXT,
	};

	return as_inner_l2_type(types) | inner_l3[(types & RTE_PTYPE_L3_MASK) >> L3_SHIFT] |
	       (types & RTE_PTYPE_L4_MASK) << INNER_SHIFT;
}

static uint32_t
exact_type(const struct rte_mbuf *packet)
{
	struct view view;
	uint32_t outer;

	open_view(&view, packet);
	outer = tagged_types(&view);
	if ((outer & RTE_PTYPE_L3_MASK) == 0)
		return outer;
	if (enter_gre(&view))
		return (outer & ~INNER_TYPES) | as_inner_types(tagged_types(&view));
	if (enter_vxlan(&view))
		return outer | RTE_PTYPE_TUNNEL_VXLAN | as_inner_types(tagged_types(&view));
	return outer;
}

/* As in other drivers, the CRC stays behind the frame's last byte, as far as that mbuf has room. */
static uint32_t
hide_crc(struct rte_mbuf *packet)
{
	const uint32_t hidden = RTE_MIN(packet->pkt_len, (uint32_t)RTE_ETHER_CRC_LEN);
	struct rte_mbuf *last = packet;
	uint32_t left;

	packet->pkt_len -= hidden;
	if (likely(packet->nb_segs == 1)) {
		packet->data_len = packet->pkt_len;
		return hidden;
	}
	packet->nb_segs = 1;
	for (left = packet->pkt_len; left > last->data_len; last = last->next) {
		left -= last->data_len;
		packet->nb_segs++;
	}
	last->data_len = left;
	rte_pktmbuf_free(last->next);
	last->next = NULL;
	return hidden;
}

uint32_t
verbs_rx_fixup(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count)
{
	uint32_t hidden = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];
		const bool fits = packet->pkt_len <= rxq->wqe_room;

		if (rxq->keeps_crc)
			hidden += hide_crc(packet);
		if (packet->hash.rss == 0)
			packet->ol_flags &= ~RTE_MBUF_F_RX_RSS_HASH;
		if (unlikely(!fits)) {
			/* Only a broken device says so; what lies beyond is not ours to read. */
			packet->ol_flags &= ~VERBS_RX_CHECKSUM_BAD;
			continue;
		}
		if ((packet->ol_flags & VERBS_RX_CHECKSUM_BAD) != 0) {
			confirm_checksums(packet);
			if (rxq->never_flags_bad)
				packet->ol_flags &= ~VERBS_RX_CHECKSUM_BAD;
		}
		if (rxq->exact_types)
			packet->packet_type = exact_type(packet);
	}
	if (verbs_rx_reworks_stamps(rxq))
		verbs_rx_rework_stamps(rxq, packets, count);
	return hidden;
}
