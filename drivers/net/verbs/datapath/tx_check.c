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

static bool
asks_for(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint64_t flag)
{
	return (packet->ol_flags & txq->honoured_flags & flag) != 0;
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
	if (asks_for(txq, packet, RTE_MBUF_F_TX_VLAN))
		bytes += frames * RTE_VLAN_HLEN;
	return bytes;
}

static const char *
tso_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint32_t length)
{
	const uint32_t header = header_length(packet);

	if (header < MIN_TSO_HEADER || header > VERBS_MAX_TSO_HEADER || header > length)
		return "dropped a TSO packet whose headers are not 54 to 192 bytes within it; set "
		       "l2_len, l3_len and l4_len";
	if (packet->tso_segsz == 0 || header + packet->tso_segsz > VERBS_MAX_FRAME)
		return "dropped a TSO packet whose segments would be empty or over the largest "
		       "frame; set tso_segsz";
	if (length - header > txq->max_tso)
		return "dropped a TSO packet with more payload than the device segments; split it";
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
	if (length > VERBS_MAX_FRAME)
		return "dropped a frame that is longer than any MTU allows; segment it, or use TSO";
	if (length > txq->max_frame)
		return "dropped a frame that is longer than a datagram; keep to the port's MTU, or "
		       "raise the fabric's";
	return NULL;
}

static bool
asks_too_much(const struct verbs_txq *txq, uint64_t flags)
{
	const uint64_t asked = flags & RTE_MBUF_F_TX_OFFLOAD_MASK & ~DESCRIPTIVE_FLAGS;
	const uint64_t tunnel = flags & RTE_MBUF_F_TX_TUNNEL_MASK;

	if ((asked & ~txq->honoured_flags) != 0 ||
	    (asked & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM)
		return true;
	if ((asked & ~RTE_MBUF_F_TX_VLAN) == 0 || tunnel == 0)
		return false;
	/* The device finds inner headers by itself, in the tunnels that it knows. */
	return tunnel != RTE_MBUF_F_TX_TUNNEL_VXLAN && tunnel != RTE_MBUF_F_TX_TUNNEL_GRE;
}

/* The device computes whole checksums, so there is no pseudo-header to prepare: only checks. */
uint16_t
verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	const struct verbs_txq *txq = queue;

	for (uint16_t i = 0; i < count; i++) {
		if (asks_too_much(txq, packets[i]->ol_flags)) {
			rte_errno = ENOTSUP;
			return i;
		}
		if (verbs_tx_objection(txq, packets[i]) != NULL) {
			rte_errno = EINVAL;
			return i;
		}
	}
	return count;
}
