/* SPDX-License-Identifier: BSD-3-Clause */

#include "coverage.h"
#include "describe.h"
#include "rig.h"

/* More than rte_flow has types of item, of action or of field to modify. */
#define MAX_TYPES 256

static const enum rte_flow_action_type plain_actions[] = {
	RTE_FLOW_ACTION_TYPE_QUEUE, RTE_FLOW_ACTION_TYPE_RSS,  RTE_FLOW_ACTION_TYPE_DROP,
	RTE_FLOW_ACTION_TYPE_MARK,  RTE_FLOW_ACTION_TYPE_FLAG, RTE_FLOW_ACTION_TYPE_COUNT,
};

static const enum rte_flow_action_type devx_actions[] = {
	RTE_FLOW_ACTION_TYPE_JUMP,
	RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL,
	RTE_FLOW_ACTION_TYPE_AGE,
	RTE_FLOW_ACTION_TYPE_VXLAN_DECAP,
	RTE_FLOW_ACTION_TYPE_NVGRE_DECAP,
	RTE_FLOW_ACTION_TYPE_RAW_DECAP,
	RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP,
	RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP,
	RTE_FLOW_ACTION_TYPE_RAW_ENCAP,
	RTE_FLOW_ACTION_TYPE_OF_POP_VLAN,
	RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN,
	RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID,
	RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP,
	RTE_FLOW_ACTION_TYPE_SET_MAC_SRC,
	RTE_FLOW_ACTION_TYPE_SET_MAC_DST,
	RTE_FLOW_ACTION_TYPE_SET_IPV4_SRC,
	RTE_FLOW_ACTION_TYPE_SET_IPV4_DST,
	RTE_FLOW_ACTION_TYPE_SET_IPV6_SRC,
	RTE_FLOW_ACTION_TYPE_SET_IPV6_DST,
	RTE_FLOW_ACTION_TYPE_SET_TP_SRC,
	RTE_FLOW_ACTION_TYPE_SET_TP_DST,
	RTE_FLOW_ACTION_TYPE_SET_TTL,
	RTE_FLOW_ACTION_TYPE_DEC_TTL,
	RTE_FLOW_ACTION_TYPE_SET_IPV4_DSCP,
	RTE_FLOW_ACTION_TYPE_SET_IPV6_DSCP,
	RTE_FLOW_ACTION_TYPE_SET_TAG,
	RTE_FLOW_ACTION_TYPE_SET_META,
	RTE_FLOW_ACTION_TYPE_MODIFY_FIELD,
};

static const enum rte_flow_action_type indirect_actions[] = {
	RTE_FLOW_ACTION_TYPE_COUNT, RTE_FLOW_ACTION_TYPE_AGE, RTE_FLOW_ACTION_TYPE_RSS};

static struct {
	bool items[MAX_TYPES];
	bool fields[FIELD_COUNT];
	bool actions[MAX_TYPES];
	bool indirect[MAX_TYPES];
	bool fates[FATES];
	bool priority;
	bool narrowness;
	bool inner_hash;
	bool three_groups;
} decided;

void
coverage_clear(void)
{
	memset(&decided, 0, sizeof(decided));
}

static void
note_pattern(const struct rule *rule)
{
	for (int i = 0; i < rule->item_count; i++) {
		decided.items[rule->items[i].type] = true;
		for (int field = 0; field < FIELD_COUNT; field++) {
			if (!decided.fields[field])
				decided.fields[field] = item_masks(&rule->items[i], &fields[field]);
		}
	}
}

/* An edit shows only in a frame that comes out. */
static void
note_actions(const struct rule *rule, const struct outcome *outcome)
{
	const bool came_out = outcome->fate == FATE_RECEIVED || outcome->fate == FATE_SENT;

	for (int i = 0; i < rule->action_count; i++) {
		const enum rte_flow_action_type type = rule->meanings[i]->type;
		const struct action_data *data = rule->meanings[i]->conf;

		if (rule->actions[i].type == RTE_FLOW_ACTION_TYPE_INDIRECT)
			decided.indirect[type] = true;
		else if (came_out || type == RTE_FLOW_ACTION_TYPE_DROP ||
			 type == RTE_FLOW_ACTION_TYPE_SEND_TO_KERNEL)
			decided.actions[type] = true;
		if (type == RTE_FLOW_ACTION_TYPE_RSS && data->rss.level == 2 && outcome->hashed)
			decided.inner_hash = true;
	}
}

void
coverage_note(const struct outcome *outcome)
{
	decided.fates[outcome->fate] = true;
	decided.three_groups |= outcome->step_count >= 3;
	for (int i = 0; i < outcome->step_count; i++) {
		decided.priority |= outcome->steps[i].won_by_priority;
		decided.narrowness |= outcome->steps[i].won_as_narrower;
		note_pattern(outcome->steps[i].rule);
		note_actions(outcome->steps[i].rule, outcome);
	}
}

static unsigned int
gap(bool covered, const char *kind, const char *name)
{
	if (!covered)
		printf("No frame was decided by: %s %s\n", kind, name);
	return !covered;
}

unsigned int
coverage_gaps(bool devx)
{
	unsigned int gaps = 0;

	for (const struct item_kind *kind = item_kinds; kind < item_kinds + item_kind_count;
	     kind++) {
		if (kind->plain || devx)
			gaps += gap(decided.items[kind->type], "item", kind->name);
	}
	EACH(struct field, field, fields) {
		if (field->plain || devx)
			gaps += gap(decided.fields[field - fields], kind_of(field->type)->name,
				    field->name);
	}
	EACH(enum rte_flow_action_type, type, plain_actions)
		gaps += gap(decided.actions[*type], "action", action_name(*type));
	for (enum fate fate = 0; fate < FATES; fate++)
		gaps += gap(decided.fates[fate], "being", fate_names[fate]);
	gaps += gap(decided.priority, "a lower", "priority number");
	gaps += gap(decided.narrowness, "a narrower", "rule");
	gaps += gap(decided.inner_hash, "inner", "RSS");
	if (!devx)
		return gaps;
	EACH(enum rte_flow_action_type, type, devx_actions)
		gaps += gap(decided.actions[*type], "action", action_name(*type));
	EACH(enum rte_flow_action_type, type, indirect_actions)
		gaps += gap(decided.indirect[*type], "indirect", action_name(*type));
	return gaps + gap(decided.three_groups, "three", "groups");
}
