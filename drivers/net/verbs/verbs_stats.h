/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_STATS_H
#define VERBS_STATS_H

#include "verbs_port.h"

void verbs_stats_open(struct verbs_port *port);

/* A queue's counter since the statistics were last reset. */
uint64_t verbs_stats_of_queue(const struct verbs_queue *queue, enum verbs_counter counter);

/* Logs a queue's final counters, and keeps them in the port's totals. Needs the port's lock. */
void verbs_stats_retire(struct verbs_port *port, const struct verbs_queue *queue);

int verbs_stats_get(struct rte_eth_dev *dev, struct rte_eth_stats *stats,
		    verbs_queue_stats_t *queues);
int verbs_stats_reset(struct rte_eth_dev *dev);
int verbs_xstats_reset(struct rte_eth_dev *dev);
int verbs_xstats_get(struct rte_eth_dev *dev, struct rte_eth_xstat *xstats, unsigned int room);
int verbs_xstats_names(struct rte_eth_dev *dev, struct rte_eth_xstat_name *names,
		       unsigned int room);

#endif
