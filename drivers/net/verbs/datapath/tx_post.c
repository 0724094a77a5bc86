/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/tx_post.h"
#include "datapath/tx_check.h"
#include "datapath/tx_copy.h"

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

/* Frees the packet if its copy went. While no copy can be made, the packet has to wait. */
static __rte_cold int
post_copy(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post)
{
	struct rte_mbuf *copy;
	int ret = verbs_tx_copy(packet, &copy);

	if (ret == -ENOMEM) {
		verbs_report_packet(&txq->queue, VERBS_COPY_WAITS,
				    "stopped a burst short, since its next packet must be copied "
				    "and its pool or DPDK's heap is empty; enlarge them, or call "
				    "rte_dev_dma_map() on external memory");
		return -EAGAIN;
	}
	if (ret != 0)
		return ret;
	/* The copy may lie in pages that were freed, and mapped anew, since the burst began. */
	verbs_lkeys_refresh(&txq->lkeys);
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
		     "dropped a frame that the provider refuses; pad it to 60 bytes or more");
	else
		drop(txq, packet, VERBS_UNREGISTERED,
		     "dropped a packet whose memory cannot be registered; use DPDK's memory or "
		     "rte_dev_dma_map(), and check `ulimit -l`");
	return true;
}
