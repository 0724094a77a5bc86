/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The card's own switch sends a virtual function only what its kernel interface has asked for.
 * The port asks by holding memberships on a packet socket, which end when that is closed.
 */

#ifndef VERBS_FLOW_MEMBERSHIPS_H
#define VERBS_FLOW_MEMBERSHIPS_H

#include "queue/link.h"

/* Asks for what these filters let in. *socket_fd starts as -1; close it even after a failure. */
int verbs_memberships_join(const struct verbs_location *location,
			   const struct verbs_filters *filters, int *socket_fd);

#endif
