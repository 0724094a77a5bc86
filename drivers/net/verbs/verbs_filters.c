/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations on MAC addresses. Each changes a copy, which the link applies. */

#include "verbs_filters.h"
#include "verbs_log.h"

/* ethdev repeats most of these calls at every start. */
int
verbs_filters_change(struct rte_eth_dev *dev, size_t offset, const void *value, size_t size)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters wanted;

	VERBS_LOCK(&port->lock);
	wanted = *port->filters;
	if (memcmp((char *)&wanted + offset, value, size) == 0)
		return 0;
	memcpy((char *)&wanted + offset, value, size);
	return port->link->filter(port, &wanted);
}

static int
enable_promiscuous(struct rte_eth_dev *dev)
{
	return VERBS_FILTERS_SWITCH(dev, promiscuous, true);
}

static int
disable_promiscuous(struct rte_eth_dev *dev)
{
	return VERBS_FILTERS_SWITCH(dev, promiscuous, false);
}

static int
enable_all_multicast(struct rte_eth_dev *dev)
{
	return VERBS_FILTERS_SWITCH(dev, all_multicast, true);
}

static int
disable_all_multicast(struct rte_eth_dev *dev)
{
	return VERBS_FILTERS_SWITCH(dev, all_multicast, false);
}

static int
add_address(struct rte_eth_dev *dev, struct rte_ether_addr *mac, uint32_t index,
	    uint32_t pool __rte_unused)
{
	return verbs_filters_change(dev,
				    offsetof(struct verbs_filters, unicast) + index * sizeof(*mac),
				    mac, sizeof(*mac));
}

static void
remove_address(struct rte_eth_dev *dev, uint32_t index)
{
	add_address(dev, &(struct rte_ether_addr){{0}}, index, 0);
}

static int
set_default_address(struct rte_eth_dev *dev, struct rte_ether_addr *mac)
{
	return add_address(dev, mac, 0, 0);
}

static int
set_multicast_list(struct rte_eth_dev *dev, struct rte_ether_addr *macs, uint32_t count)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters wanted;

	if (count > VERBS_MAX_MULTICAST)
		return VERBS_FAIL(
			flow, ENOSPC,
			"%s: %u multicast addresses are more than %u; use all-multicast mode",
			port->name, count, VERBS_MAX_MULTICAST);
	VERBS_LOCK(&port->lock);
	wanted = *port->filters;
	for (uint32_t i = 0; i < count; i++) {
		if (!rte_is_multicast_ether_addr(&macs[i]))
			return VERBS_FAIL(
				flow, EINVAL,
				"%s: entry %u of the multicast list is a unicast address; "
				"add it with rte_eth_dev_mac_addr_add()",
				port->name, i);
		wanted.multicast[i] = macs[i];
	}
	wanted.multicast_count = count;
	return port->link->filter(port, &wanted);
}

void
verbs_filters_add_ops(struct eth_dev_ops *ops)
{
	ops->promiscuous_enable = enable_promiscuous;
	ops->promiscuous_disable = disable_promiscuous;
	ops->allmulticast_enable = enable_all_multicast;
	ops->allmulticast_disable = disable_all_multicast;
	ops->mac_addr_add = add_address;
	ops->mac_addr_remove = remove_address;
	ops->mac_addr_set = set_default_address;
	ops->set_mc_addr_list = set_multicast_list;
}
