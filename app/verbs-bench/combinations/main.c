/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Counts the instructions of each combination of rings and link, and of bare verbs loops.
 * A far end sends bursts over a cable, and the measured end sends them back.
 * devtools/verbs_tools/bench_combinations.py runs this under callgrind.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_ethdev.h>
#include <valgrind/callgrind.h>
#include <verbs_sim.h>

#include "end.h"
#include "frames.h"

#define NEAR 0
#define FAR 1
/* Each is twice round a ring. */
#define WARM_UP_ROUNDS 64
#define COUNTED_ROUNDS 64
#define LEARNING_TRIES 60000

static const struct row rows[] = {
	{"direct eth", &driver_ends, .arguments = ",rings=direct,compress=0"},
	{"verbs eth", &driver_ends, .arguments = ",rings=verbs"},
	{"bare eth", &bare_ends, .datagrams = false},
	{"direct ud", &driver_ends, .datagrams = true, .arguments = ",rings=direct"},
	{"verbs ud", &driver_ends, .datagrams = true, .arguments = ",rings=verbs"},
	{"bare ud", &bare_ends, .datagrams = true},
	{"verbs eth checksums", &driver_ends, .arguments = ",rings=verbs",
	 .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM},
	{"verbs ud hosts", &driver_ends, .datagrams = true, .arguments = ",rings=verbs",
	 .many_hosts = true},
};

static const struct row *row;

void
cannot(const char *what)
{
	rte_exit(EXIT_FAILURE, "row '%s': cannot %s\n", row->name, what);
}

/* A UDP frame with good sums from one end's host to the other's, like no other frame. */
static void
build(uint8_t *frame, int from, uint32_t serial)
{
	const uint8_t host = row->many_hosts ? serial % BURST : 0;
	const uint8_t destination[] = {2, 0, 0, 0, host, 1 - from};
	const uint8_t source[] = {2, 0, 0, 0, host, from};
	const struct shape shape = {
		.id = serial,
		.to = destination,
		.from = source,
		.length = FRAME_LENGTH,
	};

	frame_build(&shape, frame);
}

static void
write_burst(int end, uint32_t serial)
{
	for (unsigned int i = 0; i < BURST; i++)
		build(row->ops->frame(end, i), end, serial + i);
}

static void
check_burst(int end, uint32_t serial)
{
	for (unsigned int i = 0; i < BURST; i++) {
		const uint8_t *frame = row->ops->frame(end, i);
		uint8_t expected[FRAME_LENGTH];

		build(expected, 1 - end, serial + i);
		require(frame != NULL && memcmp(frame, expected, FRAME_LENGTH) == 0,
			"receive the frames as they were sent");
	}
}

/* callgrind counts inside the measured_ functions only, and tells Rx from Tx by their names. */
static __rte_noinline bool
measured_rx(void)
{
	return row->ops->receive(NEAR) == BURST;
}

static __rte_noinline bool
measured_tx(void)
{
	return row->ops->send(NEAR) == BURST;
}

/* One step sends, and the next delivers. */
static void
cross_cable(void)
{
	verbs_sim_step();
	verbs_sim_step();
}

static void
bounce(unsigned int rounds)
{
	static uint32_t serial;

	for (; rounds != 0; rounds--, serial += BURST) {
		row->ops->fill(FAR);
		write_burst(FAR, serial);
		require(row->ops->send(FAR) == BURST, "send a burst");
		cross_cable();
		require(measured_rx(), "receive a burst");
		check_burst(NEAR, serial);
		write_burst(NEAR, serial);
		require(measured_tx(), "send a burst back");
		cross_cable();
		require(row->ops->receive(FAR) == BURST, "get a burst back");
		check_burst(FAR, serial);
		row->ops->drop(FAR);
	}
}

/* Returns whether every frame went straight to its peer. */
static bool
bounce_straight(unsigned int rounds)
{
	bool learns = row->datagrams && row->ops->flooded != NULL;
	uint64_t before = learns ? row->ops->flooded() : 0;

	bounce(rounds);
	return !learns || row->ops->flooded() == before;
}

int
main(int argc, char **argv)
{
	verbs_sim_set_stepped(true);
	if (rte_eal_init(argc, argv) < 0)
		return EXIT_FAILURE;
	for (row = rows; row < rows + RTE_DIM(rows); row++) {
		char title[64];

		row->ops->open(row);
		/* Ports learn of each other on threads of their own. */
		for (int tries = 0; !bounce_straight(1); tries++) {
			require(tries < LEARNING_TRIES, "learn the peer");
			usleep(1000);
		}
		bounce(WARM_UP_ROUNDS);
		snprintf(title, sizeof(title), "%u packets of %s", COUNTED_ROUNDS * BURST,
			 row->name);
		CALLGRIND_START_INSTRUMENTATION;
		CALLGRIND_ZERO_STATS;
		require(bounce_straight(COUNTED_ROUNDS), "keep the peer");
		CALLGRIND_DUMP_STATS_AT(title);
		CALLGRIND_STOP_INSTRUMENTATION;
		row->ops->close();
	}
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
