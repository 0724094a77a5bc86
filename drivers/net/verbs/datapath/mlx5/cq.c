/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/cq.h"
#include "device/log.h"

int
verbs_cq_init(struct verbs_cq *cq, const struct verbs_ring_map *map, const char *port_name)
{
	if ((map->stride != 64 && map->stride != 128) || !rte_is_power_of_2(map->count)) {
		verbs_error(VERBS_LOG_QUEUE, port_name,
			    "the CQ has %u entries of %u bytes; set MLX5_CQE_SIZE to 64 or 128, or "
			    "unset it",
			    map->count, map->stride);
		return -ENOTSUP;
	}
	*cq = (struct verbs_cq){
		.entries = (uint8_t *)map->entries + map->stride - sizeof(struct verbs_cqe),
		.size = map->count,
		.log_size = rte_log2_u32(map->count),
		.stride = map->stride,
		.number = map->number,
		.dbrec = map->dbrec,
	};
	return 0;
}

static enum verbs_counter
classify_syndrome(uint8_t syndrome)
{
	switch (syndrome) {
	case MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR:
		return VERBS_ERROR_LOCAL_LENGTH;
	case MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR:
		return VERBS_ERROR_LOCAL_QP_OPERATION;
	case MLX5_CQE_SYNDROME_LOCAL_PROT_ERR:
		return VERBS_ERROR_LOCAL_PROTECTION;
	case MLX5_CQE_SYNDROME_WR_FLUSH_ERR:
		return VERBS_ERROR_FLUSH;
	case MLX5_CQE_SYNDROME_MW_BIND_ERR:
		return VERBS_ERROR_MEMORY_WINDOW;
	case MLX5_CQE_SYNDROME_BAD_RESP_ERR:
		return VERBS_ERROR_BAD_RESPONSE;
	case MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR:
		return VERBS_ERROR_LOCAL_ACCESS;
	case MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR:
		return VERBS_ERROR_REMOTE_INVALID;
	case MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR:
		return VERBS_ERROR_REMOTE_ACCESS;
	case MLX5_CQE_SYNDROME_REMOTE_OP_ERR:
		return VERBS_ERROR_REMOTE_OPERATION;
	case MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR:
		return VERBS_ERROR_TRANSPORT_RETRY;
	case MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR:
		return VERBS_ERROR_RNR_RETRY;
	case MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR:
		return VERBS_ERROR_ABORTED;
	default:
		return VERBS_ERROR_UNKNOWN_SYNDROME;
	}
}

static enum verbs_counter
classify(const struct mlx5_err_cqe *cqe)
{
	switch (verbs_cqe_opcode(cqe->op_own)) {
	case MLX5_CQE_REQ_ERR:
	case MLX5_CQE_RESP_ERR:
		return classify_syndrome(cqe->syndrome);
	case MLX5_CQE_REQ:
		return VERBS_OPCODE_REQ;
	case MLX5_CQE_RESP_WR_IMM:
		return VERBS_OPCODE_RESP_WR_IMM;
	case MLX5_CQE_RESP_SEND:
		return VERBS_OPCODE_RESP_SEND;
	case MLX5_CQE_RESP_SEND_IMM:
		return VERBS_OPCODE_RESP_SEND_IMM;
	case MLX5_CQE_RESP_SEND_INV:
		return VERBS_OPCODE_RESP_SEND_INV;
	case MLX5_CQE_RESIZE_CQ:
		return VERBS_OPCODE_RESIZE_CQ;
	case MLX5_CQE_NO_PACKET:
		return VERBS_OPCODE_NO_PACKET;
	case MLX5_CQE_SIG_ERR:
		return VERBS_OPCODE_SIG_ERR;
	default:
		return VERBS_OPCODE_UNKNOWN;
	}
}

struct verbs_failure
verbs_cqe_failure(const struct verbs_cqe *cqe)
{
	const struct mlx5_err_cqe *as_error = (const struct mlx5_err_cqe *)cqe;

	return (struct verbs_failure){
		.kind = classify(as_error),
		.vendor_syndrome = as_error->vendor_err_synd,
		.completion = cqe,
		.size = sizeof(*cqe),
	};
}
