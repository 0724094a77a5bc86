/* SPDX-License-Identifier: BSD-3-Clause */

/* The exit statuses of verbs-sim that are not the command's own. */

#ifndef SIM_LAUNCHER_STATUS_H
#define SIM_LAUNCHER_STATUS_H

enum {
	EXIT_BAD_INPUT = 2,
	EXIT_RULE_BROKEN = 70,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

#endif
