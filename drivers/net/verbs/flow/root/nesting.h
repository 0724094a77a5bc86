/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the rules that one may nest with. Two matches *nest* if one is narrower than the other. */

#ifndef VERBS_FLOW_ROOT_NESTING_H
#define VERBS_FLOW_ROOT_NESTING_H

#include <sys/queue.h>

#include "flow/match.h"

/* A member of an index. No two have the same bits. */
struct verbs_nest_node {
	struct verbs_nest_node *children[2];
	struct verbs_match_bits bits;
};

/* All zero is an empty one. */
struct verbs_nest_index {
	LIST_HEAD(, verbs_mask_group) groups;
};

/* Returns 0 or -ENOMEM. */
int verbs_nest_add(struct verbs_nest_index *index, struct verbs_nest_node *node);
void verbs_nest_remove(struct verbs_nest_index *index, struct verbs_nest_node *node);

enum verbs_nest_side {
	VERBS_WIDER,
	VERBS_NARROWER
};

/* Returns false to end the search. */
typedef bool verbs_nest_visitor(struct verbs_nest_node *node, void *argument);

/*
 * Visits the members that overlap with `bits` and are equal to them or lie on that side. In
 * choosing the side it disregards EtherTypes and IP protocols, to which RSS may add. False if the
 * visitor ended the search.
 */
bool verbs_nest_search(const struct verbs_nest_index *index, const struct verbs_match_bits *bits,
		       enum verbs_nest_side side, verbs_nest_visitor *visit, void *argument);

#endif
