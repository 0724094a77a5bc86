/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives on a multi-packet queue, which strided_rxq.h describes. */

#ifndef VERBS_DATAPATH_MLX5_RX_STRIDED_H
#define VERBS_DATAPATH_MLX5_RX_STRIDED_H

#include "datapath/mlx5/strided_rxq.h"

uint16_t verbs_strided_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);
bool verbs_strided_rx_drain(struct verbs_queue *queue);

/* The completions that wait, counted up to `limit`. A few of them may be fillers. */
uint32_t verbs_strided_rx_waiting(const struct verbs_strided_rxq *rxq, uint32_t limit);
int verbs_strided_rx_descriptor_status(const struct verbs_strided_rxq *rxq, uint16_t offset);

#endif
