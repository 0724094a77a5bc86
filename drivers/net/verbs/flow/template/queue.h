/* SPDX-License-Identifier: BSD-3-Clause */

/* A flow queue. An operation is done when its call returns, so this only holds its result. */

#ifndef VERBS_FLOW_TEMPLATE_QUEUE_H
#define VERBS_FLOW_TEMPLATE_QUEUE_H

#include "flow/template/state.h"

struct verbs_flow_queue {
	void **user_data; /* a ring */
	uint32_t size;
	uint32_t oldest;
	uint32_t count;
	uint32_t pushed; /* how many of the oldest results may be pulled */
};

/* Finds the queue, if it has room for a result. Otherwise it refuses the call and returns NULL. */
struct verbs_flow_queue *verbs_flow_queue_with_room(struct rte_eth_dev *dev, uint32_t queue_id,
						    struct rte_flow_error *error);
/* Reports a success. A failure is reported by the call itself, and leaves no result. */
void verbs_flow_queue_report(struct verbs_flow_queue *queue, const struct rte_flow_op_attr *attr,
			     void *user_data);

#endif
