/* SPDX-License-Identifier: BSD-3-Clause */

/* A process's view of each NIC's clocks, which stand still while it holds the lock. */

#ifndef SIM_DEVICE_CLOCK_H
#define SIM_DEVICE_CLOCK_H

#include "device/device.h"

#define CLOCK_MASK ((UINT64_C(1) << 41) - 1)

/* Where the timer lies in its page. */
#define CLOCK_OFFSET 0

void clock_advance(struct nic *nic);

/* Writes the time to the pages that libmlx5 has mapped. */
void clock_publish(struct nic *nic);

/* In the format of a timestamp: ticks, or seconds above 32 bits of nanoseconds. */
uint64_t clock_read(const struct nic *nic, bool real_time);

/* A timestamp later than every earlier one, unless the clock was set back. */
uint64_t clock_stamp(struct nic *nic, bool real_time);

/* Whether a queue can have its timestamps in this format. */
bool clock_has_format(const struct nic *nic, bool real_time);

#endif
