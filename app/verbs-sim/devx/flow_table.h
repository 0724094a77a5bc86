/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow tables and their groups, made through DevX. */

#ifndef SIM_DEVX_FLOW_TABLE_H
#define SIM_DEVX_FLOW_TABLE_H

#include "devx/mailbox.h"
#include "devx/match.h"
#include "steering/table.h"

/* An OBJECT_FLOW_TABLE, or the OBJECT_ANCHOR that the kernel makes. */
struct devx_flow_table {
	struct object object;
	struct flow_table table;
	unsigned int log_size;
};

struct devx_flow_group {
	struct object object;
	struct flow_group group; /* whose rank is its first index */
	uint32_t last_index;
	struct group_mask mask;
	uint8_t taken[]; /* a bit for each index */
};

/* Takes a field that gives a type of table. Prints a line if it is not simulated. */
bool flow_table_take_direction(const struct mailbox *mailbox, uint32_t field,
			       enum rule_direction *direction);

/* Takes the type and number by which a command names a table. NULL comes with a line. */
struct devx_flow_table *flow_table_take(const struct mailbox *mailbox);

/* Takes the mask or value that starts at this byte of a command. */
void flow_table_take_match(const struct mailbox *mailbox, size_t offset, struct raw_match *match);

/* The action that jumps to a table. */
struct rule_action flow_table_action(struct devx_flow_table *table);

enum status firmware_create_flow_table(struct mailbox *mailbox);
enum status firmware_query_flow_table(struct mailbox *mailbox);
enum status firmware_create_flow_group(struct mailbox *mailbox);

#endif
