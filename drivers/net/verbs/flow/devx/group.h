/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A group of rte_flow, as a chain of tables. Its rules are sorted into *matchers*, one for each
 * priority and mask. Matchers stand in the order of their priorities, and within one priority the
 * narrower first. Each has tables of its own, and gets another when those are full.
 *
 * Groups and matchers exist while a rule refers to them. They have tables only while they are
 * *installed*. A table that is empty but could not be taken out of its chain is an *orphan*.
 */

#ifndef VERBS_FLOW_DEVX_GROUP_H
#define VERBS_FLOW_DEVX_GROUP_H

#include "flow/devx/chain.h"

struct verbs_group {
	struct verbs_destination head;
	LIST_ENTRY(verbs_group) entry;
	struct verbs_chain chain;
	TAILQ_HEAD(verbs_matcher_list, verbs_matcher) matchers;
	bool active; /* it is installed while the port runs. Only group 0 may not be. */
};

/* It has no padding. */
struct verbs_matcher_key {
	uint32_t direction;
	uint32_t group;
	uint32_t priority;
	uint32_t weight; /* see verbs_match_weight() */
	uint8_t mask[PRM_MATCH_SIZE];
};

struct verbs_matcher {
	TAILQ_ENTRY(verbs_matcher) entry;
	struct verbs_group *group;
	LIST_HEAD(, verbs_entry) entries;
	uint32_t entry_count;
	struct verbs_table *last_table; /* its others stand right before that */
	struct verbs_table *spare;	/* the one that may be empty, or NULL */
	unsigned int level;
};

void verbs_groups_open(struct verbs_devx *devx);
/* Tries again to remove the orphans. */
int verbs_groups_clear(struct verbs_devx *devx);

struct verbs_group *verbs_group_get(struct verbs_devx *devx, enum verbs_flow_direction direction,
				    uint32_t number);
/* Takes no reference. NULL if there is none. */
struct verbs_group *verbs_group_find(const struct verbs_devx *devx,
				     enum verbs_flow_direction direction, uint32_t number);

static inline bool
verbs_group_is_installed(const struct verbs_group *group)
{
	return !TAILQ_EMPTY(&group->chain.tables);
}

/* Makes its head, unless it has one. */
int verbs_group_install(struct verbs_group *group);
/* None of its entries may be in the device. */
void verbs_group_uninstall(struct verbs_group *group);

/* Whether a level is free where a new matcher would have to stand. */
bool verbs_matcher_fits(const struct verbs_devx *devx, const struct verbs_matcher_key *key);
/* Whether it can never take another entry. */
bool verbs_matcher_is_full(const struct verbs_matcher *matcher);

/* Finds the place for one more entry in an installed group. */
int verbs_matcher_take_place(struct verbs_matcher *matcher, struct verbs_table **found,
			     uint32_t *index);
/*
 * Gives that back. A matcher with entries may keep one empty table as a spare, or else a rule that
 * comes and goes when the others are full would make and destroy a table each time.
 */
void verbs_matcher_return_place(struct verbs_matcher *matcher, struct verbs_table *table,
				uint32_t index, bool keeps_spare);

#endif
