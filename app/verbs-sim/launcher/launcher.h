/* SPDX-License-Identifier: BSD-3-Clause */

/* The parts of the verbs-sim program. Those that return int give a negative value on failure. */

#ifndef SIM_LAUNCHER_LAUNCHER_H
#define SIM_LAUNCHER_LAUNCHER_H

#include <signal.h>
#include <stdio.h>
#include <sys/un.h>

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

/* Writes what libibverbs and DPDK read of the cards, below root. */
int sysfs_create(const char *root, struct board *board, struct message *why);

/* Enters a private network namespace that has the cards' interfaces, if any card has one. */
int network_create(const struct board *board, struct message *why);

/* Enters those network and mount namespaces of the keeper that are not ours. */
int network_join(pid_t keeper, struct message *why);

/* Attaches to the taps that exist already. Must come before network_create(). */
int uplinks_attach_taps(struct board *board, struct message *why);

bool uplink_needs_new_tap(const struct card *card);

/* Makes the other taps, and offers or takes each socket. */
int uplinks_open(struct message *why);

/* Threads carry frames between the board and the taps and sockets. */
void uplinks_start(void);

/* Sends what is left, and withdraws the sockets that nobody has taken. */
void uplinks_stop(void);

/* Sets the variables that put a program on the simulator whose folder this is. */
int environment_prepare(const char *directory, struct message *why);

int socket_address(const char *path, struct sockaddr_un *address, struct message *why);

/* Returns a descriptor or a negative errno. */
int socket_connect(const struct sockaddr_un *address, int type);

/* As socket_connect(), but listens. Only the owner may connect. */
int socket_listen(const struct sockaddr_un *address, int type);

/* Removes the path if it is a socket on which nobody listens. */
void socket_remove_if_stale(const char *path);

/* The control socket hands the board to whoever connects. */
int control_listen(const char *path, struct message *why);
void control_serve(int listener, int board_fd);

/* Waits for the socket to answer, and returns a descriptor of the board. */
int control_connect(const char *path, struct message *why);

/* The keeper holds a lock on the board's file for as long as it runs. */
int control_mark_running(int board_fd);
bool control_is_running(int board_fd);
pid_t control_keeper(int board_fd);

/* Waits until no other process replays on this card. */
int control_claim_wire(int board_fd, unsigned int card);

/* A stream of the file's content, unpacked if it is gzip. NULL with errno on failure. */
FILE *gzip_open(const char *path);

int replay(struct board *board, int board_fd, unsigned int card, const char *path,
	   struct message *why);

#endif
