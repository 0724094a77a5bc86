/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver's Tx completions. Input: a queue's shape, then bursts and completions.
 * No mbuf is freed twice or never, nor early for as long as the device is honest. Until then,
 * each timed packet is also judged once.
 */

#include "datapath/mlx5/tx.h"
#include "datapath/mlx5/tx_complete.h"
#include "datapath/mlx5/tx_time.h"
#include "datapath/mlx5/x86/bursts.h"
#include "driver_rig.h"

#define STEPS_MAX 200
#define BURST_MAX 40
#define TIMED RTE_MBUF_F_FIRST_FREE
/* The device's clock stands still, and every timed packet asks for an earlier time. */
#define NOW 1000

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
	struct verbs_mlx5_txq *txq;
	rte_be32_t dbrec;
	uint32_t produced;
	uint16_t next_wqebb; /* the first that the device has not executed */
	uint16_t executed;   /* packets, counted as the queue counts them */
	bool honest;
	uint8_t timed_every; /* one packet in so many has a time or wants its stamp; or 0 */
	uint32_t offered;
	bool has_waited; /* the last WQE was a wait */
	uint64_t late;
};

static void
open_queue(struct run *run)
{
	static const eth_tx_burst_t bursts[] = {
		verbs_mlx5_tx_burst_send,
		verbs_mlx5_tx_burst_empw,
		verbs_mlx5_tx_burst_empw_inline,
#ifdef VERBS_HAVE_AVX2
		verbs_mlx5_tx_burst_empw_avx2,
#endif
	};
	static uint64_t doorbell;
	uint8_t shape = INPUT(&run->input, uint8_t), mode = shape % RTE_DIM(bursts);
	struct rte_mbuf **mbufs;
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(rig_queue(sizeof(*txq), VERBS_TX, &mbufs));
	uint16_t wqebbs = mode == 2 ? RING * VERBS_SQ_MAX_WQEBBS_PER_PACKET : RING;

#ifdef VERBS_HAVE_AVX2
	if (mode == 3 && !__builtin_cpu_supports("avx2"))
		mode = 1;
#endif
	txq->base.mbufs = mbufs;
	txq->base.signal_every = 1 << (shape >> 2) % 6;
	txq->base.max_segments = 8;
	txq->inline_limit = mode == 2 ? 128 : 0;
	rig_lkeys(&txq->base.lkeys);
	txq->cq = rig_cq(&run->input, wqebbs);
	txq->sq = (struct verbs_sq){
		.wqebbs = aligned_alloc(MLX5_SEND_WQE_BB, (size_t)wqebbs * MLX5_SEND_WQE_BB),
		.ends = calloc(wqebbs, sizeof(uint16_t)),
		.dbrec = &run->dbrec,
		.size = wqebbs,
	};
	memset(txq->sq.wqebbs, 0, (size_t)wqebbs * MLX5_SEND_WQE_BB);
	/* A restart leaves the counts of packets where they stood. */
	run->executed = -INPUT(&run->input, uint8_t);
	txq->base.freed = txq->base.completed = txq->base.signalled = txq->base.posted =
		run->executed;
	txq->held_from = run->executed;
	run->timed_every = INPUT(&run->input, uint8_t) % 16;
	txq->base.timed_flag = TIMED;
	txq->base.honoured_flags = TIMED | RTE_MBUF_F_TX_IEEE1588_TMST;
	txq->base.timestamp_offset = offsetof(struct rte_mbuf, dynfield1) + 4;
	verbs_uars[0][0] = &doorbell;
	run->burst = bursts[mode];
	run->txq = txq;
	run->produced = txq->cq.index;
}

