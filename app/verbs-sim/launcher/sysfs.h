/* SPDX-License-Identifier: BSD-3-Clause */

/* The folder that stands for /sys. */

#ifndef SIM_LAUNCHER_SYSFS_H
#define SIM_LAUNCHER_SYSFS_H

#include "common/board.h"

/* Writes what libibverbs and DPDK read of the cards, below root. */
int sysfs_create(const char *root, struct board *board, struct message *why);

#endif
