/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_vect.h>

#include "datapath/mlx5/arm/bursts.h"
#include "datapath/mlx5/caps.h"
#include "datapath/mlx5/paths.h"
#include "datapath/mlx5/ptype_table.h"
#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/rx_shared.h"
#include "datapath/mlx5/rx_strided.h"
#include "datapath/mlx5/tuning.h"
#include "datapath/mlx5/tx.h"
#include "datapath/mlx5/tx_complete.h"
#include "datapath/mlx5/tx_time.h"
#include "datapath/mlx5/x86/bursts.h"
#include "obj/hairpin.h"

#define RX_OFFLOADS                                                                                \
	(RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_RSS_HASH |  \
	 RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_VLAN_FILTER |                           \
	 RTE_ETH_RX_OFFLOAD_VLAN_STRIP | RTE_ETH_RX_OFFLOAD_KEEP_CRC |                             \
	 RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT | RTE_ETH_RX_OFFLOAD_TCP_LRO)

#define TX_OFFLOADS                                                                                \
	(RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE |                       \
	 RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |                          \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |                             \
	 RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_TSO |                        \
	 RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO |                       \
	 VERBS_OTHER_TUNNEL_TSO | RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP)

static const struct verbs_path_ops rx_ops = {
	.configure = verbs_mlx5_rx_configure,
	.size_obj = verbs_mlx5_rx_size_obj,
	.attach = verbs_mlx5_rx_attach,
	.start = verbs_mlx5_rx_refill,
	.drain = verbs_mlx5_rx_drain,
	.reclaim = verbs_mlx5_rx_reclaim,
	.describe = verbs_mlx5_rx_describe,
	.arm = verbs_mlx5_rx_arm,
	.monitor = verbs_mlx5_rx_monitor,
	.rx_queue_count = verbs_mlx5_rx_queue_count,
	.rx_descriptor_status = verbs_mlx5_rx_descriptor_status,
};

#ifdef VERBS_HAVE_AVX2
static const struct verbs_path rx_avx2 = {
	.name = "Vector AVX2",
	.offloads = RX_OFFLOADS,
	.simd_width = RTE_VECT_SIMD_256,
	.queue_size = sizeof(struct verbs_mlx5_rxq),
	.burst = verbs_mlx5_rx_burst_avx2,
	.ops = &rx_ops,
};
#endif

#ifdef VERBS_HAVE_NEON
static const struct verbs_path rx_neon = {
	.name = "Vector NEON",
	.offloads = RX_OFFLOADS,
	.simd_width = RTE_VECT_SIMD_128,
	.queue_size = sizeof(struct verbs_mlx5_rxq),
	.burst = verbs_mlx5_rx_burst_neon,
	.ops = &rx_ops,
};
#endif

static const struct verbs_path rx_scalar = {
	.name = "Scalar",
	.offloads = RX_OFFLOADS,
	.queue_size = sizeof(struct verbs_mlx5_rxq),
	.burst = verbs_mlx5_rx_burst,
	.ops = &rx_ops,
};

static const struct verbs_path_ops rx_strided_ops = {
	.configure = verbs_strided_configure,
	.release = verbs_strided_release,
	.size_obj = verbs_strided_size_obj,
	.attach = verbs_strided_attach,
	.start = verbs_strided_post,
	.drain = verbs_strided_rx_drain,
	.reclaim = verbs_strided_reclaim,
	.describe = verbs_strided_describe,
	.arm = verbs_mlx5_rx_arm,
	.monitor = verbs_mlx5_rx_monitor,
};

#ifdef VERBS_HAVE_AVX2
static const struct verbs_path rx_strided_avx2 = {
	.name = "Vector AVX2",
	.kind = VERBS_STRIDED_QUEUE,
	.simd_width = RTE_VECT_SIMD_256,
	.queue_size = sizeof(struct verbs_strided_rxq),
	.burst = verbs_mlx5_rx_burst_avx2,
	.ops = &rx_strided_ops,
};
#endif

#ifdef VERBS_HAVE_NEON
static const struct verbs_path rx_strided_neon = {
	.name = "Vector NEON",
	.kind = VERBS_STRIDED_QUEUE,
	.simd_width = RTE_VECT_SIMD_128,
	.queue_size = sizeof(struct verbs_strided_rxq),
	.burst = verbs_mlx5_rx_burst_neon,
	.ops = &rx_strided_ops,
};
#endif

static const struct verbs_path rx_strided = {
	.name = "Scalar",
	.kind = VERBS_STRIDED_QUEUE,
	.queue_size = sizeof(struct verbs_strided_rxq),
	.burst = verbs_strided_rx_burst,
	.ops = &rx_strided_ops,
};

static const struct verbs_path rx_shared = {
	.name = "Scalar, shared",
	.kind = VERBS_SHARED_QUEUE,
	.queue_size = sizeof(struct verbs_member_rxq),
	.burst = verbs_shared_rx_burst,
	.ops = &verbs_shared_rx_ops,
	.obj_ops = &verbs_member_obj_ops,
};

