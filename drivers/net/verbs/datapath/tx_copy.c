/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "datapath/tx_copy.h"
#include "queue/txq.h"

static void
free_buffer(void *buffer __rte_unused, void *allocation)
{
	rte_free(allocation);
}

/* An mbuf with a pinned buffer cannot take another. */
static struct rte_mempool *
find_pool(const struct rte_mbuf *packet)
{
	const struct rte_mbuf *segment = packet;

	for (int left = packet->nb_segs; left != 0; left--, segment = segment->next) {
		if ((rte_pktmbuf_priv_flags(segment->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) ==
		    0)
			return segment->pool;
	}
	return NULL;
}

/* The pool may have no data room at all, so the bytes go into a buffer of their own. */
static struct rte_mbuf *
copy_segment(struct rte_mempool *pool, const struct rte_mbuf *segment)
{
	const uint16_t length = segment->data_len;
	struct rte_mbuf *copy = rte_pktmbuf_alloc(pool);
	struct rte_mbuf_ext_shared_info *info;

	if (copy == NULL)
		return NULL;
	info = rte_malloc("net_verbs copy", sizeof(*info) + length, 0);
	if (info == NULL) {
		rte_pktmbuf_free(copy);
		return NULL;
	}

	info->free_cb = free_buffer;
	info->fcb_opaque = info;
	rte_mbuf_ext_refcnt_set(info, 1);
	rte_pktmbuf_attach_extbuf(copy, info + 1, RTE_BAD_IOVA, length, info);
	memcpy(copy->buf_addr, rte_pktmbuf_mtod(segment, const void *), length);
	copy->data_len = length;
	copy->pkt_len = length;
	return copy;
}

int
verbs_tx_copy(const struct rte_mbuf *packet, struct rte_mbuf **copy)
{
	struct rte_mempool *pool = find_pool(packet);
	const struct rte_mbuf *segment = packet;
	struct rte_mbuf *first;

	if (pool == NULL)
		return -EFAULT;
	first = copy_segment(pool, segment);
	if (first == NULL)
		return -ENOMEM;
	while (first->nb_segs < packet->nb_segs) {
		struct rte_mbuf *next;

		segment = segment->next;
		next = copy_segment(pool, segment);
		if (next == NULL) {
			rte_pktmbuf_free(first);
			return -ENOMEM;
		}
		rte_pktmbuf_chain(first, next);
	}
	first->ol_flags |= packet->ol_flags & ~VERBS_TX_NOT_OWN_BUFFER;
	first->tx_offload = packet->tx_offload;
	first->vlan_tci = packet->vlan_tci;
	rte_mbuf_dynfield_copy(first, packet);
	*copy = first;
	return 0;
}
