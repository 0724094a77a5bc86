/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_bitmap.h>

#include "flow/devx/chain.h"

static struct verbs_entry_place
place_of_miss(const struct verbs_chain *chain, const struct verbs_table *table)
{
	return (struct verbs_entry_place){
		.direction = chain->direction,
		.table = table->destination.object.number,
		.flow_group = table->misses.number,
		.index = table->capacity,
	};
}

/* Sends what the table does not match to `next`, or if that is NULL to the end of the chain. */
static int
pass_on(const struct verbs_chain *chain, struct verbs_table *table, const struct verbs_table *next)
{
	const struct verbs_entry_place place = place_of_miss(chain, table);
	const struct verbs_flow_actions at_end = {
		.fate = chain->direction == VERBS_FLOW_INGRESS ? VERBS_FATE_DROP : VERBS_FATE_SEND,
	};
	const struct verbs_entry_work work = {
		.actions = &at_end,
		.destination = next != NULL ? &next->destination : chain->end,
	};

	return verbs_entry_write(chain->devx, &place, NULL, &work, &table->miss);
}

static int
make_room_for_rules(const struct verbs_chain *chain, struct verbs_table *table, const uint8_t *mask)
{
	const uint32_t size = rte_bitmap_get_memory_footprint(table->capacity);
	uint8_t *memory = aligned_alloc(RTE_CACHE_LINE_SIZE, RTE_CACHE_LINE_ROUNDUP(size));
	struct verbs_entry_place place = place_of_miss(chain, table);

	if (memory == NULL)
		return -ENOMEM;
	table->free_indices = rte_bitmap_init_with_all_set(table->capacity, memory, size);
	place.index = 0;
	return verbs_flow_group_create(chain->devx, &place, table->capacity, mask, &table->rules);
}

static int
build(const struct verbs_chain *chain, struct verbs_table *table,
      const struct verbs_table_shape *shape, const struct verbs_table *next)
{
	struct verbs_entry_place place;
	int ret;

	table->owner = shape->owner;
	table->capacity = RTE_BIT32(shape->log_size) - 1;
	table->destination.type = PRM_DESTINATION_TABLE;
	ret = verbs_table_create(chain->devx, chain->direction, shape->level, shape->log_size,
				 &table->destination.object);
	if (ret == 0 && table->capacity != 0)
		ret = make_room_for_rules(chain, table, shape->mask);
	if (ret != 0)
		return ret;
	place = place_of_miss(chain, table);
	ret = verbs_flow_group_create(chain->devx, &place, 1, NULL, &table->misses);
	if (ret != 0)
		return ret;
	return pass_on(chain, table, next);
}

static void
destroy(const struct verbs_chain *chain, struct verbs_table *table)
{
	verbs_devx_discard(chain->devx, &table->miss);
	verbs_devx_discard(chain->devx, &table->misses.obj);
	verbs_devx_discard(chain->devx, &table->rules.obj);
	verbs_devx_discard(chain->devx, &table->destination.object.obj);
	free(table->free_indices);
	free(table);
}

int
verbs_chain_insert(struct verbs_chain *chain, struct verbs_table *previous,
		   const struct verbs_table_shape *shape, struct verbs_table **inserted)
{
	struct verbs_table *table = calloc(1, sizeof(*table));
	int ret;

	if (table == NULL)
		return -ENOMEM;
	ret = build(chain, table, shape, previous != NULL ? TAILQ_NEXT(previous, in_chain) : NULL);
	if (ret == 0 && previous != NULL)
		ret = pass_on(chain, previous, table);
	if (ret != 0) {
		destroy(chain, table);
		return ret;
	}
	if (previous != NULL)
		TAILQ_INSERT_AFTER(&chain->tables, previous, table, in_chain);
	else
		TAILQ_INSERT_HEAD(&chain->tables, table, in_chain);
	*inserted = table;
	return 0;
}

int
verbs_chain_remove(struct verbs_chain *chain, struct verbs_table *table)
{
	const int ret = pass_on(chain, TAILQ_PREV(table, verbs_table_list, in_chain),
				TAILQ_NEXT(table, in_chain));

	if (ret != 0)
		return ret;
	TAILQ_REMOVE(&chain->tables, table, in_chain);
	destroy(chain, table);
	return 0;
}

void
verbs_chain_remove_all(struct verbs_chain *chain)
{
	struct verbs_table *table = TAILQ_FIRST(&chain->tables);

	while (table != NULL) {
		struct verbs_table *next = TAILQ_NEXT(table, in_chain);

		destroy(chain, table);
		table = next;
	}
	TAILQ_INIT(&chain->tables);
}

uint32_t
verbs_table_take_index(struct verbs_table *table)
{
	uint32_t index = 0;
	uint64_t slab = 0;

	rte_bitmap_scan(table->free_indices, &index, &slab);
	index += rte_bsf64(slab);
	rte_bitmap_clear(table->free_indices, index);
	table->used++;
	return index;
}

void
verbs_table_return_index(struct verbs_table *table, uint32_t index)
{
	rte_bitmap_set(table->free_indices, index);
	table->used--;
}
