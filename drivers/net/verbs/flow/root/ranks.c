/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "flow/root/ranks.h"

#define LAST_RANK (VERBS_SPARE_RANK - 1)

/* Where nothing is in the way, a variant's rank is this plus its level. */
static const uint8_t usual_ranks[VERBS_FLOW_PRIORITIES] = {0, 4, 7, 7, 8, 8, 9, 9};

/* A search for the variants that must stand on one side of `variant`, and are past `bound`. */
struct neighbours {
	struct verbs_ranks *ranks;
	const struct verbs_ranked_variant *variant;
	enum verbs_nest_side side; /* the wider ones must come after it */
	int bound;
	int last_rank;
	/* Brings such a variant within the bound, or the bound up to it. False if it cannot. */
	bool (*meet)(struct neighbours *search, struct verbs_ranked_variant *neighbour);
};

void
verbs_ranked_rule_init(struct verbs_ranked_rule *ranked, const struct verbs_flow_rule *rule,
		       const struct verbs_flow_variant *variants, unsigned int count,
		       struct verbs_ranked_variant *room)
{
	*ranked = (struct verbs_ranked_rule){.rule = rule, .variants = room, .count = count};
	verbs_match_to_bits(&rule->match, &ranked->node.bits);
	for (unsigned int i = 0; i < count; i++) {
		room[i] = (struct verbs_ranked_variant){.rule = ranked, .level = variants[i].level};
		verbs_match_to_bits(&variants[i].match, &room[i].bits);
	}
}

static bool
are_equal(const struct verbs_match_bits *one, const struct verbs_match_bits *other)
{
	return memcmp(one, other, sizeof(*one)) == 0;
}

/* The card finds IP behind MPLS labels, so such a frame meets the variants for IP as well. */
static bool
may_be_mpls(const struct verbs_flow_rule *rule)
{
	const struct verbs_flow_layer *outer = &rule->match.outer;
	const rte_be16_t mask = outer->mask.ether_type;

	return mask != 0 && (outer->value.ether_type == (RTE_BE16(RTE_ETHER_TYPE_MPLS) & mask) ||
			     outer->value.ether_type == (RTE_BE16(RTE_ETHER_TYPE_MPLSM) & mask));
}

/* For variants of one priority. */
static bool
must_precede(const struct verbs_ranked_variant *first, const struct verbs_ranked_variant *second)
{
	if (first->rule == second->rule)
		return verbs_bits_narrower(&first->bits, &second->bits);
	if (!verbs_bits_overlap(&first->bits, &second->bits) && !may_be_mpls(first->rule->rule))
		return false;
	if (!verbs_bits_narrower(&first->rule->node.bits, &second->rule->node.bits))
		return false;
	/* At one rank, equal matches would each get a copy of the frame. */
	return !verbs_flow_acts_alike(first->rule->rule, second->rule->rule) ||
	       are_equal(&first->bits, &second->bits);
}

static bool
is_past_bound(const struct neighbours *search, int rank)
{
	if (search->side == VERBS_WIDER)
		return rank < search->bound;
	return rank > search->bound;
}

static bool
is_neighbour(const struct neighbours *search, const struct verbs_ranked_variant *other)
{
	if (search->side == VERBS_WIDER)
		return must_precede(search->variant, other);
	return must_precede(other, search->variant);
}

static bool
meet_variants_of(struct verbs_nest_node *node, void *argument)
{
	const struct verbs_ranked_rule *rule = container_of(node, struct verbs_ranked_rule, node);
	struct neighbours *search = argument;

	for (unsigned int i = 0; i < rule->placed; i++) {
		struct verbs_ranked_variant *other = &rule->variants[i];

		if (is_past_bound(search, other->planned_rank) && is_neighbour(search, other) &&
		    !search->meet(search, other))
			return false;
	}
	return true;
}

static bool
meet_priority(struct neighbours *search, unsigned int priority)
{
	for (int rank = 0; rank < VERBS_RANKS; rank++) {
		struct verbs_ranked_variant *other;

		while (is_past_bound(search, rank) &&
		       (other = LIST_FIRST(&search->ranks->at[priority][rank])) != NULL) {
			if (!search->meet(search, other))
				return false;
		}
	}
	return true;
}

