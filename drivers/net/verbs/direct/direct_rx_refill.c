/* SPDX-License-Identifier: BSD-3-Clause */

/* Posts receive buffers, from any kind of pool. */

#include "direct_rx.h"

/* For the usual pool, whose mbufs need not be read. */
static void
post_by_distance(struct verbs_rxq *rxq, uint32_t first, uint32_t count)
{
	const rte_be64_t length_and_key = rte_cpu_to_be_64((uint64_t)rxq->room << 32 | rxq->lkey);
	rte_be64_t *words = (rte_be64_t *)&rxq->rq.segments[first];
	struct rte_mbuf *const *mbufs = &rxq->mbufs[first];
	const uintptr_t distance = rxq->data_distance;

	for (size_t i = 0; i < count; i++) {
		words[2 * i] = length_and_key;
		words[2 * i + 1] = rte_cpu_to_be_64((uintptr_t)mbufs[i] + distance);
	}
}

/* Returns how many buffers have a key. */
static uint32_t
post_by_lookup(struct verbs_rxq *rxq, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = rxq->mbufs[first + i];
		uintptr_t address = (uintptr_t)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM;
		uint32_t lkey;

		if (verbs_keys_get(&rxq->queue, &rxq->keys, mbuf, address, rxq->room, &lkey) != 0)
			return i;
		mlx5dv_set_data_seg(&rxq->rq.segments[first + i], rxq->room, lkey, address);
	}
	return count;
}

/* Fills consecutive slots. Returns how many; the others are left empty. */
static uint32_t
fill_slots(struct verbs_rxq *rxq, uint32_t first, uint32_t count)
{
	uint32_t taken = verbs_rxq_allocate(rxq, &rxq->mbufs[first], count);
	uint32_t filled = taken;

	if (likely(rxq->data_distance != 0))
		post_by_distance(rxq, first, taken);
	else
		filled = post_by_lookup(rxq, first, taken);
	if (unlikely(filled < count)) {
		if (filled < taken)
			rte_mempool_put_bulk(rxq->pool, (void **)&rxq->mbufs[first + filled],
					     taken - filled);
		memset(&rxq->mbufs[first + filled], 0, (count - filled) * sizeof(rxq->mbufs[0]));
	}
	return filled;
}

/* A packet took the first mbufs of this WQE, and an earlier refill may have replaced some. */
static bool
fill_gaps(struct verbs_rxq *rxq, uint32_t wqe)
{
	for (uint32_t slot = wqe * rxq->segments; slot < (wqe + 1) * rxq->segments; slot++) {
		if (rxq->mbufs[slot] == NULL && fill_slots(rxq, slot, 1) == 0)
			return false;
	}
	return true;
}

void
verbs_rx_refill(struct verbs_rxq *rxq, uint32_t wqes)
{
	uint32_t before = rxq->posted;
	uint32_t end = before + wqes;

	verbs_keys_refresh(&rxq->keys);
	while (rxq->posted != end) {
		uint32_t first = rxq->posted & (rxq->wqes - 1);
		uint32_t wanted =
			rxq->segments > 1 ? 1 : RTE_MIN(end - rxq->posted, rxq->wqes - first);
		uint32_t filled =
			rxq->segments > 1 ? fill_gaps(rxq, first) : fill_slots(rxq, first, wanted);

		rxq->posted += filled;
		if (filled < wanted)
			break;
	}
	if (rxq->posted != before)
		verbs_rx_announce(rxq);
}
