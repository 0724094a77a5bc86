/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the parts of steering=devx share for one port. Those that return an int return a negative
 * errno, and those that return a pointer return NULL with errno set.
 */

#ifndef VERBS_FLOW_DEVX_DEVX_H
#define VERBS_FLOW_DEVX_DEVX_H

#include "flow/cache.h"
#include "flow/engine.h"
#include "flow/leftovers.h"
#include "flow/prm/caps.h"

/* Where frames can be forwarded to. Each kind of place begins with this, and is in a cache. */
struct verbs_destination {
	struct verbs_devx_object object;
	uint8_t type; /* PRM_DESTINATION_* */
};

struct verbs_devx {
	struct verbs_port *port;
	struct verbs_prm_caps caps;
	bool started;
	struct verbs_flow_handle *gate; /* see lift.h; NULL unless group 0 is lifted */
	struct verbs_leftovers leftovers;

	struct verbs_cache rqts;
	struct verbs_cache tirs;
	struct verbs_cache rss_tables;
	struct verbs_cache edit_tables;
	struct verbs_cache anchors;
	struct verbs_cache reformats;
	struct verbs_cache rewrites;
	struct verbs_cache groups;
	struct verbs_cache matchers;
	struct verbs_cache vxlan_ports;

	LIST_HEAD(, verbs_rqt) all_rqts;
	LIST_HEAD(, verbs_group) all_groups;
	LIST_HEAD(, verbs_counter_bulk) open_bulks; /* those with a free counter */
	bool has_orphans;			    /* see group.h */
	uint32_t group_count;
	uint32_t matcher_count;
	uint32_t vxlan_port_count;
	struct verbs_hash_set entries; /* by their matches */
};

/* Destroys an object, or NULL, or else keeps it as a leftover. Clears the pointer. */
static inline void
verbs_devx_discard(struct verbs_devx *devx, struct mlx5dv_devx_obj **obj)
{
	verbs_discard(&devx->leftovers, verbs_devx_destructor, *obj);
	*obj = NULL;
}

static inline uint32_t
verbs_devx_table_type(enum verbs_flow_direction direction)
{
	return direction == VERBS_FLOW_EGRESS ? PRM_TABLE_TYPE_TX : PRM_TABLE_TYPE_RX;
}

#endif
