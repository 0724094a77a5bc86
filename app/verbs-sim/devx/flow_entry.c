/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/flow_entry.h"
#include "devx/counters.h"
#include "devx/edits.h"
#include "devx/flow_table.h"
#include "devx/objects.h"
#include "devx/transport.h"
#include "steering/features.h"

/* What a command says of an entry. */
struct entry_wish {
	struct devx_flow_group *group;
	union match value;
	bool ignores_level;
	uint16_t action;
	struct rule_actions actions;
};

static enum status
take_match(const struct mailbox *mailbox, struct entry_wish *wish)
{
	const struct devx_flow_table *table = flow_table_take(mailbox);
	struct raw_match raw;
	struct message why;

	if (table == NULL)
		return STATUS_BAD_RESOURCE;
	wish->group =
		firmware_find(mailbox, OBJECT_FLOW_GROUP, bits_take(mailbox->in, ENTRY_GROUP));
	if (wish->group == NULL)
		return STATUS_BAD_RESOURCE;
	if (wish->group->group.table != &table->table)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				       "its group is in another table");
	flow_table_take_match(mailbox, ENTRY_VALUE_AT, &raw);
	if (raw_value_read(&wish->group->mask, &raw, &wish->value, &why) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s", why.text);
	return STATUS_OK;
}

/* A field that no bit of the action asks for is ignored, and the kernel fills some in anyway. */
static void
take_plain_actions(struct bits in, struct entry_wish *wish)
{
	const struct {
		enum entry_action bit;
		struct rule_action action;
	} plain[] = {
		{ACTION_ALLOW, {.type = RULE_ALLOW}},
		{ACTION_DROP, {.type = RULE_DROP}},
		{ACTION_DECAP, {.type = RULE_DECAP}},
		{ACTION_POP_VLAN, {.type = RULE_POP_VLAN}},
		{ACTION_POP_VLAN_2, {.type = RULE_POP_VLAN}},
		{ACTION_PUSH_VLAN,
		 {.type = RULE_PUSH_VLAN, .value = bits_take(in, ENTRY_PUSHED_VLAN)}},
		{ACTION_PUSH_VLAN_2,
		 {.type = RULE_PUSH_VLAN, .value = bits_take(in, ENTRY_PUSHED_VLAN_2)}},
	};
	uint32_t tag = bits_take(in, ENTRY_TAG);

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if ((wish->action & plain[i].bit) != 0)
			rule_add(&wish->actions, plain[i].action);
	if (tag != 0)
		rule_add(&wish->actions, (struct rule_action){.type = RULE_TAG, .value = tag});
}

static bool
take_edit(const struct mailbox *mailbox, struct entry_wish *wish, enum entry_action bit,
	  uint32_t field, enum object_type type)
{
	uint32_t number = bits_take(mailbox->in, field);
	struct edit_object *edit;

	if ((wish->action & bit) == 0)
		return true;
	edit = firmware_find(mailbox, type, number);
	if (edit == NULL)
		return false;
	rule_add(&wish->actions, edit_action(edit));
	return true;
}

static enum status
take_destination(const struct mailbox *mailbox, uint32_t item, struct rule_actions *actions)
{
	uint32_t type = bits_take(mailbox->in, item + DESTINATION_TYPE);
	uint32_t number = bits_take(mailbox->in, item + DESTINATION_NUMBER);
	void *object;

	if (type != DESTINATION_TIR && type != DESTINATION_TABLE)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "destinations of type 0x%x are not simulated", type);
	object = firmware_find(mailbox, type == DESTINATION_TIR ? OBJECT_TIR : OBJECT_FLOW_TABLE,
			       number);
	if (object == NULL)
		return STATUS_BAD_RESOURCE;
	rule_add(actions, type == DESTINATION_TIR ? tir_action(object) : flow_table_action(object));
	return STATUS_OK;
}

static enum status
take_counter(const struct mailbox *mailbox, uint32_t item, struct rule_actions *actions)
{
	uint32_t number = bits_take(mailbox->in, item + LISTED_COUNTER);
	struct devx_flow_counters *counters = flow_counters_holding(mailbox->context, number);

	if (counters == NULL)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				       "this context has no flow counter 0x%x", number);
	rule_add(actions, flow_counters_action(counters, number - counters->object.number));
	return STATUS_OK;
}