static const struct verbs_path_ops no_ops;

static const struct verbs_path rx_hairpin = {
	.name = "Hairpin",
	.kind = VERBS_HAIRPIN_QUEUE,
	.queue_size = sizeof(struct verbs_mlx5_rxq),
	.ops = &no_ops,
	.obj_ops = &verbs_hairpin_obj_ops,
};

static const struct verbs_path *const rx_paths[] = {
#ifdef VERBS_HAVE_AVX2
	&rx_avx2,   &rx_strided_avx2,
#endif
#ifdef VERBS_HAVE_NEON
	&rx_neon,   &rx_strided_neon,
#endif
	&rx_scalar, &rx_strided,      &rx_shared, &rx_hairpin, NULL,
};

static const struct verbs_path_ops tx_ops = {
	.set_up = verbs_mlx5_tx_set_up,
	.size_obj = verbs_mlx5_tx_size_obj,
	.attach = verbs_mlx5_tx_attach,
	.start = verbs_mlx5_tx_start,
	.drain = verbs_txq_drain,
	.reclaim = verbs_txq_reclaim,
	.describe = verbs_mlx5_tx_describe,
	.poll = verbs_mlx5_tx_poll,
	.request_completion = verbs_mlx5_tx_request_completion,
	.take_stamp = verbs_tx_take_stamp,
};

static bool
has_empw(const struct verbs_port_shared *shared)
{
	return shared->caps.empw;
}

static bool
has_empw_and_inlines(const struct verbs_port_shared *shared)
{
	return shared->caps.empw && shared->caps.tx_inline != 0;
}

static bool
needs_inline_header(const struct verbs_port_shared *shared)
{
	return shared->caps.inline_header != 0;
}

static const struct verbs_path tx_empw_inline = {
	.name = "Enhanced MPW, inline",
	.offloads = TX_OFFLOADS,
	.suits = has_empw_and_inlines,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.spare_mbufs = VERBS_TX_SPARE_PLACES,
	.burst = verbs_mlx5_tx_burst_empw_inline,
	.ops = &tx_ops,
};

#ifdef VERBS_HAVE_AVX2
static const struct verbs_path tx_empw_avx2 = {
	.name = "Enhanced MPW, AVX2",
	.offloads = TX_OFFLOADS,
	.simd_width = RTE_VECT_SIMD_256,
	.suits = has_empw,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.spare_mbufs = VERBS_TX_SPARE_PLACES,
	.burst = verbs_mlx5_tx_burst_empw_avx2,
	.ops = &tx_ops,
};
#endif

#ifdef VERBS_HAVE_NEON
static const struct verbs_path tx_empw_neon = {
	.name = "Enhanced MPW, NEON",
	.offloads = TX_OFFLOADS,
	.simd_width = RTE_VECT_SIMD_128,
	.suits = has_empw,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.spare_mbufs = VERBS_TX_SPARE_PLACES,
	.burst = verbs_mlx5_tx_burst_empw_neon,
	.ops = &tx_ops,
};
#endif

static const struct verbs_path tx_empw = {
	.name = "Enhanced MPW",
	.offloads = TX_OFFLOADS,
	.suits = has_empw,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.spare_mbufs = VERBS_TX_SPARE_PLACES,
	.burst = verbs_mlx5_tx_burst_empw,
	.ops = &tx_ops,
};

static const struct verbs_path tx_send_inline_header = {
	.name = "Send, inline header",
	.offloads = TX_OFFLOADS,
	.suits = needs_inline_header,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.burst = verbs_mlx5_tx_burst_send,
	.ops = &tx_ops,
};

static const struct verbs_path tx_send = {
	.name = "Send",
	.offloads = TX_OFFLOADS,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.burst = verbs_mlx5_tx_burst_send,
	.ops = &tx_ops,
};

static const struct verbs_path tx_hairpin = {
	.name = "Hairpin",
	.kind = VERBS_HAIRPIN_QUEUE,
	.queue_size = sizeof(struct verbs_mlx5_txq),
	.ops = &no_ops,
	.obj_ops = &verbs_hairpin_obj_ops,
};

static const struct verbs_path *const tx_paths[] = {
	&tx_empw_inline,
#ifdef VERBS_HAVE_AVX2
	&tx_empw_avx2,
#endif
#ifdef VERBS_HAVE_NEON
	&tx_empw_neon,
#endif
	&tx_empw,	 &tx_send_inline_header,
	&tx_send, /* suits any port */
	&tx_hairpin,	 NULL,
};

const struct verbs_datapath verbs_mlx5_datapath = {
	.tunable = true,
	.settle_caps = verbs_mlx5_settle_caps,
	.configure = verbs_mlx5_choose_inlining,
	.init = verbs_ptype_table_init,
	.paths[VERBS_RX] = rx_paths,
	.paths[VERBS_TX] = tx_paths,
};
