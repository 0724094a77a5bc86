/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A *chain* is a row of tables that a frame tries one after another. Each table has one mask, and
 * a last entry that passes on what no other takes. So a table can be put in anywhere by changing
 * one entry, and no rule ever has to move. The kernel chains tc's tables in the same way.
 *
 * The first table, the *head*, holds no rules. It stays, so that jumps can point at it.
 */

#ifndef VERBS_FLOW_DEVX_CHAIN_H
#define VERBS_FLOW_DEVX_CHAIN_H

#include "flow/devx/table.h"

struct verbs_table {
	TAILQ_ENTRY(verbs_table) in_chain;
	const void *owner;
	struct verbs_destination destination;
	struct verbs_devx_object rules; /* the flow groups */
	struct verbs_devx_object misses;
	struct mlx5dv_devx_obj *miss;
	uint32_t capacity; /* for rules; that is the index of the miss entry */
	uint32_t used;
	struct rte_bitmap *free_indices;
};

struct verbs_chain {
	struct verbs_devx *devx;
	enum verbs_flow_direction direction;
	/*
	 * Where it ends. With none, a received frame is dropped, and one that is being sent leaves.
	 */
	const struct verbs_destination *end;
	TAILQ_HEAD(verbs_table_list, verbs_table) tables;
};

struct verbs_table_shape {
	const void *owner;
	const uint8_t *mask;
	unsigned int level;
	unsigned int log_size; /* 0 for a head */
};

/* Puts a new table behind `previous`, which is NULL for the head. */
int verbs_chain_insert(struct verbs_chain *chain, struct verbs_table *previous,
		       const struct verbs_table_shape *shape, struct verbs_table **inserted);
/* For an empty table other than the head. If firmware refuses, it stays. */
int verbs_chain_remove(struct verbs_chain *chain, struct verbs_table *table);
/* Once the tables are empty, and nothing else points at them. */
void verbs_chain_remove_all(struct verbs_chain *chain);

/* The table must have room. */
uint32_t verbs_table_take_index(struct verbs_table *table);
void verbs_table_return_index(struct verbs_table *table, uint32_t index);

#endif
