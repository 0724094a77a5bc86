/* SPDX-License-Identifier: BSD-3-Clause */

/* As drivers/ptp/ptp_clock.c and mlx5's core/lib/clock.c serve it in Linux 6.1. */

#include <errno.h>

#include "uverbs/ptp.h"

/* So that a time fits in 63 bits of nanoseconds. */
#define SECONDS_MAX (INT64_MAX / (int64_t)NS_PER_S - 1)
/* A frequency is in parts per million, with 16 bits of fraction. */
#define FREQUENCY_MAX ((long)PTP_ADJUSTMENT_MAX_PPB / 1000 << 16)

/*
 * Where firmware keeps a function from the real-time clock, the kernel changes only its own
 * timecounter, and reports success.
 */
static bool
reaches_hardware(const struct nic *nic)
{
	return settings_real_time(nic->settings) && !spec_is_behind_switch(&nic->card->spec);
}

int
ptp_get_time(const struct nic *nic, struct timespec *time)
{
	*time = to_timespec(card_clock_ptp_time(&nic->card->clock, nic->settings, device.now_ns));
	return 0;
}

int
ptp_set_time(struct nic *nic, const struct timespec *time)
{
	if (time->tv_sec < 0 || time->tv_sec > (reaches_hardware(nic) ? UINT32_MAX : SECONDS_MAX) ||
	    (uint64_t)time->tv_nsec >= NS_PER_S)
		return -EINVAL;
	card_clock_set(&nic->card->clock, device.now_ns, time->tv_sec * NS_PER_S + time->tv_nsec,
		       reaches_hardware(nic));
	nic->counters[CLOCK_ADJUSTMENTS]++;
	return 0;
}

/* Only the seconds have a sign. */
static int
step(struct nic *nic, const struct timex *request)
{
	const uint64_t unit = (request->modes & ADJ_NANO) != 0 ? 1 : NS_PER_US;
	struct card_clock *clock = &nic->card->clock;
	int64_t delta;

	if ((uint64_t)request->time.tv_usec >= NS_PER_S / unit ||
	    request->time.tv_sec > SECONDS_MAX || request->time.tv_sec < -SECONDS_MAX)
		return -EINVAL;
	delta = (int64_t)(request->time.tv_sec * NS_PER_S + request->time.tv_usec * unit);
	if (reaches_hardware(nic) &&
	    (card_clock_real_time(clock, device.now_ns) + delta) / NS_PER_S > UINT32_MAX)
		return -EINVAL;
	card_clock_step(clock, device.now_ns, delta, reaches_hardware(nic));
	nic->counters[CLOCK_ADJUSTMENTS]++;
	return 0;
}

static int
tune(struct nic *nic, long frequency)
{
	if (frequency > FREQUENCY_MAX || frequency < -FREQUENCY_MAX)
		return -ERANGE;
	card_clock_tune(&nic->card->clock, device.now_ns, (frequency + 1) * 1000 >> 16,
			reaches_hardware(nic));
	nic->card->clock.dialed_frequency = frequency;
	nic->counters[CLOCK_ADJUSTMENTS]++;
	return 0;
}

/* A request does one thing, however many modes it has. */
int
ptp_adjust(struct nic *nic, struct timex *request)
{
	if ((request->modes & ADJ_SETOFFSET) != 0)
		return step(nic, request);
	if ((request->modes & ADJ_FREQUENCY) != 0)
		return tune(nic, request->freq);
	if (request->modes != 0)
		return -EOPNOTSUPP;
	request->freq = nic->card->clock.dialed_frequency;
	return 0;
}
