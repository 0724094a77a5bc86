/* SPDX-License-Identifier: BSD-3-Clause */

/* The pairs of Rx features that cannot be had together. */

#ifndef VERBS_QUEUE_RX_CONFLICTS_H
#define VERBS_QUEUE_RX_CONFLICTS_H

#include "device/port.h"

/* For the offloads of a port or of a queue, which may be `shared`. Logs a refusal. */
int verbs_rx_refuse_conflicts(const struct verbs_port *port, uint64_t offloads, bool shared);

#endif
