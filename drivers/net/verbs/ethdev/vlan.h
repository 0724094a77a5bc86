/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations on VLANs. */

#ifndef VERBS_ETHDEV_VLAN_H
#define VERBS_ETHDEV_VLAN_H

#include "device/compat.h"

int verbs_vlan_filter_set(struct rte_eth_dev *dev, uint16_t vlan, int on);
void verbs_vlan_strip_queue_set(struct rte_eth_dev *dev, uint16_t index, int on);
int verbs_vlan_offload_set(struct rte_eth_dev *dev, int changed);

#endif
