/* SPDX-License-Identifier: BSD-3-Clause */

/* Which packets a Tx queue can send, and what becomes of the others. */

#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_tcp.h>

#include "verbs_report.h"
#include "verbs_txq.h"

#define MIN_TSO_HEADER                                                                             \
	(RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) + sizeof(struct rte_tcp_hdr))

/* Flags that only describe the packet, and ask nothing of the device. */
#define DESCRIPTIVE_FLAGS                                                                          \
	(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_OUTER_IPV4 |                      \
	 RTE_MBUF_F_TX_OUTER_IPV6 | RTE_MBUF_F_TX_TUNNEL_MASK)

static const char *
chain_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const struct rte_mbuf *segment = packet;
	uint32_t length = 0;

	if (packet->nb_segs > txq->max_segments)
		return "dropped a chain of more mbufs than tx_desc_lim.nb_seg_max; linearize it";
	/* Like the fast paths, go by data_len alone when there is one mbuf. */
	if (packet->nb_segs == 1)
		return NULL;
	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		if (segment == NULL)
			return "dropped a chain that is shorter than its nb_segs; mend the count";
		length += segment->data_len;
	}
	if (segment != NULL || length != packet->pkt_len)
		return "dropped a chain that disagrees with its nb_segs or pkt_len; mend them";
	return NULL;
}

static const char *
tso_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet, uint32_t length)
{
	uint32_t header = verbs_tso_header_length(packet);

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
	uint32_t length = packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
	const char *objection = chain_objection(txq, packet);

	if (objection != NULL)
		return objection;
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

void
verbs_tx_drop(struct verbs_txq *txq, struct rte_mbuf *packet, enum verbs_counter kind,
	      const char *why)
{
	verbs_report_packet(&txq->queue, kind, why);
	verbs_count(&txq->queue, VERBS_ERRORS, 1);
	rte_pktmbuf_free(packet);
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
	struct rte_mbuf_ext_shared_info *info;
	struct rte_mbuf *copy;

	if ((rte_pktmbuf_priv_flags(segment->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		return NULL;
	copy = rte_pktmbuf_alloc(segment->pool);
	info = rte_malloc("net_verbs copy", sizeof(*info) + segment->data_len, 0);
	if (copy == NULL || info == NULL) {
		rte_pktmbuf_free(copy);
		rte_free(info);
		return NULL;
	}
	info->free_cb = free_copy;
	info->fcb_opaque = info;
	rte_mbuf_ext_refcnt_set(info, 1);
	rte_pktmbuf_attach_extbuf(copy, info + 1, RTE_BAD_IOVA, segment->data_len, info);
	memcpy(info + 1, rte_pktmbuf_mtod(segment, const void *), segment->data_len);
	copy->data_len = segment->data_len;
	copy->pkt_len = segment->data_len;
	return copy;
}

struct rte_mbuf *
verbs_tx_copy(const struct rte_mbuf *packet)
{
	struct rte_mbuf *first = copy_segment(packet);
	const struct rte_mbuf *segment = packet;

	if (first == NULL)
		return NULL;
	first->ol_flags |= packet->ol_flags & ~VERBS_TX_NOT_OWN_BUFFER;
	first->tx_offload = packet->tx_offload;
	first->vlan_tci = packet->vlan_tci;
	for (unsigned int i = 1; i < packet->nb_segs; i++) {
		struct rte_mbuf *copy;

		segment = segment->next;
		copy = copy_segment(segment);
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
	struct rte_mbuf *segment = packet;
	struct ibv_sge *buffer = buffers;

	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		int ret;

		if (skip >= segment->data_len) {
			skip -= segment->data_len;
			continue;
		}
		buffer->addr = rte_pktmbuf_mtod_offset(segment, uintptr_t, skip);
		buffer->length = segment->data_len - skip;
		ret = verbs_keys_get(&txq->queue, &txq->keys, segment, buffer->addr, buffer->length,
				     &buffer->lkey);
		if (ret != 0)
			return ret == -EXDEV ? -EXDEV : -EFAULT;
		skip = 0;
		buffer++;
	}
	return (int)(buffer - buffers);
}

static int
post_copy(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	struct rte_mbuf *copy = verbs_tx_copy(packet);
	int ret = copy != NULL ? post(txq, copy) : -ENOMEM;

	if (ret != 0) {
		rte_pktmbuf_free(copy);
		return ret;
	}
	verbs_report_packet(
		&txq->queue, VERBS_COPIED,
		"copied a packet out of external memory; call rte_dev_dma_map() on that "
		"memory to send it in place");
	rte_pktmbuf_free(packet);
	return 0;
}

bool
verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	const char *objection = verbs_tx_objection(txq, packet);
	int ret = objection != NULL ? -EINVAL : post(txq, packet);

	if (unlikely(ret == -EXDEV))
		ret = post_copy(txq, packet, post);
	if (unlikely(ret == -EINVAL))
		verbs_tx_drop(txq, packet, VERBS_MALFORMED,
			      objection != NULL ? objection
						: "dropped a frame that the provider refuses; pad "
						  "it to 18 bytes or more");
	else if (unlikely(ret != 0 && ret != -EAGAIN))
		verbs_tx_drop(
			txq, packet, VERBS_UNREGISTERED,
			"dropped a packet whose memory cannot be registered; use DPDK's memory "
			"or rte_dev_dma_map(), and check `ulimit -l`");
	return ret != -EAGAIN;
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
