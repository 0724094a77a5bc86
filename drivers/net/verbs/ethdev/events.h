/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port does at its device's asynchronous events, and the ethdev events that follow. */

#ifndef VERBS_ETHDEV_EVENTS_H
#define VERBS_ETHDEV_EVENTS_H

#include "device/port.h"

/* Has the port hear its device from now on. Fails if that has been removed already. */
int verbs_port_listen(struct verbs_port *port);

#endif
