/* SPDX-License-Identifier: BSD-3-Clause */

/* A card's kernel interface. fd is any socket in its namespace. Failure is -1 with errno. */

#ifndef SIM_COMMON_INTERFACE_H
#define SIM_COMMON_INTERFACE_H

#include "common/board.h"

/* Beyond what the tables of a ConnectX hold. */
#define ADDRESSES_MAX 4096

struct interface_state {
	bool up;
	bool promiscuous;
	bool all_multicast;
	uint32_t mtu;
	int index; /* 0 until it has been read */
	uint8_t mac[ETH_ALEN];
	/* The unicast and multicast addresses that were added to it. */
	unsigned int address_count;
	uint8_t addresses[ADDRESSES_MAX][ETH_ALEN];
};

/* A socket on which the kernel announces changes, other than of the added addresses. */
int interface_watch(void);

/* Whether any interface has changed since the last call. One system call, when none has. */
bool interface_changed(int watch);

int interface_read(const char *name, struct interface_state *state);

/* Whether the interface exists, is up and has a carrier. */
bool interface_is_running(const char *name);

/* Whether the kernel has asked the card for frames with this destination. */
bool interface_accepts(const struct interface_state *state, const uint8_t *destination,
		       bool trusted);

int interface_set_up(int fd, const char *name, bool up);
int interface_set_carrier(int fd, const struct card *card, bool present);

#endif