static void
maybe_give_time(struct run *run, struct rte_mbuf *packet)
{
	static const uint64_t flags[] = {TIMED, TIMED, RTE_MBUF_F_TX_IEEE1588_TMST,
					 TIMED | RTE_MBUF_F_TX_IEEE1588_TMST};

	if (run->timed_every == 0 || ++run->offered % run->timed_every != 0)
		return;
	packet->ol_flags = flags[run->offered / run->timed_every % RTE_DIM(flags)];
	*RTE_MBUF_DYNFIELD(packet, run->txq->base.timestamp_offset, uint64_t *) = NOW / 2;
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
	for (uint16_t i = 0; i < count; i++) {
		/* In a frame that is inlined, these bytes look like the opcode of a wait. */
		memset(rte_pktmbuf_append(packets[i], length), VERBS_OPCODE_WAIT, length);
		maybe_give_time(run, packets[i]);
	}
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
	     run->honest && left > 0 && run->next_wqebb != rte_be_to_cpu_32(run->dbrec); left--) {
		const struct mlx5_wqe_ctrl_seg *control =
			(void *)verbs_sq_wqebb(sq, run->next_wqebb);
		const struct verbs_cqe cqe = {.wqe_counter = rte_cpu_to_be_16(run->next_wqebb),
					      .timestamp = RTE_BE64(NOW)};
		uint8_t ds = rte_be_to_cpu_32(control->qpn_ds);

		REQUIRE(ds != 0 && cq_has_room(run));
		REQUIRE((uint16_t)(rte_be_to_cpu_32(control->opmod_idx_opcode) >> 8) ==
			run->next_wqebb);
		if ((control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) != 0)
			rig_complete(&run->txq->cq, run->produced++, &cqe);
		run->late += run->has_waited;
		run->has_waited =
			(uint8_t)rte_be_to_cpu_32(control->opmod_idx_opcode) == VERBS_OPCODE_WAIT;
		run->executed = sq->ends[run->next_wqebb & (sq->size - 1)];
		run->next_wqebb += (ds + VERBS_DS_PER_WQEBB - 1) / VERBS_DS_PER_WQEBB;
	}
}

static void
write_any_cqe(struct run *run)
{
	struct verbs_cqe cqe = {.op_own = INPUT(&run->input, uint8_t)};

	cqe.wqe_counter = rte_cpu_to_be_16(run->next_wqebb + INPUT(&run->input, int8_t));
	((uint8_t *)&cqe)[offsetof(struct mlx5_err_cqe, syndrome)] = INPUT(&run->input, uint8_t);
	run->honest = false;
	if (cq_has_room(run))
		rig_complete(&run->txq->cq, run->produced++, &cqe);
}

static void
check_counts(const struct run *run)
{
	const struct verbs_mlx5_txq *txq = run->txq;
	uint16_t held = txq->base.posted - txq->base.freed,
		 in_flight = txq->base.posted - txq->base.completed;

	/* Only a packet that was copied into its WQE may go before its completion. */
	REQUIRE(held <= RING && (in_flight <= held || txq->inline_limit != 0));
	REQUIRE((uint16_t)(txq->sq.head - txq->sq.tail) <= txq->sq.size);
	REQUIRE(!run->honest || ((uint16_t)(txq->base.posted - run->executed) <= in_flight &&
				 !verbs_queue_is_blocked(&txq->base.queue)));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct run run = {.input = {data, size}, .honest = true};
	uint64_t stamp;

	open_queue(&run);
	for (int i = 0; i < STEPS_MAX && run.input.left != 0; i++) {
		enum step step = INPUT(&run.input, uint8_t) % STEP_COUNT;

		if (step == STEP_BURST)
			send_burst(&run);
		else if (step == STEP_EXECUTE)
			execute(&run);
		else if (step == STEP_POLL)
			verbs_mlx5_tx_poll(&run.txq->base.queue);
		else if (step == STEP_ANY_CQE)
			write_any_cqe(&run);
		else if (!verbs_queue_is_blocked(&run.txq->base.queue))
			verbs_mlx5_tx_request_completion(&run.txq->base.queue);
		check_counts(&run);
	}
	verbs_mlx5_tx_poll(&run.txq->base.queue);
	verbs_txq_free(&run.txq->base, verbs_txq_freeable(&run.txq->base));
	check_counts(&run);
	REQUIRE(!run.honest || run.txq->base.queue.ctrl->counters[VERBS_LATE] == run.late);
	if (verbs_tx_take_stamp(&run.txq->base.queue, &stamp))
		REQUIRE(stamp == NOW);
	verbs_txq_reclaim(&run.txq->base.queue);
	rig_check_pool();
	if (run.txq->base.queue.ctrl->counters[VERBS_ERROR_UNKNOWN_SYNDROME] != 0)
		reached_goal();
	rig_free_cq(&run.txq->cq);
	free(run.txq->sq.wqebbs);
	free(run.txq->sq.ends);
	rig_free_queue(&run.txq->base.queue, run.txq->base.mbufs);
	return 0;
}
