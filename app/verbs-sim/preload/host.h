/* SPDX-License-Identifier: BSD-3-Clause */

/* What a program reads of its host apart from verbs: a counter in sysfs, and the memlock limit. */

#ifndef SIM_PRELOAD_HOST_H
#define SIM_PRELOAD_HOST_H

/* Takes what open() gave for this path, and returns it. A counter in sysfs gets its value. */
int host_file_opened(const char *path, int fd);

#endif