static enum status
take_list(const struct mailbox *mailbox, struct rule_actions *actions)
{
	uint32_t destinations = bits_take(mailbox->in, ENTRY_DESTINATION_COUNT);
	uint32_t counters = bits_take(mailbox->in, ENTRY_COUNTER_COUNT);
	enum status status;

	if (destinations > DESTINATIONS_MAX || counters > ENTRY_COUNTERS_MAX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "an entry has at most %d destinations and %d counters",
				       DESTINATIONS_MAX, ENTRY_COUNTERS_MAX);
	status = firmware_check_size(mailbox, SET_ENTRY_BYTES + (destinations + counters) *
									ENTRY_LIST_ITEM_BYTES);
	for (uint32_t i = 0; i < destinations + counters && status == STATUS_OK; i++) {
		uint32_t item = ENTRY_LIST + i * ENTRY_LIST_ITEM;

		if (i < destinations)
			status = take_destination(mailbox, item, actions);
		else
			status = take_counter(mailbox, item, actions);
	}
	return status;
}

static enum status
take_wish(const struct mailbox *mailbox, struct entry_wish *wish)
{
	enum status status = take_match(mailbox, wish);

	if (status != STATUS_OK)
		return status;
	wish->ignores_level = bits_take(mailbox->in, ENTRY_IGNORE_FLOW_LEVEL);
	wish->action = bits_take(mailbox->in, ENTRY_ACTION);
	if ((wish->action & ~ACTIONS_SIMULATED) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "action 0x%x is not simulated",
				       wish->action & ~ACTIONS_SIMULATED);
	take_plain_actions(mailbox->in, wish);
	if (!take_edit(mailbox, wish, ACTION_REFORMAT, ENTRY_REFORMAT, OBJECT_REFORMAT) ||
	    !take_edit(mailbox, wish, ACTION_MODIFY_HEADER, ENTRY_MODIFY_HEADER,
		       OBJECT_MODIFY_HEADER))
		return STATUS_BAD_RESOURCE;
	return take_list(mailbox, &wish->actions);
}

/* The part of an entry that a modification must select to change this action. */
static enum entry_part
part_of(const struct rule_action *action)
{
	switch (action->type) {
	case RULE_TAG:
		return PART_TAG;
	case RULE_COUNT:
		return PART_COUNTERS;
	case RULE_FORWARD:
	case RULE_JUMP:
		return PART_DESTINATIONS;
	default:
		return PART_ACTION;
	}
}

static enum status
check_actions(const struct mailbox *mailbox, const struct entry_wish *wish)
{
	const uint16_t bits = wish->action;
	struct message why;
	uint32_t parts = 0;

	FOR_EACH_ACTION(action, wish->actions.list)
		parts |= part_of(action);
	if (((bits & ACTION_FORWARD) != 0) != ((parts & PART_DESTINATIONS) != 0) ||
	    ((bits & ACTION_COUNT) != 0) != ((parts & PART_COUNTERS) != 0))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "action 0x%x disagrees with its destinations or counters",
				       bits);
	if ((bits & (ACTION_POP_VLAN | ACTION_POP_VLAN_2)) == ACTION_POP_VLAN_2 ||
	    (bits & (ACTION_PUSH_VLAN | ACTION_PUSH_VLAN_2)) == ACTION_PUSH_VLAN_2)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "it pushes or pops a second tag, but no first");
	if (flow_check_actions(mailbox->nic, &wish->group->group.table->traits, wish->actions.list,
			       wish->ignores_level, &why) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s", why.text);
	return STATUS_OK;
}

static enum status
check_place(const struct mailbox *mailbox, const struct entry_wish *wish, uint32_t index)
{
	const struct devx_flow_group *group = wish->group;

	if (index < group->group.rank || index > group->last_index)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "its index is %u, and its group has %u to %u", index,
				       group->group.rank, group->last_index);
	if (isset(group->taken, index - group->group.rank))
		return firmware_refuse(mailbox, STATUS_BAD_STATE, "index %u is in use", index);
	/* So the kernel merges two such rules into one entry (core/fs_core.c). */
	if (flow_group_find(&group->group, &wish->value) != NULL)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "another entry of its group has the same value");
	return STATUS_OK;
}

