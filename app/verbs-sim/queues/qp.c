/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves that Linux allows (core/verbs.c, hw/mlx5/qp.c), and those that firmware does. */

#include <errno.h>

#include "device/violation.h"
#include "engine/ring.h"
#include "queues/qp.h"
#include "queues/state.h"
#include "queues/ud.h"

#define TO(state) (1U << IBV_QPS_##state)

static const char *const qp_state_names[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};

/* mlx5 has no way into SQD, nor from SQE back to RTS, for a raw-packet QP. */
static const uint32_t qp_moves[] = {
	[IBV_QPS_RESET] = TO(RESET) | TO(INIT),
	[IBV_QPS_INIT] = TO(RESET) | TO(ERR) | TO(INIT) | TO(RTR),
	[IBV_QPS_RTR] = TO(RESET) | TO(ERR) | TO(RTS),
	[IBV_QPS_RTS] = TO(RESET) | TO(ERR) | TO(RTS),
	[IBV_QPS_SQD] = TO(RESET) | TO(ERR),
	[IBV_QPS_SQE] = TO(RESET) | TO(ERR),
	[IBV_QPS_ERR] = TO(RESET) | TO(ERR),
};

static int
move_rings(struct qp *qp, enum ibv_qp_state from, enum ibv_qp_state to)
{
	enum ring_state state = to == IBV_QPS_ERR ? RING_ERROR : RING_RESET;
	bool move_receive = to == IBV_QPS_ERR || to == IBV_QPS_RESET;
	bool move_send = move_receive || to == IBV_QPS_RTS;
	int ret = 0;

	if ((from == IBV_QPS_RESET && to == IBV_QPS_INIT) || to == IBV_QPS_RTS) {
		state = RING_READY;
		move_receive = to == IBV_QPS_INIT;
	}
	if (move_receive && qp->has_rq)
		ret = kernel_move_rq(&qp->rq, qp->rq.ring.believed_state, state);
	if (ret == 0 && move_send && qp->has_sq)
		ret = kernel_move_sq(&qp->sq, state);
	return ret;
}

int
qp_refuse_move(const struct qp *qp, uint32_t from, uint32_t to)
{
	violation(qp->object.context->nic, "state-move", "QP 0x%x cannot move from %s to %s",
		  qp->number, qp_state_names[from], qp_state_names[to]);
	return -EINVAL;
}

int
qp_refuse_mask(const struct qp *qp, const struct qp_move *move, uint32_t from, uint32_t needed)
{
	violation(qp->object.context->nic, "state-move",
		  "QP 0x%x moves from %s to %s with attribute mask 0x%x; it takes 0x%x", qp->number,
		  qp_state_names[from],
		  qp_state_names[(move->mask & IBV_QP_STATE) != 0 ? move->state : from], move->mask,
		  needed | IBV_QP_STATE);
	return -EINVAL;
}

int
qp_modify(struct qp *qp, const struct qp_move *move)
{
	struct nic *nic = qp->object.context->nic;
	enum ibv_qp_state from = qp->state;
	uint32_t to = (move->mask & IBV_QP_STATE) != 0 ? move->state : from;
	uint32_t needed = from == IBV_QPS_RESET && to == IBV_QPS_INIT ? IBV_QP_PORT : 0;
	int ret;

	if (qp->tir.table != NULL)
		return -ENOSYS;
	if (to > IBV_QPS_ERR || ((move->mask & IBV_QP_PORT) != 0 && move->port != PORT_NUMBER))
		return -EINVAL;
	if (qp->type == IBV_QPT_UD)
		return ud_modify(qp, move);
	if ((qp_moves[from] & 1U << to) == 0)
		return qp_refuse_move(qp, from, to);
	if (to == IBV_QPS_RTS && (move->mask & IBV_QP_RATE_LIMIT) != 0)
		return not_simulated(nic, "rate limiting");
	if ((move->mask & ~IBV_QP_STATE) != needed)
		return qp_refuse_mask(qp, move, from, needed);
	ret = move_rings(qp, from, to);
	if (ret == 0)
		qp->state = to;
	return ret;
}

enum ibv_qp_state
qp_query_state(struct qp *qp)
{
	qp->sq.ring.believed_state = qp->sq.ring.state;
	qp->rq.ring.believed_state = qp->rq.ring.state;
	/* A QP that only sends goes on reporting the state that it was last moved to. */
	if (qp->has_rq && qp->rq.ring.state == RING_ERROR)
		qp->state = IBV_QPS_ERR;
	else if (qp->has_rq && qp->has_sq && qp->sq.ring.state == RING_ERROR)
		qp->state = IBV_QPS_SQE;
	return qp->state;
}
