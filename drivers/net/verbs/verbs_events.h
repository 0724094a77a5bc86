/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's asynchronous events, and the ethdev events that follow from them. */

#ifndef VERBS_EVENTS_H
#define VERBS_EVENTS_H

#include "verbs_port.h"

int verbs_events_open(struct verbs_port *port);
void verbs_events_close(struct verbs_port *port);

/* Has the application's callbacks run soon, on the EAL's thread and with no lock held. */
void verbs_events_raise(struct verbs_port *port, enum rte_eth_event_type event);

/* Reads the link's state into the ethdev. Returns whether it went up or down. */
bool verbs_link_refresh(struct verbs_port *port);

#endif
