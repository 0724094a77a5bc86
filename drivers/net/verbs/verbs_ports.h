/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a port by number for callers that ethdev does not order with close: telemetry, rte_mp. */

#ifndef VERBS_PORTS_H
#define VERBS_PORTS_H

#include "verbs_port.h"

void verbs_ports_publish(struct verbs_port *port);

/* Waits for visitors to leave. */
void verbs_ports_withdraw(struct verbs_port *port);

/* Calls `visit`, during which the port stays open. -ENODEV if the port is not one of ours. */
int verbs_ports_visit(unsigned long id, int (*visit)(struct verbs_port *port, void *argument),
		      void *argument);

#endif
