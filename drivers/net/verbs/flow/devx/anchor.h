/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An *anchor* leads from one of our tables back into the root, at one of the kernel's priorities.
 */

#ifndef VERBS_FLOW_DEVX_ANCHOR_H
#define VERBS_FLOW_DEVX_ANCHOR_H

#include "flow/devx/devx.h"

void verbs_anchors_open(struct verbs_devx *devx);

/* For ingress. The errno is EOPNOTSUPP if the kernel or libmlx5 has no anchors. */
struct verbs_destination *verbs_anchor_get(struct verbs_devx *devx, uint16_t priority);

#endif
