/* SPDX-License-Identifier: BSD-3-Clause */

/* With end_padding=1, the device writes each frame up to the end of its last cache line. */

#ifndef VERBS_QUEUE_RX_PADDING_H
#define VERBS_QUEUE_RX_PADDING_H

#include "device/port.h"
#include "queue/rxq.h"

/* On a port that pads: shortens a new queue's buffers to end with a line, or logs why it cannot. */
int verbs_rxq_leave_room_for_padding(const struct verbs_port *port, struct verbs_rxq *rxq);

#endif
