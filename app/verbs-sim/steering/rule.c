/* SPDX-License-Identifier: BSD-3-Clause */

#include <assert.h>

#include "steering/rule.h"

static struct rule_action *
append(struct rule_actions *actions, enum rule_action_type type)
{
	struct rule_action *action;

	assert(actions->count < ACTIONS_MAX);
	action = &actions->list[actions->count++];
	action->type = type;
	return action;
}

void
rule_add_count(struct rule_actions *actions, struct flow_counter *counter)
{
	append(actions, RULE_COUNT)->counter = counter;
}

void
rule_add_tag(struct rule_actions *actions, uint32_t tag)
{
	append(actions, RULE_TAG)->tag = tag;
}

void
rule_add_forward(struct rule_actions *actions, const struct tir *tir)
{
	append(actions, RULE_FORWARD)->tir = tir;
}

void
rule_add_drop(struct rule_actions *actions)
{
	append(actions, RULE_DROP);
}

void
rule_add_pass_on(struct rule_actions *actions)
{
	append(actions, RULE_PASS_ON);
}

const struct rule_action *
rule_actions_find(const struct rule_actions *actions, enum rule_action_type type)
{
	for (unsigned int i = 0; i < actions->count; i++)
		if (actions->list[i].type == type)
			return &actions->list[i];
	return NULL;
}
