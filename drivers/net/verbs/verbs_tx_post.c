/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts a packet that is off the straight path: as it is, as a copy, or not at all. */

#include <rte_malloc.h>

#include "verbs_control.h"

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
