/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port's life cycle between probe and close. Its device queues exist only while it is started,
 * so every start begins from new objects.
 */

#ifndef VERBS_ETHDEV_LIFECYCLE_H
#define VERBS_ETHDEV_LIFECYCLE_H

#include "device/port.h"

/* ethdev's operations of these names. */
int verbs_dev_configure(struct rte_eth_dev *dev);
int verbs_dev_start(struct rte_eth_dev *dev);
int verbs_dev_stop(struct rte_eth_dev *dev);
int verbs_dev_reset(struct rte_eth_dev *dev);
int verbs_dev_set_link_up(struct rte_eth_dev *dev);
int verbs_dev_set_link_down(struct rte_eth_dev *dev);
int verbs_mtu_set(struct rte_eth_dev *dev, uint16_t mtu);

/* For a close: stops the port, and releases its queues. */
void verbs_port_dismantle(struct verbs_port *port);

#endif
