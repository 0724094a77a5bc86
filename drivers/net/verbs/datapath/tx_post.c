/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/tx_check.h"
#include "datapath/tx_post.h"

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

	/* An mbuf with a pinned buffer cannot take another. */
	if ((rte_pktmbuf_priv_flags(segment->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		return NULL;
	copy = rte_pktmbuf_alloc(segment->pool);
	if (copy == NULL)
		return NULL;
	info = rte_malloc("net_verbs copy", sizeof(*info) + segment->data_len, 0);
	if (info == NULL) {
		rte_pktmbuf_free(copy);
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

/* A copy of the packet in the EAL's own memory, or NULL. */
static struct rte_mbuf *
copy_packet(const struct rte_mbuf *packet)
{
	struct rte_mbuf *first = copy_segment(packet);
	const struct rte_mbuf *segment = packet;

	if (first == NULL)
		return NULL;
	first->ol_flags |= packet->ol_flags & ~VERBS_TX_NOT_OWN_BUFFER;
	first->tx_offload = packet->tx_offload;
	first->vlan_tci = packet->vlan_tci;
	while (first->nb_segs < packet->nb_segs) {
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
	int count = 0;

	for (int left = packet->nb_segs; left != 0; left--, segment = segment->next) {
		struct ibv_sge *buffer = &buffers[count];
		int ret;

		/* This also passes over empty mbufs: to the device, a length of 0 means 2 GiB. */
		if (skip >= segment->data_len) {
			skip -= segment->data_len;
			continue;
		}
		buffer->addr = rte_pktmbuf_mtod_offset(segment, uintptr_t, skip);
		buffer->length = segment->data_len - skip;
		ret = verbs_lkeys_get(&txq->queue, &txq->lkeys, segment, buffer);
		if (unlikely(ret != 0))
			return ret == -EXDEV ? -EXDEV : -EFAULT;
		skip = 0;
		count++;
	}
	return count;
}

static int
post_and_list(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	int ret = post(txq, packet);

	if (ret != 0)
		return ret;
	txq->mbufs[(txq->posted - 1) & (txq->queue.size - 1)] = packet;
	if (!verbs_tx_can_fast_free(txq, packet))
		verbs_txq_note_slow_free(txq, packet);
	verbs_count_traffic(&txq->queue, 1, verbs_tx_wire_bytes(txq, packet));
	return 0;
}

/* Frees the packet if its copy went. */
static __rte_cold int
post_copy(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	struct rte_mbuf *copy = copy_packet(packet);
	int ret;

	if (copy == NULL)
		return -ENOMEM;
	ret = post_and_list(txq, copy, post);
	if (ret != 0) {
		rte_pktmbuf_free(copy);
		return ret;
	}
	rte_pktmbuf_free(packet);
	verbs_report_packet(&txq->queue, VERBS_COPIED,
			    "copied a packet out of external memory; call rte_dev_dma_map() on "
			    "that memory to send it in place");
	return 0;
}

static __rte_cold void
drop(struct verbs_txq *txq, struct rte_mbuf *packet, enum verbs_counter kind, const char *why)
{
	verbs_report_packet(&txq->queue, kind, why);
	verbs_count(&txq->queue, VERBS_ERRORS, 1);
	rte_pktmbuf_free(packet);
}

bool
verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	const char *objection = verbs_tx_objection(txq, packet);
	int ret;

	if (unlikely(objection != NULL)) {
		drop(txq, packet, VERBS_MALFORMED, objection);
		return true;
	}
	ret = post_and_list(txq, packet, post);
	if (unlikely(ret == -EXDEV))
		ret = post_copy(txq, packet, post);

	if (likely(ret == 0))
		return true;
	if (ret == -EAGAIN)
		return false;
	if (ret == -EINVAL)
		drop(txq, packet, VERBS_MALFORMED,
		     "dropped a frame that the provider refuses; pad it to 18 bytes or more");
	else
		drop(txq, packet, VERBS_UNREGISTERED,
		     "dropped a packet whose memory cannot be registered; use DPDK's memory or "
		     "rte_dev_dma_map(), and check `ulimit -l`");
	return true;
}
