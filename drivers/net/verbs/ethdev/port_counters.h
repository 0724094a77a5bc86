/* SPDX-License-Identifier: BSD-3-Clause */

/* What the card itself counts, ahead of the queues, under net_mlx5's xstat names. */

#ifndef VERBS_ETHDEV_PORT_COUNTERS_H
#define VERBS_ETHDEV_PORT_COUNTERS_H

#include "device/port.h"

#define VERBS_MAX_PORT_COUNTERS 64

/* Any process may update this. Each array goes by the list in port_counters.c. */
struct verbs_port_counters {
	uint64_t present; /* a bit for each one that the kernel had at probe */
	RTE_ATOMIC(uint64_t) latest[VERBS_MAX_PORT_COUNTERS];
	RTE_ATOMIC(uint64_t) at_reset[VERBS_MAX_PORT_COUNTERS];
};

/* At probe: finds which counters there are, and starts them at 0. */
void verbs_port_counters_open(const struct verbs_port *port, struct verbs_port_counters *counters);
void verbs_port_counters_reset(const struct verbs_port *port, struct verbs_port_counters *counters);

unsigned int verbs_port_counters_count(const struct verbs_port_counters *counters);

/* These two fill in that many entries. The second writes only the values. */
void verbs_port_counters_name(const struct verbs_port_counters *counters,
			      struct rte_eth_xstat_name *names);
void verbs_port_counters_read(const struct verbs_port *port, struct verbs_port_counters *counters,
			      struct rte_eth_xstat *xstats);

#endif
