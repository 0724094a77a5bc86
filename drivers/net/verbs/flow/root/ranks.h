/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Gives each variant of rte_flow's rules its *rank*, which is the kernel's priority for its flow.
 *
 * Within one kernel priority the order of flows is not ours to choose: it follows from where their
 * masks found room in a table that all programs share. So a variant must have a lower rank than
 *
 *   - every variant of a rule with a higher priority number;
 *   - the wider variants of its own rule;
 *   - those variants of a wider rule of its priority that it overlaps with, unless the two rules
 *     do the same to a frame.
 *
 * Others are moved to make room for a new variant. The moves are first planned, and then made in
 * such an order that the conditions hold after each. A change that fails halfway therefore needs
 * no undoing.
 */

#ifndef VERBS_FLOW_ROOT_RANKS_H
#define VERBS_FLOW_ROOT_RANKS_H

#include "flow/root/nesting.h"
#include "flow/rss_expand.h"

#define VERBS_FLOW_PRIORITIES 8
/* The last one is kept free, so that any variant can step aside. */
#define VERBS_RANKS 11
#define VERBS_SPARE_RANK (VERBS_RANKS - 1)

struct verbs_ranked_variant {
	LIST_ENTRY(verbs_ranked_variant) entry; /* among those planned for the same rank */
	SLIST_ENTRY(verbs_ranked_variant) plan_entry;
	struct verbs_ranked_rule *rule;
	struct verbs_match_bits bits;
	uint8_t level; /* as in struct verbs_flow_variant */
	uint8_t rank;
	uint8_t planned_rank;
	uint8_t rank_before_plan;
	bool in_plan;
};

struct verbs_ranked_rule {
	struct verbs_nest_node node;
	const struct verbs_flow_rule *rule;
	struct verbs_ranked_variant *variants;
	unsigned int count;
	unsigned int placed; /* how many of the variants have a rank */
};

/* Apart from the first two, all zero is one without rules. */
struct verbs_ranks {
	/*
	 * Puts the variant's flow at its planned rank, and then removes it from the present one.
	 * It sets `rank` once the first is done, and returns a negative errno if either fails.
	 */
	int (*move)(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant);
	void *owner;

	struct verbs_nest_index rules[VERBS_FLOW_PRIORITIES];
	LIST_HEAD(, verbs_ranked_variant) at[VERBS_FLOW_PRIORITIES][VERBS_RANKS];
	SLIST_HEAD(, verbs_ranked_variant) plan;
};

/* `room` is for as many variants as `variants` has. */
void verbs_ranked_rule_init(struct verbs_ranked_rule *ranked, const struct verbs_flow_rule *rule,
			    const struct verbs_flow_variant *variants, unsigned int count,
			    struct verbs_ranked_variant *room);

/*
 * Whether the rule can be added: -EEXIST if another has the match of it or of a variant, and
 * neither rule is the narrower; -ENOSPC if the ranks do not suffice.
 */
int verbs_ranks_check(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule);

/* For a rule that has passed the check. */
int verbs_ranks_add(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule);
void verbs_ranks_remove(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule);

/* A step aside that the kernel broke off may have left variants at the spare rank. */
int verbs_ranks_free_spare(struct verbs_ranks *ranks);

/* Moves the variant to the next rank and back, and with it those that are in its way. */
int verbs_ranks_step_aside(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant);

#endif
