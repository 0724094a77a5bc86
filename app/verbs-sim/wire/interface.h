/* SPDX-License-Identifier: BSD-3-Clause */

/* A card's kernel interface. fd is any socket in its namespace. Failure is -1 with errno. */

#ifndef SIM_INTERFACE_H
#define SIM_INTERFACE_H

#include "common/board.h"

struct interface_state {
	bool up;
	bool promiscuous;
	uint32_t mtu;
};

int interface_read(int fd, const struct card *card, struct interface_state *state);
int interface_set_up(int fd, const char *name, bool up);
int interface_set_carrier(int fd, const struct card *card, bool present);

#endif
