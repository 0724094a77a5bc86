/* SPDX-License-Identifier: BSD-3-Clause */

/* The open ports, for callers that ethdev does not order with close: telemetry and rte_mp. */

#ifndef VERBS_ETHDEV_REGISTRY_H
#define VERBS_ETHDEV_REGISTRY_H

#include "device/port.h"

typedef int verbs_port_visitor(struct verbs_port *port, void *argument);

void verbs_registry_add(struct verbs_port *port);
/* Waits until the port's visitors have left. */
void verbs_registry_remove(const struct verbs_port *port);

/* The port stays open during the visit. -ENODEV if it is not one of ours. */
int verbs_registry_visit(unsigned long port_id, verbs_port_visitor *visit, void *argument);

#endif
