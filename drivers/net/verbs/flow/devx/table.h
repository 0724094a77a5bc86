/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The commands for firmware's flow tables. A table has a fixed number of *entries*, which are tried
 * in order. A range of entries with one mask is a *flow group*, which is no group of rte_flow's.
 *
 * A table has a *level*. It can forward only to a higher one, unless firmware can ignore levels.
 */

#ifndef VERBS_FLOW_DEVX_TABLE_H
#define VERBS_FLOW_DEVX_TABLE_H

#include "flow/devx/devx.h"

/* Where an entry stands. */
struct verbs_entry_place {
	enum verbs_flow_direction direction;
	uint32_t table;
	uint32_t flow_group;
	uint32_t index;
};

/* What an entry does. Those that it does not need are NULL. */
struct verbs_entry_work {
	const struct verbs_flow_actions *actions;
	const struct verbs_destination *destination;
	const struct verbs_devx_object *reformat;
	const struct verbs_devx_object *rewrites;
	uint32_t counter;
};

int verbs_table_create(struct verbs_devx *devx, enum verbs_flow_direction direction,
		       unsigned int level, unsigned int log_size, struct verbs_devx_object *table);

/* For `count` entries from the place's index on. With no mask, it matches every frame. */
int verbs_flow_group_create(struct verbs_devx *devx, const struct verbs_entry_place *place,
			    uint32_t count, const uint8_t *mask,
			    struct verbs_devx_object *flow_group);

/* Makes the entry; or, if `*obj` is one, gives it the work's fate and destination in one step. */
int verbs_entry_write(struct verbs_devx *devx, const struct verbs_entry_place *place,
		      const uint8_t *value, const struct verbs_entry_work *work,
		      struct mlx5dv_devx_obj **obj);

#endif
