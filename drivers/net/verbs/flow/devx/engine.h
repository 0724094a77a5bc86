/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * steering=devx. Group 0 and the port's filters stand in the kernel's root, through mlx5dv's
 * matchers, and the other groups in firmware's tables.
 *
 * The root cannot hold every rule: it neither pops nor pushes tags, has few priorities and little
 * room, and mistakes some matches. For such a rule the whole of group 0 is *lifted* into tables
 * like any other. One flow in the root, the *gate*, then leads there. Group 0 stays lifted until it
 * is empty.
 */

#ifndef VERBS_FLOW_DEVX_ENGINE_H
#define VERBS_FLOW_DEVX_ENGINE_H

#include "flow/engine.h"
#include "flow/prm/caps.h"

extern const struct verbs_flow_engine verbs_devx_engine;

/* Returns a negative errno, and does not log. */
int verbs_devx_open(struct verbs_port *port, struct ibv_qp *raw_qp,
		    const struct verbs_prm_caps *caps, struct verbs_flow_context **opened);

#endif
