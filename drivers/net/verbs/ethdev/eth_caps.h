/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device offers to link=eth: its offloads, its RSS and its limits. */

#ifndef VERBS_ETHDEV_ETH_CAPS_H
#define VERBS_ETHDEV_ETH_CAPS_H

#include "device/port.h"

void verbs_eth_find_caps(const struct verbs_port *port, struct verbs_caps *caps);

#endif
