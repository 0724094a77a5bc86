/* SPDX-License-Identifier: BSD-3-Clause */

/* The EEPROM of the module in the port's cage: a passive QSFP28 copper cable. */

#ifndef SIM_UVERBS_ETHTOOL_MODULE_H
#define SIM_UVERBS_ETHTOOL_MODULE_H

#include "uverbs/ethtool.h"

/* The handlers of ETHTOOL_GMODULEINFO and ETHTOOL_GMODULEEEPROM. */
int ethtool_module_get_info(const struct ethtool_target *target, void *data);
int ethtool_module_read(const struct ethtool_target *target, void *data);

#endif
