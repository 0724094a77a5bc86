/* SPDX-License-Identifier: BSD-3-Clause */

/* The launcher's command line. Parsing touches no file and keeps no state. */

#ifndef SIM_LAUNCHER_OPTIONS_H
#define SIM_LAUNCHER_OPTIONS_H

#include "common/board.h"

struct options {
	struct nic_spec nics[CARDS_MAX];
	int cables[CARDS_MAX];
	unsigned int switches[CARDS_MAX]; /* as a card's switch_number */
	struct uplink_spec uplinks[CARDS_MAX];
	struct faults faults[CARDS_MAX];
	unsigned int nic_count;
	const char *control;
	bool strict_exit;
	bool help;
	bool version;
	char **command;
};

extern const char options_usage[];

/* argv[argc] is NULL, as for main(). */
int options_parse(int argc, char **argv, struct options *options, struct message *why);

#endif
