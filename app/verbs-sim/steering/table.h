/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow tables, shaped as a card's. A table is a list of groups, each of which has one mask, and
 * one entry for each value. The first group that has an entry for a packet decides.
 */

#ifndef SIM_STEERING_TABLE_H
#define SIM_STEERING_TABLE_H

#include "common/hash.h"
#include "steering/match.h"
#include "steering/rule.h"

/* What decides which actions an entry may have. */
struct table_traits {
	enum rule_direction direction;
	unsigned int level;
	bool decaps;
	bool reformats;
};

struct flow_table {
	struct table_traits traits;
	TAILQ_HEAD(group_list, flow_group) groups; /* by their ranks */
	const struct flow_table *miss;		   /* for a packet that matches nothing, or NULL */
	/* An anchor has no groups. It leads into the root table, at this priority. */
	bool is_anchor;
	unsigned int anchor_priority;
};

struct flow_group {
	TAILQ_ENTRY(flow_group) link;
	struct flow_table *table;
	uint32_t rank; /* its first index, or in a root table its priority */
	union match mask;
	unsigned int word_count;
	uint8_t words[MATCH_WORDS]; /* those in which the mask has bits */
	struct hash_table entries;
};

struct flow_entry {
	struct hash_link link;
	struct flow_group *group;
	LIST_HEAD(, flow) flows; /* several only in a root table */
	uint64_t value[];	 /* the group's words */
};

/* Puts a zeroed group in the table, before any other of its rank. */
void flow_group_attach(struct flow_group *group, struct flow_table *table, uint32_t rank,
		       const union match *mask);
void flow_group_detach(struct flow_group *group);

/* The entry that a value or a packet's key matches, or NULL. */
struct flow_entry *flow_group_find(const struct flow_group *group, const union match *key);

/* Returns NULL when memory runs out. */
struct flow_entry *flow_entry_create(struct flow_group *group, const union match *value);
void flow_entry_destroy(struct flow_entry *entry);

/* The first entry that the key matches, in a group of this rank or a later one; or NULL. */
const struct flow_entry *flow_table_search(const struct flow_table *table, const union match *key,
					   uint32_t rank);

#endif
