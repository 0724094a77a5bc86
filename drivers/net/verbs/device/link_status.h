/* SPDX-License-Identifier: BSD-3-Clause */

/* Whether a port's link is up, and how fast it is. */

#ifndef VERBS_DEVICE_LINK_STATUS_H
#define VERBS_DEVICE_LINK_STATUS_H

#include "device/port.h"

/* Reads the link's status into the ethdev. Returns whether it went up or down. */
bool verbs_link_status_refresh(struct verbs_port *port);

#endif
