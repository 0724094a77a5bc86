/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's PTP clock of a NIC. Each function returns 0 or a negative errno. */

#ifndef SIM_UVERBS_PTP_H
#define SIM_UVERBS_PTP_H

#include <sys/timex.h>

#include "device/device.h"

int ptp_get_time(const struct nic *nic, struct timespec *time);
int ptp_set_time(struct nic *nic, const struct timespec *time);
int ptp_adjust(struct nic *nic, struct timex *request);

#endif
