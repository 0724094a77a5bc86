/* SPDX-License-Identifier: BSD-3-Clause */

/* The parts of sysfs that programs name in full, so that no variable can move them. */

#ifndef SIM_PRELOAD_SYSFS_H
#define SIM_PRELOAD_SYSFS_H

#include <limits.h>

/*
 * If the path is that of a simulated interface, PCI function or auxiliary device, writes where
 * that really is into `moved`, and returns it. Otherwise returns the path.
 */
const char *sysfs_move(const char *path, char moved[PATH_MAX]);

#endif
