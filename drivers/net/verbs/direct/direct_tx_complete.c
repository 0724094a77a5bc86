/* SPDX-License-Identifier: BSD-3-Clause */

/* Tx completions off the straight path: errors, flushes, and asking for one on an idle queue. */

#include <rte_cycles.h>

#include "direct_tx.h"

/* A card answers within microseconds; a paused link must not hold the caller up. */
#define CLEANUP_PATIENCE_US 1000

/*
 * The count of packets posted before the WQE that starts at this block. False if none starts
 * there: inside a WQE, ends[] is stale and the bytes are not a control segment.
 */
static bool
packets_before(const struct verbs_txq *txq, uint16_t counter, uint16_t *packets)
{
	const struct verbs_sq *sq = &txq->sq;
	uint16_t most = sq->ends[counter & (sq->size - 1)] - txq->completed;
	uint16_t block = sq->tail;

	*packets = txq->completed;
	while ((uint16_t)(block - sq->tail) < (uint16_t)(counter - sq->tail)) {
		const struct mlx5_wqe_ctrl_seg *control = (const void *)verbs_sq_block(sq, block);
		uint8_t units = rte_be_to_cpu_32(control->qpn_ds);

		if (units == 0)
			return false;
		*packets = sq->ends[block & (sq->size - 1)];
		block += (units + VERBS_UNITS_PER_BLOCK - 1) / VERBS_UNITS_PER_BLOCK;
	}
	return block == counter && (uint16_t)(*packets - txq->completed) <= most;
}

static void
consume_failure(struct verbs_txq *txq, const struct verbs_cqe *cqe)
{
	uint16_t counter = rte_be_to_cpu_16(cqe->wqe_counter);
	uint16_t sent;
	bool error = verbs_cqe_is_error(cqe);
	enum verbs_counter kind = VERBS_CQE_OPCODE(cqe->op_own) == MLX5_CQE_REQ
					  ? VERBS_ERROR_INCONSISTENT
					  : verbs_cqe_classify(cqe);

	txq->cq.index++;
	verbs_txq_failure(txq, kind, verbs_cqe_vendor_syndrome(cqe), cqe, sizeof(*cqe));
	if (!error || !verbs_tx_counter_fits(txq, counter) || !packets_before(txq, counter, &sent))
		return;
	verbs_txq_retire_failed(txq, sent, txq->sq.ends[counter & (txq->sq.size - 1)]);
	txq->sq.tail = counter;
}

void
verbs_tx_poll(struct verbs_txq *txq)
{
	for (uint32_t i = 0; i < txq->cq.size; i++) {
		const struct verbs_cqe *cqe = verbs_cq_peek(&txq->cq, txq->cq.index);

		if (cqe == NULL)
			break;
		if (!verbs_tx_take_success(txq, cqe))
			consume_failure(txq, cqe);
	}
	verbs_cq_release(&txq->cq);
}

bool
verbs_tx_drain(struct verbs_queue *queue)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;

	verbs_tx_poll(txq);
	verbs_txq_free(txq, verbs_txq_freeable(txq));
	return txq->completed == txq->posted;
}

/* A signalled NOP: its completion covers the packets that asked for none. */
void
verbs_tx_finish(struct verbs_queue *queue)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;
	uint64_t *doorbell = verbs_tx_register(txq);
	struct verbs_wqe_scratch scratch;

	if (txq->signalled == txq->posted || doorbell == NULL)
		return;
	verbs_wqe_commit(txq, verbs_wqe_begin(&txq->sq, &scratch), &scratch, MLX5_OPCODE_NOP, 1, 0);
	verbs_tx_ring(txq, doorbell, true);
}

int
verbs_tx_cleanup(struct verbs_queue *queue, uint32_t limit)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;
	uint16_t before = txq->freed;

	if (verbs_gate(queue) != 0 && !verbs_queue_attend(queue))
		return (uint16_t)(txq->freed - before);
	if (limit == 0)
		limit = queue->size;
	verbs_tx_poll(txq);
	if (verbs_txq_freeable(txq) < limit && txq->signalled != txq->posted &&
	    verbs_gate(queue) == 0) {
		uint64_t deadline = rte_get_timer_cycles() +
				    rte_get_timer_hz() / US_PER_S * CLEANUP_PATIENCE_US;

		verbs_tx_finish(queue);
		do
			verbs_tx_poll(txq);
		while (txq->completed != txq->posted && verbs_gate(queue) == 0 &&
		       rte_get_timer_cycles() < deadline);
	}
	verbs_txq_free(txq, RTE_MIN(verbs_txq_freeable(txq), limit));
	if (verbs_gate(queue) != 0)
		verbs_queue_attend(queue);
	return (uint16_t)(txq->freed - before);
}
