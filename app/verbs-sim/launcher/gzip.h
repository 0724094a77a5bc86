/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads captures that may be packed. */

#ifndef SIM_LAUNCHER_GZIP_H
#define SIM_LAUNCHER_GZIP_H

#include <stdio.h>

/* A stream of the file's content, unpacked if it is gzip. NULL with errno on failure. */
FILE *gzip_open(const char *path);

#endif
