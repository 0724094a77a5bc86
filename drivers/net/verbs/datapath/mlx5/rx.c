/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/lro.h"
#include "datapath/mlx5/rx_shared.h"
#include "datapath/mlx5/rx_strided.h"
#include "datapath/rx_fixup.h"

/* Makes a packet of the oldest WQE, and consumes that. */
static __rte_always_inline struct rte_mbuf *
deliver(struct verbs_mlx5_rxq *rxq, const struct verbs_rx_fields *fields, uint32_t mark,
	rte_be32_t hash, rte_be32_t length)
{
	struct verbs_rxq *base = &rxq->base;
	const uint32_t wqe = base->consumed & (base->wqes - 1);
	struct rte_mbuf **mbufs = &base->mbufs[wqe * base->segments];
	struct rte_mbuf *packet = mbufs[0];

	verbs_mlx5_rx_prefetch(packet, base->prefetch_offset, &rxq->rq[wqe * base->segments]);
	verbs_mlx5_rx_fill(packet, fields, mark, hash, length);
	if (unlikely(base->segments > 1))
		verbs_rxq_chain(base, mbufs);
	base->consumed++;
	return packet;
}

static bool
discard_wqe(struct verbs_mlx5_rxq *rxq, const struct verbs_failure *failure,
	    uint32_t byte_count __rte_unused)
{
	return verbs_rxq_note_failure(&rxq->base, failure);
}

bool
verbs_mlx5_rx_consume_failure(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
{
	return verbs_rx_consume_failure(rxq, cqe, verbs_rxq_outstanding(&rxq->base), discard_wqe);
}

/* Passes over failures that the queue survives. NULL if none waits, or the queue has failed. */
static __rte_always_inline struct verbs_cqe *
next_deliverable(struct verbs_mlx5_rxq *rxq, bool enhanced)
{
	for (;;) {
		struct verbs_cqe *cqe = verbs_rx_peek(rxq, rxq->cq.index, enhanced);
		const uint32_t room = verbs_rxq_outstanding(&rxq->base);

		if (cqe == NULL || likely(verbs_rx_is_deliverable(rxq, cqe, room, enhanced)))
			return cqe;
		if (!verbs_mlx5_rx_consume_failure(rxq, cqe))
			return NULL;
	}
}

/* What a queue has beyond the basic layout with hashes. The plainest loop has constants here. */
struct style {
	enum verbs_mini_format mini_format;
	bool enhanced;
	bool lro;
};

static struct style
style_of(const struct verbs_mlx5_rxq *rxq)
{
	return (struct style){
		.mini_format = rxq->mini_format,
		.enhanced = rxq->cq.enhanced,
		.lro = (verbs_queue_flags(&rxq->base.queue) & VERBS_QUEUE_RX_LRO) != 0,
	};
}

static __rte_always_inline struct rte_mbuf *
take_uncompressed(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe, struct style style)
{
	struct verbs_rx_fields fields;
	struct rte_mbuf *packet;
	uint32_t mark;

	verbs_rx_parse_cqe(&rxq->base, cqe, VERBS_MINI_HASH, &fields, &mark);
	packet = deliver(rxq, &fields, mark, cqe->hash, cqe->length);
	verbs_rx_stamp(&rxq->base, packet, be64toh(cqe->timestamp));
	if (style.lro)
		verbs_lro_finish_if_merged(packet, cqe);
	verbs_rx_take_cqe(rxq, cqe, style.enhanced);
	return packet;
}

static __rte_always_inline struct rte_mbuf *
take_compressed(struct verbs_mlx5_rxq *rxq, struct style style)
{
	const struct verbs_mini_cqe *mini = verbs_rx_take_mini(rxq, style.enhanced);
	const struct verbs_rx_session *session = &rxq->session;
	struct rte_mbuf *packet =
		deliver(rxq, &session->fields, session->mark, mini->hash, mini->length);

	if (style.mini_format != VERBS_MINI_HASH)
		verbs_mlx5_rx_fill_from_mini(rxq, packet, mini);
	return packet;
}

/* NULL if none waits, or if the queue has failed. */
static __rte_always_inline struct rte_mbuf *
take_one(struct verbs_mlx5_rxq *rxq, struct style style)
{
	struct verbs_cqe *cqe;

	if (rxq->session.left != 0)
		return take_compressed(rxq, style);
	cqe = next_deliverable(rxq, style.enhanced);
	if (cqe == NULL)
		return NULL;
	if (!verbs_cqe_is_compressed(cqe))
		return take_uncompressed(rxq, cqe, style);
	verbs_rx_open_session(rxq, rxq->cq.index, style.mini_format, style.enhanced);
	return take_compressed(rxq, style);
}

static __rte_always_inline uint16_t
take(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit, struct style style)
{
	struct verbs_rx_summary summary = verbs_rx_summary_empty();
	uint32_t taken;

	for (taken = 0; taken < limit; taken++) {
		struct rte_mbuf *packet = take_one(rxq, style);

		if (packet == NULL)
			break;
		packets[taken] = packet;
		verbs_rx_summary_add(&summary, packet);
	}
	verbs_rx_finish(&rxq->base, packets, taken, &summary);
	return taken;
}

static __rte_noinline uint16_t
take_in_any_style(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return take(rxq, packets, limit, style_of(rxq));
}

uint16_t
verbs_mlx5_rx_take(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	const uint8_t flags = verbs_queue_flags(&rxq->base.queue);

	if ((flags & (VERBS_QUEUE_RX_ENHANCED | VERBS_QUEUE_RX_LRO)) != 0 ||
	    rxq->mini_format != VERBS_MINI_HASH)
		return take_in_any_style(rxq, packets, limit);
	return take(rxq, packets, limit, (struct style){.mini_format = VERBS_MINI_HASH});
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	return verbs_mlx5_rx_post(rxq, mbufs, wqes, 0, 1);
}

void
verbs_mlx5_rx_refill(struct verbs_queue *queue)
{
	if (verbs_rxq_refill(verbs_rxq_of(queue), UINT32_MAX, post))
		verbs_mlx5_rx_ring(verbs_mlx5_rxq_of(queue));
}

uint16_t
verbs_mlx5_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	const uint8_t unusual =
		VERBS_QUEUE_BLOCKED | VERBS_QUEUE_RX_STRIDED | VERBS_QUEUE_RX_SHARED;
	const uint8_t flags = verbs_queue_flags(queue);
	struct verbs_mlx5_rxq *rxq = queue;
	uint16_t taken;

	if (unlikely((flags & unusual) != 0)) {
		if ((flags & VERBS_QUEUE_RX_STRIDED) != 0)
			return verbs_strided_rx_burst(queue, packets, limit);
		if ((flags & VERBS_QUEUE_RX_SHARED) != 0)
			return verbs_shared_rx_burst(queue, packets, limit);
		if (!verbs_queue_try_recovery(queue))
			return 0;
	}
	taken = verbs_mlx5_rx_take(rxq, packets, limit);
	if (!verbs_queue_is_blocked(queue) && verbs_rxq_refill_due(&rxq->base) != 0)
		verbs_mlx5_rx_refill(queue);
	return taken;
}

