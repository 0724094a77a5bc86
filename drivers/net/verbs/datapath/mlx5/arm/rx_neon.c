/* SPDX-License-Identifier: BSD-3-Clause */

/* The NEON Rx burst. */

#include "datapath/mlx5/arm/rx_neon.h"
#include "datapath/mlx5/arm/bursts.h"

#include "datapath/mlx5/rx_vec.h"

uint16_t
verbs_mlx5_rx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_burst(queue, packets, limit);
}
