/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives the physical port the link_speeds of ethdev's configuration. */

#ifndef VERBS_ETHDEV_SPEEDS_H
#define VERBS_ETHDEV_SPEEDS_H

#include "device/link_settings.h"
#include "device/port.h"

/* What the interface had before the port changed it. */
struct verbs_saved_speeds {
	bool changed;
	union verbs_link_settings original;
};

/* At configuration. It changes nothing. */
int verbs_speeds_check(const struct verbs_port *port);

/* At start. RTE_ETH_LINK_SPEED_AUTONEG stands for the settings that the port found. */
int verbs_speeds_apply(const struct verbs_port *port, struct verbs_saved_speeds *saved);

int verbs_speeds_restore(const struct verbs_port *port, struct verbs_saved_speeds *saved);

#endif
