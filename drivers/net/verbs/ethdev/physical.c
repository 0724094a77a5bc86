/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/link_settings.h"
#include "device/log.h"
#include "device/netdev.h"
#include "ethdev/physical.h"

/* No module has more, with all of its pages. */
#define MAX_EEPROM_BYTES 65536

struct fec_mode {
	enum rte_eth_fec_mode ethdev;
	uint32_t ethtool;
	unsigned int link_mode_bit; /* by which the port says that it has this */
};

static const struct fec_mode fec_modes[] = {
	{
		.ethdev = RTE_ETH_FEC_NOFEC,
		.ethtool = ETHTOOL_FEC_OFF,
		.link_mode_bit = ETHTOOL_LINK_MODE_FEC_NONE_BIT,
	},
	{
		.ethdev = RTE_ETH_FEC_BASER,
		.ethtool = ETHTOOL_FEC_BASER,
		.link_mode_bit = ETHTOOL_LINK_MODE_FEC_BASER_BIT,
	},
	{
		.ethdev = RTE_ETH_FEC_RS,
		.ethtool = ETHTOOL_FEC_RS,
		.link_mode_bit = ETHTOOL_LINK_MODE_FEC_RS_BIT,
	},
};

static const char *
remedy_for(const struct verbs_port *port, int error)
{
	if (error == -EPERM)
		return "this needs CAP_NET_ADMIN";
	if (!verbs_location_is_physical_function(&port->shared->location))
		return "only the physical function can, so do it there with ethtool";
	if (error == -EIO)
		return "check that a module is plugged in, and see `dmesg`";
	if (error == -EINVAL || error == -EOPNOTSUPP)
		return "the port does not offer that; ethtool shows what it does";
	return verbs_explain(error);
}

int
verbs_ethtool_failed(const struct verbs_port *port, const char *interface, const char *what,
		     int error)
{
	if (interface[0] == '\0')
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "cannot %s without the kernel's interface; move that into this network "
			    "namespace",
			    what);
	else
		verbs_error(VERBS_LOG_DEVICE, port->name, "cannot %s of %s (%s); %s", what,
			    interface, strerror(-error), remedy_for(port, error));
	return error;
}

/* Programs try these to see what a port has, so it is no error that it lacks one. */
static int
query(const struct verbs_port *port, const char *what, void *data)
{
	struct verbs_physical_ports physical;
	int ret;

	verbs_port_list_physical(port, &physical);
	ret = verbs_netdev_ethtool(physical.names[0], data);
	if (ret != 0 && ret != -ENOTSUP)
		return verbs_ethtool_failed(port, physical.names[0], what, ret);
	return ret;
}

/* A setting that ethtool reads and writes in one layout, under two commands. */
union setting {
	uint32_t command;
	struct ethtool_pauseparam pause;
	struct ethtool_fecparam fec;
};

/* If a member of a bond refuses, those before it are put back. */
static int
change(const struct verbs_port *port, const char *what, uint32_t read_command,
       union setting *wanted)
{
	struct verbs_physical_ports physical;
	union setting before[RTE_DIM(physical.names)];

	verbs_port_list_physical(port, &physical);
	for (unsigned int i = 0; i < physical.count; i++) {
		int ret;

		before[i] = (union setting){.pause.cmd = read_command};
		ret = verbs_netdev_ethtool(physical.names[i], &before[i]);
		before[i].command = wanted->command;
		if (ret == 0)
			ret = verbs_netdev_ethtool(physical.names[i], wanted);
		if (ret == 0)
			continue;
		for (unsigned int done = 0; done < i; done++)
			verbs_netdev_ethtool(physical.names[done], &before[done]);
		return verbs_ethtool_failed(port, physical.names[i], what, ret);
	}
	return 0;
}

int
verbs_flow_ctrl_get(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
	const int ret = query(verbs_port_of(dev), "read the pause settings", &pause);

	if (ret != 0)
		return ret;
	conf->autoneg = pause.autoneg != 0;
	if (pause.rx_pause != 0)
		conf->mode = pause.tx_pause != 0 ? RTE_ETH_FC_FULL : RTE_ETH_FC_RX_PAUSE;
	else
		conf->mode = pause.tx_pause != 0 ? RTE_ETH_FC_TX_PAUSE : RTE_ETH_FC_NONE;
	return 0;
}

/* The card chooses its own watermarks and times, so those of `conf` mean nothing. */
int
verbs_flow_ctrl_set(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf)
{
	const struct ethtool_pauseparam pause = {
		.cmd = ETHTOOL_SPAUSEPARAM,
		.autoneg = conf->autoneg,
		.rx_pause = conf->mode == RTE_ETH_FC_FULL || conf->mode == RTE_ETH_FC_RX_PAUSE,
		.tx_pause = conf->mode == RTE_ETH_FC_FULL || conf->mode == RTE_ETH_FC_TX_PAUSE,
	};

	return change(verbs_port_of(dev),
		      conf->autoneg != 0 ? "negotiate the pause frames" : "set the pause frames",
		      ETHTOOL_GPAUSEPARAM, &(union setting){.pause = pause});
}

