/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_FILTERS_H
#define VERBS_FILTERS_H

#include "verbs_port.h"

#define VERBS_MAX_MULTICAST 256
#define VERBS_VLANS 4096

/* Which frames the port wants, apart from rte_flow's rules. */
struct verbs_filters {
	bool promiscuous;
	bool all_multicast;
	bool isolated;
	bool by_vlan;
	uint32_t multicast_count;
	struct rte_ether_addr unicast[VERBS_MAX_MACS]; /* all zero where unused */
	struct rte_ether_addr multicast[VERBS_MAX_MULTICAST];
	uint64_t vlans[VERBS_VLANS / 64];
};

/* Sets one member of the port's filters. */
int verbs_filters_change(struct rte_eth_dev *dev, size_t offset, const void *value, size_t size);

#define VERBS_FILTERS_SWITCH(dev, member, on)                                                      \
	verbs_filters_change(dev, offsetof(struct verbs_filters, member), &(bool){on}, sizeof(bool))

void verbs_filters_add_ops(struct eth_dev_ops *ops);

#endif
