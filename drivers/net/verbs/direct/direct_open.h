/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device offers to direct rings, and which of it the arguments let the port use. */

#ifndef VERBS_DIRECT_OPEN_H
#define VERBS_DIRECT_OPEN_H

#include "verbs_port.h"
#include "verbs_rxq.h"

int verbs_direct_open(struct verbs_port *port);
int verbs_direct_settle(struct verbs_port *port);

/* Maps a receive queue whose WQEs have this many data segments. */
int verbs_direct_attach_rx(struct verbs_port *port, struct verbs_rxq *rxq,
			   const struct verbs_slot *slot, size_t segments);

#endif
