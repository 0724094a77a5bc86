/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5-abi.h>

#include "device/clock.h"
#include "device/context.h"

#define CONVERSION_SHIFT 23

void
clock_advance(struct nic *nic)
{
	uint64_t khz = settings_model(nic->settings)->clock_khz;
	uint64_t elapsed = device.now_ns - device.board->started_ns;
	uint64_t ticks = elapsed / NS_PER_MS * khz + elapsed % NS_PER_MS * khz / NS_PER_MS;

	nic->ticks = MAX(nic->ticks, ticks);
}

/* What mlx5dv_ts_to_ns() needs, under the sequence count that libmlx5 checks. */
static void
publish_conversion(const struct nic *nic, struct mlx5_ib_clock_info *info)
{
	uint32_t sequence = info->sign;

	__atomic_store_n(&info->sign, sequence | MLX5_IB_CLOCK_INFO_KERNEL_UPDATING,
			 __ATOMIC_SEQ_CST);
	info->nsec = time_ns(CLOCK_REALTIME);
	info->cycles = nic->ticks;
	info->mult = (NS_PER_MS << CONVERSION_SHIFT) / settings_model(nic->settings)->clock_khz;
	info->shift = CONVERSION_SHIFT;
	info->mask = CLOCK_MASK;
	info->overflow_period = 60 * NS_PER_S;
	__atomic_store_n(&info->sign, sequence + 2, __ATOMIC_RELEASE);
}

void
clock_publish(struct nic *nic)
{
	bool due = device.now_ns - nic->clock_info_ns >= NS_PER_S;
	struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link) {
		uint64_t *timer = (uint64_t *)(context_page(context, PAGE_CLOCK) + CLOCK_OFFSET);
		struct mlx5_ib_clock_info *info = (void *)context_page(context, PAGE_CLOCK_INFO);

		/* The kernel puts a page of zeros in the place of a removed card's. */
		__atomic_store_n(timer, context->removed ? 0 : htobe64(nic->ticks),
				 __ATOMIC_RELAXED);
		if (due || info->sign == 0)
			publish_conversion(nic, info);
	}
	if (due)
		nic->clock_info_ns = device.now_ns;
}
