/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs net_verbs and net_mlx5 through the same cells, in one process, and writes a line of JSON
 * for each cell. devtools/bench.sh starts it and turns those lines into a table.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_eal.h>
#include <valgrind/callgrind.h>

#include "bench.h"

/* Twice round a ring of 1,024 descriptors, so that rings, pool caches and keys have settled. */
#define WARM_UP_ROUNDS_PER_QUEUE 64
#define COUNTED_ROUNDS 640
/* Short blocks in turn give both drivers the same share of a machine's changing moods. */
#define TIMED_BLOCKS 20
#define BLOCK_FRAMES (48 * 512)
/* Untimed, before each block: the other driver's turn has pushed this one out of the caches. */
#define REWARMING_FRAMES (24 * 512)
/* Enough for every ring of a single queue to go round twice. */
#define SIMULATED_LAPS 4
/* Twice the last-level cache that devtools/verbs_tools/bench_run.py has callgrind simulate. */
#define EVICTION_BYTES (4 << 20)

static const char *const device_counters[] = {"rx-compressed", "tx-doorbells", "tx-completions",
					      "tx-descriptor-bytes"};

static void
read_counters(const struct port *port, int64_t *values)
{
	for (size_t i = 0; i < RTE_DIM(device_counters); i++) {
		values[i] = verbs_sim_counter(port->nic, device_counters[i]);
		if (values[i] < 0)
			port_fail(port, "the simulator has no counter %s", device_counters[i]);
	}
}

/* Under callgrind, this leaves a profile named after the cell and the driver. */
static void
count_instructions(struct port *port)
{
	char name[64];

	snprintf(name, sizeof(name), "%s %s", port->cell->name, driver_names[port->driver]);
	CALLGRIND_START_INSTRUMENTATION;
	CALLGRIND_ZERO_STATS;
	forward(port, COUNTED_ROUNDS);
	CALLGRIND_DUMP_STATS_AT(name);
	CALLGRIND_STOP_INSTRUMENTATION;
}

static void
count_device_work(struct port *port, FILE *output)
{
	int64_t before[RTE_DIM(device_counters)], after[RTE_DIM(device_counters)];
	struct rte_eth_burst_mode rx_mode = {0}, tx_mode = {0};

	read_counters(port, before);
	port->step_after_each_burst = true;
	forward(port, COUNTED_ROUNDS);
	port->step_after_each_burst = false;
	read_counters(port, after);

	if (rte_eth_rx_burst_mode_get(port->id, 0, &rx_mode) != 0 ||
	    rte_eth_tx_burst_mode_get(port->id, 0, &tx_mode) != 0)
		port_fail(port, "it does not name its burst modes");
	fprintf(output, ", \"%s\": {\"rx_mode\": \"%s\", \"tx_mode\": \"%s\", \"device\": {",
		driver_names[port->driver], rx_mode.info, tx_mode.info);
	for (size_t i = 0; i < RTE_DIM(device_counters); i++)
		fprintf(output, "%s\"%s\": %" PRId64, i > 0 ? ", " : "", device_counters[i],
			after[i] - before[i]);
	fputs("}}", output);
}

static void
evict_simulated_cache(void)
{
	static volatile uint8_t ballast[EVICTION_BYTES];

	for (size_t i = 0; i < sizeof(ballast); i += RTE_CACHE_LINE_MIN_SIZE)
		ballast[i] = 0;
}

/* Each lap starts with an empty cache, so its misses are the lines that it touches. */
static void
count_cache_lines(struct port *port)
{
	char name[64];

	snprintf(name, sizeof(name), "%s %s lines", port->cell->name, driver_names[port->driver]);
	lap(port, NULL);
	CALLGRIND_START_INSTRUMENTATION;
	CALLGRIND_ZERO_STATS;
	for (unsigned int i = 0; i < SIMULATED_LAPS; i++)
		lap(port, evict_simulated_cache);
	CALLGRIND_DUMP_STATS_AT(name);
	CALLGRIND_STOP_INSTRUMENTATION;
	laps_end(port);
}

static uint64_t
time_laps(struct port *port, unsigned int laps)
{
	uint64_t ticks = 0;

	for (; laps != 0; laps--)
		ticks += lap(port, NULL);
	return ticks;
}

static bool
has_floor(const struct cell *cell)
{
	return cell->timing == TIME_LOOP && cell->application != APP_NO_READ &&
	       cell->mix != CQE_NONE;
}

