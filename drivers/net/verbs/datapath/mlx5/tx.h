/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain C Tx bursts. */

#ifndef VERBS_DATAPATH_MLX5_TX_H
#define VERBS_DATAPATH_MLX5_TX_H

#include <rte_mbuf.h>

uint16_t verbs_mlx5_tx_burst_send(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t verbs_mlx5_tx_burst_empw(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t verbs_mlx5_tx_burst_empw_inline(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
