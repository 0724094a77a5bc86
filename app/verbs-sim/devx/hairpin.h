/* SPDX-License-Identifier: BSD-3-Clause */

/* The making and pairing of hairpin queues. */

#ifndef SIM_DEVX_HAIRPIN_H
#define SIM_DEVX_HAIRPIN_H

#include "devx/mailbox.h"
#include "engine/rq.h"

/* The number by which firmware knows a function. */
static inline uint16_t
nic_vhca_id(const struct nic *nic)
{
	return nic->card->index + 1;
}

enum status hairpin_create_rq(struct mailbox *mailbox, uint32_t counter_set,
			      struct queue_counter *counter);
enum status hairpin_create_sq(struct mailbox *mailbox);

/*
 * Finds the peer that a hairpin queue names on its move from RESET to RDY. No other move has one.
 */
enum status hairpin_take_peer(const struct mailbox *mailbox, const struct hairpin *hairpin,
			      enum ring_state state, struct hairpin **peer);
void hairpin_move(struct hairpin *hairpin, enum ring_state state, struct hairpin *peer);

#endif
