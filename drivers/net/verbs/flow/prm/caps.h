/* SPDX-License-Identifier: BSD-3-Clause */

/* What firmware says of its steering. Only DevX can ask. */

#ifndef VERBS_FLOW_PRM_CAPS_H
#define VERBS_FLOW_PRM_CAPS_H

#include "device/port.h"
#include "flow/prm/prm.h"
#include "flow/rule.h"

/* The beginnings of the pages, which hold all that we read. */
struct verbs_prm_caps {
	const struct verbs_firmware *firmware;
	uint8_t flow[64];
	uint8_t tables[VERBS_FLOW_DIRECTIONS][PRM_CAP_TABLES_SIZE];
};

/* Returns a negative errno, as it does if the context has no DevX. */
int verbs_prm_query_caps(const struct verbs_port *port, struct verbs_prm_caps *caps);

static inline uint32_t
verbs_prm_table_cap(const struct verbs_prm_caps *caps, enum verbs_flow_direction direction,
		    uint32_t field)
{
	return verbs_prm_get(caps->tables[direction], field);
}

#endif
