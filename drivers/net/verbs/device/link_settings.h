/* SPDX-License-Identifier: BSD-3-Clause */

/* An interface's speeds, as ethtool has them. Functions return a negative errno, and do not log. */

#ifndef VERBS_DEVICE_LINK_SETTINGS_H
#define VERBS_DEVICE_LINK_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/ethtool.h>

union verbs_link_settings {
	struct ethtool_link_settings base;
	/* Three masks of link modes follow it: supported, advertised, and the partner's. */
	uint32_t room[sizeof(struct ethtool_link_settings) / sizeof(uint32_t) +
		      (size_t)3 * INT8_MAX];
};

/* After a failure, the settings say nothing: no speed, and no mode. */
int verbs_link_settings_get(const char *interface, union verbs_link_settings *settings);
int verbs_link_settings_set(const char *interface, const union verbs_link_settings *settings);

/* In Mb/s, or 0 if there is no link. */
uint32_t verbs_link_settings_speed(const union verbs_link_settings *settings);

bool verbs_link_settings_support(const union verbs_link_settings *settings, unsigned int mode_bit);

/* The supported speeds, as RTE_ETH_LINK_SPEED_* bits. */
uint32_t verbs_link_settings_speeds(const union verbs_link_settings *settings);

/* Without a link the kernel does not tell a forced speed, but wants it back. This fills it in. */
void verbs_link_settings_recall_speed(union verbs_link_settings *settings);

/* Narrows the settings to ethdev's link_speeds, which is not 0. Returns whether they changed. */
bool verbs_link_settings_choose(union verbs_link_settings *settings, uint32_t link_speeds);

#endif
