/* SPDX-License-Identifier: BSD-3-Clause */

/* Watches the doorbells of a send queue. */

#ifndef SIM_ENGINE_DOORBELL_H
#define SIM_ENGINE_DOORBELL_H

#include "engine/sq.h"

/* Reads the doorbell record, checks the UAR write if stepped, and advances sq->announced. */
void doorbell_watch(struct sq *sq);

/* Discards the UAR writes that have come so far. */
void doorbell_forget(struct sq *sq);

#endif
