/* SPDX-License-Identifier: BSD-3-Clause */

/* The rte_flow operations. Rules outlive a stop, and are installed again at each start. */

#ifndef VERBS_FLOW_FLOW_H
#define VERBS_FLOW_FLOW_H

#include <rte_flow_driver.h>

#include "device/port.h"
#include "queue/queue.h"

extern const struct rte_flow_ops verbs_flow_ops;

/* The operations of that table that concern single rules. They take the port's lock. */
int verbs_flow_validate(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
			const struct rte_flow_item pattern[],
			const struct rte_flow_action actions[], struct rte_flow_error *error);
struct rte_flow *verbs_flow_create(struct rte_eth_dev *dev, const struct rte_flow_attr *attr,
				   const struct rte_flow_item pattern[],
				   const struct rte_flow_action actions[],
				   struct rte_flow_error *error);
int verbs_flow_destroy(struct rte_eth_dev *dev, struct rte_flow *flow,
		       struct rte_flow_error *error);
int verbs_flow_flush(struct rte_eth_dev *dev, struct rte_flow_error *error);
int verbs_flow_query(struct rte_eth_dev *dev, struct rte_flow *flow,
		     const struct rte_flow_action *action, void *data,
		     struct rte_flow_error *error);
int verbs_flow_isolate(struct rte_eth_dev *dev, int on, struct rte_flow_error *error);

/* Until the port closes, these need its lock. */
void verbs_flow_destroy_all(struct verbs_port *port);
/* Logs it and fails if a rule sends to a queue that the port no longer has. */
int verbs_flow_check_queues(const struct verbs_port *port);
/* Tells an Rx queue what its bursts must know of the rules that send to it. */
void verbs_flow_update_rx_queue(struct verbs_port *port, struct verbs_queue *queue);

#endif
