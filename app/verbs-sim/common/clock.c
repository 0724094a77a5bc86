/* SPDX-License-Identifier: BSD-3-Clause */

#include "common/clock.h"

#define BILLION INT64_C(1000000000)

static uint64_t
scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	return (uint64_t)((__uint128_t)value * numerator / denominator);
}

/* The time since the last rebasing, as the oscillator measures it. */
static uint64_t
elapsed(const struct card_clock *clock, uint64_t now_ns)
{
	return scale(now_ns - clock->since_ns, BILLION + clock->drift_ppb, BILLION);
}

uint64_t
card_clock_ticks(const struct card_clock *clock, uint64_t now_ns)
{
	return clock->ticks + scale(elapsed(clock, now_ns), clock->khz, NS_PER_MS);
}

uint64_t
card_clock_real_time(const struct card_clock *clock, uint64_t now_ns)
{
	return clock->real_ns + scale(elapsed(clock, now_ns), BILLION + clock->real_ppb, BILLION);
}

static struct timecounter
timecounter_at(const struct card_clock *clock, uint64_t now_ns)
{
	struct timecounter counter = clock->timecounter;
	const uint64_t cycles = card_clock_ticks(clock, now_ns);
	const __uint128_t shifted =
		(__uint128_t)(cycles - counter.cycles) * counter.mult + counter.frac;

	counter.cycles = cycles;
	counter.nsec += (uint64_t)(shifted >> TIMECOUNTER_SHIFT);
	counter.frac = (uint64_t)shifted & ((1U << TIMECOUNTER_SHIFT) - 1);
	return counter;
}

uint64_t
card_clock_ptp_time(const struct card_clock *clock, const struct settings *settings,
		    uint64_t now_ns)
{
	if (settings_real_time(settings))
		return card_clock_real_time(clock, now_ns);
	return timecounter_at(clock, now_ns).nsec;
}

/* Must come before a change of any rate. */
static void
rebase(struct card_clock *clock, uint64_t now_ns)
{
	clock->timecounter = timecounter_at(clock, now_ns);
	clock->ticks = clock->timecounter.cycles;
	clock->real_ns = card_clock_real_time(clock, now_ns);
	clock->since_ns = now_ns;
}

void
card_clock_set(struct card_clock *clock, uint64_t now_ns, uint64_t time, bool hardware)
{
	rebase(clock, now_ns);
	clock->timecounter.nsec = time;
	clock->timecounter.frac = 0;
	if (hardware)
		clock->real_ns = time;
}

void
card_clock_step(struct card_clock *clock, uint64_t now_ns, int64_t delta, bool hardware)
{
	rebase(clock, now_ns);
	clock->timecounter.nsec += delta;
	if (hardware)
		clock->real_ns += delta;
}

void
card_clock_tune(struct card_clock *clock, uint64_t now_ns, int64_t ppb, bool hardware)
{
	const int64_t nominal =
		(int64_t)(((NS_PER_MS << TIMECOUNTER_SHIFT) + clock->khz / 2) / clock->khz);

	rebase(clock, now_ns);
	clock->timecounter.mult = nominal + nominal * ppb / BILLION;
	if (hardware)
		clock->real_ppb = ppb;
}

void
card_clock_start(struct card_clock *clock, const struct settings *settings, uint64_t now_ns,
		 uint64_t host_ns)
{
	*clock = (struct card_clock){
		.khz = settings_model(settings)->clock_khz,
		.drift_ppb = settings->clock_drift_ppb,
		.steps = settings->clock_steps,
		.since_ns = now_ns,
	};
	card_clock_tune(clock, now_ns, 0, true);
	card_clock_set(clock, now_ns, host_ns + settings->clock_offset_ns, true);
}

void
card_clock_update(struct card_clock *clock, const struct settings *settings, uint64_t now_ns,
		  uint64_t host_ns)
{
	const uint32_t khz = settings_model(settings)->clock_khz;

	if (clock->khz != khz) {
		rebase(clock, now_ns);
		clock->khz = khz;
		clock->dialed_frequency = 0;
		card_clock_tune(clock, now_ns, 0, true);
	}
	if (clock->drift_ppb != settings->clock_drift_ppb) {
		rebase(clock, now_ns);
		clock->drift_ppb = settings->clock_drift_ppb;
	}
	if (clock->steps != settings->clock_steps) {
		clock->steps = settings->clock_steps;
		card_clock_set(clock, now_ns, host_ns + settings->clock_offset_ns, true);
	}
	/* The kernel too reads its timecounter often enough that no conversion overflows. */
	if (card_clock_ticks(clock, now_ns) - clock->timecounter.cycles >= khz * UINT64_C(1000))
		clock->timecounter = timecounter_at(clock, now_ns);
}
