/* SPDX-License-Identifier: BSD-3-Clause */

/* Tells DPDK's power management which byte to sleep on until an Rx queue has work. */

#include "datapath/mlx5/rx.h"

/* What a callback returns. */
#define SLEEP 0
#define STAY_AWAKE (-1)

static int
wake_for_completion(const uint64_t op_own, const uint64_t owner[RTE_POWER_MONITOR_OPAQUE_SZ])
{
	if ((op_own & MLX5_CQE_OWNER_MASK) == owner[0] &&
	    verbs_cqe_opcode(op_own) != MLX5_CQE_INVALID)
		return STAY_AWAKE;
	return SLEEP;
}

/* The same in the enhanced layout. */
static int
wake_for_lap(const uint64_t ending, const uint64_t lap[RTE_POWER_MONITOR_OPAQUE_SZ])
{
	const uint16_t bytes = le16toh(ending);

	if ((uint8_t)bytes == lap[0] && verbs_cqe_opcode(bytes >> CHAR_BIT) != MLX5_CQE_INVALID)
		return STAY_AWAKE;
	return SLEEP;
}

static int
wake_for_start(const uint64_t flags,
	       const uint64_t unused[RTE_POWER_MONITOR_OPAQUE_SZ] __rte_unused)
{
	return (flags & VERBS_QUEUE_HALTED) == 0 ? STAY_AWAKE : SLEEP;
}

static int
never_sleep(const uint64_t value __rte_unused,
	    const uint64_t unused[RTE_POWER_MONITOR_OPAQUE_SZ] __rte_unused)
{
	return STAY_AWAKE;
}

int
verbs_mlx5_rx_monitor(struct verbs_queue *queue, struct rte_power_monitor_cond *condition)
{
	const struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);

	condition->addr = (volatile void *)&queue->flags;
	condition->size = sizeof(uint8_t);
	if (verbs_queue_state(queue) == VERBS_STOPPED) {
		condition->fn = wake_for_start;
		return 0;
	}
	/* No new completion announces a recovery, the rest of a session, or mbufs for the ring. */
	if (verbs_queue_is_blocked(queue) || rxq->session.left != 0 ||
	    verbs_rxq_outstanding(&rxq->base) == 0) {
		condition->fn = never_sleep;
		return 0;
	}
	if (rxq->cq.enhanced) {
		condition->addr = &verbs_cq_at(&rxq->cq, rxq->cq.index)->lap;
		condition->size = sizeof(uint16_t);
		condition->opaque[0] = verbs_cq_lap(&rxq->cq, rxq->cq.index);
		condition->fn = wake_for_lap;
		return 0;
	}
	condition->addr = &verbs_cq_at(&rxq->cq, rxq->cq.index)->op_own;
	condition->opaque[0] = verbs_cq_owner(&rxq->cq, rxq->cq.index);
	condition->fn = wake_for_completion;
	return 0;
}
