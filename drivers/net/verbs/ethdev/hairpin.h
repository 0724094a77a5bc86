/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Hairpin queues: what a rule sends to the Rx queue of a *pair*, its Tx queue sends, without the
 * host seeing it. A pair is *bound* from the start of its port, or if it is bound by hand, from
 * rte_eth_hairpin_bind() until either of its ports stops.
 */

#ifndef VERBS_ETHDEV_HAIRPIN_H
#define VERBS_ETHDEV_HAIRPIN_H

#include "queue/queue_set.h"

/* These need the port's lock. The first is for when the port's queues have their objects. */
int verbs_hairpins_start(struct verbs_port *port);
/* It also undoes a failed start. */
void verbs_hairpins_stop(struct verbs_port *port);
/* The device has reported that this object failed. */
void verbs_hairpin_recover(struct verbs_queue *queue, const struct verbs_queue_obj *obj);

/* ethdev's operations. */
int verbs_hairpin_cap_get(struct rte_eth_dev *dev, struct rte_eth_hairpin_cap *cap);
int verbs_rx_hairpin_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
				 const struct rte_eth_hairpin_conf *conf);
int verbs_tx_hairpin_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
				 const struct rte_eth_hairpin_conf *conf);
int verbs_hairpin_get_peer_ports(struct rte_eth_dev *dev, uint16_t *ports, size_t room,
				 uint32_t of_tx_queues);
int verbs_hairpin_bind(struct rte_eth_dev *dev, uint16_t rx_port);
int verbs_hairpin_unbind(struct rte_eth_dev *dev, uint16_t rx_port);

/* Only the primary process knows. */
bool verbs_hairpin_is_bound(const struct verbs_queue *queue);

#endif
