/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device offers to direct rings, and which of it the arguments let the port use. */

#ifndef VERBS_DIRECT_OPEN_H
#define VERBS_DIRECT_OPEN_H

#include "verbs_port.h"

int verbs_direct_open(struct verbs_port *port);
int verbs_direct_settle(struct verbs_port *port);

#endif
