/* SPDX-License-Identifier: BSD-3-Clause */

/* A packet on its way through the tables, with all that rules have done to it so far. */

#ifndef SIM_STEERING_TRAVELLER_H
#define SIM_STEERING_TRAVELLER_H

#include "steering/table.h"

struct traveller {
	const struct flow_table *table; /* that it goes to next; NULL for the root */
	unsigned int priority;		/* at which it enters the root */
	uint32_t tag;
	struct packet packet;
	union match key;		 /* which also holds its registers */
	uint8_t frame[EDITED_FRAME_MAX]; /* the packet's bytes, from its first edit on */
};

/* The packet's bytes must stay while the traveller, or a copy of it, is used. */
void traveller_start(struct traveller *traveller, const struct packet *packet);
void traveller_copy(struct traveller *copy, const struct traveller *traveller);

static inline bool
traveller_is_edited(const struct traveller *traveller)
{
	return traveller->packet.data == traveller->frame;
}

/* Does one edit, and parses the packet again. Returns false if the edit cannot be done to it. */
bool traveller_edit(struct traveller *traveller, const struct nic *nic,
		    const struct rule_action *action);

#endif