static bool
meet_neighbours(struct neighbours *search)
{
	struct verbs_ranked_rule *rule = search->variant->rule;
	const unsigned int own = rule->rule->priority;

	for (unsigned int priority = 0; priority < VERBS_FLOW_PRIORITIES; priority++) {
		const enum verbs_nest_side side = priority > own ? VERBS_WIDER : VERBS_NARROWER;

		if (priority != own && side == search->side && !meet_priority(search, priority))
			return false;
	}
	/* A new rule is not in the index yet. */
	return meet_variants_of(&rule->node, search) &&
	       verbs_nest_search(&search->ranks->rules[own], &rule->node.bits, search->side,
				 meet_variants_of, search);
}

static void
list_at(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant, int rank)
{
	variant->planned_rank = rank;
	LIST_INSERT_HEAD(&ranks->at[variant->rule->rule->priority][rank], variant, entry);
}

static void
plan_move(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant, int rank)
{
	if (!variant->in_plan) {
		variant->in_plan = true;
		variant->rank_before_plan = variant->rank;
		SLIST_INSERT_HEAD(&ranks->plan, variant, plan_entry);
	}
	LIST_REMOVE(variant, entry);
	list_at(ranks, variant, rank);
}

/* Forgets the moves that have not been made. */
static void
end_plan(struct verbs_ranks *ranks)
{
	struct verbs_ranked_variant *variant;

	SLIST_FOREACH(variant, &ranks->plan, plan_entry) {
		plan_move(ranks, variant, variant->rank);
		variant->in_plan = false;
	}
	SLIST_INIT(&ranks->plan);
}

static bool displace(struct neighbours *search, struct verbs_ranked_variant *neighbour);

/*
 * Plans the moves that let the variant stand at this rank, as far as one side goes. A failure
 * leaves a plan that keeps the order, since a variant moves only after its neighbours have.
 */
static bool
make_room(struct verbs_ranks *ranks, const struct verbs_ranked_variant *variant, int rank,
	  enum verbs_nest_side side, int last_rank)
{
	struct neighbours search = {
		.ranks = ranks,
		.variant = variant,
		.side = side,
		.bound = side == VERBS_WIDER ? rank + 1 : rank - 1,
		.last_rank = last_rank,
		.meet = displace,
	};

	return rank >= 0 && rank <= last_rank && meet_neighbours(&search);
}

static bool
displace(struct neighbours *search, struct verbs_ranked_variant *neighbour)
{
	if (!make_room(search->ranks, neighbour, search->bound, search->side, search->last_rank))
		return false;
	plan_move(search->ranks, neighbour, search->bound);
	return true;
}

static bool
widen_bound(struct neighbours *search, struct verbs_ranked_variant *neighbour)
{
	search->bound = neighbour->planned_rank;
	return true;
}

/* The rank of the variant's nearest neighbour on that side, or else `none`. */
static int
nearest_rank(struct verbs_ranks *ranks, const struct verbs_ranked_variant *variant,
	     enum verbs_nest_side side, int none)
{
	struct neighbours search = {
		.ranks = ranks,
		.variant = variant,
		.side = side,
		.bound = none,
		.meet = widen_bound,
	};

	meet_neighbours(&search);
	return search.bound;
}

static void
plan_to_free_spare_rank(struct verbs_ranks *ranks)
{
	struct neighbours search = {
		.ranks = ranks,
		.side = VERBS_NARROWER,
		.bound = LAST_RANK,
		.last_rank = LAST_RANK,
		.meet = displace,
	};

	for (unsigned int priority = 0; priority < VERBS_FLOW_PRIORITIES; priority++)
		meet_priority(&search, priority);
}

/* A rank for a new variant, with the moves planned that it takes. Negative if there is none. */
static int
find_rank(struct verbs_ranks *ranks, const struct verbs_ranked_variant *variant)
{
	const int usual = usual_ranks[variant->rule->rule->priority] + variant->level;
	const int first = nearest_rank(ranks, variant, VERBS_NARROWER, -1) + 1;
	const int last = nearest_rank(ranks, variant, VERBS_WIDER, LAST_RANK + 1) - 1;
	int rank = first;

	if (first <= last)
		return RTE_MIN(RTE_MAX(usual, first), last);
	/* The wider rules give way first, as there tend to be fewer of them. */
	while (rank >= 0 && !make_room(ranks, variant, rank, VERBS_WIDER, LAST_RANK))
		rank--;
	if (!make_room(ranks, variant, rank, VERBS_NARROWER, LAST_RANK))
		return -1;
	return rank;
}

