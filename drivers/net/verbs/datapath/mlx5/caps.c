/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_cpuflags.h>
#include <rte_vect.h>

#include "datapath/mlx5/caps.h"
#include "datapath/mlx5/prm.h"
#include "datapath/mlx5/tuning.h"
#include "device/destroy.h"
#include "device/log.h"
#include "queue/txq.h"

#ifdef VERBS_HAVE_NEON
#define VECTOR_WIDTH RTE_VECT_SIMD_128
#else
#define VECTOR_WIDTH RTE_VECT_SIMD_256
#endif

/* libmlx5 keeps the number to itself, but shows it in a WQE that it builds and never posts. */
static int
read_inline_header(struct ibv_qp *qp, uint16_t *length)
{
	static const uint8_t frame[RTE_ETHER_MIN_LEN];
	struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(qp);
	struct mlx5dv_qp mapped = {0};
	struct mlx5dv_obj request = {.qp = {.in = qp, .out = &mapped}};
	const struct mlx5_wqe_eth_seg *ethernet;
	int ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_QP);

	if (ret != 0)
		return verbs_negative(ret);
	ibv_wr_start(builder);
	builder->wr_id = 0;
	builder->wr_flags = 0;
	ibv_wr_send(builder);
	ibv_wr_set_sge(builder, 0, (uintptr_t)frame, sizeof(frame));
	ethernet = RTE_PTR_ADD(mapped.sq.buf, VERBS_DS_SIZE);
	*length = rte_be_to_cpu_16(ethernet->inline_hdr_sz);
	ibv_wr_abort(builder);
	return 0;
}

/* How many bytes of each frame the device wants in its WQE. */
static int
probe_inline_header(struct verbs_port *port, uint16_t *length)
{
	const struct verbs_device *device = port->device;
	const struct verbs_cq_attr cq_attr = {.size = 1, .owner = port};
	struct ibv_cq *cq = device->ops->create_cq(device, &cq_attr);
	struct ibv_qp_init_attr_ex qp_attr = {
		.qp_context = port,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {.max_send_wr = 1, .max_send_sge = 1},
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = device->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};
	struct ibv_qp *qp;
	int ret;

	if (cq == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a completion queue",
				    verbs_errno());
	qp = ibv_create_qp_ex(device->context, &qp_attr);
	if (qp != NULL)
		ret = read_inline_header(qp, length);
	else
		ret = verbs_errno();
	verbs_destroy_qp(&qp);
	verbs_destroy_cq(&cq);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "create a raw-packet queue", ret);
	return 0;
}

/*
 * Uses a feature unless the argument says 0 or there is an obstacle. An argument that asks for
 * what cannot be had is an error.
 */
static int
choose(const struct verbs_port *port, const char *key, uint32_t wish, const char *obstacle,
       bool *chosen)
{
	*chosen = obstacle == NULL && wish != 0;
	if (obstacle == NULL || wish == 0)
		return 0;
	if (wish == VERBS_AUTO) {
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, port->name,
			  "running with %s=0, since %s", key, obstacle);
		return 0;
	}
	verbs_error(VERBS_LOG_DEVICE, port->name, "%s=1 is not possible, since %s; leave it out",
		    key, obstacle);
	return -ENOTSUP;
}

static const char *
vector_obstacle(void)
{
#ifdef VERBS_HAVE_AVX2
	if (rte_cpu_get_flag_enabled(RTE_CPUFLAG_AVX2) != 1 ||
	    rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) != 1)
		return "the CPU has no AVX2";
	if (rte_vect_get_max_simd_bitwidth() < RTE_VECT_SIMD_256)
		return "--force-max-simd-bitwidth is under 256";
	return NULL;
#elif defined(VERBS_HAVE_NEON)
	/* DPDK for arm64 does not start on a CPU without NEON. */
	if (rte_vect_get_max_simd_bitwidth() < RTE_VECT_SIMD_128)
		return "--force-max-simd-bitwidth is under 128";
	return NULL;
