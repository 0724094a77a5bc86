/* SPDX-License-Identifier: BSD-3-Clause */

/* The installer that goes through ibv_create_flow(). */

#ifndef VERBS_FLOW_VERBS_INSTALLER_H
#define VERBS_FLOW_VERBS_INSTALLER_H

#include "flow/root/installer.h"
#include "flow/verbs/hash_queue.h"

struct verbs_ibv_installer {
	struct verbs_installer base;
	struct verbs_hash_queues hash_queues;
	struct verbs_leftovers *leftovers;
	int counts_lost; /* the errno, once a counter could not be read before its last flow left */
};

void verbs_ibv_installer_init(struct verbs_ibv_installer *installer, struct verbs_port *port,
			      struct verbs_leftovers *leftovers);

/* One of its flows that sends frames to this object, or NULL. */
struct verbs_kernel_flow *verbs_ibv_find_flow(struct verbs_ibv_installer *installer,
					      const struct verbs_queue_obj *obj);
/* Whether such a flow also sends frames to others. */
bool verbs_ibv_flow_spreads(const struct verbs_kernel_flow *flow);

#endif
