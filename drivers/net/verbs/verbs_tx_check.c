/* SPDX-License-Identifier: BSD-3-Clause */

/* Which packets a Tx queue can send, and what becomes of the others. */

#include <rte_malloc.h>
#include <rte_tcp.h>

#include "verbs_control.h"

#define MIN_TSO_HEADER                                                                             \
	(RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

/* Flags that only describe the packet, and ask nothing of the device. */
#define DESCRIPTIVE_FLAGS                                                                          \
	(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_OUTER_IPV4 |                      \
	 RTE_MBUF_F_TX_OUTER_IPV6 | RTE_MBUF_F_TX_TUNNEL_MASK)

static uint32_t
header_length(const struct rte_mbuf *packet)
{
	bool tunnelled = (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0;

	return (tunnelled ? packet->outer_l2_len + packet->outer_l3_len : 0) + packet->l2_len +
	       packet->l3_len + packet->l4_len;
}

uint32_t
verbs_tso_header(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	bool tso = (packet->ol_flags & txq->honoured_flags & RTE_MBUF_F_TX_TCP_SEG) != 0;

	return tso && verbs_tx_length(packet) > header_length(packet) ? header_length(packet) : 0;
}

uint32_t
verbs_tx_wire_bytes(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	uint32_t length = verbs_tx_length(packet), header = verbs_tso_header(txq, packet);
	uint32_t repeats = header != 0 ? (length - header - 1) / packet->tso_segsz : 0;
	bool tagged = (packet->ol_flags & txq->honoured_flags & RTE_MBUF_F_TX_VLAN) != 0;

	return length + repeats * header + (tagged ? (repeats + 1) * RTE_VLAN_HLEN : 0);
}

static const char *
tso_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint32_t length)
{
	uint32_t header = header_length(packet);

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
	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		if (segment == NULL)
			return "dropped a chain that is shorter than its nb_segs; mend the count";
		length += segment->data_len;
	}
	if (packet->nb_segs != 1 && (segment != NULL || length != packet->pkt_len))
		return "dropped a chain that disagrees with its nb_segs or pkt_len; mend them";
	if (length < RTE_ETHER_HDR_LEN)
		return "dropped a frame that is shorter than an Ethernet header; set data_len";
	if ((packet->ol_flags & txq->honoured_flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		return tso_objection(txq, packet, length);
	if (length > VERBS_MAX_FRAME)
		return "dropped a frame that is longer than any MTU allows; segment it, or use TSO";
	if (length > txq->max_frame)
		return "dropped a frame that is longer than a datagram; keep to the port's MTU, or "
		       "raise the fabric's";
	return NULL;
}

static void
free_copy(void *buffer __rte_unused, void *allocation)
{
	rte_free(allocation);
}

/* The pool may have no data room at all, so the bytes go into a buffer of their own. */
static struct rte_mbuf *
copy_segment(const struct rte_mbuf *segment)
{
	bool pinned =
		(rte_pktmbuf_priv_flags(segment->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0;
	struct rte_mbuf *copy = pinned ? NULL : rte_pktmbuf_alloc(segment->pool);
	struct rte_mbuf_ext_shared_info *info =
		rte_malloc("net_verbs copy", sizeof(*info) + segment->data_len, 0);

	if (copy == NULL || info == NULL) {
		rte_pktmbuf_free(copy);
		rte_free(info);
		return NULL;
	}
	*info = (struct rte_mbuf_ext_shared_info){
		.free_cb = free_copy, .fcb_opaque = info, .refcnt = 1};
	rte_pktmbuf_attach_extbuf(copy, info + 1, RTE_BAD_IOVA, segment->data_len, info);
	memcpy(info + 1, rte_pktmbuf_mtod(segment, const void *), segment->data_len);
	copy->pkt_len = copy->data_len = segment->data_len;
	return copy;
}

/* A copy of the packet in the EAL's own memory, or NULL. */
static __rte_cold struct rte_mbuf *
copy_packet(const struct rte_mbuf *packet)
{
	struct rte_mbuf *first = copy_segment(packet);

	if (first == NULL)
		return NULL;
	first->ol_flags |= packet->ol_flags & ~VERBS_TX_NOT_OWN_BUFFER;
	first->tx_offload = packet->tx_offload;
	first->vlan_tci = packet->vlan_tci;
	for (const struct rte_mbuf *segment = packet->next; first->nb_segs < packet->nb_segs;
	     segment = segment->next) {
		struct rte_mbuf *copy = copy_segment(segment);

		if (copy == NULL) {
			rte_pktmbuf_free(first);
			return NULL;
		}
		rte_pktmbuf_chain(first, copy);
	}
	return first;
}

int
verbs_tx_gather(struct verbs_txq *txq, struct rte_mbuf *packet, uint32_t skip,
		struct ibv_sge *buffers)
{
	int count = 0, ret = 0;

	for (int left = packet->nb_segs; ret == 0 && left != 0; left--, packet = packet->next) {
		/* This also passes over empty mbufs: to the device, a length of 0 means 2 GiB. */
		if (skip < packet->data_len) {
			buffers[count].addr = rte_pktmbuf_mtod_offset(packet, uintptr_t, skip);
			buffers[count].length = packet->data_len - skip;
			ret = verbs_keys_get(&txq->queue, &txq->keys, packet, &buffers[count++]);
		}
		skip -= RTE_MIN(skip, packet->data_len);
	}
	return ret == 0 ? count : ret == -EXDEV ? -EXDEV : -EFAULT;
}

static int
post_and_list(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	int ret = packet != NULL ? post(txq, packet) : -ENOMEM;

	if (ret != 0)
		return ret;
	txq->mbufs[(txq->posted - 1) & (txq->queue.size - 1)] = packet;
	if (!verbs_tx_is_plain(txq, packet))
		verbs_txq_note_unplain(txq, packet);
	verbs_count_traffic(&txq->queue, 1, verbs_tx_wire_bytes(txq, packet));
	return 0;
}

bool
verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	const char *objection = verbs_tx_objection(txq, packet);
	int ret = objection != NULL ? -EINVAL : post_and_list(txq, packet, post);

	if (unlikely(ret == -EXDEV)) {
		struct rte_mbuf *copy = copy_packet(packet);

		ret = post_and_list(txq, copy, post);
		rte_pktmbuf_free(ret == 0 ? packet : copy);
		if (ret == 0)
			verbs_report_packet(&txq->queue, VERBS_COPIED,
					    "copied a packet out of external memory; call "
					    "rte_dev_dma_map() on that memory to send it in place");
	}
	if (likely(ret == 0 || ret == -EAGAIN))
		return ret == 0;
	if (objection == NULL)
		objection = ret == -EINVAL
				    ? "dropped a frame that the provider refuses; pad it to 18 "
				      "bytes or more"
				    : "dropped a packet whose memory cannot be registered; use "
				      "DPDK's memory or rte_dev_dma_map(), and check `ulimit -l`";
	verbs_report_packet(&txq->queue, ret == -EINVAL ? VERBS_MALFORMED : VERBS_UNREGISTERED,
			    objection);
	verbs_count(&txq->queue, VERBS_ERRORS, 1);
	rte_pktmbuf_free(packet);
	return true;
}

static bool
asks_too_much(const struct verbs_txq *txq, uint64_t flags)
{
	uint64_t asked = flags & RTE_MBUF_F_TX_OFFLOAD_MASK & ~DESCRIPTIVE_FLAGS;
	uint64_t tunnel = flags & RTE_MBUF_F_TX_TUNNEL_MASK;

	if ((asked & ~txq->honoured_flags) != 0 ||
	    (asked & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM)
		return true;
	/* The device finds inner headers by itself, in the tunnels that it knows. */
	return (asked & ~RTE_MBUF_F_TX_VLAN) != 0 && tunnel != 0 &&
	       tunnel != RTE_MBUF_F_TX_TUNNEL_VXLAN && tunnel != RTE_MBUF_F_TX_TUNNEL_GRE;
}

/* The device computes whole checksums, so there is no pseudo-header to prepare: only checks. */
uint16_t
verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		bool unoffered = asks_too_much(queue, packets[i]->ol_flags);

		if (unoffered || verbs_tx_objection(queue, packets[i]) != NULL) {
			rte_errno = unoffered ? ENOTSUP : EINVAL;
			return i;
		}
	}
	return count;
}
