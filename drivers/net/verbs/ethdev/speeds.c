/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/speeds.h"
#include "device/log.h"
#include "ethdev/physical.h"

/* Only a physical function has a speed of its own, and only its interface can set it. */
static bool
has_own_speed(const struct verbs_port *port)
{
	return port->shared->if_index != 0 &&
	       verbs_location_is_physical_function(&port->shared->location);
}

int
verbs_speeds_check(const struct verbs_port *port)
{
	const uint32_t wanted = port->dev->data->dev_conf.link_speeds;
	const uint32_t speeds = wanted & ~RTE_ETH_LINK_SPEED_FIXED;

	if (wanted == RTE_ETH_LINK_SPEED_AUTONEG)
		return 0;
	if (!has_own_speed(port)) {
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			  "link_speeds is ignored; set the speed with ethtool, on the physical "
			  "function's interface");
		return 0;
	}
	if ((wanted & RTE_ETH_LINK_SPEED_FIXED) != 0 && !rte_is_power_of_2(speeds)) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "link_speeds is fixed, but not at one speed; give exactly one");
		return -EINVAL;
	}
	if ((speeds & port->shared->caps.speeds) == 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the port has none of the link_speeds 0x%x; choose from speed_capa, "
			    "which is 0x%x",
			    wanted, port->shared->caps.speeds);
		return -EINVAL;
	}
	return 0;
}

/* Does not log. If a member of a bond refuses, those before it get `undo`, unless that is NULL. */
static int
set_all(const struct verbs_physical_ports *physical, const union verbs_link_settings *settings,
	const union verbs_link_settings *undo)
{
	for (unsigned int i = 0; i < physical->count; i++) {
		const int ret = verbs_link_settings_set(physical->names[i], settings);

		if (ret == 0)
			continue;
		for (unsigned int done = 0; undo != NULL && done < i; done++)
			verbs_link_settings_set(physical->names[done], undo);
		return ret;
	}
	return 0;
}

int
verbs_speeds_restore(const struct verbs_port *port, struct verbs_saved_speeds *saved)
{
	struct verbs_physical_ports physical;
	int ret;

	if (!saved->changed || verbs_port_removed(port))
		return 0;
	verbs_port_list_physical(port, &physical);
	ret = set_all(&physical, &saved->original, NULL);
	if (ret != 0)
		return verbs_ethtool_failed(port, physical.names[0], "restore the speed", ret);
	saved->changed = false;
	return 0;
}

static bool
runs_at_one_of(const struct verbs_port *port, uint32_t speeds)
{
	struct rte_eth_link link;

	rte_eth_linkstatus_get(port->dev, &link);
	return (rte_eth_speed_bitflag(link.link_speed, RTE_ETH_LINK_FULL_DUPLEX) & speeds) != 0;
}

int
verbs_speeds_apply(const struct verbs_port *port, struct verbs_saved_speeds *saved)
{
	const uint32_t wanted = port->dev->data->dev_conf.link_speeds;
	struct verbs_physical_ports physical;
	union verbs_link_settings before;
	union verbs_link_settings settings;
	int ret;

	if (wanted == RTE_ETH_LINK_SPEED_AUTONEG || !has_own_speed(port))
		return verbs_speeds_restore(port, saved);
	verbs_port_list_physical(port, &physical);
	ret = verbs_link_settings_get(physical.names[0], &before);
	if (ret != 0)
		return verbs_ethtool_failed(port, physical.names[0], "read the speed", ret);
	verbs_link_settings_recall_speed(&before);
	settings = before;
	if (!verbs_link_settings_choose(&settings, wanted))
		return 0;

	ret = set_all(&physical, &settings, &before);
	/* A user without privilege may still have what was asked for. */
	if (ret != 0 && runs_at_one_of(port, wanted))
		return 0;
	if (ret != 0)
		return verbs_ethtool_failed(port, physical.names[0], "set the speed", ret);
	if (!saved->changed)
		saved->original = before;
	saved->changed = true;
	return 0;
}
