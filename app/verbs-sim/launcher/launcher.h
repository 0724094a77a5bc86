/* SPDX-License-Identifier: BSD-3-Clause */

/* The parts of the verbs-sim program. Those that return int give a negative value on failure. */

#ifndef SIM_LAUNCHER_H
#define SIM_LAUNCHER_H

#include "launcher/options.h"

enum {
	EXIT_BAD_INPUT = 2,
	EXIT_RULE_BROKEN = 70,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* Runs the command on simulated NICs. Returns the exit status. */
int launch(const struct options *options);

/* Runs `verbs-sim ctl`, given the words after "ctl". Returns the exit status. */
int ctl(int argc, char **argv);

/* Writes what libibverbs and DPDK read of the cards, below root. */
int sysfs_create(const char *root, struct board *board, struct message *why);

/* Enters a private network namespace that has the cards' interfaces, if any card has one. */
int network_create(const struct board *board, struct message *why);

/* Sets the variables that put a program on the simulator. */
int environment_prepare(const char *board_path, const char *sysfs, struct message *why);

/* The control socket hands the board to whoever connects. */
int control_listen(const char *path, struct message *why);
void control_serve(int listener, int board_fd);

/* Waits for the socket to answer, and returns a descriptor of the board. */
int control_connect(const char *path, struct message *why);

/* The launcher holds a lock on the board's file for as long as it runs. */
int control_mark_running(int board_fd);
bool control_is_running(int board_fd);

/* Waits until no other process replays on this card. */
int control_claim_wire(int board_fd, unsigned int card);

int replay(struct board *board, int board_fd, unsigned int card, const char *path,
	   struct message *why);

#endif