static bool
plan_rule(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule)
{
	plan_to_free_spare_rank(ranks);
	for (; rule->placed < rule->count; rule->placed++) {
		struct verbs_ranked_variant *variant = &rule->variants[rule->placed];
		const int rank = find_rank(ranks, variant);

		if (rank < 0)
			return false;
		list_at(ranks, variant, rank);
	}
	/* They have no flows to move yet. */
	for (unsigned int i = 0; i < rule->count; i++)
		rule->variants[i].rank = rule->variants[i].planned_rank;
	return true;
}

static void
unlist(struct verbs_ranked_rule *rule)
{
	while (rule->placed > 0) {
		rule->placed--;
		LIST_REMOVE(&rule->variants[rule->placed], entry);
	}
}

/* Moves the variants that are to go to this rank, from above it or from below. */
static int
move_to_rank(struct verbs_ranks *ranks, int rank, bool from_lower)
{
	struct verbs_ranked_variant *variant;

	SLIST_FOREACH(variant, &ranks->plan, plan_entry) {
		int ret;

		if (variant->planned_rank != rank || variant->rank == rank ||
		    (variant->rank < rank) != from_lower)
			continue;
		ret = ranks->move(ranks, variant);
		if (ret != 0)
			return ret;
	}
	return 0;
}

/* In each direction, the one in front goes first. */
static int
carry_out_plan(struct verbs_ranks *ranks)
{
	int ret = 0;

	for (int rank = VERBS_SPARE_RANK; rank >= 0 && ret == 0; rank--)
		ret = move_to_rank(ranks, rank, true);
	for (int rank = 0; rank <= VERBS_SPARE_RANK && ret == 0; rank++)
		ret = move_to_rank(ranks, rank, false);
	return ret;
}

static bool
has_no_twin(struct verbs_nest_node *node, void *argument)
{
	const struct verbs_ranked_rule *other = container_of(node, struct verbs_ranked_rule, node);
	const struct verbs_ranked_rule *rule = argument;

	if (verbs_bits_narrower(&rule->node.bits, &node->bits) ||
	    verbs_bits_narrower(&node->bits, &rule->node.bits))
		return true;
	for (unsigned int i = 0; i < rule->count; i++) {
		for (unsigned int j = 0; j < other->count; j++) {
			if (are_equal(&rule->variants[i].bits, &other->variants[j].bits))
				return false;
		}
	}
	return !are_equal(&rule->node.bits, &node->bits);
}

int
verbs_ranks_check(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule)
{
	bool fits;

	if (!verbs_nest_search(&ranks->rules[rule->rule->priority], &rule->node.bits, VERBS_WIDER,
			       has_no_twin, rule))
		return -EEXIST;
	fits = plan_rule(ranks, rule);
	end_plan(ranks);
	unlist(rule);
	return fits ? 0 : -ENOSPC;
}

int
verbs_ranks_add(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule)
{
	int ret = -ENOSPC;

	if (plan_rule(ranks, rule))
		ret = carry_out_plan(ranks);
	end_plan(ranks);
	if (ret == 0)
		ret = verbs_nest_add(&ranks->rules[rule->rule->priority], &rule->node);
	if (ret != 0)
		unlist(rule);
	return ret;
}

void
verbs_ranks_remove(struct verbs_ranks *ranks, struct verbs_ranked_rule *rule)
{
	verbs_nest_remove(&ranks->rules[rule->rule->priority], &rule->node);
	unlist(rule);
}

static int
go_aside_and_back(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant)
{
	struct verbs_ranked_variant *moved;
	int ret;

	if (!make_room(ranks, variant, variant->rank + 1, VERBS_WIDER, VERBS_SPARE_RANK))
		return -ENOSPC;
	plan_move(ranks, variant, variant->rank + 1);
	ret = carry_out_plan(ranks);
	if (ret != 0)
		return ret;
	SLIST_FOREACH(moved, &ranks->plan, plan_entry)
		plan_move(ranks, moved, moved->rank_before_plan);
	return carry_out_plan(ranks);
}

int
verbs_ranks_free_spare(struct verbs_ranks *ranks)
{
	int ret;

	plan_to_free_spare_rank(ranks);
	ret = carry_out_plan(ranks);
	end_plan(ranks);
	return ret;
}

int
verbs_ranks_step_aside(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant)
{
	int ret = verbs_ranks_free_spare(ranks);

	if (ret != 0)
		return ret;
	ret = go_aside_and_back(ranks, variant);
	end_plan(ranks);
	return ret;
}
