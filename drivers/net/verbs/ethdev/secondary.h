/* SPDX-License-Identifier: BSD-3-Clause */

/* The primary's answers to secondary processes, and the operations that a secondary passes on. */

#ifndef VERBS_ETHDEV_SECONDARY_H
#define VERBS_ETHDEV_SECONDARY_H

#include "device/port.h"

/* In the primary: starts answering. */
void verbs_secondary_serve(const struct verbs_port *port);

/* In a secondary: asks to hear of each start of the port. */
int verbs_secondary_listen(const struct verbs_port *port);

/* In the primary: waits until secondaries can use the queues. Not under the port's lock. */
void verbs_secondary_announce_start(const struct verbs_port *port);

int verbs_secondary_promiscuous_enable(struct rte_eth_dev *dev);
int verbs_secondary_promiscuous_disable(struct rte_eth_dev *dev);
int verbs_secondary_read_clock(struct rte_eth_dev *dev, uint64_t *stamp);

#endif
