/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes a packet through the rules. The result is only a plan, since a frame that has to wait for
 * its queue is steered again later, and must be counted once.
 */

#ifndef SIM_STEERING_ROUTE_H
#define SIM_STEERING_ROUTE_H

#include "engine/rq.h"

#define COPIES_MAX 64

struct route {
	struct delivery deliveries[COPIES_MAX];
	unsigned int delivery_count;
	enum counter drop_cause;    /* if there is no delivery */
	SLIST_HEAD(, flow) counted; /* the flows whose RULE_COUNT was reached */
};

/* Makes it the route of a packet that nothing wants. */
void route_init(struct route *route);

/* Executes the actions of the rules that match. The route is valid until the next call. */
void route_steer(struct route *route, struct nic *nic, const struct packet *packet);

/* Carries the plan out. Returns RX_DELIVERED if any queue took a copy, or else the cause. */
enum counter route_deliver(const struct route *route, struct nic *nic, const struct packet *packet);

#endif
