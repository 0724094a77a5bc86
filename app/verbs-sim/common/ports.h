/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The ports of a card's verbs device. There is one, except in switchdev mode. Then there is one for
 * each port of the embedded switch, in the kernel's order (core/eswitch.c, hw/mlx5/ib_rep.c): the
 * physical function, the virtual functions, and the uplink, which is the wire. In a bond, the other
 * member's functions follow.
 */

#ifndef SIM_COMMON_PORTS_H
#define SIM_COMMON_PORTS_H

#include <net/if.h>

#include "common/board.h"

#define FIRST_REPRESENTOR_PORT 2

static inline bool
card_is_switchdev(const struct card *card)
{
	return card->spec.representors != 0;
}

static inline bool
card_is_bond(const struct card *card)
{
	return card->spec.bond[0] != '\0';
}

uint32_t card_port_count(const struct card *card);
bool card_has_port(const struct card *card, uint64_t port);

/* The port that is on the wire. */
uint32_t card_uplink_port(const struct card *card);

bool card_port_is_representor(const struct card *card, uint32_t port);

/* The port's own kernel interface, which for a bond is the first member. False if it has none. */
bool card_port_interface(const struct card *card, uint32_t port, char name[IF_NAMESIZE]);

void card_port_mac(const struct card *card, uint32_t port, uint8_t mac[ETH_ALEN]);

#endif
