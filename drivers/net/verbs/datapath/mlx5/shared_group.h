/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The members of one shared Rx queue, from their set-up to their release. It outlasts their rings.
 * So a burst on one member can recover all the others, which the application need never poll.
 */

#ifndef VERBS_DATAPATH_MLX5_SHARED_GROUP_H
#define VERBS_DATAPATH_MLX5_SHARED_GROUP_H

#include <pthread.h>

#include "device/port.h"
#include "queue/queue.h"

/* It lies in DPDK's memory. */
struct verbs_shared_group {
	/*
	 * It guards the members' rings too, since one port may stop while another's queue is
	 * polled. It is recursive, for a recovery, and robust, since a secondary may die in a
	 * burst.
	 */
	pthread_mutex_t lock;
	struct verbs_queue *members[RTE_MAX_ETHPORTS]; /* by port, once they have been started */
	uint16_t last_port;			       /* of those that have ever been */
	bool interrupted; /* a holder of the lock has died, and may have left a ring in any state */

	/* Only the primary process has these. */
	LIST_ENTRY(verbs_shared_group) entry;
	const struct verbs_device *device;
	uint16_t share_group;
	uint16_t share_qid;
	unsigned int references;
};

/* The queue's group, with a reference. NULL without memory. */
struct verbs_shared_group *verbs_shared_group_get(const struct verbs_port *port,
						  const struct verbs_queue *queue);
void verbs_shared_group_put(struct verbs_shared_group *group, const struct verbs_queue *queue);

void verbs_shared_group_lock(struct verbs_shared_group *group);
bool verbs_shared_group_trylock(struct verbs_shared_group *group);
void verbs_shared_group_unlock(struct verbs_shared_group *group);

#endif
