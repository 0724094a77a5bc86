/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The levels of our tables. They lie above the kernel's root. Edit tables have the lowest, and
 * RSS tables the highest.
 *
 * Where firmware can ignore levels, all the others have the first. Where it cannot, as on an
 * untrusted virtual function, each group has a *band* of levels, the first of them for its head.
 */

#ifndef VERBS_FLOW_DEVX_LEVELS_H
#define VERBS_FLOW_DEVX_LEVELS_H

#include "flow/prm/caps.h"

#define VERBS_FIRST_LEVEL 64
#define VERBS_EDIT_TABLE_LEVEL (VERBS_FIRST_LEVEL - 1) /* libmlx5 has tables there too */
#define VERBS_LEVELS_IN_BAND 16

static inline bool
verbs_ignores_levels(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction)
{
	return verbs_prm_table_cap(caps, direction, PRM_CAP_IGNORE_LEVELS) != 0;
}

/* libmlx5 keeps one below the capability too. */
static inline int
verbs_last_level(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction)
{
	return (int)verbs_prm_table_cap(caps, direction, PRM_CAP_LEVELS) - 1;
}

/* 0 if there can be no group but 0. */
static inline uint32_t
verbs_last_group(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction)
{
	const int levels = verbs_last_level(caps, direction) - VERBS_FIRST_LEVEL;

	if (levels <= 0)
		return 0;
	if (verbs_ignores_levels(caps, direction))
		return UINT32_MAX;
	return levels / VERBS_LEVELS_IN_BAND;
}

static inline unsigned int
verbs_head_level(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction,
		 uint32_t group)
{
	if (verbs_ignores_levels(caps, direction))
		return VERBS_FIRST_LEVEL;
	return VERBS_FIRST_LEVEL + (group - 1) * VERBS_LEVELS_IN_BAND;
}

#endif
