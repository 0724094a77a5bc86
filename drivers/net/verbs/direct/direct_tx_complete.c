/* SPDX-License-Identifier: BSD-3-Clause */

/* Tx completions off the straight path: errors, flushes, and asking for one on an idle queue. */

#include "direct_tx.h"

/*
 * The count of packets posted before the WQE that starts at this block. False if none starts
 * there: inside a WQE, ends[] is stale and the bytes are not a control segment.
 */
static bool
packets_before(const struct verbs_txq *txq, uint16_t counter, uint16_t *packets)
{
	const struct verbs_sq *sq = &txq->sq;
	uint16_t most = VERBS_SQ_END(sq, counter) - txq->completed;
	uint16_t block = sq->tail;

	*packets = txq->completed;
	while ((uint16_t)(block - sq->tail) < (uint16_t)(counter - sq->tail)) {
		const struct mlx5_wqe_ctrl_seg *control = (const void *)verbs_sq_block(sq, block);
		uint8_t units = rte_be_to_cpu_32(control->qpn_ds);

		if (units == 0)
			return false;
		*packets = VERBS_SQ_END(sq, block);
		block += VERBS_BLOCKS(units);
	}
	return block == counter && (uint16_t)(*packets - txq->completed) <= most;
}

static void
consume_failure(struct verbs_txq *txq, const struct verbs_cqe *cqe)
{
	uint16_t counter = rte_be_to_cpu_16(cqe->wqe_counter), sent;
	enum verbs_counter kind = verbs_cqe_classify(cqe);

	txq->cq.index++;
	verbs_txq_failure(txq, kind != VERBS_OPCODE_REQ ? kind : VERBS_ERROR_INCONSISTENT,
			  VERBS_CQE_ERROR(cqe)->vendor_err_synd, cqe, sizeof(*cqe));
	if (!VERBS_IS_ERROR_STATUS(kind) || !verbs_tx_counter_fits(txq, counter) ||
	    !packets_before(txq, counter, &sent))
		return;
	verbs_txq_retire_failed(txq, sent, VERBS_SQ_END(&txq->sq, counter));
	txq->sq.tail = counter;
}

void
verbs_tx_poll(struct verbs_txq *txq)
{
	const struct verbs_cqe *cqe;

	for (uint32_t i = 0; i < txq->cq.size && (cqe = verbs_cq_peek(&txq->cq, txq->cq.index));
	     i++) {
		if (!verbs_tx_take_success(txq, cqe))
			consume_failure(txq, cqe);
	}
	verbs_cq_release(&txq->cq);
}

/* A signalled NOP: its completion covers the packets that asked for none. */
void
verbs_tx_finish(struct verbs_queue *queue)
{
	struct verbs_txq *txq = VERBS_TXQ(queue);
	uint64_t *doorbell = VERBS_REGISTER(txq);
	struct verbs_wqe_scratch scratch;

	if (txq->signalled == txq->posted || doorbell == NULL)
		return;
	verbs_wqe_commit(txq, verbs_wqe_begin(&txq->sq, &scratch), &scratch, MLX5_OPCODE_NOP, 1, 0);
	verbs_tx_ring(txq, doorbell, true);
}
