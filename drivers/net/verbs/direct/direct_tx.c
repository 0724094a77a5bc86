/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain C Tx bursts. */

#include "direct_tx_burst.h"

uint16_t
verbs_tx_burst_send(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst(queue, packets, count, VERBS_TX_SEND, NULL);
}

uint16_t
verbs_tx_burst_empw(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst(queue, packets, count, VERBS_TX_EMPW, NULL);
}

uint16_t
verbs_tx_burst_empw_inline(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst(queue, packets, count, VERBS_TX_EMPW_INLINE, NULL);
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
