/* SPDX-License-Identifier: BSD-3-Clause */

/* Fits an Rx queue to its port, and keeps the books of its mbufs. */

#include "verbs_control.h"

#define LAYOUT_SAMPLE 64

/* The distance from each mbuf to its data, or 0 if the buffers lie elsewhere. */
static uint32_t
data_distance(struct rte_mempool *pool)
{
	uint32_t distance = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(pool);
	const struct rte_mempool_objhdr *at = STAILQ_FIRST(&pool->elt_list);

	for (int i = 0; at != NULL && i < LAYOUT_SAMPLE; i++, at = STAILQ_NEXT(at, next)) {
		if (((const struct rte_mbuf *)(at + 1))->buf_addr != RTE_PTR_ADD(at + 1, distance))
			return 0;
	}
	return distance + RTE_PKTMBUF_HEADROOM;
}

static int
apply_offloads(const struct verbs_port *port, struct verbs_rxq *rxq, uint64_t offloads)
{
	rxq->checksums = ((offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) != 0 ? VERBS_CHECK_IPV4 : 0) |
			 ((offloads & RTE_ETH_RX_OFFLOAD_TCP_CKSUM) != 0 ? VERBS_CHECK_TCP : 0) |
			 ((offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM) != 0 ? VERBS_CHECK_UDP : 0);
	rxq->blank = (struct verbs_rx_fields){
		.data_off = RTE_PKTMBUF_HEADROOM, .refcnt = 1, .nb_segs = 1, .port = port->id};
	rxq->timestamp_offset = -1;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0) {
		if (rte_mbuf_dyn_rx_timestamp_register(&rxq->timestamp_offset,
						       &rxq->blank.ol_flags) != 0)
			return VERBS_FAIL(port, queue, rte_errno,
					  "mbufs have no room left for a timestamp; register fewer "
					  "dynamic fields, or turn that offload off");
		verbs_gate_set(&rxq->queue, VERBS_GATE_EXTRAS, true);
	}
	if ((offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH) != 0)
		rxq->blank.ol_flags |= RTE_MBUF_F_RX_RSS_HASH;
	if ((rte_pktmbuf_priv_flags(rxq->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		rxq->blank.ol_flags |= RTE_MBUF_F_EXTERNAL;
	return 0;
}

int
verbs_rxq_fit(struct verbs_port *port, struct verbs_rxq *rxq)
{
	unsigned int mtu = port->dev->data->mtu, frame = mtu + VERBS_FRAME_OVERHEAD;
	unsigned int segments = rte_align32pow2((frame + rxq->room - 1) / rxq->room);
	unsigned int most = port->shared->caps.max_rx_segments;
	struct verbs_key whole = {0};
	int ret;

	verbs_queue_take_offloads(port, &rxq->queue);
	if (segments > 1 && (rxq->record.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) == 0)
		return VERBS_FAIL(port, queue, EINVAL,
				  "an MTU of %u needs %u bytes, but the mbufs of %s hold %u; use a "
				  "data room of %u%s",
				  mtu, frame, rxq->pool->name, rxq->room,
				  frame + RTE_PKTMBUF_HEADROOM,
				  most > 1 ? ", or turn on the SCATTER offload" : "");
	if (segments > most)
		return VERBS_FAIL(port, queue, EINVAL,
				  "an MTU of %u needs more than %u mbufs of %u bytes, the most "
				  "that the device chains; use larger mbufs",
				  mtu, most, rxq->room);
	ret = apply_offloads(port, rxq, rxq->record.offloads)
		      ?: verbs_memory_add_pool(port, rxq->pool, &whole);
	if (ret != 0)
		return ret;
	rxq->record.attached &= segments == rxq->segments;
	rxq->segments = segments;
	rxq->wqes = rxq->queue.size / segments;
	rxq->refill_batch = RTE_MAX(RTE_MIN(rxq->wanted_batch, rxq->wqes / 4), 1);
	rxq->lkey = whole.lkey;
	rxq->data_distance = whole.end != 0 ? data_distance(rxq->pool) : 0;
	verbs_gate_set(&rxq->queue, VERBS_GATE_SCATTER, segments > 1);
	return 0;
}

void
verbs_rxq_discard(struct verbs_rxq *rxq)
{
	struct rte_mbuf **mbufs = &rxq->mbufs[(rxq->consumed++ & (rxq->wqes - 1)) * rxq->segments];

	for (unsigned int i = 0; i < rxq->segments; i++) {
		if (mbufs[i] != NULL)
			rte_mempool_put(rxq->pool, mbufs[i]);
		mbufs[i] = NULL;
	}
}

void
verbs_rxq_reclaim(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = VERBS_RXQ(queue);
	uint32_t outstanding = rxq->posted - rxq->consumed;

	verbs_count(queue, VERBS_FLUSHED, outstanding);
	for (uint32_t left = rxq->segments > 1 ? rxq->wqes : outstanding; left != 0; left--)
		verbs_rxq_discard(rxq);
	/* With one segment, delivered mbufs are still listed. */
	memset(rxq->mbufs, 0, queue->size * sizeof(rxq->mbufs[0]));
	rxq->posted = rxq->consumed = rxq->session.left = 0;
	rxq->cq_in_doubt = false;
}

unsigned int
verbs_rxq_allocate(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int count)
{
	unsigned int taken = 0;

	if (likely(rte_mempool_get_bulk(rxq->pool, (void **)mbufs, count) == 0)) {
		rxq->starved = false;
		return count;
	}
	/* A pool with less than a batch left must still keep the queue going. */
	while (taken < count && rte_mempool_get(rxq->pool, (void **)&mbufs[taken]) == 0)
		taken++;
	/* Counted once, not at every poll: applications add this to their drops. */
	if (!rxq->starved)
		verbs_count(&rxq->queue, VERBS_NO_MBUF, count - taken);
	rxq->starved = taken < count;
	return taken;
}

unsigned int
verbs_rxq_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int wqes)
{
	for (unsigned int i = 0; i < wqes * rxq->segments; i++) {
		struct rte_mbuf *mbuf = mbufs[i];

		if (mbuf == NULL && verbs_rxq_allocate(rxq, &mbuf, 1) == 0)
			return i / rxq->segments;
		mbufs[i] = mbuf;
	}
	return wqes;
}

void
verbs_rxq_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs)
{
	struct rte_mbuf *packet = mbufs[0], *last = packet;
	uint32_t left = packet->pkt_len;

	mbufs[0] = NULL;
	for (unsigned int i = 1; i < rxq->segments && left > rxq->room; i++) {
		last->data_len = rxq->room;
		left -= rxq->room;
		last->next = mbufs[i];
		last = mbufs[i];
		mbufs[i] = NULL;
		verbs_rx_store(last, &rxq->blank);
		last->ol_flags &= RTE_MBUF_F_EXTERNAL;
		packet->nb_segs++;
	}
	last->data_len = left;
}

