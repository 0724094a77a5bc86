/* SPDX-License-Identifier: BSD-3-Clause */

/* What the Rx queues' bursts must know of the rules that send to them. It needs the port's lock. */

#ifndef VERBS_FLOW_QUEUE_RULES_H
#define VERBS_FLOW_QUEUE_RULES_H

#include "device/port.h"
#include "flow/rule.h"
#include "queue/queue.h"

#define VERBS_TUNNEL_TYPE_SHIFT 12
#define VERBS_TUNNEL_TYPES ((RTE_PTYPE_TUNNEL_MASK >> VERBS_TUNNEL_TYPE_SHIFT) + 1)

/* How many of rte_flow's rules send to one Rx queue. */
struct verbs_queue_rules {
	uint32_t marking;
	uint32_t by_tunnel[VERBS_TUNNEL_TYPES]; /* the first is for those with none */
};

/* Counts a rule at its queues, or with a step of -1 takes it out. */
void verbs_queue_rules_count(struct verbs_port *port, const struct verbs_flow_actions *actions,
			     int step);
/* The same for so many rules with this description. */
void verbs_queue_rules_add(struct verbs_port *port, const struct verbs_rss_desc *rss,
			   const struct verbs_queue_rules *rules, int step);

/* Logs it and fails if a rule sends to a queue that the port no longer has. */
int verbs_queue_rules_check(const struct verbs_port *port);
/* Tells a queue, as when it has been set up. */
void verbs_queue_rules_tell(struct verbs_port *port, struct verbs_queue *queue);

#endif
