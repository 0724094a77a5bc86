/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/rule.h"
#include "flow/features.h"

bool
verbs_flow_decapsulates(const struct verbs_flow_actions *actions)
{
	return actions->reformat != NULL && (actions->reformat->kind == VERBS_DECAP_L2 ||
					     actions->reformat->kind == VERBS_DECAP_L3);
}

/* Such rules are not worth comparing. */
static bool
counts_or_edits(const struct verbs_flow_rule *rule)
{
	const struct verbs_flow_actions *actions = &rule->actions;

	return (rule->features & VERBS_FEATURE_BIT(VERBS_FEATURE_COUNT)) != 0 ||
	       actions->reformat != NULL || actions->rewrites != NULL || actions->pops != 0 ||
	       actions->pushes != 0;
}

static bool
spread_alike(const struct verbs_flow_actions *one, const struct verbs_flow_actions *other)
{
	if (one->rss_may_change || other->rss_may_change)
		return one->rss == other->rss;
	return one->rss->queue_count == other->rss->queue_count &&
	       memcmp(one->rss, other->rss, verbs_rss_size(one->rss)) == 0;
}

bool
verbs_flow_acts_alike(const struct verbs_flow_rule *one, const struct verbs_flow_rule *other)
{
	const struct verbs_flow_actions *a = &one->actions;
	const struct verbs_flow_actions *b = &other->actions;

	if (counts_or_edits(one) || counts_or_edits(other))
		return false;
	/* Only a rule for a tunnel gives inner packet types. */
	if (a->fate != b->fate || a->tunnel_type != b->tunnel_type)
		return false;
	if (a->fate == VERBS_FATE_RECEIVE)
		return a->tag == b->tag && spread_alike(a, b);
	return a->tag == b->tag && a->next_group == b->next_group;
}
