/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A card's oscillator drives two counters: the free-running one, and on newer cards a real-time
 * one that can be set and tuned. The kernel keeps a third clock, its timecounter, which turns the
 * first into nanoseconds (core/lib/clock.c). `now_ns` is always a reading of CLOCK_MONOTONIC.
 */

#ifndef SIM_COMMON_CLOCK_H
#define SIM_COMMON_CLOCK_H

#include "common/spec.h"

#define TIMECOUNTER_SHIFT 23

struct timecounter {
	uint64_t cycles, nsec, frac;
	uint32_t mult;
};

struct card_clock {
	uint32_t khz; /* 0 until it is started */
	int64_t drift_ppb;
	uint32_t steps; /* the settings' clock_steps, as far as they were obeyed */
	uint64_t since_ns;
	uint64_t ticks, real_ns; /* the two counters then */
	int64_t real_ppb;	 /* how the real-time one is tuned */
	struct timecounter timecounter;
	long dialed_frequency; /* as clock_adjtime() was last given it */
};

void card_clock_start(struct card_clock *clock, const struct settings *settings, uint64_t now_ns,
		      uint64_t host_ns);
void card_clock_update(struct card_clock *clock, const struct settings *settings, uint64_t now_ns,
		       uint64_t host_ns);

uint64_t card_clock_ticks(const struct card_clock *clock, uint64_t now_ns);
uint64_t card_clock_real_time(const struct card_clock *clock, uint64_t now_ns);

/* What the PTP device reads: the real-time counter if that is on, and else the timecounter. */
uint64_t card_clock_ptp_time(const struct card_clock *clock, const struct settings *settings,
			     uint64_t now_ns);

/* Each changes the timecounter, and with `hardware` the real-time counter too. */
void card_clock_set(struct card_clock *clock, uint64_t now_ns, uint64_t time, bool hardware);
void card_clock_step(struct card_clock *clock, uint64_t now_ns, int64_t delta, bool hardware);
void card_clock_tune(struct card_clock *clock, uint64_t now_ns, int64_t ppb, bool hardware);

#endif
