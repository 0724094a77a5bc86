/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "devx/flow_table.h"
#include "devx/objects.h"
#include "steering/pool.h"

bool
flow_table_take_direction(const struct mailbox *mailbox, uint32_t field,
			  enum rule_direction *direction)
{
	uint32_t type = bits_take(mailbox->in, field);

	*direction = type == TABLE_NIC_TX ? DIRECTION_TX : DIRECTION_RX;
	if (type == TABLE_NIC_RX || type == TABLE_NIC_TX)
		return true;
	firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "tables of type 0x%x are not simulated",
			type);
	return false;
}

struct devx_flow_table *
flow_table_take(const struct mailbox *mailbox)
{
	enum rule_direction direction;
	struct devx_flow_table *table;

	if (!flow_table_take_direction(mailbox, TABLE_TYPE, &direction))
		return NULL;
	table = firmware_find(mailbox, OBJECT_FLOW_TABLE, bits_take(mailbox->in, TABLE_NUMBER));
	if (table == NULL)
		return NULL;
	if (table->table.is_anchor || table->table.traits.direction != direction) {
		firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				"table 0x%x is the kernel's, or of another type",
				table->object.number);
		return NULL;
	}
	return table;
}

void
flow_table_take_match(const struct mailbox *mailbox, size_t offset, struct raw_match *match)
{
	memcpy(match->bytes, mailbox->in.bytes + offset, RAW_MATCH_SIZE);
	memset(mailbox->in.bytes + offset, 0, RAW_MATCH_SIZE);
}

struct rule_action
flow_table_action(struct devx_flow_table *table)
{
	return (struct rule_action){
		.type = RULE_JUMP,
		.table = &table->table,
		.object = &table->object,
	};
}

static enum status
take_traits(const struct mailbox *mailbox, struct table_traits *traits)
{
	*traits = (struct table_traits){
		.level = bits_take(mailbox->in, TABLE_LEVEL),
		.decaps = bits_take(mailbox->in, TABLE_DECAP_EN),
		.reformats = bits_take(mailbox->in, TABLE_REFORMAT_EN),
	};
	if (!nic_has(mailbox->nic, CAP_FLOW_TABLES) || !nic_has(mailbox->nic, CAP_RAW_ACCESS))
		return firmware_refuse(mailbox, STATUS_BAD_OPCODE,
				       "this context may not make flow tables");
	if (!flow_table_take_direction(mailbox, TABLE_TYPE, &traits->direction))
		return STATUS_BAD_PARAMETER;
	/* There can be no second table at level 0 (core/lib/fs_chains.c). */
	if (traits->level == 0 || traits->level >= FLOW_LEVEL_COUNT)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "levels go from 1 to %d",
				       FLOW_LEVEL_COUNT - 1);
	if ((traits->decaps || traits->reformats) && !nic_has(mailbox->nic, CAP_REFORMAT))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not reformat packets");
	/* The kernel asks for neither while the embedded switch has them (hw/mlx5/fs.c). */
	if ((traits->decaps || traits->reformats) && card_is_switchdev(mailbox->nic->card))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "in switchdev mode only the switch reformats packets");
	if (traits->decaps && traits->direction == DIRECTION_TX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a table for sending has no decap_en");
	return STATUS_OK;
}

/* ignore_flow_level is for entries only, so a miss always leads higher (core/lib/fs_chains.c). */
static enum status
take_miss(const struct mailbox *mailbox, const struct table_traits *traits,
	  struct devx_flow_table **miss)
{
	*miss = NULL;
	if (bits_take(mailbox->in, TABLE_MISSES_TO_TABLE) == 0)
		return STATUS_OK;
	*miss = firmware_find(mailbox, OBJECT_FLOW_TABLE, bits_take(mailbox->in, TABLE_MISS));
	if (*miss == NULL)
		return STATUS_BAD_RESOURCE;
	if ((*miss)->table.traits.direction != traits->direction ||
	    (*miss)->table.traits.level <= traits->level)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"a miss must lead to a table of the same type and a higher level");
	return STATUS_OK;
}

static void
release_table(struct object *object)
{
	pool_give_back(object->context->nic,
		       pool_for(((struct devx_flow_table *)object)->log_size));
}

