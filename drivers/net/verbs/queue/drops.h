/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The card counts the frames that find a queue without a buffer. The kernel gives all the port's
 * verbs queues one counter for that. A port that `counts_drops` has firmware make one for each.
 */

#ifndef VERBS_QUEUE_DROPS_H
#define VERBS_QUEUE_DROPS_H

#include "device/port.h"

/* A function has at most 255 counters, which other programs need too. */
#define VERBS_COUNTED_QUEUES 128
/* The counter of a DevX queue that has none of its own. */
#define VERBS_COMMON_DROP_COUNTER VERBS_COUNTED_QUEUES
#define VERBS_DROP_COUNTERS (VERBS_COUNTED_QUEUES + 1)

/* They last until the port is closed. Only the primary has them, under the port's lock. */
struct verbs_drop_counters {
	struct verbs_devx_object counters[VERBS_DROP_COUNTERS];
	bool ran_out;
};

/* Firmware's number for the counter of this Rx queue, or 0 if it gets none. */
uint8_t verbs_drops_counter(struct verbs_port *port, uint16_t index);

/* Reads one, which has 32 bits. False if there is none, or the device does not answer. */
bool verbs_drops_read(const struct verbs_port *port, unsigned int index, uint32_t *drops);

void verbs_drops_close(struct verbs_port *port);

#endif
