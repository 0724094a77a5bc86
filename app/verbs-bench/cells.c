/* SPDX-License-Identifier: BSD-3-Clause */

/* What is measured. doc/performance.md explains each cell. */

#include "bench.h"

const struct cell cells[] = {
	{"plain", .headline = true, .burst = 32, .mix = CQE_PLAIN},
	{"sessions", .headline = true, .burst = 32, .mix = CQE_SESSIONS},
	{"mixed", .headline = true, .burst = 32, .mix = CQE_MIXED},

	{"size-mixed", .burst = 32, .sizes = SIZE_MIXED},
	{"size-1518", .burst = 32, .sizes = SIZE_1518},

	/* Asked for fewer than four packets, net_mlx5's vector path reads no new CQE. */
	{"burst-1", .burst = 1, .devargs[NET_MLX5] = ",rx_vec_en=0"},
	{"burst-4", .burst = 4},
	{"burst-64", .burst = 64},
	{"empty-poll", .burst = 32, .mix = CQE_NONE},

	{"mark-timestamp", .burst = 32, .mark = true, .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP},
	{"scatter", .burst = 32, .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER},
	{"tx-checksum", .burst = 32,
	 .tx_offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM},
	{"no-fast-free", .burst = 32, .no_fast_free = true},
	{"two-pools", .burst = 32, .no_fast_free = true, .two_pools = true},
	{"tx-inline", .burst = 32,
	 .devargs = {[NET_VERBS] = ",tx_inline=128", [NET_MLX5] = ",txqs_min_inline=0"}},

	/* From eight queues on, net_mlx5 would inline by itself. */
	{"queues-8", .burst = 32, .extra_queues = 7, .devargs[NET_MLX5] = ",txqs_min_inline=128"},
	{"queues-80", .burst = 32, .extra_queues = 79, .devargs[NET_MLX5] = ",txqs_min_inline=128"},

	{"scalar", .burst = 32,
	 .devargs = {[NET_VERBS] = ",vector=0", [NET_MLX5] = ",rx_vec_en=0"}},

	{.name = NULL},
};