bool
verbs_rxq_failure(struct verbs_rxq *rxq, enum verbs_counter kind, uint32_t vendor_syndrome,
		  const void *completion, size_t size)
{
	struct verbs_queue *queue = &rxq->queue;
	bool error = VERBS_IS_ERROR_STATUS(kind);
	bool took_wqe = (error || kind == VERBS_OPCODE_RESP_WR_IMM) && rxq->consumed != rxq->posted;

	if (took_wqe)
		verbs_rxq_discard(rxq);
	verbs_count(queue, VERBS_FLUSHED, kind == VERBS_ERROR_FLUSH && took_wqe);
	verbs_count(queue, VERBS_ERRORS, kind != VERBS_ERROR_FLUSH);
	/* We asked for it, or it follows an error that has been reported. */
	if (kind == VERBS_ERROR_FLUSH && rxq->record.device_in_error)
		return false;
	verbs_report_completion(queue, kind, vendor_syndrome, completion, size);
	/* A UD queue, which has a spill for that reason, does not survive even a length error. */
	if (took_wqe && ((kind == VERBS_ERROR_LOCAL_LENGTH && rxq->spill.length == 0) ||
			 kind == VERBS_OPCODE_RESP_WR_IMM))
		return true;
	verbs_queue_fail(queue, error);
	return false;
}
