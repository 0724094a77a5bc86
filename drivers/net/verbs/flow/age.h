/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The age action. While the port steers, the EAL's alarm thread reads the watched counters every
 * second, and one that has stood still for its timeout has *aged*. It stays so until it is touched.
 */

#ifndef VERBS_FLOW_AGE_H
#define VERBS_FLOW_AGE_H

#include "device/port.h"
#include "flow/counter.h"

TAILQ_HEAD(verbs_age_list, verbs_flow_age);

struct verbs_ageing {
	struct verbs_port *port;
	struct verbs_age_list watched; /* the longest unread first */
	struct verbs_age_list aged;
	uint32_t aged_count;
	uint64_t sweep; /* the number of the latest */
	bool running;
	bool alarm_is_set;
	bool reported; /* an event was raised, and the application has not asked since */
};

/* These two must not have the port's lock, and the others need it. */
void verbs_ageing_open(struct verbs_ageing *ageing, struct verbs_port *port);
void verbs_ageing_close(struct verbs_ageing *ageing);

/* The time for which the port was stopped does not count: every timeout starts afresh. */
void verbs_ageing_start(struct verbs_ageing *ageing);
void verbs_ageing_stop(struct verbs_ageing *ageing);

/* As rte_flow_get_aged_flows(). */
int verbs_ageing_list(struct verbs_ageing *ageing, void **contexts, uint32_t room);

/* Gives the counter its `age`. Returns 0 or -ENOMEM. */
int verbs_age_watch(struct verbs_ageing *ageing, struct verbs_flow_counter *counter,
		    uint32_t seconds, void *context);
void verbs_age_unwatch(struct verbs_flow_age *age);

void verbs_age_query(const struct verbs_flow_age *age, struct rte_flow_query_age *result);
void verbs_age_update(struct verbs_flow_age *age, const struct rte_flow_update_age *update);

#endif
