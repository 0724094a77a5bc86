/* SPDX-License-Identifier: BSD-3-Clause */

#include "verdict.h"
#include "rig.h"

#define KERNEL_RANKS 10
/* One each for packets that are hashed by their ports, by their addresses, and not at all. */
#define RANKS_OF_RSS 3

/* A rule that changes a frame's length may count either length. */
static bool
tally_agrees(const struct tally *tally, const struct outcome *expected)
{
	uint64_t hits = 0, least = 0, most = 0;

	for (int i = 0; i < expected->step_count; i++) {
		const struct step *step = &expected->steps[i];

		if (step->rule->tally != tally)
			continue;
		hits++;
		least += RTE_MIN(step->length_before, step->length_after);
		most += RTE_MAX(step->length_before, step->length_after);
	}
	return tally->new_hits == hits && tally->new_bytes >= least && tally->new_bytes <= most;
}

static bool
counters_agree(const struct rule_set *set, const struct outcome *expected)
{
	EACH(struct rule, rule, set->rules) {
		if (rule->flow != NULL && !tally_agrees(&rule->own_tally, expected))
			return false;
	}
	EACH(struct shared, shared, set->shared) {
		if (!tally_agrees(&shared->tally, expected))
			return false;
	}
	return true;
}

static bool
bytes_agree(const struct packet *got, const struct packet *wanted)
{
	for (int i = 0; i < wanted->length; i++) {
		if (got->bytes[i] != wanted->bytes[i] && !wanted->entropy[i])
			return false;
	}
	return got->length == wanted->length;
}

bool
outcome_agrees(const struct rule_set *set, const struct outcome *seen,
	       const struct outcome *expected)
{
	const struct packet *got = &seen->packet, *wanted = &expected->packet;

	if (seen->fate != expected->fate || !counters_agree(set, expected))
		return false;
	if (seen->fate == FATE_DROPPED || seen->fate == FATE_KERNEL)
		return true;
	if (!bytes_agree(got, wanted))
		return false;
	if (got->marking != wanted->marking ||
	    (got->marking == MARKED && got->mark != wanted->mark))
		return false;
	/* An mbuf cannot tell a hash of 0 from none. */
	return seen->queue == expected->queue && (seen->hashed ? seen->hash : 0) == expected->hash;
}

static bool
has_rss(const struct rule *rule)
{
	for (int i = 0; i < rule->action_count; i++) {
		if (rule->meanings[i]->type == RTE_FLOW_ACTION_TYPE_RSS)
			return true;
	}
	return false;
}

static bool
are_peers(const struct rule *one, const struct rule *other)
{
	return one->attributes.egress == other->attributes.egress &&
	       one->attributes.group == other->attributes.group &&
	       one->attributes.priority == other->attributes.priority;
}

static bool
has_twin(const struct rule_set *set, const struct rule *rule,
	 bool (*alike)(const struct match *, const struct match *))
{
	EACH(struct rule, other, set->rules) {
		if (other->flow != NULL && are_peers(rule, other) &&
		    alike(&rule->match, &other->match))
			return true;
	}
	return false;
}

static bool
expansions_may_clash(const struct rule_set *set, const struct rule *rule)
{
	EACH(struct rule, other, set->rules) {
		if (other->flow != NULL && are_peers(rule, other) && rule->attributes.group == 0 &&
		    (has_rss(rule) || has_rss(other)) &&
		    match_may_expand_alike(&rule->match, &other->match) &&
		    !match_is_narrower(&rule->match, &other->match) &&
		    !match_is_narrower(&other->match, &rule->match))
			return true;
	}
	return false;
}

/* The ranks of the longest chain that starts at `first`, in which each rule beats the next. */
static int
chain_from(const struct rule_set *set, const struct rule *new_rule, const struct rule *first,
	   int *known)
{
	int *ranks = &known[first - set->rules];

	if (*ranks != 0 || (first->flow == NULL && first != new_rule) ||
	    first->attributes.egress != new_rule->attributes.egress)
		return *ranks;
	EACH(struct rule, next, set->rules) {
		if (rule_beats(first, next))
			*ranks = RTE_MAX(*ranks, chain_from(set, new_rule, next, known));
	}
	*ranks += has_rss(first) ? RANKS_OF_RSS : 1;
	return *ranks;
}

static bool
ranks_may_run_out(const struct rule_set *set, const struct rule *rule)
{
	int known[MAX_RULES] = {0};

	EACH(struct rule, first, set->rules) {
		if (chain_from(set, rule, first, known) > KERNEL_RANKS)
			return true;
	}
	return false;
}

static bool
names_multicast(const struct rule *rule)
{
	for (int i = 0; i < rule->item_count; i++) {
		const struct rte_flow_item_eth *spec = rule->items[i].spec;
		const struct rte_flow_item_eth *mask = rule->items[i].mask;

		if (rule->items[i].type != RTE_FLOW_ITEM_TYPE_ETH)
			continue;
		return spec != NULL && rte_is_multicast_ether_addr(&spec->hdr.dst_addr) &&
		       (mask == NULL || rte_is_multicast_ether_addr(&mask->hdr.dst_addr));
	}
	return false;
}

/* There even steering=devx keeps to what the kernel can order. */
static bool
is_in_egress_group_0(const struct rule *rule)
{
	return rule->attributes.egress && rule->attributes.group == 0;
}

bool
answer_is_allowed(const struct rule_set *set, const struct rule *rule, bool devx, int error)
{
	if (rule->standing == FORBIDDEN)
		return error == EINVAL || error == ENOTSUP;
	switch (error) {
	case 0:
		return !has_twin(set, rule, match_equals);
	case EEXIST:
		return has_twin(set, rule, match_means_the_same) || expansions_may_clash(set, rule);
	case ENOSPC:
		return (!devx || is_in_egress_group_0(rule)) && ranks_may_run_out(set, rule);
	case ENOTSUP:
		if (rule->standing == DEVX_RULE && is_in_egress_group_0(rule) &&
		    names_multicast(rule))
			return true;
		return rule->standing != PLAIN && (rule->standing != DEVX_RULE || !devx);
	case EINVAL:
		return rule->standing == MISORDERED;
	default:
		return false;
	}
}
