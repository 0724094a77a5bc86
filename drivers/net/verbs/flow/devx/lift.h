/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The root has few priorities and little room, and mistakes some matches. For an ingress rule that
 * it cannot hold, the whole of group 0 is *lifted* into tables like any other group. One flow in
 * the root, the *gate*, then leads there. Group 0 stays lifted until it is empty.
 *
 * Egress is never lifted: no anchor leads back there, so the kernel's own frames would pass by its
 * tables for IPsec and MACsec.
 */

#ifndef VERBS_FLOW_DEVX_LIFT_H
#define VERBS_FLOW_DEVX_LIFT_H

#include "flow/devx/group.h"

/* Every rule of the group has an entry, and all but the newest are in the root. */
int verbs_lift(struct verbs_devx *devx, struct verbs_flow_context *root, struct verbs_group *group);

/* For a group 0 that has no rule left. If the kernel keeps the gate, that does no harm. */
void verbs_lower(struct verbs_devx *devx, struct verbs_flow_context *root);

#endif
