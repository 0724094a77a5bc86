/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The whole loop: one clock around receiving, the application's work and sending, with no fence
 * inside. Between two such laps, the device sends what was posted and writes new frames.
 */

#include <rte_cycles.h>

#include "application.h"

#define LAP_FRAMES 512
/* Half of what the rings hold, as with the small ones. */
#define JUMBO_LAP_FRAMES 256
/* A driver that gives nothing for this many passes over its queues has lost frames. */
#define PATIENCE 1000

uint32_t
lap_frames(const struct cell *cell)
{
	if (cell->sizes == SIZE_JUMBO)
		return JUMBO_LAP_FRAMES;
	return RTE_MAX(LAP_FRAMES, (cell->extra_queues + 1) * MIN_ROUND);
}

static void
send_and_check(void *argument)
{
	struct port *port = argument;
	const bool swaps = port->cell->application != APP_NO_READ && port->cell->timing != TIME_TX;

	verbs_sim_step();
	traffic_check_lap(port, swaps);
}

static void
turn_over(void *argument)
{
	static struct round round;
	struct port *port = argument;
	const uint32_t rounds = lap_frames(port->cell) / MIN_ROUND;

	send_and_check(port);
	port->rounds++;
	round.count = MIN_ROUND;
	for (uint32_t i = 0; i < rounds; i++) {
		round.queue = i % (port->cell->extra_queues + 1);
		traffic_inject(port, &round);
		for (uint16_t j = 0; j < round.count; j++)
			port->lap_bytes += round.frames[j].length;
		port->lap_frames += round.count;
	}
}

static __rte_always_inline uint32_t
forward_lap(const struct port *port, uint32_t frames, enum application application)
{
	const uint16_t queues = port->cell->extra_queues + 1;
	const uint16_t burst = port->cell->burst;
	const uint16_t id = port->id;
	uint32_t sent = 0;

	for (uint32_t passes = 0; sent < frames && passes < frames + PATIENCE; passes++) {
		for (uint16_t queue = 0; queue < queues; queue++) {
			struct rte_mbuf *packets[MAX_BURST];
			const uint16_t count = rte_eth_rx_burst(id, queue, packets, burst);

			if (count == 0)
				continue;
			if (application == APP_COUNTING && count == burst &&
			    rte_eth_rx_queue_count(id, queue) < 0)
				return sent;
			work_on(application, packets, count);
			sent += rte_eth_tx_burst(id, queue, packets, count);
		}
	}
	return sent;
}

/* callgrind simulates the cache inside the measured_ functions only. */
static __rte_noinline uint32_t
measured_lap(const struct port *port, uint32_t frames)
{
	switch (port->cell->application) {
	case APP_NO_READ:
		return forward_lap(port, frames, APP_NO_READ);
	case APP_PREFETCHING:
		return forward_lap(port, frames, APP_PREFETCHING);
	case APP_COUNTING:
		return forward_lap(port, frames, APP_COUNTING);
	default:
		return forward_lap(port, frames, APP_MAC_SWAP);
	}
}

static __rte_noinline uint32_t
measured_sends(const struct port *port, struct rte_mbuf **packets, uint32_t frames)
{
	const uint16_t burst = port->cell->burst;
	uint32_t sent = 0;

	for (uint32_t first = 0; first < frames; first += burst)
		sent += rte_eth_tx_burst(port->id, 0, &packets[first], burst);
	return sent;
}

static __rte_noinline uint32_t
measured_polls(const struct port *port, uint32_t calls)
{
	struct rte_mbuf *packets[MAX_BURST];
	uint32_t empty = 0;

	for (uint32_t call = 0; call < calls; call++)
		empty += rte_eth_rx_burst(port->id, 0, packets, port->cell->burst) == 0;
	return empty;
}

static void
receive_all(const struct port *port, struct rte_mbuf **packets, uint32_t frames)
{
	uint32_t received = 0;

	for (uint32_t passes = 0; received < frames && passes < frames + PATIENCE; passes++)
		received += rte_eth_rx_burst(port->id, 0, &packets[received], MIN_ROUND);
	if (received != frames)
		port_fail(port, "received %u of %u packets", received, frames);
	traffic_spread_over_pools(port, packets, frames);
}

uint64_t
clock_now(void)
{
	const uint64_t ticks = rte_rdtsc_precise();

	rte_mb();
	return ticks;
}

uint64_t
lap(struct port *port, void (*before)(void))
{
	static struct rte_mbuf *received[LAP_FRAMES + MIN_ROUND];
	const struct cell *cell = port->cell;
	const uint32_t frames = lap_frames(cell);
	uint64_t start;
	uint64_t ticks;
	uint32_t done;

	if (cell->mix != CQE_NONE)
		device_core_run(turn_over, port);
	if (before != NULL)
		before();
	if (cell->timing == TIME_TX)
		receive_all(port, received, frames);

	start = clock_now();
	if (cell->mix == CQE_NONE)
		done = measured_polls(port, frames);
	else if (cell->timing == TIME_TX)
		done = measured_sends(port, received, frames);
	else
		done = measured_lap(port, frames);
	ticks = clock_now() - start;

	if (done != frames)
		port_fail(port, "forwarded %u of %u packets in lap %u", done, frames, port->rounds);
	return ticks;
}

void
laps_end(struct port *port)
{
	device_core_run(send_and_check, port);
}
