/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads Tx completions, and frees what has been sent. */

#ifndef VERBS_DATAPATH_MLX5_TX_COMPLETE_H
#define VERBS_DATAPATH_MLX5_TX_COMPLETE_H

#include "datapath/mlx5/wqe.h"

/* The operations of struct verbs_path_ops. */
void verbs_mlx5_tx_poll(struct verbs_queue *queue);
void verbs_mlx5_tx_request_completion(struct verbs_queue *queue);

/*
 * Ends a burst that has stopped short. It may be waiting for an mbuf that this queue holds, so a
 * completion must be on its way.
 */
static inline void
verbs_mlx5_tx_stopped_short(struct verbs_mlx5_txq *txq)
{
	if (txq->base.signalled == txq->base.completed)
		verbs_mlx5_tx_request_completion(&txq->base.queue);
}

/* Whether a completion with this counter can be of a WQE that is posted. */
static inline bool
verbs_mlx5_tx_counter_fits(const struct verbs_mlx5_txq *txq, uint16_t counter)
{
	const struct verbs_sq *sq = &txq->sq;
	const uint16_t end = *verbs_sq_end(sq, counter);

	return (uint16_t)(counter - sq->tail) < (uint16_t)(sq->head - sq->tail) &&
	       (uint16_t)(end - txq->base.completed) <= verbs_txq_in_flight(&txq->base);
}

static __rte_always_inline bool
verbs_mlx5_tx_is_success(const struct verbs_mlx5_txq *txq, const struct verbs_cqe *cqe)
{
	return verbs_cqe_opcode(cqe->op_own) == MLX5_CQE_REQ &&
	       verbs_mlx5_tx_counter_fits(txq, be16toh(cqe->wqe_counter));
}

/* Consumes the completion if it is a success. */
static __rte_always_inline bool
verbs_mlx5_tx_take_success(struct verbs_mlx5_txq *txq, const struct verbs_cqe *cqe)
{
	const uint16_t counter = be16toh(cqe->wqe_counter);

	if (unlikely(!verbs_mlx5_tx_is_success(txq, cqe)))
		return false;
	txq->sq.tail = counter;
	txq->base.completed = *verbs_sq_end(&txq->sq, counter);
	txq->cq.index++;
	return true;
}

/* Out of line, but in each file, so that it copies with that file's instructions. */
static __rte_noinline __rte_unused void
verbs_mlx5_tx_free_completed(struct verbs_txq *txq, uint16_t count)
{
	verbs_txq_free(txq, verbs_txq_to_free_now(txq, count));
}

/* Frees what has been sent. False if the queue has any flag, before that or after. */
static __rte_always_inline bool
verbs_mlx5_tx_reap(struct verbs_mlx5_txq *txq, uint16_t count)
{
	struct verbs_txq *base = &txq->base;
	const struct verbs_cqe *cqe;

	if (unlikely(verbs_queue_flags(&base->queue) != 0))
		return false;
	cqe = verbs_cq_next(&txq->cq);
	if (cqe != NULL) {
		/* Usually just one completion is due, and it is a success. */
		if (likely(verbs_mlx5_tx_take_success(txq, cqe)) &&
		    likely(base->completed == base->signalled)) {
			verbs_cq_release(&txq->cq);
		} else {
			verbs_mlx5_tx_poll(&base->queue);
			if (unlikely(verbs_queue_flags(&base->queue) != 0))
				return false;
		}
	}
	if (base->completed != base->freed)
		verbs_mlx5_tx_free_completed(base, count);
	return true;
}

/* Begins a burst on a queue that is blocked, or that waits to learn a packet's time. */
bool verbs_mlx5_tx_begin_flagged(struct verbs_mlx5_txq *txq, uint16_t count);

/* Begins a burst. Returns whether the queue may be used, if need be after a recovery. */
static __rte_always_inline bool
verbs_mlx5_tx_begin(struct verbs_mlx5_txq *txq, uint16_t count)
{
	return likely(verbs_mlx5_tx_reap(txq, count)) || verbs_mlx5_tx_begin_flagged(txq, count);
}

#endif
