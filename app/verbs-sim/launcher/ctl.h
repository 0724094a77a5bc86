/* SPDX-License-Identifier: BSD-3-Clause */

/* `verbs-sim ctl`: works on the board of a simulator that runs. */

#ifndef SIM_LAUNCHER_CTL_H
#define SIM_LAUNCHER_CTL_H

/* Runs `verbs-sim ctl`, given the words after "ctl". Returns the exit status. */
int ctl(int argc, char **argv);

#endif
