/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port's addresses, which all follow from its MAC address: the port whose MAC ends in N has
 * the address 192.0.2.N, and on InfiniBand LID N.
 */

#ifndef SIM_COMMON_ADDRESS_H
#define SIM_COMMON_ADDRESS_H

#include <netinet/in.h>

#include <rdma/ib_user_ioctl_verbs.h>

#include "common/board.h"

#define GID_TABLE_SIZE 16
#define GID_IPV4_AT 12
#define FIRST_MULTICAST_LID 0xc000
#define PERMISSIVE_LID 0xffff
#define DEFAULT_PKEY 0xffff

/* Where the table of an Ethernet port has its IPv4 address for RoCE v2. */
#define GID_INDEX_IPV4 3

struct gid_entry {
	struct in6_addr gid;
	enum ib_uverbs_gid_type type;
};

/* Returns false where the table has no entry. */
bool card_gid(const struct card *card, uint32_t index, struct gid_entry *entry);
bool card_has_gid(const struct card *card, const struct in6_addr *gid);

/* Its RoCE address, or that of its IPoIB interface. */
struct in_addr card_ipv4(const struct card *card);

/* 0 on Ethernet. */
uint16_t card_lid(const struct card *card);

/* The MAC address that stands for a LID, since every wire here carries Ethernet frames. */
void lid_to_mac(const struct card *card, uint16_t lid, uint8_t mac[ETH_ALEN]);

/* As ARP, neighbour discovery or the multicast mapping would. Returns 0 or a negative errno. */
int card_resolve(const struct board *board, const struct card *card, const struct in6_addr *gid,
		 uint8_t mac[ETH_ALEN]);

struct in6_addr gid_from_ipv4(const void *address);
bool gid_is_multicast(const struct in6_addr *gid);

#endif
