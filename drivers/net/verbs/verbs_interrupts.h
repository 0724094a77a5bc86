/* SPDX-License-Identifier: BSD-3-Clause */

/* Rx interrupts: a completion channel for each queue, offered through rte_epoll. */

#ifndef VERBS_INTERRUPTS_H
#define VERBS_INTERRUPTS_H

#include "verbs_port.h"

/* These do nothing unless the port is configured for Rx interrupts. */
int verbs_interrupts_add_channel(struct verbs_port *port, struct verbs_slot *slot);
int verbs_interrupts_start(struct verbs_port *port);
void verbs_interrupts_stop(struct verbs_port *port);

int verbs_interrupts_enable(struct rte_eth_dev *dev, uint16_t index);
int verbs_interrupts_disable(struct rte_eth_dev *dev, uint16_t index);

#endif
