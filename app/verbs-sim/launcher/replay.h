/* SPDX-License-Identifier: BSD-3-Clause */

/* Feeds a capture into a card's inbox. The receiving process sets the pace (wire/receive.c). */

#ifndef SIM_LAUNCHER_REPLAY_H
#define SIM_LAUNCHER_REPLAY_H

#include "common/board.h"

/* Ends when every frame is delivered or dropped. An exit status, or negative and a message. */
int replay(struct board *board, int board_fd, unsigned int card, const char *path,
	   struct message *why);

#endif