bool
verbs_mlx5_rx_drain(struct verbs_queue *queue)
{
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);

	for (uint32_t i = 0; i < rxq->cq.size && !rxq->cq_in_doubt; i++) {
		const uint32_t index_before = rxq->cq.index;
		struct rte_mbuf *packet = take_one(rxq, style_of(rxq));

		if (rxq->cq.index == index_before)
			break;
		if (packet != NULL) {
			verbs_count(queue, VERBS_UNREAD, 1);
			rte_pktmbuf_free(packet);
		}
	}
	verbs_cq_release(&rxq->cq);
	return verbs_rxq_outstanding(&rxq->base) == 0 || rxq->cq_in_doubt;
}

uint32_t
verbs_mlx5_rx_waiting(const struct verbs_mlx5_rxq *rxq, uint32_t limit)
{
	if (verbs_queue_is_blocked(&rxq->base.queue))
		return 0;
	return verbs_rx_count_waiting(rxq, verbs_rxq_outstanding(&rxq->base), limit);
}

static const struct verbs_mlx5_rxq *
ring_of(const struct verbs_queue *queue)
{
	if (unlikely((verbs_queue_flags(queue) & VERBS_QUEUE_RX_SHARED) != 0))
		return verbs_shared_rx_ring_of(queue);
	return verbs_mlx5_rxq_of(queue);
}

verbs_queue_count_t
verbs_mlx5_rx_queue_count(void *queue)
{
	const struct verbs_mlx5_rxq *rxq = ring_of(queue);

	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_STRIDED) != 0)
		return verbs_strided_rx_waiting(queue, rxq->base.queue.size);
	return verbs_mlx5_rx_waiting(rxq, UINT32_MAX) * rxq->base.segments;
}

int
verbs_mlx5_rx_descriptor_status(void *queue, uint16_t offset)
{
	const struct verbs_mlx5_rxq *rxq = ring_of(queue);
	const uint32_t wqe = offset / rxq->base.segments;

	if (offset >= rxq->base.queue.size)
		return -EINVAL;
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_STRIDED) != 0)
		return verbs_strided_rx_descriptor_status(queue, offset);
	if (wqe >= verbs_rxq_outstanding(&rxq->base))
		return RTE_ETH_RX_DESC_UNAVAIL;
	if (verbs_mlx5_rx_waiting(rxq, wqe + 1) > wqe)
		return RTE_ETH_RX_DESC_DONE;
	return RTE_ETH_RX_DESC_AVAIL;
}
