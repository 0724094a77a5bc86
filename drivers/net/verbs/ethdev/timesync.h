/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations for PTP (IEEE 1588), and for reading the clock. */

#ifndef VERBS_ETHDEV_TIMESYNC_H
#define VERBS_ETHDEV_TIMESYNC_H

#include "device/port.h"

int verbs_read_clock(struct rte_eth_dev *dev, uint64_t *stamp);

int verbs_timesync_enable(struct rte_eth_dev *dev);
int verbs_timesync_disable(struct rte_eth_dev *dev);
int verbs_timesync_read_rx_timestamp(struct rte_eth_dev *dev, struct timespec *time,
				     uint32_t flags);
int verbs_timesync_read_tx_timestamp(struct rte_eth_dev *dev, struct timespec *time);

int verbs_timesync_read_time(struct rte_eth_dev *dev, struct timespec *time);
int verbs_timesync_write_time(struct rte_eth_dev *dev, const struct timespec *time);
int verbs_timesync_adjust_time(struct rte_eth_dev *dev, int64_t ns);
int verbs_timesync_adjust_freq(struct rte_eth_dev *dev, int64_t scaled_ppm);

#endif
