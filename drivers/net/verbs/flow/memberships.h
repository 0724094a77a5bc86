/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A card's switches send a function only what its kernel interface has asked for. That is so for a
 * virtual function or subfunction, for a physical function that has any of those, and on a card
 * that several functions share. The port asks by holding memberships on a packet socket. They end
 * when that is closed, so not even a crash leaves the interface changed.
 *
 * Below, NULL stands for filters that let nothing in. *socket_fd is -1 while nothing is held.
 */

#ifndef VERBS_FLOW_MEMBERSHIPS_H
#define VERBS_FLOW_MEMBERSHIPS_H

#include "queue/link.h"

/* Asks for what `wanted` lets in beyond `held`; or else logs why not, and changes nothing. */
int verbs_memberships_join(const struct verbs_port *port, int *socket_fd,
			   const struct verbs_filters *wanted, const struct verbs_filters *held);

/* Gives up what `unwanted` lets in beyond `kept`. */
void verbs_memberships_leave(const struct verbs_port *port, int *socket_fd,
			     const struct verbs_filters *unwanted,
			     const struct verbs_filters *kept);

#endif
