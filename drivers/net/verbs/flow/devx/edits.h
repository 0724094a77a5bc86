/* SPDX-License-Identifier: BSD-3-Clause */

/* Firmware's objects for the edits of a table's entries. The root has the kernel's instead. */

#ifndef VERBS_FLOW_DEVX_EDITS_H
#define VERBS_FLOW_DEVX_EDITS_H

#include "flow/devx/devx.h"

/* Each is NULL if the rule has no such edit. The removal of an L2 tunnel needs no object. */
struct verbs_devx_edits {
	struct verbs_devx_object *reformat;
	struct verbs_devx_object *rewrites;
};

void verbs_devx_edits_open(struct verbs_devx *devx);

/* For edits that are all NULL. The caller puts them, also after a failure, which clears them. */
int verbs_devx_edits_get(struct verbs_devx *devx, enum verbs_flow_direction direction,
			 const struct verbs_flow_actions *actions, struct verbs_devx_edits *edits);
void verbs_devx_edits_put(struct verbs_devx_edits *edits);

#endif
