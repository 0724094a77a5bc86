/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts: each queue's completion channel, offered through rte_epoll. */

#ifndef VERBS_ETHDEV_INTERRUPTS_H
#define VERBS_ETHDEV_INTERRUPTS_H

#include "device/port.h"

/* These do nothing unless the port is configured for Rx interrupts. They need its lock. */
int verbs_interrupts_start(struct verbs_port *port);
void verbs_interrupts_stop(struct verbs_port *port);

/* Like a burst, these two run on the queue's own thread, and take no lock. */
int verbs_rx_queue_intr_enable(struct rte_eth_dev *dev, uint16_t index);
int verbs_rx_queue_intr_disable(struct rte_eth_dev *dev, uint16_t index);

#endif
