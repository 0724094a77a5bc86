/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The hardware's counters among those of `ethtool -S`, under mlx5_core's names (core/en_stats.c).
 */

#ifndef SIM_UVERBS_ETHTOOL_STATS_H
#define SIM_UVERBS_ETHTOOL_STATS_H

#include "uverbs/ethtool.h"

uint32_t ethtool_stats_count(void);

/* The handlers of ETHTOOL_GSSET_INFO, ETHTOOL_GSTRINGS and ETHTOOL_GSTATS. */
int ethtool_stats_get_sets(const struct ethtool_target *target, void *data);
int ethtool_stats_get_names(const struct ethtool_target *target, void *data);
int ethtool_stats_get(const struct ethtool_target *target, void *data);

#endif
