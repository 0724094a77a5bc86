/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/mac.h"
#include "device/log.h"
#include "ethdev/filters.h"

static int
set_promiscuous(struct verbs_port *port, bool on)
{
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	filters.promiscuous = on;
	return verbs_filters_commit(port, &filters);
}

int
verbs_promiscuous_enable(struct rte_eth_dev *dev)
{
	return set_promiscuous(verbs_port_of(dev), true);
}

int
verbs_promiscuous_disable(struct rte_eth_dev *dev)
{
	return set_promiscuous(verbs_port_of(dev), false);
}

static int
set_all_multicast(struct verbs_port *port, bool on)
{
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	filters.all_multicast = on;
	return verbs_filters_commit(port, &filters);
}

int
verbs_allmulticast_enable(struct rte_eth_dev *dev)
{
	return set_all_multicast(verbs_port_of(dev), true);
}

int
verbs_allmulticast_disable(struct rte_eth_dev *dev)
{
	return set_all_multicast(verbs_port_of(dev), false);
}

static int
set_unicast(struct verbs_port *port, uint32_t index, const struct rte_ether_addr *mac)
{
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	filters.unicast[index] = *mac;
	return verbs_filters_commit(port, &filters);
}

int
verbs_mac_addr_add(struct rte_eth_dev *dev, struct rte_ether_addr *mac, uint32_t index,
		   uint32_t pool __rte_unused)
{
	return set_unicast(verbs_port_of(dev), index, mac);
}

void
verbs_mac_addr_remove(struct rte_eth_dev *dev, uint32_t index)
{
	static const struct rte_ether_addr unused;

	set_unicast(verbs_port_of(dev), index, &unused);
}

int
verbs_mac_addr_set(struct rte_eth_dev *dev, struct rte_ether_addr *mac)
{
	return set_unicast(verbs_port_of(dev), 0, mac);
}

static int
check_multicast_list(const struct verbs_port *port, const struct rte_ether_addr *macs,
		     uint32_t count)
{
	if (count > VERBS_MAX_MULTICAST) {
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "%u multicast addresses are more than %u; use all-multicast mode",
			    count, VERBS_MAX_MULTICAST);
		return -ENOSPC;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (rte_is_multicast_ether_addr(&macs[i]))
			continue;
		verbs_error(VERBS_LOG_FLOW, port->name,
			    "entry %u of the multicast list is a unicast address; add it with "
			    "rte_eth_dev_mac_addr_add()",
			    i);
		return -EINVAL;
	}
	return 0;
}

int
verbs_set_mc_addr_list(struct rte_eth_dev *dev, struct rte_ether_addr *macs, uint32_t count)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters filters;
	int ret = check_multicast_list(port, macs, count);

	if (ret != 0)
		return ret;
	verbs_filters_begin(port, &filters);
	for (uint32_t i = 0; i < count; i++)
		filters.multicast[i] = macs[i];
	filters.multicast_count = count;
	return verbs_filters_commit(port, &filters);
}
