/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>

#include "steering/rule.h"

void
rule_add(struct rule_actions *actions, struct rule_action action)
{
	unsigned int place = actions->count++;

	assert(place < ACTIONS_MAX);
	for (; place > 0 && actions->list[place - 1].type > action.type; place--)
		actions->list[place] = actions->list[place - 1];
	actions->list[place] = action;
}

const struct rule_action *
rule_actions_find(const struct rule_action *list, enum rule_action_type type)
{
	FOR_EACH_ACTION(action, list)
		if (action->type == type)
			return action;
	return NULL;
}

bool
rule_actions_include(const struct rule_action *list, const struct rule_action *wanted)
{
	FOR_EACH_ACTION(action, list)
		if (action->type == wanted->type && action->value == wanted->value &&
		    action->subject == wanted->subject)
			return true;
	return false;
}