int
verbs_get_module_info(struct rte_eth_dev *dev, struct rte_eth_dev_module_info *info)
{
	struct ethtool_modinfo module = {.cmd = ETHTOOL_GMODULEINFO};
	const int ret = query(verbs_port_of(dev), "read the module", &module);

	if (ret != 0)
		return ret;
	/* ethdev numbers the kinds of module as ethtool does. */
	info->type = module.type;
	info->eeprom_len = module.eeprom_len;
	return 0;
}

int
verbs_get_module_eeprom(struct rte_eth_dev *dev, struct rte_dev_eeprom_info *info)
{
	const struct verbs_port *port = verbs_port_of(dev);
	struct ethtool_eeprom *eeprom;
	int ret;

	if (info->length > MAX_EEPROM_BYTES)
		return -EINVAL;
	eeprom = calloc(1, sizeof(*eeprom) + info->length);
	if (eeprom == NULL)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "read the module", -ENOMEM);
	eeprom->cmd = ETHTOOL_GMODULEEEPROM;
	eeprom->offset = info->offset;
	eeprom->len = info->length;
	ret = query(port, "read that much of the module", eeprom);
	if (ret == 0)
		memcpy(info->data, eeprom->data, info->length);
	free(eeprom);
	return ret;
}

static uint32_t
supported_fec(const union verbs_link_settings *settings)
{
	uint32_t modes = 0;

	for (size_t i = 0; i < RTE_DIM(fec_modes); i++) {
		if (verbs_link_settings_support(settings, fec_modes[i].link_mode_bit))
			modes |= RTE_ETH_FEC_MODE_TO_CAPA(fec_modes[i].ethdev);
	}
	return modes;
}

/* The kernel has one set of modes for all speeds. FEC is not defined below 10 Gb/s. */
int
verbs_fec_get_capability(struct rte_eth_dev *dev, struct rte_eth_fec_capa *list, unsigned int room)
{
	static const uint32_t gbps[] = {10, 25, 40, 50, 100, 200, 400, 800};
	struct verbs_physical_ports physical;
	union verbs_link_settings settings;
	unsigned int count = 0;
	uint32_t modes;

	verbs_port_list_physical(verbs_port_of(dev), &physical);
	verbs_link_settings_get(physical.names[0], &settings);
	modes = supported_fec(&settings);
	if (modes == 0)
		return -ENOTSUP;
	for (size_t i = 0; i < RTE_DIM(gbps); i++) {
		const uint32_t speed = gbps[i] * 1000;

		if ((verbs_link_settings_speeds(&settings) &
		     rte_eth_speed_bitflag(speed, RTE_ETH_LINK_FULL_DUPLEX)) == 0)
			continue;
		if (count < room)
			list[count] = (struct rte_eth_fec_capa){
				.speed = speed,
				.capa = modes | RTE_ETH_FEC_MODE_CAPA_MASK(AUTO),
			};
		count++;
	}
	return count;
}

/* As ethdev defines it: the mode in use, or without a link the one that is configured. */
int
verbs_fec_get(struct rte_eth_dev *dev, uint32_t *mode)
{
	struct ethtool_fecparam fec = {.cmd = ETHTOOL_GFECPARAM};
	struct rte_eth_link link;
	uint32_t current;
	int ret;

	ret = query(verbs_port_of(dev), "read the FEC mode", &fec);
	if (ret != 0)
		return ret;
	ret = rte_eth_link_get_nowait(dev->data->port_id, &link);
	if (ret != 0)
		return ret;
	current = link.link_status == RTE_ETH_LINK_UP ? fec.active_fec : fec.fec;
	/* The low-latency kind of Reed-Solomon has no name in most releases of DPDK. */
	if (current == ETHTOOL_FEC_LLRS)
		current = ETHTOOL_FEC_RS;
	*mode = RTE_ETH_FEC_MODE_CAPA_MASK(AUTO);
	for (size_t i = 0; i < RTE_DIM(fec_modes); i++) {
		if (fec_modes[i].ethtool == current)
			*mode = RTE_ETH_FEC_MODE_TO_CAPA(fec_modes[i].ethdev);
	}
	return 0;
}

int
verbs_fec_set(struct rte_eth_dev *dev, uint32_t modes)
{
	const struct verbs_port *port = verbs_port_of(dev);
	const uint32_t automatic = RTE_ETH_FEC_MODE_CAPA_MASK(AUTO);
	struct ethtool_fecparam fec = {.cmd = ETHTOOL_SFECPARAM};
	uint32_t every_mode = 0;

	/* Beside AUTO, the other bits name the modes to choose from. The card takes one or all. */
	for (size_t i = 0; i < RTE_DIM(fec_modes); i++) {
		const uint32_t mode = RTE_ETH_FEC_MODE_TO_CAPA(fec_modes[i].ethdev);

		every_mode |= mode;
		if ((modes & ~automatic) == mode)
			fec.fec = fec_modes[i].ethtool;
	}
	if (modes == automatic || modes == (automatic | every_mode))
		fec.fec = ETHTOOL_FEC_AUTO;
	if (fec.fec == 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "0x%x is not one FEC mode; give one of NOFEC, AUTO, BASER and RS",
			    modes);
		return -EINVAL;
	}
	return change(port, "set the FEC mode", ETHTOOL_GFECPARAM, &(union setting){.fec = fec});
}
