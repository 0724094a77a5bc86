/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdio.h>

#include <linux/ethtool.h>
#include <linux/net_tstamp.h>

#include "uverbs/ethtool.h"
#include "uverbs/ethtool_module.h"
#include "uverbs/ethtool_stats.h"

/* Linux 6.1 has 93 link modes. */
#define MASK_WORDS 3
#define FEC_MODES (ETHTOOL_FEC_OFF | ETHTOOL_FEC_BASER | ETHTOOL_FEC_RS)

/* What follows struct ethtool_link_settings. */
struct link_masks {
	uint32_t supported[MASK_WORDS];
	uint32_t advertised[MASK_WORDS];
	uint32_t partner[MASK_WORDS];
};

struct command {
	uint32_t number;
	int (*handler)(const struct ethtool_target *target, void *data);
	bool privileged;
	bool on_bond; /* the bonding driver answers it too */
	bool needs_physical_function;
};

static struct physical_port *
port_of(const struct ethtool_target *target)
{
	return &target->nic->card->physical;
}

static int
get_driver(const struct ethtool_target *target, void *data)
{
	const struct nic_spec *spec = &target->nic->card->spec;
	const uint16_t *firmware = settings_model(&spec->settings)->firmware;
	struct ethtool_drvinfo *info = data;

	*info = (struct ethtool_drvinfo){.cmd = ETHTOOL_GDRVINFO, .driver = "bonding"};
	if (target->is_bond)
		return 0;
	(void)snprintf(info->driver, sizeof(info->driver), "mlx5_core");
	(void)snprintf(info->fw_version, sizeof(info->fw_version), "%u.%u.%04u", firmware[0],
		       firmware[1], firmware[2]);
	(void)snprintf(info->bus_info, sizeof(info->bus_info), "%s",
		       target->member == 0 ? spec->pci : spec->bond);
	info->n_stats = ethtool_stats_count();
	return 0;
}

static void
set_bit(uint32_t *mask, unsigned int bit)
{
	mask[bit / 32] |= 1U << bit % 32;
}

static bool
has_bit(const uint32_t *mask, unsigned int bit)
{
	return (mask[bit / 32] & 1U << bit % 32) != 0;
}

/* The kernel calls the one in use advertised. */
static void
list_fec_modes(const struct ethtool_target *target, struct link_masks *masks)
{
	static const struct {
		uint32_t fec;
		unsigned int bit;
	} modes[] = {
		{.fec = ETHTOOL_FEC_OFF, .bit = ETHTOOL_LINK_MODE_FEC_NONE_BIT},
		{.fec = ETHTOOL_FEC_BASER, .bit = ETHTOOL_LINK_MODE_FEC_BASER_BIT},
		{.fec = ETHTOOL_FEC_RS, .bit = ETHTOOL_LINK_MODE_FEC_RS_BIT},
	};
	const uint32_t active = physical_link_fec(port_of(target), nic_far_port(target->nic));

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		set_bit(masks->supported, modes[i].bit);
		if (modes[i].fec == active)
			set_bit(masks->advertised, modes[i].bit);
	}
}

static void
list_modes(const struct ethtool_target *target, struct link_masks *masks)
{
	const struct physical_port *port = port_of(target);

	for (unsigned int mode = 0; mode < LINK_MODE_COUNT; mode++) {
		set_bit(masks->supported, link_modes[mode].ethtool_bit);
		if ((port->modes_off & 1U << mode) == 0)
			set_bit(masks->advertised, link_modes[mode].ethtool_bit);
	}
	set_bit(masks->supported, ETHTOOL_LINK_MODE_Autoneg_BIT);
	set_bit(masks->supported, ETHTOOL_LINK_MODE_Pause_BIT);
	if (!port->forced)
		set_bit(masks->advertised, ETHTOOL_LINK_MODE_Autoneg_BIT);
	if (!port->ignores_pause)
		set_bit(masks->advertised, ETHTOOL_LINK_MODE_Pause_BIT);
	if (port->ignores_pause != port->sends_no_pause)
		set_bit(masks->advertised, ETHTOOL_LINK_MODE_Asym_Pause_BIT);
	if (!spec_is_behind_switch(&target->nic->card->spec))
		list_fec_modes(target, masks);
}

