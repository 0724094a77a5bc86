/* SPDX-License-Identifier: BSD-3-Clause */

/* Each NIC's free-running clock, which starts with the launcher. */

#ifndef SIM_DEVICE_CLOCK_H
#define SIM_DEVICE_CLOCK_H

#include "device/device.h"

#define CLOCK_MASK ((UINT64_C(1) << 41) - 1)

/* Where the timer lies in its page. */
#define CLOCK_OFFSET 0

void clock_advance(struct nic *nic);

/* Writes the time to the pages that libmlx5 has mapped. */
void clock_publish(struct nic *nic);

/* A timestamp later than every earlier one. */
static inline uint64_t
clock_stamp(struct nic *nic)
{
	return ++nic->ticks;
}

#endif
