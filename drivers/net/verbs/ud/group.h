/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's place in its multicast group, which librdmacm gets from the kernel. */

#ifndef VERBS_UD_GROUP_H
#define VERBS_UD_GROUP_H

#include "ud/state.h"

/* Joins the group, or joins it anew. That may take seconds, so it takes the port's lock itself. */
int verbs_ud_join(struct verbs_port *port);

/* Checks what can be known of a join without sending one. */
int verbs_ud_check_join(struct verbs_port *port);

void verbs_ud_leave(struct verbs_ud_membership *membership);

/* Any event after the join is an error, a new address or the device's removal. Needs no lock. */
bool verbs_ud_has_event(const struct verbs_ud_membership *membership, int patience_ms);

/* The rest need the port's lock. */

/* Has the first Rx queue hear the group, in place of any other QP; or else changes nothing. */
int verbs_ud_attach_to_group(struct verbs_port *port);
/* If the kernel refuses, the next call tries again. */
int verbs_ud_detach_from_group(struct verbs_port *port);

/* Reads the port's state, LID and MTU anew. Returns the kernel's refusal, without logging it. */
int verbs_ud_read_link(struct verbs_port *port);

/* The port's Rx queues or its address are new: changes the tag, and tells the group. */
void verbs_ud_announce(struct verbs_port *port);

/* Lets Tx bursts send if the link is up and the group has been joined, and else stops them. */
void verbs_ud_update_open(struct verbs_ud *ud);

#endif
