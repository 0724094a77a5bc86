/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns the port's MAC and VLAN filters into rules, and installs only what has changed. */

#ifndef VERBS_FLOW_FILTERS_H
#define VERBS_FLOW_FILTERS_H

#include "queue/link.h"

/*
 * Installs what `wanted` asks for and keeps it, or else logs why not and changes nothing. While
 * the port does not steer, this leaves it no rule. Needs the port's lock.
 */
int verbs_filters_apply(struct verbs_port *port, const struct verbs_filters *wanted);

#endif
