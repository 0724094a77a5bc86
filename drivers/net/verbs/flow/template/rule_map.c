/* SPDX-License-Identifier: BSD-3-Clause */

/* A hash table with linear probing. rte_hash cannot grow, and tsearch() takes twice the memory. */

#include <errno.h>
#include <stdlib.h>

#include "flow/template/rule_map.h"

#define FIRST_SIZE 64
/* 2^64 divided by the golden ratio, which spreads the evenly spaced addresses of malloc(). */
#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

struct verbs_rule_entry {
	const struct rte_flow *flow; /* NULL if the entry is free */
	struct rte_flow_template_table *table;
};

static size_t
home_of(const struct verbs_rule_map *map, const struct rte_flow *flow)
{
	return ((uintptr_t)flow * MULTIPLIER >> 32) & (map->size - 1);
}

static size_t
after(const struct verbs_rule_map *map, size_t index)
{
	return (index + 1) & (map->size - 1);
}

/* The rule's entry, or else the free one that it would get. */
static size_t
find(const struct verbs_rule_map *map, const struct rte_flow *flow)
{
	size_t index = home_of(map, flow);

	while (map->entries[index].flow != NULL && map->entries[index].flow != flow)
		index = after(map, index);
	return index;
}

void
verbs_rule_map_add(struct verbs_rule_map *map, const struct rte_flow *flow,
		   struct rte_flow_template_table *table)
{
	map->entries[find(map, flow)] = (struct verbs_rule_entry){.flow = flow, .table = table};
	map->count++;
}

int
verbs_rule_map_reserve(struct verbs_rule_map *map)
{
	struct verbs_rule_map larger = {.size = RTE_MAX(2 * map->size, (size_t)FIRST_SIZE)};

	if (map->count < map->size / 4 * 3)
		return 0;
	larger.entries = calloc(larger.size, sizeof(*larger.entries));
	if (larger.entries == NULL)
		return -ENOMEM;
	for (size_t i = 0; i < map->size; i++) {
		if (map->entries[i].flow != NULL)
			verbs_rule_map_add(&larger, map->entries[i].flow, map->entries[i].table);
	}
	free(map->entries);
	*map = larger;
	return 0;
}

struct rte_flow_template_table *
verbs_rule_map_take(struct verbs_rule_map *map, const struct rte_flow *flow)
{
	struct rte_flow_template_table *table;
	size_t index;

	if (map->count == 0)
		return NULL;
	index = find(map, flow);
	if (map->entries[index].flow == NULL)
		return NULL;
	table = map->entries[index].table;
	map->entries[index].flow = NULL;
	map->count--;

	/* A search ends at a free entry, so the rules that follow this one are placed again. */
	for (size_t i = after(map, index); map->entries[i].flow != NULL; i = after(map, i)) {
		const struct verbs_rule_entry moved = map->entries[i];

		map->entries[i].flow = NULL;
		map->entries[find(map, moved.flow)] = moved;
	}
	return table;
}

void
verbs_rule_map_clear(struct verbs_rule_map *map)
{
	free(map->entries);
	*map = (struct verbs_rule_map){0};
}
