/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations on single queues. */

#ifndef VERBS_ETHDEV_QUEUES_H
#define VERBS_ETHDEV_QUEUES_H

#include "device/port.h"
#include "queue/queue.h"

int verbs_rx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
			 unsigned int socket, const struct rte_eth_rxconf *conf,
			 struct rte_mempool *pool);
int verbs_tx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
			 unsigned int socket, const struct rte_eth_txconf *conf);
void verbs_rx_queue_release(struct rte_eth_dev *dev, uint16_t index);
void verbs_tx_queue_release(struct rte_eth_dev *dev, uint16_t index);
int verbs_rx_queue_start(struct rte_eth_dev *dev, uint16_t index);
int verbs_tx_queue_start(struct rte_eth_dev *dev, uint16_t index);
int verbs_rx_queue_stop(struct rte_eth_dev *dev, uint16_t index);
int verbs_tx_queue_stop(struct rte_eth_dev *dev, uint16_t index);
int verbs_set_queue_rate_limit(struct rte_eth_dev *dev, uint16_t index, uint32_t mbps);
int verbs_get_monitor_addr(void *rxq, struct rte_power_monitor_cond *condition);

/* These two need the port's lock. */

/* If the queue is stopped, fits it to the port's MTU and offloads as they are now. */
int verbs_queue_reconfigure(struct verbs_port *port, struct verbs_queue *queue);
/* After a start of the port: names each mempool that could not fill its Rx queues. */
void verbs_queues_warn_of_short_pools(const struct verbs_port *port);
/* If the queue is set up, adds its counters to the port's and releases it. */
void verbs_queue_retire(struct verbs_port *port, enum verbs_direction direction, uint16_t index);

#endif
