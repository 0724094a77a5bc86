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
	enum counter drop_cause; /* if there is no delivery */
	bool reaches_kernel;
	size_t charge_count; /* how often a flow counter was reached */
};

/* Makes it the route of a packet that nothing wants. */
void route_init(struct route *route);

/*
 * Executes the actions of the rules that match a received packet. The route is valid until the next
 * packet is steered, in either direction.
 */
void route_steer(struct route *route, struct nic *nic, const struct packet *packet);

/* Carries the plan out. Returns RX_DELIVERED if any queue took a copy, or else the cause. */
enum counter route_deliver(const struct route *route, struct nic *nic, const struct packet *packet);

/*
 * Executes the rules for a frame that is being sent. Returns what is to leave, which is valid until
 * the next call, or NULL if a rule dropped it.
 */
const uint8_t *route_send(struct nic *nic, const uint8_t *frame, uint32_t *length);

#endif
