/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations on MAC addresses. */

#ifndef VERBS_ETHDEV_MAC_H
#define VERBS_ETHDEV_MAC_H

#include "device/compat.h"

int verbs_promiscuous_enable(struct rte_eth_dev *dev);
int verbs_promiscuous_disable(struct rte_eth_dev *dev);
int verbs_allmulticast_enable(struct rte_eth_dev *dev);
int verbs_allmulticast_disable(struct rte_eth_dev *dev);
int verbs_mac_addr_add(struct rte_eth_dev *dev, struct rte_ether_addr *mac, uint32_t index,
		       uint32_t pool);
void verbs_mac_addr_remove(struct rte_eth_dev *dev, uint32_t index);
int verbs_mac_addr_set(struct rte_eth_dev *dev, struct rte_ether_addr *mac);
int verbs_set_mc_addr_list(struct rte_eth_dev *dev, struct rte_ether_addr *macs, uint32_t count);

#endif
