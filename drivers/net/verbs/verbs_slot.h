/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes and destroys the device's objects behind a queue number. Needs the port's lock. */

#ifndef VERBS_SLOT_H
#define VERBS_SLOT_H

#include "verbs_port.h"

/*
 * Gives a stopped queue new objects, in place of any that its slot had.
 * Without a queue, the objects are a placeholder that drops what RSS sends there.
 */
int verbs_slot_build(struct verbs_port *port, unsigned int direction, uint16_t index);

/* False if the kernel refuses, so that the device may still use the queue's buffers. */
bool verbs_slot_destroy(struct verbs_slot *slot);

/* Moves of a QP of any type. They return a positive errno. */
int verbs_qp_move(struct ibv_qp *qp, enum ibv_qp_state state);
int verbs_qp_flush(struct verbs_slot *slot, bool already_in_error);
int verbs_qp_reset(struct verbs_slot *slot, bool in_error);

#endif