static int
get_link(const struct ethtool_target *target, void *data)
{
	const struct link_mode *mode = nic_link_mode(target->nic);
	struct ethtool_link_settings *settings = data;
	const bool knows_size = settings->link_mode_masks_nwords == MASK_WORDS;
	struct link_masks masks = {0};

	memset(settings, 0, sizeof(*settings));
	settings->cmd = ETHTOOL_GLINKSETTINGS;
	settings->link_mode_masks_nwords = knows_size ? MASK_WORDS : -MASK_WORDS;
	if (!knows_size)
		return 0;
	settings->speed = SPEED_UNKNOWN;
	settings->duplex = DUPLEX_UNKNOWN;
	if (target->nic->link_up && mode != NULL) {
		settings->speed = mode->speed * (target->is_bond ? BOND_MEMBERS : 1);
		settings->duplex = DUPLEX_FULL;
	}
	settings->port = target->is_bond ? PORT_OTHER : PORT_DA;
	if (!target->is_bond) {
		settings->autoneg = port_of(target)->forced ? AUTONEG_DISABLE : AUTONEG_ENABLE;
		list_modes(target, &masks);
	}
	memcpy(settings->link_mode_masks, &masks, sizeof(masks));
	return 0;
}

/* Without autonegotiation the speed counts, and otherwise the advertised modes. */
static int
set_link(const struct ethtool_target *target, void *data)
{
	const struct ethtool_link_settings *settings = data;
	const bool forced = settings->autoneg == AUTONEG_DISABLE;
	struct physical_port *port = port_of(target);
	struct link_masks masks;
	uint32_t modes_off = 0;

	if (settings->link_mode_masks_nwords != MASK_WORDS)
		return -EINVAL;
	memcpy(&masks, settings->link_mode_masks, sizeof(masks));
	for (unsigned int mode = 0; mode < LINK_MODE_COUNT; mode++)
		if (forced ? link_modes[mode].speed != settings->speed
			   : !has_bit(masks.advertised, link_modes[mode].ethtool_bit))
			modes_off |= 1U << mode;
	if (modes_off == (1U << LINK_MODE_COUNT) - 1)
		return -EINVAL;
	if (port->modes_off != modes_off || port->forced != forced)
		port->restarts++;
	port->modes_off = modes_off;
	port->forced = forced;
	return 0;
}

static int
get_pause(const struct ethtool_target *target, void *data)
{
	struct ethtool_pauseparam *pause = data;

	pause->autoneg = 0;
	pause->rx_pause = !port_of(target)->ignores_pause;
	pause->tx_pause = !port_of(target)->sends_no_pause;
	return 0;
}

static int
set_pause(const struct ethtool_target *target, void *data)
{
	const struct ethtool_pauseparam *pause = data;

	if (pause->autoneg != 0)
		return -EINVAL;
	port_of(target)->ignores_pause = pause->rx_pause == 0;
	port_of(target)->sends_no_pause = pause->tx_pause == 0;
	return 0;
}

static int
get_fec(const struct ethtool_target *target, void *data)
{
	const struct physical_port *port = port_of(target);
	struct ethtool_fecparam *fec = data;

	fec->fec = port->fec != 0 ? port->fec : ETHTOOL_FEC_AUTO;
	fec->active_fec = physical_link_fec(port, nic_far_port(target->nic));
	fec->reserved = 0;
	return 0;
}

