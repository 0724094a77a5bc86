/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_mbuf_dyn.h>

#include "datapath/mlx5/tx_time.h"
#include "datapath/mlx5/wqe.h"
#include "device/port.h"

/* The card compares times on a circle of this length, and half of that counts as the future. */
#define CIRCLE_SECONDS 8ULL

/* A request for a stamp names its WQE, and the index from which the CQ will have its completion. */
#define REQUEST_CQ_SHIFT 16
#define REQUEST_PENDING RTE_BIT64(63)

void
verbs_tx_time_set_up(const struct verbs_port *port, struct verbs_mlx5_txq *txq)
{
	const struct verbs_caps *caps = &port->shared->caps;
	struct verbs_tx_time *time = &txq->time;

	time->real_time = caps->real_time;
	time->allowance = port->shared->args.late_us * caps->clock_hz / US_PER_S;
	if (caps->real_time)
		time->mask = verbs_ns_to_real_time(CIRCLE_SECONDS * NS_PER_S) - 1;
	else
		time->mask = rte_align64pow2(CIRCLE_SECONDS * caps->clock_hz) - 1;
}

/* As mbufs have it. */
static uint64_t
from_device(const struct verbs_mlx5_txq *txq, rte_be64_t time)
{
	return txq->time.real_time ? verbs_real_time_to_ns(be64toh(time)) : be64toh(time);
}

void
verbs_tx_post_wait(struct verbs_mlx5_txq *txq, const struct rte_mbuf *packet)
{
	struct verbs_wait_wqe *wqe = (void *)verbs_sq_wqebb(&txq->sq, txq->sq.head);
	const uint64_t time = *RTE_MBUF_DYNFIELD(packet, txq->base.timestamp_offset,
						 const rte_mbuf_timestamp_t *);

	*wqe = (struct verbs_wait_wqe){
		.condition = RTE_BE32(VERBS_WAIT_CYCLIC_SMALLER),
		.time = htobe64(txq->time.real_time ? verbs_ns_to_real_time(time) : time),
		.mask = htobe64(txq->time.mask),
	};
	verbs_wqe_commit(txq, (uint8_t *)wqe, NULL, VERBS_OPCODE_WAIT, verbs_ds_for(sizeof(*wqe)),
			 0);
	wqe->control.opmod_idx_opcode |= RTE_BE32(VERBS_WAIT_ON_TIME << 24);
}

void
verbs_tx_watch_time(struct verbs_mlx5_txq *txq, uint64_t flags)
{
	struct verbs_tx_time *time = &txq->time;
	const uint64_t request =
		REQUEST_PENDING | (uint64_t)txq->cq.index << REQUEST_CQ_SHIFT | txq->sq.last;

	verbs_mlx5_tx_signal_last(txq);
	if ((verbs_queue_flags(&txq->base.queue) & VERBS_QUEUE_TX_TIMED) == 0)
		verbs_queue_set_flags(&txq->base.queue, VERBS_QUEUE_TX_TIMED);
	if ((flags & RTE_MBUF_F_TX_IEEE1588_TMST) == 0)
		return;
	rte_atomic_store_explicit(&time->stamp, 0, rte_memory_order_relaxed);
	rte_atomic_store_explicit(&time->request, request, rte_memory_order_release);
}

/* The wait that stands right before the WQE at this index, or NULL. */
static const struct verbs_wait_wqe *
find_wait_before(const struct verbs_sq *sq, uint16_t counter)
{
	const struct verbs_wait_wqe *before = NULL;
	uint16_t index = sq->tail;

	/* The bytes before a WQE may be a frame's, so only a walk from a known WQE can tell. */
	while ((uint16_t)(index - sq->tail) < (uint16_t)(counter - sq->tail)) {
		before = (const void *)verbs_sq_wqebb(sq, index);
		index += verbs_wqebbs_for(RTE_MAX((uint8_t)be32toh(before->control.qpn_ds), 1));
	}
	if (before == NULL ||
	    (uint8_t)be32toh(before->control.opmod_idx_opcode) != VERBS_OPCODE_WAIT)
		return NULL;
	return before;
}

static void
judge(struct verbs_mlx5_txq *txq, uint64_t wanted, uint64_t sent)
{
	if (sent < wanted)
		verbs_report_packet(&txq->base.queue, VERBS_EARLY,
				    "sent a packet before its time, since the card looks only 4 "
				    "seconds ahead; hold such packets back");
	else if (sent - wanted > txq->time.allowance)
		verbs_count(&txq->base.queue, VERBS_LATE, 1);
}

void
verbs_tx_note_time(struct verbs_mlx5_txq *txq, const struct verbs_cqe *cqe)
{
	const uint64_t request =
		rte_atomic_load_explicit(&txq->time.request, rte_memory_order_relaxed);
	const uint16_t counter = be16toh(cqe->wqe_counter);
	const struct verbs_wait_wqe *wait = find_wait_before(&txq->sq, counter);
	const uint64_t sent = from_device(txq, cqe->timestamp);

	if (wait != NULL)
		judge(txq, from_device(txq, wait->time), sent);
	if (request != 0 && (uint16_t)request == counter && txq->time.stamp == 0)
		rte_atomic_store_explicit(&txq->time.stamp, sent, rte_memory_order_release);
}

/*
 * Only a burst may consume completions, and none need follow the packet. So this looks for it in
 * the CQ, where it stays for a whole lap even if a burst gets there first. 0 if it is not there.
 */
static uint64_t
peek_at_stamp(const struct verbs_mlx5_txq *txq, uint64_t request)
{
	const uint32_t first = request >> REQUEST_CQ_SHIFT;

	for (uint32_t i = 0; i < txq->cq.size; i++) {
		const struct verbs_cqe *cqe = verbs_cq_peek(&txq->cq, first + i);

		if (cqe == NULL || verbs_cqe_opcode(cqe->op_own) != MLX5_CQE_REQ)
			break;
		if (be16toh(cqe->wqe_counter) == (uint16_t)request)
			return from_device(txq, cqe->timestamp);
	}
	return 0;
}

bool
verbs_tx_take_stamp(struct verbs_queue *queue, uint64_t *stamp)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	struct verbs_tx_time *time = &txq->time;
	uint64_t request = rte_atomic_load_explicit(&time->request, rte_memory_order_acquire);
	uint64_t noted;

	if (request == 0)
		return false;
	*stamp = verbs_queue_state(queue) == VERBS_RUNNING ? peek_at_stamp(txq, request) : 0;
	/* If the card has written over that entry, a burst had consumed it, and so noted this. */
	noted = rte_atomic_load_explicit(&time->stamp, rte_memory_order_acquire);
	if (noted != 0)
		*stamp = noted;
	return *stamp != 0 && rte_atomic_compare_exchange_strong_explicit(
				      &time->request, &request, 0, rte_memory_order_relaxed,
				      rte_memory_order_relaxed);
}
