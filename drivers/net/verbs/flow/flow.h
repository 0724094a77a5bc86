/* SPDX-License-Identifier: BSD-3-Clause */

/* The rte_flow operations. Rules outlive a stop, and are installed again at each start. */

#ifndef VERBS_FLOW_FLOW_H
#define VERBS_FLOW_FLOW_H

#include <rte_flow_driver.h>

#include "device/port.h"
#include "queue/queue.h"

extern const struct rte_flow_ops verbs_flow_ops;

/* Until the port closes, these need its lock. */
void verbs_flow_destroy_all(struct verbs_port *port);
/* Logs it and fails if a rule sends to a queue that the port no longer has. */
int verbs_flow_check_queues(const struct verbs_port *port);
/* Tells an Rx queue what its bursts must know of the rules that send to it. */
void verbs_flow_update_rx_queue(struct verbs_port *port, struct verbs_queue *queue);

#endif