static void
time_blocks(struct port *ports, FILE *output)
{
	const struct cell *cell = ports->cell;
	const unsigned int laps = BLOCK_FRAMES / RTE_MAX(lap_frames(cell), 512U);
	const unsigned int rewarming_laps = REWARMING_FRAMES / RTE_MAX(lap_frames(cell), 512U);

	fprintf(output, ", \"block_packets\": %u, \"blocks\": [", laps * lap_frames(cell));
	device_core_start();
	for (unsigned int block = 0; block < TIMED_BLOCKS; block++) {
		fprintf(output, "%s{\"floor\": %" PRIu64, block > 0 ? ", " : "",
			has_floor(cell) ? floor_ticks(ports, laps) : 0);
		for (unsigned int turn = 0; turn < DRIVERS; turn++) {
			struct port *port = &ports[(block + turn) % DRIVERS];

			time_laps(port, rewarming_laps);
			fprintf(output, ", \"%s\": %" PRIu64, driver_names[port->driver],
				time_laps(port, laps));
			laps_end(port);
		}
		fputc('}', output);
	}
	device_core_stop();
	fputc(']', output);
}

static void
measure(struct port *ports, FILE *output)
{
	const struct cell *cell = ports->cell;

	for (enum driver driver = 0; driver < DRIVERS; driver++) {
		forward(&ports[driver], WARM_UP_ROUNDS_PER_QUEUE * (cell->extra_queues + 1));
		if (!RUNNING_ON_VALGRIND)
			continue;
		count_instructions(&ports[driver]);
		count_device_work(&ports[driver], output);
		if (cell->timing != TIME_NOTHING)
			count_cache_lines(&ports[driver]);
	}
	if (!RUNNING_ON_VALGRIND && cell->timing != TIME_NOTHING)
		time_blocks(ports, output);
}

static void
run_cell(const struct cell *cell, FILE *output)
{
	struct port ports[DRIVERS];
	bool runnable = true;

	fprintf(output, "{\"cell\": \"%s\", \"headline\": %s, \"packets\": %u", cell->name,
		cell->headline ? "true" : "false", COUNTED_ROUNDS * round_size(cell));
	fprintf(output, ", \"simulated_packets\": %u", SIMULATED_LAPS * lap_frames(cell));
	for (enum driver driver = 0; driver < DRIVERS; driver++) {
		const char *lack = port_open(&ports[driver], cell, driver);

		if (lack != NULL && cell->headline)
			port_fail(&ports[driver], "it lacks %s", lack);
		if (lack != NULL && runnable) {
			fprintf(output, ", \"lack\": \"%s lacks %s\"", driver_names[driver], lack);
			runnable = false;
		}
	}
	if (runnable)
		measure(ports, output);
	for (enum driver driver = 0; driver < DRIVERS; driver++)
		port_close(&ports[driver]);
	fputs("}\n", output);
}

static const struct cell *
find_cell(const char *name)
{
	for (const struct cell *cell = cells; cell->name != NULL; cell++)
		if (strcmp(cell->name, name) == 0)
			return cell;
	rte_exit(EXIT_FAILURE, "no cell '%s'; --list shows them\n", name);
}

int
main(int argc, char **argv)
{
	FILE *output;
	int used;

	if (argc == 2 && strcmp(argv[1], "--list") == 0) {
		for (const struct cell *cell = cells; cell->name != NULL; cell++)
			printf("%s%s\n", cell->name, cell->timing != TIME_NOTHING ? " timed" : "");
		return EXIT_SUCCESS;
	}

	verbs_sim_set_stepped(true);
	used = rte_eal_init(argc, argv);
	if (used < 0 || argc - used < 3)
		rte_exit(EXIT_FAILURE, "usage: verbs-bench EAL_OPTION... -- OUTPUT CELL...\n");
	output = fopen(argv[used + 1], "w");
	if (output == NULL)
		rte_exit(EXIT_FAILURE, "cannot write %s: %s\n", argv[used + 1], strerror(errno));

	traffic_init();
	for (int i = used + 2; i < argc; i++)
		run_cell(find_cell(argv[i]), output);
	if (fclose(output) != 0)
		rte_exit(EXIT_FAILURE, "cannot write %s: %s\n", argv[used + 1], strerror(errno));
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
