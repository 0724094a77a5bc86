/* SPDX-License-Identifier: BSD-3-Clause */

/* The command's environment variables. */

#ifndef SIM_LAUNCHER_ENVIRONMENT_H
#define SIM_LAUNCHER_ENVIRONMENT_H

#include "common/util.h"

/* Sets the variables that put a program on the simulator whose folder this is. */
int environment_prepare(const char *directory, struct message *why);

#endif
