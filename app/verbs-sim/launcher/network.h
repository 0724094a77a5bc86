/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives each card with pci= or link=ib a real kernel interface: one end of a veth pair. */

#ifndef SIM_LAUNCHER_NETWORK_H
#define SIM_LAUNCHER_NETWORK_H

#include "common/board.h"

/* Enters a private network namespace that has the cards' interfaces, if any card has one. */
int network_create(struct board *board, struct message *why);

/* Enters those network and mount namespaces of the keeper that are not ours. */
int network_join(pid_t keeper, struct message *why);

#endif
