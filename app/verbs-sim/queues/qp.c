/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves that Linux allows (core/verbs.c, hw/mlx5/qp.c), and those that firmware does. */

#include <errno.h>

#include "device/limits.h"
#include "device/violation.h"
#include "engine/ring.h"
#include "queues/qp.h"
#include "queues/state.h"
#include "queues/ud.h"

static const char *const qp_state_names[] = {
	[IBV_QPS_RESET] = "RESET", [IBV_QPS_INIT] = "INIT", [IBV_QPS_RTR] = "RTR",
	[IBV_QPS_RTS] = "RTS",	   [IBV_QPS_SQD] = "SQD",   [IBV_QPS_SQE] = "SQE",
	[IBV_QPS_ERR] = "ERR",
};

/* mlx5 has no way into SQD, nor from SQE back to RTS, for a raw-packet QP. */
static bool
has_move(uint32_t from, uint32_t to)
{
	switch (to) {
	case IBV_QPS_RESET:
		return true;
	case IBV_QPS_INIT:
		return from == IBV_QPS_RESET || from == IBV_QPS_INIT;
	case IBV_QPS_RTR:
		return from == IBV_QPS_INIT;
	case IBV_QPS_RTS:
		return from == IBV_QPS_RTR || from == IBV_QPS_RTS;
	case IBV_QPS_ERR:
		return from != IBV_QPS_RESET;
	default:
		return false;
	}
}

static int
move_receive_ring(struct qp *qp, enum ring_state state)
{
	if (!qp->has_rq)
		return 0;
	return kernel_move_rq(&qp->rq, qp->rq.ring.believed_state, state);
}

static int
move_send_ring(struct qp *qp, enum ring_state state)
{
	if (!qp->has_sq)
		return 0;
	return kernel_move_sq(&qp->sq, state);
}

static int
move_rings(struct qp *qp, enum ibv_qp_state from, enum ibv_qp_state to)
{
	enum ring_state state = to == IBV_QPS_ERR ? RING_ERROR : RING_RESET;
	int ret;

	if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
		return move_receive_ring(qp, RING_READY);
	if (to == IBV_QPS_RTS)
		return move_send_ring(qp, RING_READY);
	if (to != IBV_QPS_RESET && to != IBV_QPS_ERR)
		return 0;
	ret = move_receive_ring(qp, state);
	if (ret != 0)
		return ret;
	return move_send_ring(qp, state);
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
	uint32_t to = (move->mask & IBV_QP_STATE) != 0 ? move->state : from;

	violation(qp->object.context->nic, "state-move",
		  "QP 0x%x moves from %s to %s with attribute mask 0x%x; it takes 0x%x", qp->number,
		  qp_state_names[from], qp_state_names[to], move->mask, needed | IBV_QP_STATE);
	return -EINVAL;
}

int
qp_modify(struct qp *qp, const struct qp_move *move)
{
	struct nic *nic = qp->object.context->nic;
	enum ibv_qp_state from = qp->state;
	uint32_t to = (move->mask & IBV_QP_STATE) != 0 ? move->state : from;
	uint32_t needed = from == IBV_QPS_RESET && to == IBV_QPS_INIT ? IBV_QP_PORT : 0;
	uint32_t optional = to == IBV_QPS_RTS ? IBV_QP_RATE_LIMIT : 0;
	bool sets_rate = (move->mask & IBV_QP_RATE_LIMIT) != 0;
	int ret;

	if (qp->tir.table != NULL)
		return -ENOSYS;
	if (to > IBV_QPS_ERR)
		return -EINVAL;
	if (qp->type == IBV_QPT_UD)
		return ud_modify(qp, move);
	if (!has_move(from, to))
		return qp_refuse_move(qp, from, to);
	if ((move->mask & ~(IBV_QP_STATE | optional)) != needed)
		return qp_refuse_mask(qp, move, from, needed);
	if (sets_rate && move->rate_limit != 0 && !nic_has(nic, CAP_RATE_LIMIT))
		return -EOPNOTSUPP;
	if (sets_rate && move->rate_limit > RATE_LIMIT_MAX)
		return -EINVAL;
	ret = move_rings(qp, from, to);
	if (ret != 0)
		return ret;
	if (sets_rate) {
		qp->sq.rate_limit = move->rate_limit;
		qp->sq.next_send_ns = device.now_ns;
	}
	qp->state = to;
	return 0;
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
