/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>

#include "common/ports.h"

uint32_t
card_uplink_port(const struct card *card)
{
	return card_is_switchdev(card) ? FIRST_REPRESENTOR_PORT + card->spec.representors : 1;
}

uint32_t
card_port_count(const struct card *card)
{
	uint32_t own = card_uplink_port(card);

	/* The members have one uplink between them. */
	return card_is_bond(card) ? BOND_MEMBERS * own - 1 : own;
}

bool
card_has_port(const struct card *card, uint64_t port)
{
	return port >= 1 && port <= card_port_count(card);
}

bool
card_port_is_representor(const struct card *card, uint32_t port)
{
	return port >= FIRST_REPRESENTOR_PORT && port < card_uplink_port(card);
}

bool
card_port_interface(const struct card *card, uint32_t port, char name[IF_NAMESIZE])
{
	name[0] = '\0';
	if (card_port_is_representor(card, port))
		(void)snprintf(name, IF_NAMESIZE, "rep%u_%u", (uint8_t)card->index,
			       (uint8_t)(port - FIRST_REPRESENTOR_PORT));
	else if (port == card_uplink_port(card))
		memcpy(name, card_is_bond(card) ? card->members[0] : card->interface, IF_NAMESIZE);
	return name[0] != '\0';
}

void
card_port_mac(const struct card *card, uint32_t port, uint8_t mac[ETH_ALEN])
{
	memcpy(mac, card->mac, ETH_ALEN);
	if (card_port_is_representor(card, port))
		mac[3] = (uint8_t)port;
}
