/* SPDX-License-Identifier: BSD-3-Clause */

/* The primary's answers to secondary processes, and the operations that a secondary passes on. */

#ifndef VERBS_ETHDEV_SECONDARY_H
#define VERBS_ETHDEV_SECONDARY_H

#include "device/port.h"

/* In the primary: starts answering. */
void verbs_secondary_serve(const struct verbs_port *port);

int verbs_secondary_promiscuous_enable(struct rte_eth_dev *dev);
int verbs_secondary_promiscuous_disable(struct rte_eth_dev *dev);

#endif
