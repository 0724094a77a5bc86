/* SPDX-License-Identifier: BSD-3-Clause */

/* /dev/ptpN. The functions that take an N fail as libc's do. */

#ifndef SIM_PRELOAD_PTP_H
#define SIM_PRELOAD_PTP_H

#include <sys/stat.h>

#include "common/util.h"

#define PTP_PREFIX "/dev/ptp"

/* Whether /dev/ptpN would be a simulated NIC's. */
bool ptp_is_node(long index);

int ptp_stat(long index, struct stat *status);
int ptp_open(long index, int flags);

/* Serves an ioctl if the descriptor is a PTP device's, and returns whether it did. */
bool ptp_ioctl(int fd, unsigned long request, void *argument, int *result);

#endif
