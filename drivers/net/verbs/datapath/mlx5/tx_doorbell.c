/* SPDX-License-Identifier: BSD-3-Clause */

/* The doorbells that an argument chooses: uncached, and BlueFlame. */

#include "datapath/mlx5/doorbell.h"
#include "datapath/mlx5/wqe.h"

#define WORDS_PER_WQEBB (VERBS_WQEBB_SIZE / sizeof(uint64_t))

/* Volatile, so that the compiler neither merges these stores nor changes their order. */
static void
store_words(volatile uint64_t *to, const uint8_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t word;

		memcpy(&word, from + i * sizeof(word), sizeof(word));
		rte_atomic_store_explicit((volatile RTE_ATOMIC(uint64_t) *)&to[i], word,
					  rte_memory_order_relaxed);
	}
}

/* An uncached store waits in no buffer, so it needs no fence behind it. */
static void
ring_uncached(const struct verbs_sq *sq, uint64_t *doorbell)
{
	verbs_dbrec_store(sq->dbrec, sq->head);
	rte_wmb();
	store_words(doorbell, verbs_sq_wqebb(sq, sq->last), 1);
}

/* Whether all that the doorbell record has yet to cover is one SEND, which fits in the register. */
static bool
is_lone_small_send(const struct verbs_sq *sq)
{
	const struct mlx5_wqe_ctrl_seg *control = (const void *)verbs_sq_wqebb(sq, sq->last);
	const uint8_t opcode = rte_be_to_cpu_32(control->opmod_idx_opcode);

	return rte_be_to_cpu_32(*sq->dbrec) == sq->last && opcode == MLX5_OPCODE_SEND &&
	       (uint16_t)(sq->head - sq->last) <= VERBS_BLUEFLAME_SIZE / VERBS_WQEBB_SIZE;
}

/* Every doorbell takes the other half of the register, whether it carries a WQE or not. */
static void
ring_blueflame(struct verbs_mlx5_txq *txq, uint64_t *doorbell)
{
	const struct verbs_sq *sq = &txq->sq;
	const bool copies = is_lone_small_send(sq);

	if (txq->second_half)
		doorbell = RTE_PTR_ADD(doorbell, VERBS_BLUEFLAME_SIZE);
	txq->second_half = !txq->second_half;
	verbs_dbrec_store(sq->dbrec, sq->head);
	rte_wmb();
	if (copies) {
		for (uint16_t i = sq->last; i != sq->head; i++, doorbell += WORDS_PER_WQEBB)
			store_words(doorbell, verbs_sq_wqebb(sq, i), WORDS_PER_WQEBB);
	} else {
		store_words(doorbell, verbs_sq_wqebb(sq, sq->last), 1);
	}
	verbs_uar_flush();
}

void
verbs_mlx5_tx_ring_tuned(struct verbs_mlx5_txq *txq, uint64_t *doorbell)
{
	if (txq->doorbell_kind == VERBS_DOORBELL_UNCACHED)
		ring_uncached(&txq->sq, doorbell);
	else
		ring_blueflame(txq, doorbell);
}
