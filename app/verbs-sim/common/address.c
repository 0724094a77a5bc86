/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "common/address.h"
#include "common/ports.h"

#define ETHERNET_GIDS 4

static const uint8_t subnet[] = {192, 0, 2};

struct in6_addr
gid_from_ipv4(const void *address)
{
	struct in6_addr gid = {.s6_addr = {[10] = 0xff, 0xff}};

	memcpy(&gid.s6_addr[GID_IPV4_AT], address, sizeof(struct in_addr));
	return gid;
}

bool
gid_is_multicast(const struct in6_addr *gid)
{
	return IN6_IS_ADDR_MULTICAST(gid) ||
	       (IN6_IS_ADDR_V4MAPPED(gid) && IN_MULTICAST(load_be32(&gid->s6_addr[GID_IPV4_AT])));
}

static struct in6_addr
link_local(const uint8_t *mac)
{
	return (struct in6_addr){.s6_addr = {0xfe, 0x80, [8] = mac[0] ^ 2, mac[1], mac[2], 0xff,
					     0xfe, mac[3], mac[4], mac[5]}};
}

static struct in6_addr
mapped_ipv4(const uint8_t *mac)
{
	return gid_from_ipv4((const uint8_t[]){subnet[0], subnet[1], subnet[2], mac[5]});
}

/* In the order in which Linux fills the table: each address for RoCE v1, then for v2. */
bool
card_gid(const struct card *card, uint32_t index, struct gid_entry *entry)
{
	/* Such a device has raw-packet queues, and no RoCE (hw/mlx5/main.c). */
	if (card_is_switchdev(card))
		return false;
	if (card->spec.settings.infiniband) {
		*entry = (struct gid_entry){.gid.s6_addr = {0xfe, 0x80},
					    .type = IB_UVERBS_GID_TYPE_IB};
		memcpy(&entry->gid.s6_addr[8], card->guid, sizeof(card->guid));
		return index == 0;
	}
	entry->gid = index < ETHERNET_GIDS / 2 ? link_local(card->mac) : mapped_ipv4(card->mac);
	entry->type = index % 2 == 0 ? IB_UVERBS_GID_TYPE_ROCE_V1 : IB_UVERBS_GID_TYPE_ROCE_V2;
	return index < ETHERNET_GIDS;
}

bool
card_has_gid(const struct card *card, const struct in6_addr *gid)
{
	struct gid_entry entry;

	for (uint32_t index = 0; card_gid(card, index, &entry); index++)
		if (IN6_ARE_ADDR_EQUAL(&entry.gid, gid))
			return true;
	return false;
}

struct in_addr
card_ipv4(const struct card *card)
{
	struct in6_addr gid = mapped_ipv4(card->mac);
	struct in_addr address;

	memcpy(&address, &gid.s6_addr[GID_IPV4_AT], sizeof(address));
	return address;
}

uint16_t
card_lid(const struct card *card)
{
	return card->spec.settings.infiniband ? card->mac[ETH_ALEN - 1] : 0;
}

void
lid_to_mac(const struct card *card, uint16_t lid, uint8_t mac[ETH_ALEN])
{
	memcpy(mac, card->mac, ETH_ALEN);
	mac[0] |= lid >= FIRST_MULTICAST_LID;
	mac[ETH_ALEN - 2] ^= lid >> 8;
	mac[ETH_ALEN - 1] = (uint8_t)lid;
}

static void
multicast_mac(const struct in6_addr *gid, uint8_t mac[ETH_ALEN])
{
	const uint8_t *tail = &gid->s6_addr[GID_IPV4_AT];
	const uint8_t ipv4[] = {0x01, 0x00, 0x5e, tail[1] & 0x7f, tail[2], tail[3]};
	const uint8_t ipv6[] = {0x33, 0x33, tail[0], tail[1], tail[2], tail[3]};

	memcpy(mac, IN6_IS_ADDR_V4MAPPED(gid) ? ipv4 : ipv6, ETH_ALEN);
}

/* Whatever plays the wire of a port without a cable may stand for any neighbour. */
int
card_resolve(const struct board *board, const struct card *card, const struct in6_addr *gid,
	     uint8_t mac[ETH_ALEN])
{
	struct in6_addr neighbour;

	if (gid_is_multicast(gid)) {
		multicast_mac(gid, mac);
		return 0;
	}
	for (const struct card *other = board->cards; other < board->cards + board->card_count;
	     other++) {
		if ((other == card || cards_are_joined(board, card, other)) &&
		    card_has_gid(other, gid)) {
			memcpy(mac, other->mac, ETH_ALEN);
			return 0;
		}
	}
	memcpy(mac, card->mac, ETH_ALEN);
	mac[ETH_ALEN - 1] = gid->s6_addr[sizeof(*gid) - 1];
	neighbour = IN6_IS_ADDR_V4MAPPED(gid) ? mapped_ipv4(mac) : link_local(mac);
	if (!IN6_ARE_ADDR_EQUAL(&neighbour, gid))
		return IN6_IS_ADDR_LINKLOCAL(gid) ? -ETIMEDOUT : -ENETUNREACH;
	if (card->cable != NO_CABLE || card->switch_number != 0)
		return -ETIMEDOUT;
	return 0;
}
