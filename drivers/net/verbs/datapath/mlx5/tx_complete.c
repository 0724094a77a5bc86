/* SPDX-License-Identifier: BSD-3-Clause */

/* Tx completions off the straight path: errors, flushes, and asking for one on an idle queue. */

#include "datapath/mlx5/tx_complete.h"
#include "datapath/mlx5/tx_time.h"

/*
 * The count of packets posted before the WQE that starts at this index. False if none starts
 * there: inside a WQE, ends[] is stale and the bytes are not a control segment.
 */
static bool
packets_before(const struct verbs_mlx5_txq *txq, uint16_t counter, uint16_t *packets)
{
	const struct verbs_sq *sq = &txq->sq;
	const uint16_t completed = txq->base.completed;
	const uint16_t most = *verbs_sq_end(sq, counter) - completed;
	uint16_t index = sq->tail;

	*packets = completed;
	while ((uint16_t)(index - sq->tail) < (uint16_t)(counter - sq->tail)) {
		const struct mlx5_wqe_ctrl_seg *control = (const void *)verbs_sq_wqebb(sq, index);
		const uint8_t ds = rte_be_to_cpu_32(control->qpn_ds);

		if (ds == 0)
			return false;
		*packets = *verbs_sq_end(sq, index);
		index += verbs_wqebbs_for(ds);
	}
	return index == counter && (uint16_t)(*packets - completed) <= most;
}

static void
consume_failure(struct verbs_mlx5_txq *txq, const struct verbs_cqe *cqe)
{
	const uint16_t counter = rte_be_to_cpu_16(cqe->wqe_counter);
	struct verbs_failure failure = verbs_cqe_failure(cqe);
	uint16_t sent;

	/* A success comes here only if its counter does not fit. */
	if (failure.kind == VERBS_OPCODE_REQ)
		failure.kind = VERBS_ERROR_INCONSISTENT;
	txq->cq.index++;
	verbs_txq_note_failure(&txq->base, &failure);

	if (!verbs_is_error_status(failure.kind) || !verbs_mlx5_tx_counter_fits(txq, counter))
		return;
	if (!packets_before(txq, counter, &sent))
		return;
	verbs_txq_retire_failed(&txq->base, sent, *verbs_sq_end(&txq->sq, counter));
	txq->sq.tail = counter;
}

void
verbs_mlx5_tx_poll(struct verbs_queue *queue)
{
	const bool timed = (verbs_queue_flags(queue) & VERBS_QUEUE_TX_TIMED) != 0;
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);

	for (uint32_t i = 0; i < txq->cq.size; i++) {
		const struct verbs_cqe *cqe = verbs_cq_next(&txq->cq);

		if (cqe == NULL)
			break;
		if (timed && verbs_mlx5_tx_is_success(txq, cqe))
			verbs_tx_note_time(txq, cqe);
		if (!verbs_mlx5_tx_take_success(txq, cqe))
			consume_failure(txq, cqe);
	}
	verbs_cq_release(&txq->cq);
}

bool
verbs_mlx5_tx_begin_flagged(struct verbs_mlx5_txq *txq, uint16_t count)
{
	struct verbs_queue *queue = &txq->base.queue;

	if (!verbs_queue_is_blocked(queue))
		verbs_mlx5_tx_poll(queue);
	if (verbs_queue_is_blocked(queue))
		return verbs_queue_try_recovery(queue);
	if (txq->base.completed == txq->base.signalled)
		verbs_queue_clear_flags(queue, VERBS_QUEUE_TX_TIMED);
	verbs_mlx5_tx_free_completed(&txq->base, count);
	return true;
}

/* A signalled NOP: its completion covers the packets that asked for none. */
void
verbs_mlx5_tx_request_completion(struct verbs_queue *queue)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	uint64_t *doorbell = verbs_mlx5_tx_doorbell(txq);

	if (txq->base.signalled == txq->base.posted || doorbell == NULL)
		return;
	verbs_wqe_commit(txq, verbs_sq_wqebb(&txq->sq, txq->sq.head), NULL, MLX5_OPCODE_NOP, 1, 0);
	verbs_mlx5_tx_ring(txq, doorbell, true);
}
