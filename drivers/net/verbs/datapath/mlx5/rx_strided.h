/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives on a multi-packet queue, which strided_rxq.h describes, in plain C. */

#ifndef VERBS_DATAPATH_MLX5_RX_STRIDED_H
#define VERBS_DATAPATH_MLX5_RX_STRIDED_H

#include "datapath/mlx5/strided_rxq.h"

uint16_t verbs_strided_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);

/* Takes up to `limit` packets, and posts nothing. Handles every kind of completion. */
uint16_t verbs_strided_rx_take(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets,
			       uint16_t limit);

/*
 * Consumes the strides of the next completion, and gives its frame to an mbuf that has its other
 * fields. False for a filler, for a frame that is dropped, and once the queue has failed.
 */
bool verbs_strided_place(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet,
			 uint32_t byte_count);

bool verbs_strided_rx_drain(struct verbs_queue *queue);

/* The completions that wait, counted up to `limit`. A few of them may be fillers. */
uint32_t verbs_strided_rx_waiting(const struct verbs_strided_rxq *rxq, uint32_t limit);
int verbs_strided_rx_descriptor_status(const struct verbs_strided_rxq *rxq, uint16_t offset);

#endif
