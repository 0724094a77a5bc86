/* SPDX-License-Identifier: BSD-3-Clause */

#include <strings.h>

#include "device/link_settings.h"
#include "device/link_status.h"
#include "device/netdev.h"

/* In Mb/s, from the InfiniBand terms in which verbs describes every link. */
static uint32_t
speed_of(const struct ibv_port_attr *attr)
{
	/* Both by the number of the bit that is set. */
	static const uint32_t speeds[] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
	static const uint32_t lanes[] = {1, 4, 8, 12, 2};
	unsigned int speed = ffs(attr->active_speed) - 1;
	unsigned int width = ffs(attr->active_width) - 1;

	if (speed >= RTE_DIM(speeds) || width >= RTE_DIM(lanes))
		return RTE_ETH_SPEED_NUM_UNKNOWN;
	return speeds[speed] * lanes[width];
}

bool
verbs_link_status_refresh(struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	struct verbs_caps *caps = &port->shared->caps;
	struct rte_eth_link link = {
		.link_status = RTE_ETH_LINK_DOWN,
		.link_duplex = RTE_ETH_LINK_FULL_DUPLEX,
		.link_autoneg = RTE_ETH_LINK_AUTONEG,
	};
	struct ibv_port_attr attr;
	char interface[IF_NAMESIZE];
	union verbs_link_settings settings;
	uint32_t supported;
	uint32_t speed;
	int error = EIO;

	if (!verbs_port_removed(port))
		error = ibv_query_port(port->device->context, location->port, &attr);
	/* A passing failure says nothing of the link, and no event would correct a false "down". */
	if (error == ENOMEM || error == EAGAIN || error == EINTR)
		return false;
	if (error != 0)
		return rte_eth_linkstatus_set(port->dev, &link) == 0;

	verbs_link_settings_get(verbs_port_interface(port, interface), &settings);
	speed = verbs_link_settings_speed(&settings);
	/* A bond has no link modes, and the speed of its members together. */
	if (location->master_kind == VERBS_MASTER_CARD_BOND)
		verbs_link_settings_get(location->own_interface, &settings);
	supported = verbs_link_settings_speeds(&settings);
	if (verbs_link_settings_support(&settings, ETHTOOL_LINK_MODE_Autoneg_BIT) &&
	    settings.base.autoneg == AUTONEG_DISABLE)
		link.link_autoneg = RTE_ETH_LINK_FIXED;
	/* An Ethernet port without a link gives the kernel's default, which is 40 Gb/s. */
	if (speed == 0 && (attr.state == IBV_PORT_ACTIVE || !port->ethernet))
		speed = speed_of(&attr);
	supported |= rte_eth_speed_bitflag(speed, link.link_duplex);
	if (caps->speeds == 0 && supported != 0)
		caps->speeds = supported;
	if (attr.state == IBV_PORT_ACTIVE && verbs_netdev_is_up(interface)) {
		link.link_status = RTE_ETH_LINK_UP;
		link.link_speed = speed;
	}
	if (port->observer != NULL)
		port->observer->link_status(port, &attr, link.link_status == RTE_ETH_LINK_UP);
	return rte_eth_linkstatus_set(port->dev, &link) == 0;
}