#else
	return "the vector paths are for x86-64 and arm64";
#endif
}

static const char *
compression_obstacle(const struct mlx5dv_context *device)
{
	const char *cqe_size = getenv("MLX5_CQE_SIZE"); /* libmlx5's, which net_mlx5 may set */

	if (device->cqe_comp_caps.max_num == 0 ||
	    (device->cqe_comp_caps.supported_format & MLX5DV_CQE_RES_FORMAT_HASH) == 0)
		return "the device does not compress CQEs";
	if (cqe_size != NULL && strtol(cqe_size, NULL, 10) == 128 &&
	    (device->flags & MLX5DV_CONTEXT_FLAGS_CQE_128B_COMP) == 0)
		return "the device does not compress 128-byte CQEs";
	return NULL;
}

static const char *
empw_obstacle(const struct mlx5dv_context *device, const struct verbs_caps *caps)
{
	if ((device->flags & MLX5DV_CONTEXT_FLAGS_ENHANCED_MPW) == 0)
		return "the device has no eMPW";
	if (caps->inline_header != 0)
		return "each WQE needs an inline header";
	return NULL;
}

static int
settle_strides(struct verbs_port *port, const struct mlx5dv_striding_rq_caps *device)
{
	const struct verbs_args *args = &port->shared->args;
	const char *obstacle = NULL;
	bool chosen;
	int ret;

	/* Only a device with RSS receives on WQs. */
	if (!ibv_is_qpt_supported(device->supported_qpts, IBV_QPT_RAW_PACKET) ||
	    port->shared->caps.rss_types == 0)
		obstacle = "the device has no multi-packet queues";
	else if (args->mini_cqe == VERBS_MINI_MARK)
		obstacle = "mini_cqe=mark puts the mark where the count of strides would be";
	ret = choose(port, "mprq", args->mprq, obstacle, &chosen);
	if (chosen)
		port->shared->caps.strides = (struct verbs_stride_caps){
			.min_log_strides = device->min_single_wqe_log_num_of_strides,
			.max_log_strides = device->max_single_wqe_log_num_of_strides,
			.min_log_size = device->min_single_stride_log_num_of_bytes,
			.max_log_size = device->max_single_stride_log_num_of_bytes,
		};
	return ret;
}

int
verbs_mlx5_settle_caps(struct verbs_port *port)
{
	struct mlx5dv_context device = {
		.comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION | MLX5DV_CONTEXT_MASK_STRIDING_RQ,
	};
	const struct verbs_args *args = &port->shared->args;
	struct verbs_caps *caps = &port->shared->caps;
	bool vector;
	int ret;

	ret = mlx5dv_query_device(port->device->context, &device);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "query the device", ret);
	ret = probe_inline_header(port, &caps->inline_header);
	if (ret != 0)
		return ret;
	if (args->inline_header != VERBS_AUTO)
		caps->inline_header = args->inline_header;
	/* What fits in a WQE beside the largest TSO header and a tag. */
	caps->max_tx_segments = VERBS_MAX_WQE_DS - VERBS_WQE_HEADER_DS -
				verbs_ds_for(VERBS_MAX_TSO_HEADER + RTE_VLAN_HLEN);

	ret = verbs_mlx5_settle_tuning(port);
	if (ret != 0)
		return ret;
	ret = choose(port, "vector", args->vector, vector_obstacle(), &vector);
	if (ret != 0)
		return ret;
	if (vector)
		caps->simd_width = VECTOR_WIDTH;
	ret = choose(port, "compress", args->compress, compression_obstacle(&device),
		     &caps->compression);
	if (ret != 0)
		return ret;
	ret = settle_strides(port, &device.striding_rq_caps);
	if (ret != 0)
		return ret;
	return choose(port, "empw", args->empw, empw_obstacle(&device, caps), &caps->empw);
}
