/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The vector burst of a multi-packet queue. A first pass fills in the fields of mbufs, and starts
 * to fetch their frames. A second gives them those. Whatever is rare is left to rx_strided.c.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_VEC_STRIDED_H
#define VERBS_DATAPATH_MLX5_RX_VEC_STRIDED_H

#include "datapath/mlx5/rx_strided.h"
#include "datapath/mlx5/rx_vec_cq.h"

/* Copies the leading frames that are short and take one stride, but not a WQE's last. */
static __rte_always_inline size_t
verbs_strided_vec_copy_run(struct verbs_strided_rxq *rxq, struct rte_mbuf *const *packets,
			   const rte_be32_t *byte_counts, size_t count)
{
	const size_t stride_size = RTE_BIT32(rxq->geometry.log_size);
	const uint32_t longest = RTE_MIN((size_t)rxq->copy_limit, stride_size);
	uint8_t *frame = rxq->frame;
	size_t done;

	count = RTE_MIN(count, (size_t)rxq->strides_left - 1);
	for (done = 0; done != count; done++, frame += stride_size) {
		const uint32_t length = be32toh(byte_counts[done]) - VERBS_ONE_STRIDE;
		uint8_t *data = RTE_PTR_ADD(packets[done]->buf_addr, RTE_PKTMBUF_HEADROOM);
		size_t copied = 0;

		if (unlikely(length > longest))
			break;
		do {
			verbs_vec_copy_entry(&data[copied], &frame[copied]);
			copied += VERBS_COPY_BLOCK;
		} while (unlikely(copied < length));
	}
	rxq->frame = frame;
	rxq->strides_left -= done;
	return done;
}

static __rte_always_inline size_t
verbs_strided_vec_place_run(struct verbs_strided_rxq *rxq, struct rte_mbuf *const *packets,
			    const rte_be32_t *byte_counts, size_t count)
{
	if (unlikely(rxq->mlx5.cq_in_doubt))
		return 0;
	if (be32toh(byte_counts[0]) - VERBS_ONE_STRIDE <= rxq->copy_limit)
		return verbs_strided_vec_copy_run(rxq, packets, byte_counts, count);
	return verbs_strided_lend_run(rxq, packets, byte_counts, count);
}

/* The second pass. An mbuf that gets no frame goes back into stock. Returns how many are left. */
static __rte_always_inline size_t
verbs_strided_vec_place(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets,
			const rte_be32_t *byte_counts, size_t count, uint32_t *dropped_bytes)
{
	size_t done = 0;

	while (done != count) {
		const size_t run = verbs_strided_vec_place_run(rxq, &packets[done],
							       &byte_counts[done], count - done);

		done += run;
		if (run != 0)
			continue;
		if (likely(verbs_strided_place(rxq, packets[done], be32toh(byte_counts[done])))) {
			done++;
			continue;
		}
		*dropped_bytes += packets[done]->pkt_len;
		rxq->mlx5.base.mbufs[rxq->stock++] = packets[done];
		count--;
		byte_counts++;
		memmove(&packets[done], &packets[done + 1],
			(count - done) * sizeof(struct rte_mbuf *));
	}
	return count;
}

/* Takes one batch, with mbufs in stock, and adds its packets to *taken. False if it was empty. */
static __rte_always_inline bool
verbs_strided_vec_take_batch(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets, size_t limit,
			     size_t *taken, bool enhanced)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const size_t to_end = verbs_rx_vec_entries_to_end(&mlx5->cq);
	const size_t most = RTE_MIN(RTE_MIN(to_end, rxq->stock), verbs_strided_room(rxq));
	struct verbs_rx_cursor at = verbs_rx_vec_begin(
		mlx5, &packets[*taken], RTE_MIN(limit - *taken, most), true, enhanced);
	rte_be32_t byte_counts[VERBS_STRIDED_STOCK];
	uint32_t dropped_bytes = 0;
	size_t count;

	at.strided = true;
	at.mbufs = &mlx5->base.mbufs[rxq->stock];
	at.frame = rxq->frame;
	at.frame_step = RTE_BIT32(rxq->geometry.log_size);
	at.byte_counts = byte_counts;
	verbs_rx_vec_consume(mlx5, &at);
	rxq->stock -= at.done;

	count = verbs_strided_vec_place(rxq, at.packets, byte_counts, at.done, &dropped_bytes);
	verbs_rx_vec_finish(&mlx5->base, &at, count, dropped_bytes);
	*taken += count;
	return at.done != 0;
}

/* An error ends a batch, so this also shows whether its count of strides was right. */
static __rte_always_inline bool
verbs_strided_vec_is_in_step(const struct verbs_strided_rxq *rxq, bool enhanced)
{
	const struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const struct verbs_cqe *cqe = verbs_cq_at(&mlx5->cq, mlx5->cq.index);

	return mlx5->session.left != 0 || (enhanced && verbs_cqe_is_compressed(cqe)) ||
	       verbs_strided_is_next(rxq, cqe);
}

static __rte_always_inline uint16_t
verbs_strided_vec_receive(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets, uint16_t limit,
			  bool enhanced)
{
	size_t taken = 0;

	while (taken != limit && verbs_rx_has_completions(&rxq->mlx5, enhanced) &&
	       verbs_strided_restock(rxq)) {
		if (!verbs_strided_vec_is_in_step(rxq, enhanced) ||
		    !verbs_strided_vec_take_batch(rxq, packets, limit, &taken, enhanced))
			taken += verbs_strided_rx_take(rxq, &packets[taken], 1);
		if (unlikely(verbs_queue_is_blocked(&rxq->mlx5.base.queue)))
			return taken;
	}
	if (verbs_rxq_outstanding(&rxq->mlx5.base) != rxq->geometry.wqes)
		verbs_strided_post(&rxq->mlx5.base.queue);
	return taken;
}

static __rte_noinline uint16_t
verbs_strided_vec_receive_basic(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets,
				uint16_t limit)
{
	return verbs_strided_vec_receive(rxq, packets, limit, false);
}

static __rte_noinline uint16_t
verbs_strided_vec_receive_enhanced(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets,
				   uint16_t limit)
{
	return verbs_strided_vec_receive(rxq, packets, limit, true);
}

/* Whether these are the flags of a multi-packet queue that runs, and has no LRO. */
static __rte_always_inline bool
verbs_strided_vec_suits(uint8_t flags)
{
	const uint8_t deciding = VERBS_QUEUE_RX_STRIDED | VERBS_QUEUE_BLOCKED | VERBS_QUEUE_RX_LRO;

	return (flags & deciding) == VERBS_QUEUE_RX_STRIDED;
}

static __rte_always_inline uint16_t
verbs_strided_vec_burst(struct verbs_mlx5_rxq *mlx5, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(&mlx5->base.queue);

	if (!verbs_rx_has_completions(mlx5, mlx5->cq.enhanced))
		return 0;
	if (mlx5->cq.enhanced)
		return verbs_strided_vec_receive_enhanced(rxq, packets, limit);
	return verbs_strided_vec_receive_basic(rxq, packets, limit);
}

#endif
