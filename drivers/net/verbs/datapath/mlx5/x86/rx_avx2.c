/* SPDX-License-Identifier: BSD-3-Clause */

/* The AVX2 Rx burst. */

#include "datapath/mlx5/x86/rx_avx2.h"
#include "datapath/mlx5/x86/bursts.h"

#include "datapath/mlx5/rx_vec.h"

uint16_t
verbs_mlx5_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_burst(queue, packets, limit);
}
