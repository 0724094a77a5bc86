/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses a port's flow engine, by the argument `steering` and by what the device has. */

#ifndef VERBS_FLOW_CHOICE_H
#define VERBS_FLOW_CHOICE_H

#include "flow/steering.h"

/* Opens the engine, and notes the choice in the port's arguments. Logs a failure. */
int verbs_steering_choose_engine(struct verbs_port *port, struct ibv_qp *raw_qp,
				 struct verbs_steering *steering);

/* Adds to a refusal that steering=devx would not make. It lasts until the thread's next call. */
const char *verbs_steering_hint(const struct verbs_port *port, const char *refusal);

/* Why the engine that was chosen cannot lead frames to DevX Rx queues, or NULL if it can. */
const char *verbs_steering_obstacle_to_devx_rx(const struct verbs_port *port);

#endif
