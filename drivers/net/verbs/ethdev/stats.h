/* SPDX-License-Identifier: BSD-3-Clause */

/* The statistics. A reset only notes where the counters stand, so it never races with a burst. */

#ifndef VERBS_ETHDEV_STATS_H
#define VERBS_ETHDEV_STATS_H

#include "device/port.h"
#include "queue/queue.h"

/* A queue's counter since the statistics were last reset. */
uint64_t verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter);

/* Logs a queue's final counters, and keeps them in the port's totals. Needs the port's lock. */
void verbs_stats_keep_totals(struct verbs_port *port, const struct verbs_queue *queue);

/* At probe: has the card's own counters start from now. */
void verbs_stats_open(const struct verbs_port *port);

/* One operation, with the signatures that VERBS_STATS_GET_OP chooses between. */
int verbs_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats,
		    verbs_queue_stats_t *queues);
int verbs_stats_get_combined(struct rte_eth_dev *dev, struct rte_eth_stats *stats);

int verbs_stats_reset(struct rte_eth_dev *dev);
int verbs_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int verbs_xstats_get_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names,
			   unsigned int room);
int verbs_xstats_reset(struct rte_eth_dev *dev);

#endif
