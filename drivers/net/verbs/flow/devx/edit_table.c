/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/edit_table.h"
#include "device/log.h"
#include "flow/devx/edits.h"
#include "flow/devx/levels.h"
#include "flow/devx/table.h"

/* It has no padding. */
struct key {
	struct verbs_flow_actions actions;
	uint32_t hash_fields;
	uint32_t direction;
};

struct edit_table {
	struct verbs_destination destination;
	struct verbs_devx_object flow_group;
	struct mlx5dv_devx_obj *entry;
	struct verbs_destination *next;
	struct verbs_devx_edits edits;
};

static int
write_entry(struct verbs_devx *devx, struct edit_table *table)
{
	const struct key *key = verbs_cache_key(table);
	const struct verbs_entry_work work = {
		.actions = &key->actions,
		.destination = table->next,
		.reformat = table->edits.reformat,
		.rewrites = table->edits.rewrites,
	};
	struct verbs_entry_place place = {
		.direction = key->direction,
		.table = table->destination.object.number,
	};
	const int ret = verbs_flow_group_create(devx, &place, 1, NULL, &table->flow_group);

	if (ret != 0)
		return ret;
	place.flow_group = table->flow_group.number;
	return verbs_entry_write(devx, &place, NULL, &work, &table->entry);
}

static int
build(struct verbs_devx *devx, struct edit_table *table)
{
	const struct key *key = verbs_cache_key(table);
	const struct verbs_route route = {
		.direction = key->direction,
		.actions = &key->actions,
		.hash_fields = key->hash_fields,
	};
	int ret;

	ret = verbs_destination_get(devx, &route, &table->next);
	if (ret != 0)
		return ret;
	ret = verbs_devx_edits_get(devx, route.direction, route.actions, &table->edits);
	if (ret != 0)
		return ret;
	table->destination.type = PRM_DESTINATION_TABLE;
	ret = verbs_table_create(devx, route.direction, VERBS_EDIT_TABLE_LEVEL, 0,
				 &table->destination.object);
	if (ret != 0)
		return ret;
	return write_entry(devx, table);
}

static void
destroy(void *owner, void *object)
{
	struct edit_table *table = object;

	verbs_devx_discard(owner, &table->entry);
	verbs_devx_discard(owner, &table->flow_group.obj);
	verbs_devx_discard(owner, &table->destination.object.obj);
	verbs_devx_edits_put(&table->edits);
	verbs_cache_put(table->next);
}

static int
create(void *owner, void *object)
{
	const int ret = build(owner, object);

	if (ret != 0)
		destroy(owner, object);
	return ret;
}

static const struct verbs_cache_kind edit_table_kind = {
	.size = sizeof(struct edit_table),
	.create = create,
	.destroy = destroy,
};

void
verbs_edit_tables_open(struct verbs_devx *devx)
{
	devx->edit_tables = (struct verbs_cache){.kind = &edit_table_kind, .owner = devx};
}

struct verbs_destination *
verbs_edit_table_get(struct verbs_devx *devx, const struct verbs_route *route)
{
	struct key key = {
		.actions = *route->actions,
		.hash_fields = route->hash_fields,
		.direction = route->direction,
	};

	key.actions.counter = NULL;
	key.actions.tag = 0;
	return verbs_cache_get(&devx->edit_tables, &key, sizeof(key));
}
