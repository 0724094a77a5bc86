/* SPDX-License-Identifier: BSD-3-Clause */

/* Uplinks: cables that leave the run, to a tap interface or through a socket to another run. */

#ifndef SIM_LAUNCHER_UPLINK_H
#define SIM_LAUNCHER_UPLINK_H

#include "common/board.h"

/* Attaches to the taps that exist already. Must come before network_create(). */
int uplinks_attach_taps(struct board *board, struct message *why);

bool uplink_needs_new_tap(const struct card *card);

/* Makes the other taps, and offers or takes each socket. */
int uplinks_open(struct message *why);

/* Threads carry frames between the board and the taps and sockets. */
void uplinks_start(void);

/* Sends what is left, and withdraws the sockets that nobody has taken. */
void uplinks_stop(void);

#endif
