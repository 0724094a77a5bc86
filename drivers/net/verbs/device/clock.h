/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The card's clocks. Every ConnectX has a counter of *ticks*, which runs free. The kernel keeps the
 * *PTP time* for it, which can be set and tuned through a device /dev/ptpN. A card in real-time
 * mode keeps that time itself, and can put it in its completions.
 */

#ifndef VERBS_DEVICE_CLOCK_H
#define VERBS_DEVICE_CLOCK_H

#include <stdbool.h>
#include <time.h>

#include <rte_cycles.h>

#include "device/compat.h"

struct verbs_port;

/* Only the primary process has this. */
struct verbs_clock {
	bool is_open;
	int fd; /* of the PTP device */
	char path[32];
	bool synchronising; /* between rte_eth_timesync_enable() and its opposite */
};

/* The timestamp of the latest PTP event message, as mbufs have it. 0 once it has been read. */
struct verbs_ptp_stamp {
	RTE_ATOMIC(uint64_t) stamp;
};

/* The card writes real time as 32 bits of seconds above 32 of nanoseconds. */
static inline uint64_t
verbs_real_time_to_ns(uint64_t time)
{
	return (time >> 32) * NS_PER_S + (uint32_t)time;
}

static inline uint64_t
verbs_ns_to_real_time(uint64_t ns)
{
	return ns / NS_PER_S << 32 | ns % NS_PER_S;
}

/* Opens the PTP device unless it is open. Returns NULL, or why it cannot be had. */
const char *verbs_clock_open(struct verbs_port *port);
void verbs_clock_close(struct verbs_port *port);

/* Those that follow return a negative errno. This reads the clock that stamps the port's mbufs. */
int verbs_clock_read(const struct verbs_port *port, uint64_t *stamp);
/* The PTP time of such a stamp, which must be no more than a few seconds old. */
int verbs_clock_stamp_to_time(const struct verbs_port *port, uint64_t stamp, struct timespec *time);

/* These need the PTP device to be open, and log a failure. */
int verbs_clock_get_time(const struct verbs_port *port, struct timespec *time);
int verbs_clock_set_time(const struct verbs_port *port, const struct timespec *time);
int verbs_clock_step(const struct verbs_port *port, int64_t ns);
/* In parts per million, with 16 bits after the binary point. */
int verbs_clock_set_frequency(const struct verbs_port *port, int64_t scaled_ppm);

#endif
