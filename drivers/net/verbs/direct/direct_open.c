/* SPDX-License-Identifier: BSD-3-Clause */

/* What a device offers to direct rings, and which of it the arguments let the port use. */

#include <unistd.h>

#include <rte_cpuflags.h>
#include <rte_malloc.h>
#include <rte_vect.h>

#include "direct_tx.h"

/* Rings and doorbell records come from DPDK's memory, where a secondary process finds them too. */
static void *
allocate_ring(size_t size, void *argument)
{
	const struct verbs_port *port = argument;
	unsigned int page = sysconf(_SC_PAGESIZE);
	void *ring = rte_zmalloc_socket("net_verbs ring", size, page, port->ring_socket)
			     ?: rte_zmalloc_socket("net_verbs ring", size, page, SOCKET_ID_ANY);

	if (ring == NULL && size != 0)
		errno = ENOMEM;
	return ring;
}

static void
free_ring(void *ring, void *argument __rte_unused)
{
	rte_free(ring);
}

int
verbs_direct_open(struct verbs_port *port)
{
	struct mlx5dv_ctx_allocators allocators = {allocate_ring, free_ring, port};

	if (!mlx5dv_is_supported(port->context->device))
		return VERBS_FAIL(port, device, ENOTSUP,
				  "%s is not driven by mlx5; rings=direct needs a ConnectX-4 or "
				  "later, so leave it out or use rings=verbs",
				  port->shared->location.device);
	return VERBS_TRY(port, device, "give libmlx5 an allocator",
			 mlx5dv_set_context_attr(port->context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS,
						 &allocators));
}

/* libmlx5 keeps the number to itself, but shows it in a WQE that it builds and never posts. */
static int
read_inline_header(struct ibv_qp *qp, uint16_t *length)
{
	static const uint8_t frame[RTE_ETHER_MIN_LEN];
	struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(qp);
	struct mlx5dv_qp mapped = {0};
	int error = mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {qp, &mapped}}, MLX5DV_OBJ_QP);
	const struct mlx5_wqe_eth_seg *ethernet = RTE_PTR_ADD(mapped.sq.buf, VERBS_UNIT);

	if (error != 0)
		return error;
	ibv_wr_start(builder);
	builder->wr_id = builder->wr_flags = 0;
	ibv_wr_send(builder);
	ibv_wr_set_sge(builder, 0, (uintptr_t)frame, sizeof(frame));
	*length = rte_be_to_cpu_16(ethernet->inline_hdr_sz);
	ibv_wr_abort(builder);
	return 0;
}

static int
probe_inline_header(struct verbs_port *port, uint16_t *length)
{
	struct verbs_slot trial = {0};
	int ret = verbs_cq_create(port, &trial, 1, false);
	struct ibv_qp_init_attr_ex attributes = {
		.send_cq = trial.cq,
		.recv_cq = trial.cq,
		.cap = {.max_send_wr = 1, .max_send_sge = 1},
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = port->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};

	if (ret != 0)
		return ret;
	trial.qp = ibv_create_qp_ex(port->context, &attributes);
	ret = trial.qp != NULL ? read_inline_header(trial.qp, length) : verbs_errno();
	verbs_slot_destroy(&trial);
	return VERBS_TRY(port, device, "create a raw-packet queue", ret);
}

/* Uses what is there unless told not to; what is asked for and missing is an error. */
static int
choose(const struct verbs_port *port, const char *key, uint32_t wish, const char *obstacle,
       bool *chosen)
{
	*chosen = obstacle == NULL && wish != 0;
	if (obstacle != NULL && wish == 1)
		return VERBS_FAIL(port, device, ENOTSUP,
				  "%s=1 is not possible, since %s; leave it out", key, obstacle);
	if (obstacle != NULL && wish == VERBS_AUTO)
		VERBS_LOG(port, device, NOTICE, "running with %s=0, since %s", key, obstacle);
	return 0;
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
#else
	return "the vector path is for x86";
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

int
verbs_direct_settle(struct verbs_port *port)
{
	struct mlx5dv_context device = {.comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION};
	const struct verbs_args *args = &port->shared->args;
	struct verbs_caps *caps = &port->shared->caps;
	int ret = VERBS_TRY(port, device, "query the device",
			    mlx5dv_query_device(port->context, &device));
	const char *cqe_obstacle = compression_obstacle(&device);
	const char *empw_obstacle = "the device has no eMPW";

	ret = ret ?: probe_inline_header(port, &caps->inline_header);
	if (args->inline_header != VERBS_AUTO)
		caps->inline_header = args->inline_header;
	if ((device.flags & MLX5DV_CONTEXT_FLAGS_ENHANCED_MPW) != 0)
		empw_obstacle = caps->inline_header != 0 ? "each WQE needs an inline header" : NULL;
	/* What fits in a WQE beside the largest TSO header and a tag. */
	caps->max_tx_segments = VERBS_MAX_WQE_UNITS - VERBS_HEADER_UNITS -
				VERBS_UNITS(VERBS_MAX_TSO_HEADER + RTE_VLAN_HLEN);
	ret = ret ?: choose(port, "vector", args->vector, vector_obstacle(), &caps->vector);
	ret = ret ?: choose(port, "compress", args->compress, cqe_obstacle, &caps->compression);
	return ret ?: choose(port, "empw", args->empw, empw_obstacle, &caps->empw);
}
