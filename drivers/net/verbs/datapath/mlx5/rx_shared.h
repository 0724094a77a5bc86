/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives on a shared Rx queue: a burst on any member brings the frames of all. */

#ifndef VERBS_DATAPATH_MLX5_RX_SHARED_H
#define VERBS_DATAPATH_MLX5_RX_SHARED_H

#include "datapath/mlx5/shared_group.h"
#include "datapath/mlx5/shared_ring.h"

struct verbs_member_rxq {
	struct verbs_mlx5_rxq mlx5; /* of which only `base` is used */
	struct verbs_shared_group *group;
	struct verbs_shared_ring *shared; /* NULL until it has had an object */
};

extern const struct verbs_path_ops verbs_shared_rx_ops;

uint16_t verbs_shared_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);

/* For counting descriptors: the ring, or the member itself, which has none, unless it runs. */
const struct verbs_mlx5_rxq *verbs_shared_rx_ring_of(const struct verbs_queue *queue);

#endif
