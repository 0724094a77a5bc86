/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "device/violation.h"
#include "queues/state.h"

const char *const ring_state_names[] = {
	[RING_RESET] = "RESET",
	[RING_READY] = "RDY",
	[RING_ERROR] = "ERR",
};

/*
 * Firmware is told the old state too. A ring can fail at any moment, so naming a stale one is
 * no fault of the program's; that firmware then refuses is inferred, hence the setting.
 */
bool
ring_agrees(const struct ring *ring, enum ring_state told)
{
	return told == ring->state || !ring->nic->settings->check_old_state;
}

bool
ring_check_move(const struct ring *ring, const char *kind, enum ring_state to)
{
	if ((ring->state != RING_RESET || to != RING_ERROR) &&
	    (ring->state != RING_ERROR || to != RING_READY))
		return true;
	violation(ring->nic, "state-move", "%s 0x%x cannot move from %s to %s", kind, ring->number,
		  ring_state_names[ring->state], ring_state_names[to]);
	return false;
}

int
kernel_move_sq(struct sq *sq, enum ring_state state)
{
	sq_catch_up(sq);
	if (!ring_agrees(&sq->ring, sq->ring.believed_state))
		return -EINVAL;
	/* A QP that only sends stays in RTS when its ring fails, so the kernel lets this pass. */
	if (state == RING_READY && !ring_check_move(&sq->ring, "SQ", state))
		return -EINVAL;
	sq->ring.believed_state = state;
	sq_move(sq, state);
	return 0;
}

int
kernel_move_rq(struct rq *rq, enum ring_state told, enum ring_state state)
{
	if (!ring_agrees(&rq->ring, told))
		return -EINVAL;
	/*
	 * The kernel puts a queue into the port's set each time that it starts it (hw/mlx5/qp.c).
	 */
	if (told == RING_RESET && state == RING_READY)
		rq_set_counter(rq, PORT_COUNTER_SET, NULL);
	rq->ring.believed_state = state;
	rq_move(rq, state);
	return 0;
}
