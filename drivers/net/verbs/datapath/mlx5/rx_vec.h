/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The body of every vector Rx burst; rx_vec_cq.h says what to include first. Whatever is rare is
 * left to rx.c, one packet at a time, and so are queues with chained mbufs or LRO.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_VEC_H
#define VERBS_DATAPATH_MLX5_RX_VEC_H

#include "datapath/mlx5/rx_vec_cq.h"
#include "datapath/mlx5/rx_vec_strided.h"

/* Takes one batch, and returns its count of packets. *wrapped says that a ring's end ended it. */
static __rte_always_inline size_t
verbs_rx_vec_take_batch(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, size_t limit,
			bool *wrapped, bool general, bool enhanced)
{
	struct verbs_rxq *base = &rxq->base;
	const uint32_t wqe = base->consumed & (base->wqes - 1);
	const uint32_t to_ends = RTE_MIN(base->wqes - wqe, verbs_rx_vec_entries_to_end(&rxq->cq));
	const uint32_t most = RTE_MIN(to_ends, verbs_rxq_outstanding(base));
	struct verbs_rx_cursor at =
		verbs_rx_vec_begin(rxq, packets, RTE_MIN(limit, most), general, enhanced);

	at.mbufs = &base->mbufs[wqe];
	at.wqes = &rxq->rq[wqe];
	verbs_rx_vec_consume(rxq, &at);
	*wrapped = at.done == to_ends;
	base->consumed += at.done;
	verbs_rx_vec_finish(base, &at, at.done, 0);
	return at.done;
}

/* Takes mbufs straight out of the core's mempool cache, or else gets them into `ring`. Or NULL. */
static __rte_always_inline void *const *
verbs_rx_vec_allocate(struct rte_mempool *pool, struct rte_mbuf **ring, uint32_t count)
{
	struct rte_mempool_cache *cache = rte_mempool_default_cache(pool, rte_lcore_id());

	if (likely(VERBS_MAY_READ_POOL_CACHE && cache != NULL && cache->len >= count)) {
		cache->len -= count;
		return &cache->objs[cache->len];
	}
	if (unlikely(rte_mempool_get_bulk(pool, (void **)ring, count) != 0))
		return NULL;
	return (void *const *)ring;
}

/* Never reads an mbuf. Leaves an unusual pool, count or drought to rx.c. */
static __rte_noinline void
verbs_rx_vec_refill(struct verbs_mlx5_rxq *rxq, uint32_t count)
{
	struct verbs_rxq *base = &rxq->base;
	const size_t first = base->posted & (base->wqes - 1);
	struct rte_mbuf **ring = &base->mbufs[first];
	void *const *mbufs = NULL;

	if (likely(base->data_offset != 0 && count % VERBS_VEC_POST_STEP == 0 &&
		   first + count <= base->wqes))
		mbufs = verbs_rx_vec_allocate(base->pool, ring, count);
	if (unlikely(mbufs == NULL)) {
		verbs_mlx5_rx_refill(&base->queue);
		return;
	}
	verbs_vec_post(base, ring, &rxq->rq[first], mbufs, count);
	base->starved = false;
	base->posted += count;
	verbs_mlx5_rx_ring(rxq);
}

static __rte_always_inline uint16_t
verbs_rx_vec_receive(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit,
		     bool general, bool enhanced)
{
	size_t taken = 0;
	uint32_t due;

	for (;;) {
		bool wrapped;

		taken += verbs_rx_vec_take_batch(rxq, &packets[taken], limit - taken, &wrapped,
						 general, enhanced);
		if (likely(taken == limit) || !verbs_rx_has_completions(rxq, enhanced))
			break;
		if (wrapped)
			continue;
		taken += verbs_mlx5_rx_take(rxq, &packets[taken], 1);
		if (verbs_queue_is_blocked(&rxq->base.queue))
			return taken;
	}
	due = verbs_rxq_refill_due(&rxq->base);
	if (due != 0)
		verbs_rx_vec_refill(rxq, due);
	return taken;
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_simple(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, false, false);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_general(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, true, false);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_simple_enhanced(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets,
				     uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, false, true);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_general_enhanced(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets,
				      uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, true, true);
}

static __rte_always_inline bool
verbs_rx_vec_is_idle(const struct verbs_mlx5_rxq *rxq, bool enhanced)
{
	return !verbs_rx_has_completions(rxq, enhanced) &&
	       likely(verbs_rxq_refill_due(&rxq->base) == 0);
}

static __rte_always_inline bool
verbs_rx_vec_is_general(const struct verbs_mlx5_rxq *rxq, uint8_t flags)
{
	return (flags & VERBS_QUEUE_RX_METADATA) != 0 ||
	       rxq->cq.stride != sizeof(struct verbs_cqe) || rxq->mini_format != VERBS_MINI_HASH;
}

/* Apart from the four above, so that an empty poll saves no registers. */
static __rte_always_inline uint16_t
verbs_rx_vec_burst(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	const uint8_t flags = verbs_queue_flags(&rxq->base.queue);
	const uint8_t others = flags & ~VERBS_QUEUE_RX_METADATA;

	if (others == 0) {
		if (verbs_rx_vec_is_idle(rxq, false))
			return 0;
		if (verbs_rx_vec_is_general(rxq, flags))
			return verbs_rx_vec_receive_general(rxq, packets, limit);
		return verbs_rx_vec_receive_simple(rxq, packets, limit);
	}
	if (others != VERBS_QUEUE_RX_ENHANCED) {
		if (verbs_strided_vec_suits(flags))
			return verbs_strided_vec_burst(rxq, packets, limit);
		return verbs_mlx5_rx_burst(rxq, packets, limit);
	}
	if (verbs_rx_vec_is_idle(rxq, true))
		return 0;
	if (verbs_rx_vec_is_general(rxq, flags))
		return verbs_rx_vec_receive_general_enhanced(rxq, packets, limit);
	return verbs_rx_vec_receive_simple_enhanced(rxq, packets, limit);
}

#endif
