/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Runs the device's part of a round on the other core. What it writes then lies in that core's
 * cache, and is as far from the driver as what a card writes by DMA.
 */

#include <stdlib.h>

#include <rte_launch.h>
#include <rte_lcore.h>

#include "bench.h"

static struct {
	device_job *job; /* NULL while the core is idle */
	void *argument;
	bool leaving;
} mailbox __rte_cache_aligned;

static bool running;

static int
serve(void *unused __rte_unused)
{
	while (!__atomic_load_n(&mailbox.leaving, __ATOMIC_ACQUIRE)) {
		device_job *job = __atomic_load_n(&mailbox.job, __ATOMIC_ACQUIRE);

		if (job == NULL)
			continue;
		job(mailbox.argument);
		__atomic_store_n(&mailbox.job, NULL, __ATOMIC_RELEASE);
	}
	return 0;
}

void
device_core_start(void)
{
	const unsigned int lcore = rte_get_next_lcore(-1, 1, 0);

	mailbox.leaving = false;
	if (lcore == RTE_MAX_LCORE || rte_eal_remote_launch(serve, NULL, lcore) != 0)
		rte_exit(EXIT_FAILURE, "the device needs a second lcore; give one with -l\n");
	running = true;
}

void
device_core_stop(void)
{
	__atomic_store_n(&mailbox.leaving, true, __ATOMIC_RELEASE);
	rte_eal_mp_wait_lcore();
	running = false;
}

void
device_core_run(device_job *job, void *argument)
{
	if (!running) {
		job(argument);
		return;
	}
	mailbox.argument = argument;
	__atomic_store_n(&mailbox.job, job, __ATOMIC_RELEASE);
	/* With no pause: a hypervisor takes a run of those for leave to use the core otherwise. */
	while (__atomic_load_n(&mailbox.job, __ATOMIC_ACQUIRE) != NULL)
		continue;
}
