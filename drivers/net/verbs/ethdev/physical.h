/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations on the physical port. They go through ethtool, on the kernel's interface. */

#ifndef VERBS_ETHDEV_PHYSICAL_H
#define VERBS_ETHDEV_PHYSICAL_H

#include "device/port.h"

int verbs_flow_ctrl_get(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf);
int verbs_flow_ctrl_set(struct rte_eth_dev *dev, struct rte_eth_fc_conf *conf);

int verbs_get_module_info(struct rte_eth_dev *dev, struct rte_eth_dev_module_info *info);
int verbs_get_module_eeprom(struct rte_eth_dev *dev, struct rte_dev_eeprom_info *info);

int verbs_fec_get_capability(struct rte_eth_dev *dev, struct rte_eth_fec_capa *list,
			     unsigned int room);
int verbs_fec_get(struct rte_eth_dev *dev, uint32_t *mode);
int verbs_fec_set(struct rte_eth_dev *dev, uint32_t modes);

/* Logs why ethtool failed to do `what` on this interface. Returns the negative errno for ethdev. */
int verbs_ethtool_failed(const struct verbs_port *port, const char *interface, const char *what,
			 int error);

#endif
