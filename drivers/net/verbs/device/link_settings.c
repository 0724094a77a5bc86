/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_ethdev.h>

#include "device/link_settings.h"
#include "device/netdev.h"

#define MASK_WORD_BITS 32

/* The link modes that Linux 6.1's <linux/ethtool.h> does not have yet. */
enum {
	LINK_MODE_800000_CR8 = 93,
	LINK_MODE_800000_VR8 = 98,
	LINK_MODE_200000_CR = 103,
	LINK_MODE_200000_VR = 108,
	LINK_MODE_400000_CR2 = 109,
	LINK_MODE_400000_VR2 = 114,
	LINK_MODE_800000_CR4 = 115,
	LINK_MODE_800000_VR4 = 120,
};

/* Link modes that have one speed and lie side by side in <linux/ethtool.h>. */
struct link_modes {
	unsigned int first;
	unsigned int last;
	uint32_t gbps;
};

static const struct link_modes link_modes[] = {
	{
		.first = ETHTOOL_LINK_MODE_1000baseT_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseT_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_1000baseKX_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseKX_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_1000baseX_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseX_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseT_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseT_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseKX4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseKR_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseCR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseER_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_20000baseMLD2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_20000baseKR2_Full_BIT,
		.gbps = 20,
	},
	{
		.first = ETHTOOL_LINK_MODE_25000baseCR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_25000baseSR_Full_BIT,
		.gbps = 25,
	},
	{
		.first = ETHTOOL_LINK_MODE_40000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_40000baseLR4_Full_BIT,
		.gbps = 40,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseCR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseKR2_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseSR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseSR2_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseKR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseDR_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_56000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_56000baseLR4_Full_BIT,
		.gbps = 56,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseLR4_ER4_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseDR2_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_200000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_200000baseCR4_Full_BIT,
		.gbps = 200,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseDR_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_200000baseKR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_200000baseCR2_Full_BIT,
		.gbps = 200,
	},
	{
		.first = LINK_MODE_200000_CR,
		.last = LINK_MODE_200000_VR,
		.gbps = 200,
	},
	{
		.first = ETHTOOL_LINK_MODE_400000baseKR8_Full_BIT,
		.last = ETHTOOL_LINK_MODE_400000baseCR8_Full_BIT,
		.gbps = 400,
	},
	{
		.first = ETHTOOL_LINK_MODE_400000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_400000baseCR4_Full_BIT,
		.gbps = 400,
	},
	{
		.first = LINK_MODE_400000_CR2,
		.last = LINK_MODE_400000_VR2,
		.gbps = 400,
	},
	{
		.first = LINK_MODE_800000_CR8,
		.last = LINK_MODE_800000_VR8,
		.gbps = 800,
	},
	{
		.first = LINK_MODE_800000_CR4,
		.last = LINK_MODE_800000_VR4,
		.gbps = 800,
	},
};

int
verbs_link_settings_get(const char *interface, union verbs_link_settings *settings)
{
	int ret;

	memset(settings, 0, sizeof(*settings));
	settings->base.cmd = ETHTOOL_GLINKSETTINGS;
	/* The first call only answers with the number of words in a mask, negated. */
	ret = verbs_netdev_ethtool(interface, settings);
	if (ret == 0) {
		settings->base.link_mode_masks_nwords =
			(int8_t)-settings->base.link_mode_masks_nwords;
		ret = verbs_netdev_ethtool(interface, settings);
	}
	if (ret != 0)
		memset(settings, 0, sizeof(*settings));
	return ret;
}

int
verbs_link_settings_set(const char *interface, const union verbs_link_settings *settings)
{
	union verbs_link_settings request = *settings;

	request.base.cmd = ETHTOOL_SLINKSETTINGS;
	return verbs_netdev_ethtool(interface, &request);
}

uint32_t
verbs_link_settings_speed(const union verbs_link_settings *settings)
{
	return settings->base.speed != (uint32_t)SPEED_UNKNOWN ? settings->base.speed : 0;
}

