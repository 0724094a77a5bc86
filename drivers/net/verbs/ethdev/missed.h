/* SPDX-License-Identifier: BSD-3-Clause */

/* The frames that found no buffer, which only the device can count. See also queue/drops.h. */

#ifndef VERBS_ETHDEV_MISSED_H
#define VERBS_ETHDEV_MISSED_H

#include "queue/drops.h"

/* The port's own counters, and then the kernel's. */
#define VERBS_MISSED_COUNTERS (VERBS_DROP_COUNTERS + 1)

/* Statistics and xstats are reset apart. */
enum verbs_missed_since {
	VERBS_SINCE_STATS_RESET,
	VERBS_SINCE_XSTATS_RESET,
	VERBS_MISSED_STARTS
};

/* Every process sees this. The device's counts have 32 bits, and these extend them. */
struct verbs_missed {
	RTE_ATOMIC(uint64_t) counts[VERBS_MISSED_COUNTERS];
	uint64_t at_reset[VERBS_MISSED_STARTS][VERBS_MISSED_COUNTERS];
};

/* All need the port's lock. This reads the device, and the others go by what it has read. */
void verbs_missed_refresh(const struct verbs_port *port);
void verbs_missed_reset(const struct verbs_port *port, enum verbs_missed_since since);

uint64_t verbs_missed_by_port(const struct verbs_port *port, enum verbs_missed_since since);
/* How many of the port's Rx queues, from the first on, have their drops counted. */
uint16_t verbs_missed_queue_count(const struct verbs_port *port);
uint64_t verbs_missed_by_queue(const struct verbs_port *port, enum verbs_missed_since since,
			       uint16_t index);

#endif
