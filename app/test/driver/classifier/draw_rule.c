/* SPDX-License-Identifier: BSD-3-Clause */

#include "draw_rule.h"
#include "chance.h"

#define ROOT_PRIORITIES 8
#define PRIORITIES 65536

const uint32_t groups[GROUPS] = {0, 1, 2, 7, 30};

/* Most are alike, so that narrowness has to decide. */
static uint32_t
draw_priority(uint32_t limit)
{
	if (one_in(12))
		return limit - 1;
	if (one_in(6))
		return random_below(limit);
	return one_in(4);
}

/* Breaks one of the manual's conditions. */
static void
spoil(struct rule *rule, const struct packet *model)
{
	rule->standing = FORBIDDEN;
	switch (random_below(5)) {
	case 0:
		/* A second fate, or one that egress lacks. */
		add_action(rule, RTE_FLOW_ACTION_TYPE_QUEUE);
		return;
	case 1:
		rule->action_count = 0;
		add_action(rule, RTE_FLOW_ACTION_TYPE_JUMP)->jump.group =
			random_below(rule->attributes.group + 1);
		return;
	case 2:
		rule->action_count = 0;
		add_action(rule, RTE_FLOW_ACTION_TYPE_MARK)->mark.id = 0xfffffe;
		add_action(rule, RTE_FLOW_ACTION_TYPE_QUEUE);
		return;
	case 3:
		if (layout_of(model).outer.network == TYPE_IPV4)
			break;
		rule->action_count = 0;
		add_action(rule, RTE_FLOW_ACTION_TYPE_SET_IPV4_DST);
		add_action(rule, RTE_FLOW_ACTION_TYPE_JUMP)->jump.group =
			rule->attributes.group + 1;
		return;
	default:
		break;
	}
	rule->attributes.priority = rule->attributes.group == 0 ? ROOT_PRIORITIES : PRIORITIES;
}

void
draw_rule(struct rule *rule, struct rule_set *set, const struct packet *model, bool plain)
{
	const bool root = rule->attributes.group == 0;

	rule->standing = plain && root && rule->attributes.ingress ? PLAIN : DEVX_RULE;
	rule->attributes.priority = draw_priority(root ? ROOT_PRIORITIES : PRIORITIES);
	draw_actions(rule, set, draw_pattern(rule, model));
	if (one_in(40))
		spoil(rule, model);
	rule->actions[rule->action_count].type = RTE_FLOW_ACTION_TYPE_END;
	rule->match = match_of(rule->items);
}
