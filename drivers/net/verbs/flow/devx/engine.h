/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * steering=devx. Group 0 and the port's filters stand in the kernel's root, through mlx5dv's
 * matchers, and the other groups in firmware's tables.
 * edit_table.h and lift.h tell what becomes of a rule that the root cannot hold.
 */

#ifndef VERBS_FLOW_DEVX_ENGINE_H
#define VERBS_FLOW_DEVX_ENGINE_H

#include "flow/engine.h"
#include "flow/prm/caps.h"

extern const struct verbs_flow_engine verbs_devx_engine;

/* Returns a negative errno, and does not log. */
int verbs_devx_open(struct verbs_port *port, struct ibv_qp *raw_qp,
		    const struct verbs_prm_caps *caps, struct verbs_flow_context **opened);

/* Whether firmware lets this program make flow tables. */
bool verbs_devx_has_tables(struct verbs_flow_context *base);

#endif
