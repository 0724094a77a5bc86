/* SPDX-License-Identifier: BSD-3-Clause */

/* What DevX adds to a port with link=eth, and which of it the arguments ask for. */

#ifndef VERBS_ETHDEV_DEVX_CAPS_H
#define VERBS_ETHDEV_DEVX_CAPS_H

#include "device/port.h"

/* Once the flow engine is chosen. Logs it if an argument asks for what cannot be had. */
int verbs_devx_find_caps(struct verbs_port *port);

#endif
