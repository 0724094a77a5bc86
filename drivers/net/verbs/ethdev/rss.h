/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's RSS: its key, its hash types and its redirection table. */

#ifndef VERBS_ETHDEV_RSS_H
#define VERBS_ETHDEV_RSS_H

#include "device/port.h"

/* Refuses an ethdev configuration that the next function would. */
int verbs_rss_check_configuration(const struct verbs_port *port);
/* Starts afresh from the ethdev configuration. Needs the port's lock. */
int verbs_rss_configure(struct verbs_port *port);
/* At a start, when it is known which queues those are. */
int verbs_rss_leave_out_hairpins(struct verbs_port *port);

/* ethdev's operations. On a port without RSS they return -ENOTSUP. */
int verbs_rss_hash_update(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int verbs_rss_hash_conf_get(struct rte_eth_dev *dev, struct rte_eth_rss_conf *conf);
int verbs_reta_update(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups,
		      uint16_t size);
int verbs_reta_query(struct rte_eth_dev *dev, struct rte_eth_rss_reta_entry64 *groups,
		     uint16_t size);

#endif
