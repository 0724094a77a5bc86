/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_ETHDEV_TUNNEL_PORTS_H
#define VERBS_ETHDEV_TUNNEL_PORTS_H

#include "device/compat.h"

/* ethdev's udp_tunnel_port_add and udp_tunnel_port_del. */
int verbs_udp_tunnel_port_confirm(struct rte_eth_dev *dev, struct rte_eth_udp_tunnel *tunnel);

#endif