static int
set_fec(const struct ethtool_target *target, void *data)
{
	const struct ethtool_fecparam *fec = data;

	if (fec->fec == 0 || (fec->fec & ETHTOOL_FEC_NONE) != 0)
		return -EINVAL;
	if (!powerof2(fec->fec) || fec->fec == ETHTOOL_FEC_LLRS)
		return -EOPNOTSUPP;
	port_of(target)->fec = fec->fec & FEC_MODES;
	port_of(target)->restarts++;
	return 0;
}

static int
get_timestamping(const struct ethtool_target *target, void *data)
{
	struct ethtool_ts_info *info = data;

	*info = (struct ethtool_ts_info){.cmd = ETHTOOL_GET_TS_INFO,
					 .phc_index = card_ptp_index(target->nic->card)};
	if (info->phc_index < 0)
		return 0;
	info->so_timestamping = SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
				SOF_TIMESTAMPING_RAW_HARDWARE;
	info->tx_types = 1U << HWTSTAMP_TX_OFF | 1U << HWTSTAMP_TX_ON;
	info->rx_filters = 1U << HWTSTAMP_FILTER_NONE | 1U << HWTSTAMP_FILTER_ALL;
	return 0;
}

static const struct command commands[] = {
	{.number = ETHTOOL_GDRVINFO, .handler = get_driver, .on_bond = true},
	{.number = ETHTOOL_GLINKSETTINGS, .handler = get_link, .on_bond = true},
	{.number = ETHTOOL_GET_TS_INFO, .handler = get_timestamping},
	{.number = ETHTOOL_GPAUSEPARAM, .handler = get_pause},
	{.number = ETHTOOL_GFECPARAM, .handler = get_fec, .needs_physical_function = true},
	{.number = ETHTOOL_GSSET_INFO, .handler = ethtool_stats_get_sets},
	{.number = ETHTOOL_GSTRINGS, .handler = ethtool_stats_get_names},
	{.number = ETHTOOL_GSTATS, .handler = ethtool_stats_get},
	{.number = ETHTOOL_GMODULEINFO, .handler = ethtool_module_get_info, .privileged = true},
	{.number = ETHTOOL_GMODULEEEPROM, .handler = ethtool_module_read, .privileged = true},
	{
		.number = ETHTOOL_SLINKSETTINGS,
		.handler = set_link,
		.privileged = true,
		.needs_physical_function = true,
	},
	{
		.number = ETHTOOL_SPAUSEPARAM,
		.handler = set_pause,
		.privileged = true,
		.needs_physical_function = true,
	},
	{
		.number = ETHTOOL_SFECPARAM,
		.handler = set_fec,
		.privileged = true,
		.needs_physical_function = true,
	},
};

static const struct command *
find(const void *data)
{
	uint32_t number;

	memcpy(&number, data, sizeof(number));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].number == number)
			return &commands[i];
	return NULL;
}

/* Of the sets of names, only the counters' is the card's own. */
bool
ethtool_is_served(const void *data)
{
	const struct command *command = find(data);
	const struct ethtool_gstrings *strings = data;
	const struct ethtool_sset_info *sets = data;

	if (command == NULL)
		return false;
	if (command->number == ETHTOOL_GSSET_INFO)
		return (sets->sset_mask & 1U << ETH_SS_STATS) != 0;
	if (command->number == ETHTOOL_GSTRINGS)
		return strings->string_set == ETH_SS_STATS;
	return true;
}

bool
ethtool_is_privileged(const void *data)
{
	return find(data)->privileged;
}

int
ethtool_serve(const struct ethtool_target *target, void *data)
{
	const struct command *command = find(data);
	int ret;

	if ((target->is_bond && !command->on_bond) ||
	    (command->needs_physical_function && spec_is_behind_switch(&target->nic->card->spec)))
		return -EOPNOTSUPP;
	device_sync();
	ret = command->handler(target, data);
	/* A new setting may have cost the link, or brought it back. */
	if (command->privileged)
		device_sync();
	return ret;
}
