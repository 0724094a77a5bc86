/* SPDX-License-Identifier: BSD-3-Clause */

/* The rte_flow operations. Rules outlive a stop, and are installed again at each start. */

#ifndef VERBS_FLOW_FLOW_H
#define VERBS_FLOW_FLOW_H

#include <rte_flow_driver.h>

#include "device/port.h"
#include "flow/counter.h"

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
int verbs_flow_get_aged(struct rte_eth_dev *dev, void **contexts, uint32_t room,
			struct rte_flow_error *error);

/* Until the port closes, these need its lock. */
void verbs_flow_destroy_all(struct verbs_port *port);
/* Answers a query for the action of this type. The counter may be NULL. */
int verbs_flow_query_counter(struct verbs_flow_counter *counter, enum rte_flow_action_type type,
			     void *data, const void *cause, struct rte_flow_error *error);

/* Reports the negative errno of a device call or an allocation. */
int verbs_flow_fail(int ret, struct rte_flow_error *error);

#endif
