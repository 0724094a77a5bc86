/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow tables, shaped as a card's. A table has one mask set for each priority and mask that its
 * rules use, and a mask set has one entry for each value. Rules with the same priority, mask and
 * value share their entry.
 */

#ifndef SIM_STEERING_TABLE_H
#define SIM_STEERING_TABLE_H

#include "steering/match.h"
#include "steering/rule.h"

/* A NIC has one for each direction and group that holds a rule. */
struct flow_table;

struct flow_entry {
	LIST_ENTRY(flow_entry) link;
	struct mask_set *set;
	unsigned int priority;
	union match value;
	LIST_HEAD(, flow) flows;
};

/* Finds the entry for the rule's match, or makes it. Returns NULL when memory runs out. */
struct flow_entry *flow_entry_get(struct nic *nic, const struct rule *rule);

/* Frees the entry if it has no flow left, and with it what else becomes empty. */
void flow_entry_put(struct flow_entry *entry);

/* NULL when no rule has this direction and group. */
struct flow_table *flow_table_find(const struct nic *nic, enum rule_direction direction,
				   uint32_t group);

/* The first entry that the key matches, at this priority or a later one; or NULL. */
const struct flow_entry *flow_table_search(const struct flow_table *table, const union match *key,
					   unsigned int priority);

#endif
