/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves of a UD QP (core/verbs.c). Unlike a raw QP, it is one object to the firmware. */

#include <errno.h>
#include <stdlib.h>

#include "device/violation.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/sq.h"
#include "queues/ud.h"

#define PRIVILEGED_QKEY (1U << 31)
#define PLACE (IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY)
#define WHILE_SENDING (IBV_QP_CUR_STATE | IBV_QP_QKEY)

static const struct rule_of_move {
	enum ibv_qp_state from, to;
	uint32_t needed, optional;
} moves[] = {
	{
		.from = IBV_QPS_RESET,
		.to = IBV_QPS_INIT,
		.needed = PLACE,
	},
	{
		.from = IBV_QPS_INIT,
		.to = IBV_QPS_INIT,
		.optional = PLACE,
	},
	{
		.from = IBV_QPS_INIT,
		.to = IBV_QPS_RTR,
		.optional = IBV_QP_PKEY_INDEX | IBV_QP_QKEY,
	},
	{
		.from = IBV_QPS_RTR,
		.to = IBV_QPS_RTS,
		.needed = IBV_QP_SQ_PSN,
		.optional = WHILE_SENDING,
	},
	{
		.from = IBV_QPS_RTS,
		.to = IBV_QPS_RTS,
		.optional = WHILE_SENDING,
	},
	{
		.from = IBV_QPS_SQE,
		.to = IBV_QPS_RTS,
		.optional = WHILE_SENDING,
	},
};

static const struct rule_of_move *
find_move(uint32_t from, uint32_t to)
{
	static const struct rule_of_move plain;

	if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET))
		return &plain;
	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i].from == from && moves[i].to == to)
			return &moves[i];
	return NULL;
}

static enum ibv_qp_state
true_state(const struct qp *qp)
{
	if (qp->rq.ring.state == RING_ERROR)
		return IBV_QPS_ERR;
	return qp->sq.ring.state == RING_ERROR ? IBV_QPS_SQE : qp->state;
}

static int
start_receiving(struct nic *nic)
{
	if (nic->card->receiver != device.pid && card_has_receiver(nic->card) && nic->card->steered)
		return not_simulated(nic, "receiving on one NIC in two processes");
	nic_claim(nic);
	nic->card->steered = true;
	return 0;
}

static void
move_rings(struct qp *qp, enum ibv_qp_state to)
{
	if (to == IBV_QPS_INIT) {
		rq_move(&qp->rq, RING_READY);
	} else if (to == IBV_QPS_RTS && qp->has_sq) {
		qp->sq.error_reported = false;
		sq_move(&qp->sq, RING_READY);
	} else if (to == IBV_QPS_RESET || to == IBV_QPS_ERR) {
		enum ring_state state = to == IBV_QPS_ERR ? RING_ERROR : RING_RESET;

		rq_move(&qp->rq, state);
		if (qp->has_sq)
			sq_move(&qp->sq, state);
		qp->sq.ring.state = state;
	}
}

int
ud_modify(struct qp *qp, const struct qp_move *move)
{
	struct nic *nic = qp->object.context->nic;
	uint32_t from = (move->mask & IBV_QP_CUR_STATE) != 0 ? move->current_state : qp->state;
	uint32_t to = (move->mask & IBV_QP_STATE) != 0 ? move->state : from;
	const struct rule_of_move *rule = find_move(from, to);
	int ret;

	if (from > IBV_QPS_ERR || ((move->mask & IBV_QP_PKEY_INDEX) != 0 && move->pkey_index != 0))
		return -EINVAL;
	if ((move->mask & IBV_QP_QKEY) != 0 && (move->qkey & PRIVILEGED_QKEY) != 0 &&
	    !nic_has(nic, CAP_RAW_ACCESS))
		return -EPERM;
	if (from == IBV_QPS_RTS && to == IBV_QPS_SQD)
		return not_simulated(nic, "draining a send queue");
	if (rule == NULL)
		return qp_refuse_move(qp, from, to);
	if ((move->mask & ~(IBV_QP_STATE | rule->optional)) != rule->needed)
		return qp_refuse_mask(qp, move, from, rule->needed);
	if (qp->has_sq)
		sq_catch_up(&qp->sq);
	/* The commands for RESET and ERR name no old state; each of the others does. */
	if (to != IBV_QPS_RESET && to != IBV_QPS_ERR && from != true_state(qp))
		return -EINVAL;
	if (to == IBV_QPS_RTR) {
		ret = start_receiving(nic);
		if (ret != 0)
			return ret;
	}
	if ((move->mask & IBV_QP_QKEY) != 0)
		qp->ud.qkey = move->qkey;
	if ((move->mask & IBV_QP_SQ_PSN) != 0)
		qp->ud.sequence = move->sequence;
	move_rings(qp, to);
	qp->state = to;
	return 0;
}

void
ud_leave_groups(struct qp *qp)
{
	struct membership *next;

	for (struct membership *membership = LIST_FIRST(&qp->ud.memberships); membership != NULL;
	     membership = next) {
		next = LIST_NEXT(membership, link);
		free(membership);
	}
}
