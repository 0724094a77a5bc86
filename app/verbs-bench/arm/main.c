/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs cells of the benchmark with net_verbs' vector bursts and with its plain C ones, for
 * qemu_counter.c to count. It writes a line of JSON for each run. devtools/bench.sh --arm starts
 * it.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_eal.h>

#include "bench.h"

/* Twice round a ring of 1,024 descriptors, and then four times. */
#define WARM_UP_ROUNDS 64
#define COUNTED_ROUNDS 128

/* The counter knows this function by its name. */
static __rte_noinline void
report_counts(void)
{
	rte_compiler_barrier();
}

static void
run_cell(struct cell cell, const char *devargs, FILE *output)
{
	struct rte_eth_burst_mode rx_mode, tx_mode;
	struct port port;
	const char *lack;

	cell.devargs[NET_VERBS] = devargs;
	lack = port_open(&port, &cell, NET_VERBS);
	if (lack != NULL)
		port_fail(&port, "it lacks %s", lack);
	forward(&port, WARM_UP_ROUNDS);
	report_counts();
	forward(&port, COUNTED_ROUNDS);
	report_counts();

	if (rte_eth_rx_burst_mode_get(port.id, 0, &rx_mode) != 0 ||
	    rte_eth_tx_burst_mode_get(port.id, 0, &tx_mode) != 0)
		port_fail(&port, "it does not name its burst modes");
	fprintf(output,
		"{\"cell\": \"%s\", \"packets\": %u, \"rx_mode\": \"%s\", \"tx_mode\": \"%s\"}\n",
		cell.name, COUNTED_ROUNDS * round_size(&cell), rx_mode.info, tx_mode.info);
	port_close(&port);
}

static const struct cell *
cell_named(const char *name)
{
	const struct cell *cell = cells;

	while (cell->name != NULL && strcmp(cell->name, name) != 0)
		cell++;
	if (cell->name == NULL)
		rte_exit(EXIT_FAILURE, "no cell '%s'; see devtools/bench.sh --list\n", name);
	return cell;
}

int
main(int argc, char **argv)
{
	FILE *output;
	int used;

	verbs_sim_set_stepped(true);
	used = rte_eal_init(argc, argv);
	if (used < 0 || argc - used < 3)
		rte_exit(EXIT_FAILURE, "usage: verbs-bench-arm EAL_OPTION... -- OUTPUT CELL...\n");
	output = fopen(argv[used + 1], "w");
	if (output == NULL)
		rte_exit(EXIT_FAILURE, "cannot write %s: %s\n", argv[used + 1], strerror(errno));

	traffic_init();
	for (int i = used + 2; i < argc; i++) {
		run_cell(*cell_named(argv[i]), ",vector=1", output);
		run_cell(*cell_named(argv[i]), ",vector=0", output);
	}
	if (fclose(output) != 0)
		rte_exit(EXIT_FAILURE, "cannot write %s: %s\n", argv[used + 1], strerror(errno));
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
