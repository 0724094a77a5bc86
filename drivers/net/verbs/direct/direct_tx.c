/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain C Tx bursts. */

#include "direct_tx_burst.h"

uint16_t
verbs_tx_burst_send(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_general(queue, packets, count, 0, VERBS_TX_SEND, NULL);
}

static __rte_noinline uint16_t
send_general(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken)
{
	return verbs_tx_burst_general(txq, packets, count, taken, VERBS_TX_EMPW,
				      verbs_tx_fill_ordinary);
}

uint16_t
verbs_tx_burst_empw(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_ordinary(queue, packets, count, NULL, send_general);
}

uint16_t
verbs_tx_burst_empw_inline(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_general(queue, packets, count, 0, VERBS_TX_EMPW_INLINE, NULL);
}

void
verbs_tx_wrap_list(struct verbs_txq *txq, size_t beyond)
{
	memcpy(txq->mbufs, &txq->mbufs[txq->queue.size], beyond * sizeof(txq->mbufs[0]));
}

void
verbs_wqe_copy_in(const struct verbs_sq *sq, const uint8_t *wqe, size_t units)
{
	size_t to_end = (size_t)(sq->size - (sq->head & (sq->size - 1))) * MLX5_SEND_WQE_BB;
	size_t size = units * VERBS_UNIT;

	memcpy(verbs_sq_block(sq, sq->head), wqe, RTE_MIN(size, to_end));
	if (size > to_end)
		memcpy(sq->blocks, wqe + to_end, size - to_end);
}
