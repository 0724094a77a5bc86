/* SPDX-License-Identifier: BSD-3-Clause */

/* Makes a port out of a device that a bus has found, and unmakes it. Every bus calls these. */

#ifndef VERBS_ETHDEV_PROBE_H
#define VERBS_ETHDEV_PROBE_H

#include "device/compat.h"

/* How the warning ends that two ports are on one port of a device. */
#define VERBS_SAME_PORT_WARNING                                                                    \
	"and the two would share its traffic; check dev=, or divide the traffic with "             \
	"rte_flow_isolate() and flow rules"

enum verbs_probe_purpose {
	VERBS_PROBE_FOR_USE,
	/* For use in place of net_mlx5, whose defaults the port takes. */
	VERBS_PROBE_FOR_CLAIM,
	/* The port will only be looked at, and never started. It sends nothing, not even a join. */
	VERBS_PROBE_FOR_TRIAL,
};

/* The port gets the device's name. Those that return an int return a negative errno. */
int verbs_probe(struct rte_device *device, const char *arguments, enum verbs_probe_purpose purpose);
int verbs_remove(struct rte_device *device);

/* In a secondary, a port counts only if it is the one that the primary has now. */
bool verbs_has_port(const struct rte_device *device);

int verbs_dma_map(const struct rte_device *device, void *address, size_t length);
int verbs_dma_unmap(const struct rte_device *device, void *address, size_t length);

/* ethdev's dev_close. It also undoes a probe, however far that got. */
int verbs_dev_close(struct rte_eth_dev *dev);

#endif
