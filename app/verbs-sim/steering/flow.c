/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "steering/flow.h"

const struct tir *
flow_tir(const struct flow *flow)
{
	const struct rule_action *action = rule_actions_find(&flow->actions, RULE_FORWARD);

	if (action == NULL)
		return NULL;
	return action->tir;
}

struct flow_counter *
flow_counter(const struct flow *flow)
{
	const struct rule_action *action = rule_actions_find(&flow->actions, RULE_COUNT);

	if (action == NULL)
		return NULL;
	return action->counter;
}

static bool
drops(const struct rule_actions *actions)
{
	return rule_actions_find(actions, RULE_DROP) != NULL;
}

/* A CQE cannot tell a tag of 0 from none. */
static uint32_t
tag_of(const struct rule_actions *actions)
{
	const struct rule_action *action = rule_actions_find(actions, RULE_TAG);

	return action != NULL ? action->tag : 0;
}

/* A card's entry can have several destinations and counters, but only one tag and one fate. */
static bool
can_join(const struct flow_entry *entry, const struct rule_actions *actions)
{
	const struct flow *first = LIST_FIRST(&entry->flows);

	if (first == NULL)
		return true;
	return drops(&first->actions) == drops(actions) &&
	       tag_of(&first->actions) == tag_of(actions);
}

static void
join(struct flow_entry *entry, struct flow *flow)
{
	struct flow *other;

	flow->entry = entry;
	LIST_FOREACH(other, &entry->flows, link) {
		if (flow_tir(other) == flow_tir(flow)) {
			LIST_INSERT_AFTER(other, flow, link);
			return;
		}
	}
	LIST_INSERT_HEAD(&entry->flows, flow, link);
}

static void
release_flow(struct object *object)
{
	struct flow *flow = (struct flow *)object;

	LIST_REMOVE(flow, link);
	flow_entry_put(flow->entry);
}

int
flow_create(struct context *context, const struct rule *rule, struct flow **created)
{
	struct nic *nic = context->nic;
	struct flow_entry *entry = flow_entry_get(nic, rule);
	struct flow *flow;

	if (entry == NULL)
		return -ENOMEM;
	if (!can_join(entry, &rule->actions))
		return -EEXIST;
	flow = object_create(context, OBJECT_FLOW, sizeof(*flow));
	if (flow == NULL) {
		flow_entry_put(entry);
		return -ENOMEM;
	}
	flow->object.release = release_flow;
	flow->actions = rule->actions;
	join(entry, flow);
	nic_claim(nic);
	if (!drops(&rule->actions))
		nic->card->steered = true;
	*created = flow;
	return 0;
}
