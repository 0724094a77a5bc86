/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5-abi.h>

#include "device/clock.h"
#include "device/context.h"

void
clock_advance(struct nic *nic)
{
	const struct card_clock *clock = &nic->card->clock;

	card_update_clock(device.board, nic->card, device.now_ns);
	nic->ticks = MAX(nic->ticks, card_clock_ticks(clock, device.now_ns));
	nic->real_ns = card_clock_real_time(clock, device.now_ns);
}

uint64_t
clock_read(const struct nic *nic, bool real_time)
{
	if (real_time)
		return nic->real_ns / NS_PER_S << 32 | nic->real_ns % NS_PER_S;
	return nic->ticks;
}

uint64_t
clock_stamp(struct nic *nic, bool real_time)
{
	if (real_time)
		nic->real_ns++;
	else
		nic->ticks++;
	return clock_read(nic, real_time);
}

bool
clock_has_format(const struct nic *nic, bool real_time)
{
	if (settings_real_time(nic->settings))
		return real_time || nic_has(nic, CAP_FREE_RUNNING);
	return !real_time;
}

/* What mlx5dv_ts_to_ns() needs, under the sequence count that libmlx5 checks. */
static void
publish_conversion(const struct timecounter *counter, struct mlx5_ib_clock_info *info)
{
	uint32_t sequence = info->sign;

	__atomic_store_n(&info->sign, sequence | MLX5_IB_CLOCK_INFO_KERNEL_UPDATING,
			 __ATOMIC_SEQ_CST);
	info->nsec = counter->nsec;
	info->cycles = counter->cycles;
	info->frac = counter->frac;
	info->mult = counter->mult;
	info->shift = TIMECOUNTER_SHIFT;
	info->mask = CLOCK_MASK;
	info->overflow_period = 60 * NS_PER_S;
	__atomic_store_n(&info->sign, sequence + 2, __ATOMIC_RELEASE);
}

void
clock_publish(struct nic *nic)
{
	const struct timecounter *counter = &nic->card->clock.timecounter;
	struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link) {
		uint64_t *timer = (uint64_t *)(context_page(context, PAGE_CLOCK) + CLOCK_OFFSET);
		struct mlx5_ib_clock_info *info = (void *)context_page(context, PAGE_CLOCK_INFO);

		/* The kernel puts a page of zeros in the place of a removed card's. */
		__atomic_store_n(timer, context->removed ? 0 : htobe64(nic->ticks),
				 __ATOMIC_RELAXED);
		if (info->nsec != counter->nsec || info->cycles != counter->cycles ||
		    info->mult != counter->mult)
			publish_conversion(counter, info);
	}
}
