/* SPDX-License-Identifier: BSD-3-Clause */

/* A run of verbs-sim, from its start to its end. */

#ifndef SIM_LAUNCHER_LAUNCH_H
#define SIM_LAUNCHER_LAUNCH_H

#include "launcher/options.h"

/* Runs the command on simulated NICs. Returns the exit status. */
int launch(const struct options *options);

#endif
