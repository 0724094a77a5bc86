/* SPDX-License-Identifier: BSD-3-Clause */

/* What is measured. doc/performance.md explains each cell. */

#include "bench.h"

/* Asked for fewer than four packets, net_mlx5's vector path reads no new CQE. */
#define MLX5_SCALAR ",rx_vec_en=0"
/* From eight queues on, a driver may inline by itself, which only a card rewards. */
#define NO_INLINING                                                                                \
	{                                                                                          \
		[NET_VERBS] = ",tx_inline=0", [NET_MLX5] = ",txqs_min_inline=128"                  \
	}

/* net_mlx5 has the next few only on DevX queues, or is at its best there. */
#define MLX5_DEVX ",dv_flow_en=1"
#define MLX5_MPRQ MLX5_DEVX ",mprq_en=1,rxqs_min_mprq=1"

const struct cell cells[] = {
	{.name = "plain", .headline = true, .burst = 32, .mix = CQE_PLAIN},
	{.name = "sessions", .headline = true, .burst = 32, .mix = CQE_SESSIONS},
	{.name = "mixed", .headline = true, .burst = 32, .mix = CQE_MIXED},
	{.name = "queues-8", .burst = 32, .extra_queues = 7, .devargs = NO_INLINING},
	{.name = "queues-8-inline", .burst = 32, .extra_queues = 7},
	{.name = "queues-80", .burst = 32, .extra_queues = 79, .devargs = NO_INLINING},

	{.name = "no-read", .burst = 32, .application = APP_NO_READ},
	{
		.name = "no-read-tuned",
		.burst = 32,
		.application = APP_NO_READ,
		.devargs[NET_VERBS] = ",prefetch=0",
	},
	{.name = "no-read-plain", .burst = 32, .application = APP_NO_READ, .mix = CQE_PLAIN},
	{
		.name = "no-read-8",
		.burst = 32,
		.application = APP_NO_READ,
		.extra_queues = 7,
		.devargs = NO_INLINING,
	},
	{.name = "prefetching", .burst = 32, .application = APP_PREFETCHING},
	{
		.name = "prefetching-8",
		.burst = 32,
		.application = APP_PREFETCHING,
		.extra_queues = 7,
		.devargs = NO_INLINING,
	},
	{.name = "queue-count", .burst = 32, .application = APP_COUNTING, .mix = CQE_PLAIN},

	{.name = "size-mixed", .burst = 32, .sizes = SIZE_MIXED},
	{.name = "size-1518", .burst = 32, .sizes = SIZE_1518},
	{
		.name = "jumbo",
		.burst = 32,
		.sizes = SIZE_JUMBO,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
		.no_fast_free = true,
	},

	{.name = "enhanced",
	 .burst = 32,
	 .on_cx7 = true,
	 .devargs[NET_VERBS] = ",compress=enhanced"},
	{
		.name = "enhanced-mixed",
		.burst = 32,
		.mix = CQE_MIXED,
		.on_cx7 = true,
		.devargs[NET_VERBS] = ",compress=enhanced",
	},
	{
		.name = "enhanced-8",
		.burst = 32,
		.extra_queues = 7,
		.on_cx7 = true,
		.devargs = {[NET_VERBS] = ",compress=enhanced,tx_inline=0",
			    [NET_MLX5] = ",txqs_min_inline=128"},
	},
	{
		.name = "mini-mark",
		.burst = 32,
		.mark = true,
		.no_hash = true,
		.devargs = {[NET_VERBS] = ",mini_cqe=mark",
			    [NET_MLX5] = MLX5_DEVX ",rxq_cqe_comp_en=2"},
	},
	{
		.name = "mini-headers",
		.burst = 32,
		.protocols = UDP_AND_TCP,
		.no_hash = true,
		.devargs = {[NET_VERBS] = ",mini_cqe=headers",
			    [NET_MLX5] = MLX5_DEVX ",rxq_cqe_comp_en=4"},
	},
	/* With multi-packet queues, net_mlx5 does not offer fast free. */
	{
		.name = "mprq",
		.burst = 32,
		.no_fast_free = true,
		.devargs = {[NET_VERBS] = ",mprq=1", [NET_MLX5] = MLX5_MPRQ},
	},
	{
		.name = "mprq-1518",
		.burst = 32,
		.sizes = SIZE_1518,
		.no_fast_free = true,
		.devargs = {[NET_VERBS] = ",mprq=1", [NET_MLX5] = MLX5_MPRQ},
	},
	{
		.name = "lro",
		.burst = 32,
		.sizes = SIZE_JUMBO,
		.protocols = TCP_SEGMENTS,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TCP_LRO,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
		.no_fast_free = true,
		.devargs[NET_MLX5] = MLX5_DEVX,
	},

	{.name = "burst-1", .burst = 1, .mix = CQE_PLAIN, .devargs[NET_MLX5] = MLX5_SCALAR},
	{.name = "burst-4", .burst = 4, .mix = CQE_PLAIN},
	{
		.name = "scalar",
		.burst = 32,
		.devargs = {[NET_VERBS] = ",vector=0", [NET_MLX5] = MLX5_SCALAR},
	},
	{
		.name = "mark-timestamp",
		.burst = 32,
		.mark = true,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP,
	},
	{
		.name = "tx-inline",
		.burst = 32,
		.devargs = {[NET_VERBS] = ",tx_inline=128", [NET_MLX5] = ",txqs_min_inline=0"},
	},

	{.name = "tx-1", .burst = 1, .timing = TIME_TX, .devargs[NET_MLX5] = MLX5_SCALAR},
	{.name = "tx-4", .burst = 4, .timing = TIME_TX},
	{.name = "tx-scalar", .burst = 32, .timing = TIME_TX, .devargs[NET_VERBS] = ",vector=0"},
	{.name = "tx-8-pools",
	 .burst = 32,
	 .timing = TIME_TX,
	 .extra_pools = 7,
	 .no_fast_free = true},
	{.name = "tx-9-pools",
	 .burst = 32,
	 .timing = TIME_TX,
	 .extra_pools = 8,
	 .no_fast_free = true},
	{.name = "empty-poll", .burst = 32, .mix = CQE_NONE},

	{
		.name = "tx-checksum",
		.burst = 32,
		.timing = TIME_NOTHING,
		.tx_offloads = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM,
	},
	{
		.name = "scatter-unused",
		.burst = 32,
		.timing = TIME_NOTHING,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
	},
	{.name = "no-fast-free", .burst = 32, .timing = TIME_NOTHING, .no_fast_free = true},

	{.name = NULL},
};
