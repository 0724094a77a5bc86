/* SPDX-License-Identifier: BSD-3-Clause */

/* Pauses and time limits are tested without waiting, by lying about the timer's frequency. */

#include <rte_cycles.h>

#include "rig.h"

/* The driver's own threads keep the true time. */
static __thread enum clock chosen;

/* The linker sends the driver's calls here. */
__typeof__(rte_get_tsc_hz) __real_rte_get_tsc_hz, __wrap_rte_get_tsc_hz;

uint64_t
__wrap_rte_get_tsc_hz(void)
{
	switch (chosen) {
	case RACING_CLOCK:
		/* A millisecond is one cycle. */
		return MS_PER_S;
	case FROZEN_CLOCK:
		/* A millisecond lasts about half an hour. */
		return RTE_BIT64(52);
	default:
		return __real_rte_get_tsc_hz();
	}
}

void
set_clock(enum clock clock)
{
	chosen = clock;
}
