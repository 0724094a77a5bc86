/* SPDX-License-Identifier: BSD-3-Clause */

/* The bursts for arm64. */

#ifndef VERBS_DATAPATH_MLX5_ARM_BURSTS_H
#define VERBS_DATAPATH_MLX5_ARM_BURSTS_H

#include <rte_mbuf.h>

uint16_t verbs_mlx5_rx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t limit);
uint16_t verbs_mlx5_tx_burst_empw_neon(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
