/* SPDX-License-Identifier: BSD-3-Clause */

/* The control socket, at both ends. */

#ifndef SIM_LAUNCHER_CONTROL_H
#define SIM_LAUNCHER_CONTROL_H

#include <sys/types.h>

#include "common/util.h"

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

#endif
