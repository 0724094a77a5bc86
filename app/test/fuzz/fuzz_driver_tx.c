/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's Tx completions. Input: a queue's shape, then bursts and completions.
 * No mbuf is freed twice or never, nor early for as long as the device is honest.
 */

#include "direct/direct_tx.h"
#include "driver_rig.h"

#define STEPS_MAX 200
#define BURST_MAX 40

enum step {
	STEP_BURST,
	STEP_EXECUTE,
	STEP_POLL,
	STEP_FINISH,
	STEP_ANY_CQE,
	STEP_COUNT,
};

struct run {
	struct input input;
	eth_tx_burst_t burst;
	struct verbs_txq *txq;
	rte_be32_t record;
	uint32_t produced;
	uint16_t next_block; /* the first that the device has not executed */
	uint16_t executed;   /* packets, counted as the queue counts them */
	bool honest;
};

static void
open_queue(struct run *run)
{
	static const eth_tx_burst_t bursts[] = {
		verbs_tx_burst_send,
		verbs_tx_burst_empw,
		verbs_tx_burst_empw_inline,
#ifdef VERBS_HAVE_AVX2
		verbs_tx_burst_empw_avx2,
#endif
	};
	static uint64_t doorbell;
	uint8_t shape = INPUT(&run->input, uint8_t), mode = shape % RTE_DIM(bursts);
	struct verbs_txq *txq = (struct verbs_txq *)rig_queue(
		sizeof(*txq) + (RING + VERBS_TX_SPARE_PLACES) * sizeof(txq->mbufs[0]),
		offsetof(struct verbs_txq, record), VERBS_TX);
	uint16_t blocks = mode == 2 ? RING * VERBS_SQ_MAX_BLOCKS_PER_PACKET : RING;

#ifdef VERBS_HAVE_AVX2
	if (mode == 3 && !__builtin_cpu_supports("avx2"))
		mode = 1;
#endif
	txq->signal_every = 1 << (shape >> 2) % 6;
	txq->max_segments = 8;
	txq->inline_limit = mode == 2 ? 128 : 0;
	rig_keys(&txq->keys);
	txq->cq = rig_cq(&run->input, blocks);
	txq->sq = (struct verbs_sq){
		.blocks = aligned_alloc(MLX5_SEND_WQE_BB, (size_t)blocks * MLX5_SEND_WQE_BB),
		.ends = calloc(blocks, sizeof(uint16_t)),
		.record = &run->record,
		.size = blocks,
	};
	memset(txq->sq.blocks, 0, (size_t)blocks * MLX5_SEND_WQE_BB);
	/* A restart leaves the counts of packets where they stood. */
	run->executed = -INPUT(&run->input, uint8_t);
	txq->freed = txq->completed = txq->signalled = txq->posted = run->executed;
	txq->held_from = run->executed;
	verbs_registers[0][0] = &doorbell;
	run->burst = bursts[mode];
	run->txq = txq;
	run->produced = txq->cq.index;
}

static void
send_burst(struct run *run)
{
	uint16_t count = INPUT(&run->input, uint8_t) % BURST_MAX, sent;
	uint16_t length = RTE_ETHER_HDR_LEN + INPUT(&run->input, uint8_t) % 200;
	uint8_t chained = INPUT(&run->input, uint8_t);
	struct rte_mbuf *packets[BURST_MAX], *tail;

	if (rte_pktmbuf_alloc_bulk(pool, packets, count) != 0)
		return;
	for (uint16_t i = 0; i < count; i++)
		memset(rte_pktmbuf_append(packets[i], length), 0, length);
	tail = chained < count ? rte_pktmbuf_alloc(pool) : NULL;
	if (tail != NULL) {
		memset(rte_pktmbuf_append(tail, length), 0, length);
		REQUIRE(rte_pktmbuf_chain(packets[chained], tail) == 0);
	}
	sent = run->burst(run->txq, packets, count);
	REQUIRE(sent <= count);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
}

static bool
cq_has_room(const struct run *run)
{
	return run->produced - run->txq->cq.index < run->txq->cq.size;
}

/* Executes some WQEs, and completes those that ask for it. */
static void
execute(struct run *run)
{
	const struct verbs_sq *sq = &run->txq->sq;

	for (int left = INPUT(&run->input, uint8_t);
	     run->honest && left > 0 && run->next_block != rte_be_to_cpu_32(run->record); left--) {
		const struct mlx5_wqe_ctrl_seg *control =
			(void *)verbs_sq_block(sq, run->next_block);
		const struct verbs_cqe cqe = {.wqe_counter = rte_cpu_to_be_16(run->next_block)};
		uint8_t units = rte_be_to_cpu_32(control->qpn_ds);

		REQUIRE(units != 0 && cq_has_room(run));
		REQUIRE((uint16_t)(rte_be_to_cpu_32(control->opmod_idx_opcode) >> 8) ==
			run->next_block);
		if ((control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) != 0)
			rig_complete(&run->txq->cq, run->produced++, &cqe);
		run->executed = sq->ends[run->next_block & (sq->size - 1)];
		run->next_block += (units + VERBS_UNITS_PER_BLOCK - 1) / VERBS_UNITS_PER_BLOCK;
	}
}

static void
write_any_cqe(struct run *run)
{
	struct verbs_cqe cqe = {.op_own = INPUT(&run->input, uint8_t)};

	cqe.wqe_counter = rte_cpu_to_be_16(run->next_block + INPUT(&run->input, int8_t));
	((uint8_t *)&cqe)[offsetof(struct mlx5_err_cqe, syndrome)] = INPUT(&run->input, uint8_t);
	run->honest = false;
	if (cq_has_room(run))
		rig_complete(&run->txq->cq, run->produced++, &cqe);
}

static void
check_counts(const struct run *run)
{
	const struct verbs_txq *txq = run->txq;
	uint16_t held = txq->posted - txq->freed, in_flight = txq->posted - txq->completed;

	/* Only a packet that was copied into its WQE may go before its completion. */
	REQUIRE(held <= RING && (in_flight <= held || txq->inline_limit != 0));
	REQUIRE((uint16_t)(txq->sq.head - txq->sq.tail) <= txq->sq.size);
	REQUIRE(!run->honest || ((uint16_t)(txq->posted - run->executed) <= in_flight &&
				 verbs_gate(&txq->queue) == 0));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run run = {.input = {data, size}, .honest = true};

	open_queue(&run);
	for (int i = 0; i < STEPS_MAX && run.input.left != 0; i++) {
		enum step step = INPUT(&run.input, uint8_t) % STEP_COUNT;

		if (step == STEP_BURST)
			send_burst(&run);
		else if (step == STEP_EXECUTE)
			execute(&run);
		else if (step == STEP_POLL)
			verbs_tx_poll(run.txq);
		else if (step == STEP_ANY_CQE)
			write_any_cqe(&run);
		else if (verbs_gate(&run.txq->queue) == 0)
			verbs_tx_finish(&run.txq->queue);
		check_counts(&run);
	}
	verbs_tx_poll(run.txq);
	verbs_txq_free(run.txq, verbs_txq_freeable(run.txq));
	check_counts(&run);
	verbs_txq_reclaim(&run.txq->queue);
	rig_check_pool();
	if (run.txq->record.counters[VERBS_ERROR_UNKNOWN_SYNDROME] != 0)
		reached_goal();
	rig_free_cq(&run.txq->cq);
	free(run.txq->sq.blocks);
	free(run.txq->sq.ends);
	free(run.txq);
	return 0;
}
