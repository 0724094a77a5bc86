/* SPDX-License-Identifier: BSD-3-Clause */

/* The moves between a ring's states that firmware allows. */

#ifndef SIM_QUEUES_STATE_H
#define SIM_QUEUES_STATE_H

#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/sq.h"

extern const char *const ring_state_names[];

/* Whether firmware takes a command that names this as the ring's old state. */
bool ring_agrees(const struct ring *ring, enum ring_state told);

/* Whether firmware has such a move. If not, that is a violation, which calls the ring `kind`. */
bool ring_check_move(const struct ring *ring, const char *kind, enum ring_state to);

/* As the kernel moves a ring: firmware is told the state that the kernel believes, or `told`. */
int kernel_move_sq(struct sq *sq, enum ring_state state);
int kernel_move_rq(struct rq *rq, enum ring_state told, enum ring_state state);

#endif
