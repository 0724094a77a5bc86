/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The floor under any driver's time: the application's work alone, on frames that the other core
 * has just written and that are prefetched a burst ahead.
 */

#include <stdlib.h>

#include "application.h"

#define FRAME_LENGTH 60

struct frames {
	struct rte_mbuf **packets;
	uint32_t count;
};

static void
write_frames(void *argument)
{
	const struct frames *frames = argument;

	for (uint32_t i = 0; i < frames->count; i++)
		memset(rte_pktmbuf_mtod(frames->packets[i], void *), (int)i, FRAME_LENGTH);
}

static void
work_on_all(const struct cell *cell, const struct frames *frames)
{
	for (uint32_t first = 0; first < frames->count; first += MIN_ROUND) {
		const uint32_t end = RTE_MIN(first + 2 * MIN_ROUND, frames->count);

		for (uint32_t i = first + MIN_ROUND; i < end; i++)
			rte_prefetch0_write(rte_pktmbuf_mtod(frames->packets[i], void *));
		work_on(cell->application, &frames->packets[first], MIN_ROUND);
	}
}

uint64_t
floor_ticks(const struct port *port, unsigned int laps)
{
	struct frames frames = {.count = lap_frames(port->cell)};
	uint64_t ticks = 0;

	frames.packets = calloc(frames.count, sizeof(frames.packets[0]));
	if (frames.packets == NULL ||
	    rte_pktmbuf_alloc_bulk(port->floor_pool, frames.packets, frames.count) != 0)
		port_fail(port, "no memory for the floor's frames");
	for (; laps != 0; laps--) {
		uint64_t start;

		device_core_run(write_frames, &frames);
		start = clock_now();
		work_on_all(port->cell, &frames);
		ticks += clock_now() - start;
	}
	rte_pktmbuf_free_bulk(frames.packets, frames.count);
	free(frames.packets);
	return ticks;
}
