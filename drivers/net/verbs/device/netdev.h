/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel interface of a port. Functions return a negative errno, and do not log. */

#ifndef VERBS_DEVICE_NETDEV_H
#define VERBS_DEVICE_NETDEV_H

#include <stdbool.h>

#include <rte_ether.h>

int verbs_netdev_mac(const char *interface, struct rte_ether_addr *mac);
int verbs_netdev_ipv4(const char *interface, rte_be32_t *address);
int verbs_netdev_mtu(const char *interface);
int verbs_netdev_set_mtu(const char *interface, uint16_t mtu);
int verbs_netdev_set_up(const char *interface, bool up);

/* False only if there is an interface, and it has been set down. */
bool verbs_netdev_is_up(const char *interface);

/* `data` is one of the structures of <linux/ethtool.h>, with its command. */
int verbs_netdev_ethtool(const char *interface, void *data);

/* Whether someone has given the interface an IP address; link-local IPv6 does not count. */
bool verbs_netdev_has_address(const char *interface);

#endif
