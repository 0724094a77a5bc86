/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations on MAC addresses. Each changes a copy, which the link applies. */

#include "verbs_control.h"

/* ethdev repeats most of these calls at every start. */
int
verbs_filters_change(struct rte_eth_dev *dev, size_t offset, const void *value, size_t size)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_filters wanted = *port->filters;

	if (memcmp((char *)&wanted + offset, value, size) == 0)
		return 0;
	memcpy((char *)&wanted + offset, value, size);
	return port->link->filter(port, &wanted);
}

VERBS_OP(int, add_address, VERBS_FILTERS_SET(dev, unicast[index], mac), struct rte_ether_addr *mac,
	 uint32_t index, uint32_t pool __rte_unused)
VERBS_OP(void, remove_address, (void)add_address(dev, &(struct rte_ether_addr){0}, i, 0),
	 uint32_t i)
VERBS_OP(int, set_default_address, add_address(dev, mac, 0, 0), struct rte_ether_addr *mac)
VERBS_OP(int, enable_promiscuous, VERBS_FILTERS_SET(dev, promiscuous, &(bool){true}))
VERBS_OP(int, disable_promiscuous, VERBS_FILTERS_SET(dev, promiscuous, &(bool){false}))
VERBS_OP(int, enable_all_multicast, VERBS_FILTERS_SET(dev, all_multicast, &(bool){true}))
VERBS_OP(int, disable_all_multicast, VERBS_FILTERS_SET(dev, all_multicast, &(bool){false}))

static int
set_multicast_list(struct rte_eth_dev *dev, struct rte_ether_addr *macs, uint32_t count)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_filters wanted = *port->filters;

	if (count > VERBS_MAX_MULTICAST)
		return VERBS_FAIL(port, flow, ENOSPC,
				  "%u multicast addresses are more than %u; use all-multicast mode",
				  count, VERBS_MAX_MULTICAST);
	for (uint32_t i = 0; i < count; i++) {
		if (!rte_is_multicast_ether_addr(&macs[i]))
			return VERBS_FAIL(port, flow, EINVAL,
					  "entry %u of the multicast list is a unicast address; "
					  "add it with rte_eth_dev_mac_addr_add()",
					  i);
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
