/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_errno.h>
#include <rte_ip.h>
#include <rte_tcp.h>

#include "datapath/tx_check.h"

#define MIN_TSO_HEADER                                                                             \
	(RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

/* Flags that only describe the packet, and ask nothing of the device. */
#define DESCRIPTIVE_FLAGS                                                                          \
	(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_OUTER_IPV4 |                      \
	 RTE_MBUF_F_TX_OUTER_IPV6 | RTE_MBUF_F_TX_TUNNEL_MASK)

/* Requests that do not concern what lies inside a tunnel. */
#define OUTER_FLAGS (RTE_MBUF_F_TX_VLAN | RTE_MBUF_F_TX_OUTER_IP_CKSUM)

static bool
asks_for(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint64_t flag)
{
	return (packet->ol_flags & txq->honoured_flags & flag) != 0;
}

static uint32_t
inserted_bytes(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	return asks_for(txq, packet, RTE_MBUF_F_TX_VLAN) ? RTE_VLAN_HLEN : 0;
}

static uint32_t
header_length(const struct rte_mbuf *packet)
{
	uint32_t length = packet->l2_len + packet->l3_len + packet->l4_len;

	if ((packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0)
		length += packet->outer_l2_len + packet->outer_l3_len;
	return length;
}

uint32_t
verbs_tso_header(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	uint32_t header;

	if (!asks_for(txq, packet, RTE_MBUF_F_TX_TCP_SEG))
		return 0;
	header = header_length(packet);
	return verbs_tx_length(packet) > header ? header : 0;
}

uint32_t
verbs_tx_wire_bytes(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const uint32_t header = verbs_tso_header(txq, packet);
	uint32_t bytes = verbs_tx_length(packet);
	uint32_t frames = 1;

	if (header != 0) {
		frames += (bytes - header - 1) / packet->tso_segsz;
		bytes += (frames - 1) * header;
	}
	return bytes + frames * inserted_bytes(txq, packet);
}

/* The packet's chain must have been checked, and hold that many bytes. */
static struct verbs_tx_headers
read_headers(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint32_t length,
	     uint8_t copy[VERBS_MAX_TSO_HEADER])
{
	const uint8_t *bytes = rte_pktmbuf_mtod(packet, const uint8_t *);

	if (length > packet->data_len)
		bytes = rte_pktmbuf_read(packet, 0, length, copy);
	return (struct verbs_tx_headers){
		.bytes = bytes,
		.length = length,
		.tag_inserted = asks_for(txq, packet, RTE_MBUF_F_TX_VLAN),
	};
}

bool
verbs_tx_find_other_tunnel(const struct verbs_txq *txq, const struct rte_mbuf *packet,
			   struct verbs_tx_tunnel *tunnel)
{
	const uint32_t length = verbs_tx_length(packet);
	uint8_t copy[VERBS_MAX_TSO_HEADER];
	struct verbs_tx_headers headers;

	if (!txq->software_parser || !verbs_tx_in_other_tunnel(packet->ol_flags) ||
	    !asks_for(txq, packet, VERBS_TX_INNER_FLAGS))
		return false;
	tunnel->inner_l3 = packet->outer_l2_len + packet->outer_l3_len + packet->l2_len;
	headers = read_headers(txq, packet, RTE_MIN(length, sizeof(copy)), copy);
	/* A WQE counts its offsets in 16-bit words. */
	if (tunnel->inner_l3 % 2 != 0 || !verbs_tx_headers_find_tunnel(&headers, tunnel))
		return false;
	/* TSO writes the lengths anew. */
	if (verbs_tso_header(txq, packet) != 0)
		return tunnel->inner_l4 != 0 && !tunnel->inner_udp &&
		       tunnel->end == header_length(packet);
	return verbs_tx_tunnel_lengths_agree(&headers, tunnel, length);
}

static const char *
tso_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint32_t length)
{
	const bool tunnelled = (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0;
	const uint32_t header = header_length(packet);
	uint8_t copy[VERBS_MAX_TSO_HEADER];
	struct verbs_tx_headers headers;
	struct verbs_tx_tunnel tunnel;

	if (header < MIN_TSO_HEADER || header > VERBS_MAX_TSO_HEADER || header > length)
		return "dropped a TSO packet whose headers are not 54 to 192 bytes within it; set "
		       "l2_len, l3_len and l4_len";
	if (packet->tso_segsz == 0 ||
	    header + packet->tso_segsz + inserted_bytes(txq, packet) > VERBS_MAX_FRAME)
		return "dropped a TSO packet whose segments would be empty or over the largest "
		       "frame; set tso_segsz";
	if (length - header > txq->max_tso)
		return "dropped a TSO packet with more payload than the device segments; split it";
	/* With no payload, it leaves as an ordinary frame. */
	if (length == header)
		return NULL;
	if (tunnelled && !txq->inner_offloads)
		return "dropped a TSO packet in a tunnel, which this port cannot segment; use "
		       "rte_gso_segment()";
	if (verbs_tx_find_other_tunnel(txq, packet, &tunnel))
		return NULL;
	/* A card fails its whole queue for a TSO whose inline bytes are not just the headers. */
	headers = read_headers(txq, packet, header, copy);
	if (!verbs_tx_headers_end_with_tcp(&headers, tunnelled))
		return "dropped a TSO packet whose header lengths do not end with its TCP header, "
		       "plain or in a tunnel that the card can find; check l2_len, l3_len, l4_len "
		       "and the tunnel flag, which for VXLAN means port 4789";
	return NULL;
}

const char *
verbs_tx_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const struct rte_mbuf *segment = packet;
	uint32_t length = 0;

	if (packet->nb_segs > txq->max_segments)
		return "dropped a chain of more mbufs than tx_desc_lim.nb_seg_max; linearize it";
	for (unsigned int i = 0; i < packet->nb_segs; i++) {
		if (segment == NULL)
			return "dropped a chain that is shorter than its nb_segs; mend the count";
		length += segment->data_len;
		segment = segment->next;
	}
	if (packet->nb_segs != 1 && (segment != NULL || length != packet->pkt_len))
		return "dropped a chain that disagrees with its nb_segs or pkt_len; mend them";
	if (length < RTE_ETHER_HDR_LEN)
		return "dropped a frame that is shorter than an Ethernet header; set data_len";
	if (asks_for(txq, packet, RTE_MBUF_F_TX_TCP_SEG))
		return tso_objection(txq, packet, length);
	if (length + inserted_bytes(txq, packet) > VERBS_MAX_FRAME)
		return "dropped a frame that is longer than any MTU allows; segment it, or use TSO";
	if (length > txq->max_frame)
		return "dropped a frame that is longer than a datagram; keep to the port's MTU, or "
		       "raise the fabric's";
	return NULL;
}

static uint64_t
requests_of(const struct rte_mbuf *packet)
{
	return packet->ol_flags & RTE_MBUF_F_TX_OFFLOAD_MASK & ~DESCRIPTIVE_FLAGS;
}

static bool
asks_inside_tunnel(const struct rte_mbuf *packet)
{
	return (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0 &&
	       (requests_of(packet) & ~OUTER_FLAGS) != 0;
}

static bool
asks_too_much(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const uint64_t requests = requests_of(packet);

	if ((requests & ~txq->honoured_flags) != 0 ||
	    (requests & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM)
		return true;
	return asks_inside_tunnel(packet) && !txq->inner_offloads;
}

/*
 * Whether the mbuf names an IP header at this offset, and the card takes none or another for it.
 * An offset at which there is no IP header is a mistake that does no harm: the card needs none.
 */
static bool
card_misses_ip(const struct verbs_tx_headers *headers, uint32_t offset, bool tunnelled)
{
	const uint8_t version = offset < headers->length ? headers->bytes[offset] >> 4 : 0;

	return offset >= RTE_ETHER_HDR_LEN && (version == 4 || version == 6) &&
	       verbs_tx_headers_find_ip(headers, tunnelled) != offset;
}

/* Unless a WQE tells it otherwise, the card goes by the packet's bytes, and not by its lengths. */
static bool
card_misses_checksums(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const uint32_t length = RTE_MIN(verbs_tx_length(packet), (uint32_t)VERBS_MAX_TSO_HEADER);
	const bool tunnelled = (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0;
	const uint64_t requests = requests_of(packet);
	uint8_t copy[VERBS_MAX_TSO_HEADER];
	struct verbs_tx_headers headers;
	struct verbs_tx_tunnel tunnel;

	/* The headers of a TSO have been checked. */
	if ((requests & ~RTE_MBUF_F_TX_VLAN) == 0 || verbs_tso_header(txq, packet) != 0)
		return false;
	if (verbs_tx_find_other_tunnel(txq, packet, &tunnel))
		return false;
	headers = read_headers(txq, packet, length, copy);
	if ((requests & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0 &&
	    card_misses_ip(&headers, packet->outer_l2_len, false))
		return true;
	if ((requests & ~OUTER_FLAGS) == 0)
		return false;
	if (tunnelled && !verbs_tx_headers_have_tunnel(&headers))
		return true;
	return card_misses_ip(&headers, header_length(packet) - packet->l3_len - packet->l4_len,
			      tunnelled);
}

/* 0, or the errno with which tx_prepare refuses the packet. */
static int
judge(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	if (asks_too_much(txq, packet))
		return ENOTSUP;
	if (verbs_tx_objection(txq, packet) != NULL)
		return EINVAL;
	if (card_misses_checksums(txq, packet))
		return ENOTSUP;
	return 0;
}

/* The device computes whole checksums, so there is no pseudo-header to prepare: only checks. */
uint16_t
verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		const int error = judge(queue, packets[i]);

		if (error != 0) {
			rte_errno = error;
			return i;
		}
	}
	return count;
}
