/* SPDX-License-Identifier: BSD-3-Clause */

/* The bursts for x86. Only their own files are compiled with the instructions that they need. */

#ifndef VERBS_DATAPATH_MLX5_X86_BURSTS_H
#define VERBS_DATAPATH_MLX5_X86_BURSTS_H

#include <rte_mbuf.h>

uint16_t verbs_mlx5_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t limit);
uint16_t verbs_mlx5_tx_burst_empw_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
