/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/table.h"
#include "flow/prm/encode.h"

int
verbs_table_create(struct verbs_devx *devx, enum verbs_flow_direction direction, unsigned int level,
		   unsigned int log_size, struct verbs_devx_object *table)
{
	const struct verbs_prm_caps *caps = &devx->caps;
	uint8_t command[PRM_TABLE_SIZE] = {0};

	verbs_prm_set(command, PRM_TABLE_TYPE, verbs_devx_table_type(direction));
	verbs_prm_set(command, PRM_TABLE_LEVEL, level);
	verbs_prm_set(command, PRM_TABLE_LOG_SIZE, log_size);
	/* As the kernel does for the root. */
	verbs_prm_set(command, PRM_TABLE_DECAPSULATES,
		      verbs_prm_table_cap(caps, direction, PRM_CAP_DECAP));
	verbs_prm_set(command, PRM_TABLE_REFORMATS,
		      verbs_prm_table_cap(caps, direction, PRM_CAP_REFORMAT) |
			      verbs_prm_table_cap(caps, direction, PRM_CAP_DECAP_L3));
	return verbs_devx_create(devx->port, PRM_CREATE_FLOW_TABLE, command, sizeof(command),
				 table);
}

int
verbs_flow_group_create(struct verbs_devx *devx, const struct verbs_entry_place *place,
			uint32_t count, const uint8_t *mask, struct verbs_devx_object *flow_group)
{
	uint8_t command[PRM_GROUP_SIZE] = {0};

	verbs_prm_set(command, PRM_TABLE_TYPE, verbs_devx_table_type(place->direction));
	verbs_prm_set(command, PRM_TABLE_NUMBER, place->table);
	verbs_prm_set(command, PRM_GROUP_FIRST, place->index);
	verbs_prm_set(command, PRM_GROUP_LAST, place->index + count - 1);
	if (mask != NULL) {
		verbs_prm_set(command, PRM_GROUP_SECTIONS, verbs_prm_sections_of(mask));
		memcpy(&command[PRM_MATCH_AT_IN_GROUP], mask, PRM_MATCH_SIZE);
	}
	return verbs_devx_create(devx->port, PRM_CREATE_FLOW_GROUP, command, sizeof(command),
				 flow_group);
}

static void
add_action(uint8_t *command, uint32_t action)
{
	verbs_prm_set(command, PRM_ENTRY_ACTIONS, action);
}

static void
write_edits(uint8_t *command, const struct verbs_entry_work *work)
{
	const struct verbs_flow_actions *actions = work->actions;

	if (work->reformat != NULL) {
		add_action(command, PRM_ACTION_REFORMAT);
		verbs_prm_set(command, PRM_ENTRY_REFORMAT, work->reformat->number);
	} else if (actions->reformat != NULL) {
		add_action(command, PRM_ACTION_DECAP);
	}
	if (work->rewrites != NULL) {
		add_action(command, PRM_ACTION_REWRITE);
		verbs_prm_set(command, PRM_ENTRY_REWRITES, work->rewrites->number);
	}
	if (actions->pops > 0)
		add_action(command, PRM_ACTION_POP);
	if (actions->pops > 1)
		add_action(command, PRM_ACTION_SECOND_POP);
	if (actions->pushes > 0)
		add_action(command, PRM_ACTION_PUSH);
	if (actions->pushes > 1)
		add_action(command, PRM_ACTION_SECOND_PUSH);
	verbs_prm_set(command, PRM_ENTRY_PUSHED_TAG, actions->pushed_tags[0]);
	verbs_prm_set(command, PRM_ENTRY_SECOND_PUSHED_TAG, actions->pushed_tags[1]);
}

/* Writes the list that ends the command, and returns the command's size. */
static size_t
write_fate_and_counter(const struct verbs_devx *devx, enum verbs_flow_direction direction,
		       uint8_t *command, const struct verbs_entry_work *work)
{
	const struct verbs_destination *destination = work->destination;
	size_t size = PRM_ENTRY_SIZE;

	if (destination != NULL) {
		add_action(command, PRM_ACTION_FORWARD);
		verbs_prm_set(command, PRM_ENTRY_DESTINATIONS, 1);
		verbs_prm_set(&command[size], PRM_DESTINATION_TYPE, destination->type);
		verbs_prm_set(&command[size], PRM_DESTINATION_NUMBER, destination->object.number);
		size += PRM_LISTED_SIZE;
		if (destination->type == PRM_DESTINATION_TABLE)
			verbs_prm_set(
				command, PRM_ENTRY_IGNORE_LEVELS,
				verbs_prm_table_cap(&devx->caps, direction, PRM_CAP_IGNORE_LEVELS));
	} else {
		add_action(command, work->actions->fate == VERBS_FATE_DROP ? PRM_ACTION_DROP
									   : PRM_ACTION_ALLOW);
	}
	if (work->actions->counter != NULL) {
		add_action(command, PRM_ACTION_COUNT);
		verbs_prm_set(command, PRM_ENTRY_COUNTERS, 1);
		verbs_prm_set(&command[size], PRM_LISTED_COUNTER, work->counter);
		size += PRM_LISTED_SIZE;
	}
	return size;
}

int
verbs_entry_write(struct verbs_devx *devx, const struct verbs_entry_place *place,
		  const uint8_t *value, const struct verbs_entry_work *work,
		  struct mlx5dv_devx_obj **obj)
{
	uint8_t command[PRM_ENTRY_SIZE + 2 * PRM_LISTED_SIZE] = {0};
	const size_t size = write_fate_and_counter(devx, place->direction, command, work);
	struct verbs_devx_object entry;
	int ret;

	verbs_prm_set(command, PRM_TABLE_TYPE, verbs_devx_table_type(place->direction));
	verbs_prm_set(command, PRM_TABLE_NUMBER, place->table);
	verbs_prm_set(command, PRM_ENTRY_GROUP, place->flow_group);
	verbs_prm_set(command, PRM_ENTRY_INDEX, place->index);
	verbs_prm_set(command, PRM_ENTRY_FLOW_TAG, work->actions->tag);
	if (value != NULL)
		memcpy(&command[PRM_MATCH_AT_IN_ENTRY], value, PRM_MATCH_SIZE);
	write_edits(command, work);

	if (*obj != NULL) {
		verbs_prm_set(command, PRM_MODIFIER, PRM_ENTRY_CHANGE);
		verbs_prm_set(command, PRM_ENTRY_CHANGE_ACTIONS, 1);
		verbs_prm_set(command, PRM_ENTRY_CHANGE_DESTINATIONS, 1);
		return verbs_devx_modify(devx->port, *obj, PRM_SET_FLOW_TABLE_ENTRY, command, size);
	}
	ret = verbs_devx_create(devx->port, PRM_SET_FLOW_TABLE_ENTRY, command, size, &entry);
	*obj = entry.obj;
	return ret;
}
