/* SPDX-License-Identifier: BSD-3-Clause */

/* A flow is a rule that is in force, as an object that the program can destroy. */

#ifndef SIM_STEERING_FLOW_H
#define SIM_STEERING_FLOW_H

#include "queues/tir.h"
#include "steering/rule.h"
#include "steering/table.h"

struct flow {
	struct object object;
	struct flow_entry *entry;
	LIST_ENTRY(flow) link; /* in the entry, where flows with the same TIR are neighbours */
	struct rule_actions actions;
	SLIST_ENTRY(flow) count_link; /* in the route of the packet in hand */
};

/*
 * Puts the rule in force. The caller then says which objects the flow uses. Fails with -EEXIST when
 * a rule with the same match has another tag or only one of the two drops, or with -ENOMEM.
 */
int flow_create(struct context *context, const struct rule *rule, struct flow **created);

/* What the flow's actions name. Each is NULL if it has no such action. */
const struct tir *flow_tir(const struct flow *flow);
struct flow_counter *flow_counter(const struct flow *flow);

#endif