static void
release_entry(struct object *object)
{
	struct devx_flow_entry *entry = (struct devx_flow_entry *)object;
	struct devx_flow_group *group = (struct devx_flow_group *)object->uses[0];

	flow_clear_actions(&entry->flow);
	if (entry->flow.entry != NULL)
		flow_entry_destroy(entry->flow.entry);
	clrbit(group->taken, entry->index - group->group.rank);
}

static enum status
install(struct mailbox *mailbox, const struct entry_wish *wish, uint32_t index)
{
	enum status status =
		firmware_create_as(mailbox, OBJECT_FLOW_ENTRY, sizeof(struct devx_flow_entry), 0);
	struct devx_flow_entry *entry = (struct devx_flow_entry *)mailbox->object;
	struct devx_flow_group *group = wish->group;

	if (status != STATUS_OK)
		return status;
	object_use(mailbox->object, &group->object);
	mailbox->object->release = release_entry;
	entry->index = index;
	entry->action = wish->action;
	setbit(group->taken, index - group->group.rank);
	entry->flow.entry = flow_entry_create(&group->group, &wish->value);
	if (entry->flow.entry == NULL || !flow_set_actions(&entry->flow, &wish->actions)) {
		object_destroy(mailbox->object);
		return STATUS_NO_RESOURCES;
	}
	LIST_INSERT_HEAD(&entry->flow.entry->flows, &entry->flow, link);
	nic_note_parsers(mailbox->nic, &group->mask.fields, &wish->value);
	return STATUS_OK;
}

enum status
firmware_create_flow_entry(struct mailbox *mailbox)
{
	uint32_t index = bits_take(mailbox->in, ENTRY_INDEX);
	struct entry_wish wish = {0};
	enum status status = take_wish(mailbox, &wish);

	if (status != STATUS_OK)
		return status;
	status = check_actions(mailbox, &wish);
	if (status != STATUS_OK)
		return status;
	status = check_place(mailbox, &wish, index);
	if (status != STATUS_OK)
		return status;
	return install(mailbox, &wish, index);
}

/* Makes the wish that for the whole entry, with the parts that are not selected as they are. */
static void
keep_other_parts(struct entry_wish *wish, const struct devx_flow_entry *entry, uint32_t parts)
{
	struct rule_actions merged = {0};

	FOR_EACH_ACTION(action, wish->actions.list)
		if ((part_of(action) & parts) != 0)
			rule_add(&merged, *action);
	FOR_EACH_ACTION(action, entry->flow.actions)
		if ((part_of(action) & parts) == 0)
			rule_add(&merged, *action);
	wish->actions = merged;
	if ((parts & PART_ACTION) == 0)
		wish->action = entry->action;
}

/* The kernel gives the whole entry again, with its value (core/fs_cmd.c). */
enum status
firmware_modify_flow_entry(struct mailbox *mailbox)
{
	struct devx_flow_entry *entry = (struct devx_flow_entry *)mailbox->object;
	uint32_t parts = bits_take(mailbox->in, ENTRY_MODIFY_MASK);
	struct entry_wish wish = {0};
	enum status status = take_wish(mailbox, &wish);

	if (status != STATUS_OK)
		return status;
	if (parts == 0 || (parts & ~PARTS_ALL) != 0)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"modify_enable_mask 0x%x selects nothing, or what is not simulated", parts);
	if (flow_group_find(&wish.group->group, &wish.value) != entry->flow.entry)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "an entry's group and value cannot change");
	keep_other_parts(&wish, entry, parts);
	status = check_actions(mailbox, &wish);
	if (status != STATUS_OK)
		return status;
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	if (!flow_set_actions(&entry->flow, &wish.actions))
		return STATUS_NO_RESOURCES;
	entry->action = wish.action;
	return STATUS_OK;
}
