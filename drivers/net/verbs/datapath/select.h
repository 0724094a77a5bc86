/* SPDX-License-Identifier: BSD-3-Clause */

/* The selector, which chooses the path of each queue and the bursts of a port. */

#ifndef VERBS_DATAPATH_SELECT_H
#define VERBS_DATAPATH_SELECT_H

#include "queue/path.h"

/* The place, in the port's list for this direction, of the best path that it can use. */
unsigned int verbs_path_select(const struct verbs_port *port, enum verbs_direction direction,
			       enum verbs_queue_kind kind);

/* In the primary, once the link is open: leaves the port the capabilities that its paths have. */
int verbs_datapath_settle(struct verbs_port *port);

/* In every process: sets the bursts and their relatives in the ethdev. */
void verbs_datapath_install(struct verbs_port *port);

/* What a secondary process has for a burst that only the primary may make. It says so, once. */
uint16_t verbs_refuse_burst(void *queue, struct rte_mbuf **packets, uint16_t count);

/* In the primary, on a stopped port: chooses the Tx path again, also for the queues that stay. */
void verbs_datapath_configure(struct verbs_port *port);

#endif