enum status
firmware_create_flow_table(struct mailbox *mailbox)
{
	unsigned int log_size = bits_take(mailbox->in, TABLE_LOG_SIZE);
	unsigned int pool = pool_for(log_size);
	struct devx_flow_table *created, *miss;
	struct table_traits traits;
	enum status status = take_traits(mailbox, &traits);

	if (status != STATUS_OK)
		return status;
	status = take_miss(mailbox, &traits, &miss);
	if (status != STATUS_OK)
		return status;
	if (log_size > FLOW_TABLE_LOG_SIZE_MAX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a table has at most 2^%d entries", FLOW_TABLE_LOG_SIZE_MAX);
	if (!pool_take(mailbox->nic, pool))
		return firmware_refuse(mailbox, STATUS_NO_RESOURCES,
				       "no table of up to %u entries is left",
				       pool_table_size(pool));
	status = firmware_create(mailbox, OBJECT_FLOW_TABLE, sizeof(*created));
	if (status != STATUS_OK) {
		pool_give_back(mailbox->nic, pool);
		return status;
	}
	created = (struct devx_flow_table *)mailbox->object;
	created->object.release = release_table;
	created->log_size = log_size;
	created->table.traits = traits;
	TAILQ_INIT(&created->table.groups);
	if (miss != NULL) {
		object_use(&created->object, &miss->object);
		created->table.miss = &miss->table;
	}
	return STATUS_OK;
}

enum status
firmware_query_flow_table(struct mailbox *mailbox)
{
	const struct devx_flow_table *table = (struct devx_flow_table *)mailbox->object;
	const struct table_traits *traits = &table->table.traits;
	enum rule_direction direction;

	if (!flow_table_take_direction(mailbox, TABLE_TYPE, &direction))
		return STATUS_BAD_PARAMETER;
	if (direction != traits->direction)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE,
				       "the table is of another type");
	bits_set(mailbox->out, TABLE_REFORMAT_EN, traits->reformats);
	bits_set(mailbox->out, TABLE_DECAP_EN, traits->decaps);
	bits_set(mailbox->out, TABLE_LEVEL, traits->level);
	bits_set(mailbox->out, TABLE_LOG_SIZE, table->log_size);
	if (table->table.miss != NULL) {
		bits_set(mailbox->out, TABLE_MISSES_TO_TABLE, 1);
		bits_set(mailbox->out, TABLE_MISS, table->object.uses[0]->number);
	}
	return firmware_check_rest(mailbox);
}

/* Programs mostly add groups at the end, so the search starts there. */
static bool
indexes_are_free(const struct flow_table *table, uint32_t first, uint32_t last)
{
	const struct flow_group *group;

	TAILQ_FOREACH_REVERSE(group, &table->groups, group_list, link)
		if (group->rank <= last)
			return CONTAINER_OF(group, struct devx_flow_group, group)->last_index <
			       first;
	return true;
}

static enum status
take_mask(const struct mailbox *mailbox, struct group_mask *mask)
{
	struct raw_match raw;
	struct message why;
	int ret;

	flow_table_take_match(mailbox, GROUP_MASK_AT, &raw);
	ret = group_mask_read(mailbox->nic, &raw, bits_take(mailbox->in, GROUP_CRITERIA), mask,
			      &why);
	if (ret == -EOPNOTSUPP)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s is not simulated",
				       why.text);
	if (ret != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "%s", why.text);
	return STATUS_OK;
}

static void
release_group(struct object *object)
{
	flow_group_detach(&((struct devx_flow_group *)object)->group);
}

enum status
firmware_create_flow_group(struct mailbox *mailbox)
{
	uint32_t first = bits_take(mailbox->in, GROUP_FIRST_INDEX);
	uint32_t last = bits_take(mailbox->in, GROUP_LAST_INDEX);
	struct devx_flow_table *table = flow_table_take(mailbox);
	struct devx_flow_group *created;
	struct group_mask mask;
	enum status status;

	if (table == NULL)
		return STATUS_BAD_RESOURCE;
	if (first > last || last >> table->log_size != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a table of %u entries has no indexes from %u to %u",
				       1U << table->log_size, first, last);
	if (!indexes_are_free(&table->table, first, last))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "another group has some of the indexes from %u to %u", first,
				       last);
	status = take_mask(mailbox, &mask);
	if (status != STATUS_OK)
		return status;
	status = firmware_create(mailbox, OBJECT_FLOW_GROUP,
				 sizeof(*created) + (last - first) / CHAR_BIT + 1);
	if (status != STATUS_OK)
		return status;
	created = (struct devx_flow_group *)mailbox->object;
	created->object.release = release_group;
	created->last_index = last;
	created->mask = mask;
	object_use(&created->object, &table->object);
	flow_group_attach(&created->group, &table->table, first, &mask.fields);
	return STATUS_OK;
}
