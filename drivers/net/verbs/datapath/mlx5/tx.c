/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/tx.h"
#include "datapath/mlx5/tx_burst.h"

void
verbs_tx_wrap_list(struct verbs_txq *txq, size_t count)
{
	memcpy(txq->mbufs, &txq->mbufs[txq->queue.size], count * sizeof(txq->mbufs[0]));
}

uint16_t
verbs_mlx5_tx_burst_send(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	if (unlikely(!verbs_mlx5_tx_begin(queue, count)))
		return 0;
	return verbs_tx_burst_general(queue, packets, count, 0, VERBS_TX_SEND, NULL);
}

static __rte_noinline uint16_t
send_general(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken)
{
	return verbs_tx_burst_general(txq, packets, count, taken, VERBS_TX_EMPW,
				      verbs_tx_fill_simple);
}

uint16_t
verbs_mlx5_tx_burst_empw(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_simple(queue, packets, count, NULL, send_general);
}

uint16_t
verbs_mlx5_tx_burst_empw_inline(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	/* BlueFlame is for a SEND, and this burst would make an eMPW even of one packet. */
	if (verbs_mlx5_txq_of(queue)->doorbell_kind == VERBS_DOORBELL_BLUEFLAME && count == 1)
		return verbs_mlx5_tx_burst_send(queue, packets, count);
	if (unlikely(!verbs_mlx5_tx_begin(queue, count)))
		return 0;
	return verbs_tx_burst_general(queue, packets, count, 0, VERBS_TX_EMPW_INLINE, NULL);
}
