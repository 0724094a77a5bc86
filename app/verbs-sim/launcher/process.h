/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A run has three processes. The one that the user started only passes signals to its child, the
 * keeper, which runs the command. Whichever of those two is killed, the other cleans up.
 */

#ifndef SIM_LAUNCHER_PROCESS_H
#define SIM_LAUNCHER_PROCESS_H

#include <signal.h>

#include "common/util.h"

/* What a process attends to while it waits for its child. A descriptor of -1 is absent. */
struct watch {
	int signals;
	int lifeline; /* hangs up when the keeper's parent dies */
	int listener;
	int board_fd;
	sigset_t first_mask;
	bool interrupted; /* a signal ended the child, or asked it to end */
};

/* From here on a signal goes to the child, and this process lives to clean up. */
int process_catch_signals(struct watch *watch, struct message *why);

/* Returns as fork() does. */
pid_t process_start_keeper(struct watch *watch, struct message *why);

/* Returns the child's id, or the negative errno of fork or exec. */
pid_t process_start_command(const struct watch *watch, char **command);

/* Reports the errno, and returns the exit status for it. */
int process_cannot_run(const char *command, int error);

/* Returns the child's exit status as a shell gives it. */
int process_wait(struct watch *watch, pid_t child);

/* Ends the processes that the command has left, with two seconds' notice. */
void process_end_orphans(void);

#endif
