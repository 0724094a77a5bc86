/* SPDX-License-Identifier: BSD-3-Clause */

/* A flow is a rule that is in force, as an object that the program can destroy. */

#ifndef SIM_STEERING_FLOW_H
#define SIM_STEERING_FLOW_H

#include "steering/rule.h"
#include "steering/table.h"

struct flow {
	struct object object;
	struct flow_entry *entry;
	LIST_ENTRY(flow) link; /* in the entry */
	struct rule_action *actions;
};

/* Refuses the actions that firmware would not put in an entry of such a table. */
int flow_check_actions(const struct nic *nic, const struct table_traits *table,
		       const struct rule_action *list, bool ignores_level, struct message *why);

/*
 * Gives the flow a copy of the actions in place of its own, and keeps their objects from being
 * destroyed. Returns false, and changes nothing, when memory runs out.
 */
bool flow_set_actions(struct flow *flow, const struct rule_actions *actions);
void flow_clear_actions(struct flow *flow);

#endif
