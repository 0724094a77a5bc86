/* SPDX-License-Identifier: BSD-3-Clause */

/* BlueFlame: a doorbell that carries the whole WQE, so that the card need not fetch it. */

#ifndef SIM_ENGINE_BLUEFLAME_H
#define SIM_ENGINE_BLUEFLAME_H

#include "engine/sq.h"

/*
 * Checks what came with the doorbell for the WQEs from sq->seen to `record`. `slot` is where it was
 * rung, or -1 if that is not known.
 */
void blueflame_watch(struct sq *sq, int slot, uint16_t record);

/* The queue may have left anything in its UAR page. */
void blueflame_forget(const struct sq *sq);

#endif