/* The place in `room` of a mode's word, in the mask of what is supported. */
static size_t
word_of(unsigned int mode_bit)
{
	return sizeof(struct ethtool_link_settings) / sizeof(uint32_t) + mode_bit / MASK_WORD_BITS;
}

bool
verbs_link_settings_support(const union verbs_link_settings *settings, unsigned int mode_bit)
{
	return (int)mode_bit / MASK_WORD_BITS < settings->base.link_mode_masks_nwords &&
	       (settings->room[word_of(mode_bit)] & RTE_BIT32(mode_bit % MASK_WORD_BITS)) != 0;
}

/* 0 for a speed that this release of DPDK has no flag for. */
static uint32_t
flag_of(const struct link_modes *modes)
{
	return rte_eth_speed_bitflag(modes->gbps * 1000, RTE_ETH_LINK_FULL_DUPLEX);
}

uint32_t
verbs_link_settings_speeds(const union verbs_link_settings *settings)
{
	uint32_t speeds = 0;

	for (size_t i = 0; i < RTE_DIM(link_modes); i++) {
		for (unsigned int bit = link_modes[i].first; bit <= link_modes[i].last; bit++) {
			if (verbs_link_settings_support(settings, bit))
				speeds |= flag_of(&link_modes[i]);
		}
	}
	return speeds;
}

/* mlx5e_ethtool_set_link_ksettings() forces a speed by advertising its modes alone. */
void
verbs_link_settings_recall_speed(union verbs_link_settings *settings)
{
	const uint32_t *advertised = &settings->room[settings->base.link_mode_masks_nwords];

	if (settings->base.autoneg == AUTONEG_ENABLE || verbs_link_settings_speed(settings) != 0)
		return;
	for (size_t i = 0; i < RTE_DIM(link_modes); i++) {
		for (unsigned int bit = link_modes[i].first; bit <= link_modes[i].last; bit++) {
			if (!verbs_link_settings_support(settings, bit) ||
			    (advertised[word_of(bit)] & RTE_BIT32(bit % MASK_WORD_BITS)) == 0)
				continue;
			settings->base.speed = link_modes[i].gbps * 1000;
			settings->base.duplex = DUPLEX_FULL;
		}
	}
}

static void
advertise(union verbs_link_settings *settings, const struct link_modes *modes)
{
	uint32_t *advertised = &settings->room[settings->base.link_mode_masks_nwords];

	for (unsigned int bit = modes->first; bit <= modes->last; bit++) {
		if (verbs_link_settings_support(settings, bit))
			advertised[word_of(bit)] |= RTE_BIT32(bit % MASK_WORD_BITS);
	}
}

static void
withdraw(union verbs_link_settings *settings, const struct link_modes *modes)
{
	uint32_t *advertised = &settings->room[settings->base.link_mode_masks_nwords];

	for (unsigned int bit = modes->first; bit <= modes->last; bit++) {
		if (verbs_link_settings_support(settings, bit))
			advertised[word_of(bit)] &= ~RTE_BIT32(bit % MASK_WORD_BITS);
	}
}

bool
verbs_link_settings_choose(union verbs_link_settings *settings, uint32_t link_speeds)
{
	const bool fixed = (link_speeds & RTE_ETH_LINK_SPEED_FIXED) != 0;
	const union verbs_link_settings before = *settings;

	settings->base.autoneg = fixed ? AUTONEG_DISABLE : AUTONEG_ENABLE;
	for (size_t i = 0; i < RTE_DIM(link_modes); i++) {
		const struct link_modes *modes = &link_modes[i];

		if ((flag_of(modes) & link_speeds) == 0) {
			withdraw(settings, modes);
			continue;
		}
		advertise(settings, modes);
		if (fixed) {
			settings->base.speed = modes->gbps * 1000;
			settings->base.duplex = DUPLEX_FULL;
		}
	}
	return memcmp(before.room, settings->room, sizeof(before.room)) != 0;
}
