/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds where an entry, or a flow in the root, forwards its frames to. */

#ifndef VERBS_FLOW_DEVX_DESTINATION_H
#define VERBS_FLOW_DEVX_DESTINATION_H

#include "flow/devx/devx.h"

struct verbs_route {
	enum verbs_flow_direction direction;
	const struct verbs_flow_actions *actions;
	uint64_t hash_fields; /* if it receives, and needs no RSS table */
	bool needs_rss_table;
};

/* The caller puts it with verbs_cache_put(). It is NULL if the frames are dropped or sent. */
int verbs_destination_get(struct verbs_devx *devx, const struct verbs_route *route,
			  struct verbs_destination **destination);

#endif
