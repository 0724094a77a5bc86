/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef SIM_DEVICE_VIOLATION_H
#define SIM_DEVICE_VIOLATION_H

#include "device/device.h"

/* The program has broken a device rule: prints one line, and fails the run. */
void violation(const struct nic *nic, const char *rule, const char *format, ...) PRINTF_LIKE(3, 4);

/* Says that a card would do this and the simulator does not. Returns -EOPNOTSUPP. */
int not_simulated(const struct nic *nic, const char *what);

#endif
