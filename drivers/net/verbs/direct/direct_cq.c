/* SPDX-License-Identifier: BSD-3-Clause */

#include "direct_cq.h"

int
verbs_cq_create(struct verbs_port *port, struct verbs_slot *slot, uint32_t size, bool compress)
{
	/* libmlx5 adds one to the size. */
	struct ibv_cq_init_attr_ex usual = {
		.cqe = RTE_MAX(size - 1, 1U), .cq_context = slot, .channel = slot->channel};
	struct mlx5dv_cq_init_attr own = {
		.comp_mask = compress ? MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE : 0,
		.cqe_comp_res_format = MLX5DV_CQE_RES_FORMAT_HASH};

	slot->cq = ibv_cq_ex_to_cq(mlx5dv_create_cq(port->context, &usual, &own));
	return VERBS_NEED(port, queue, "create a completion queue", slot->cq != NULL);
}

int
verbs_cq_map(const struct verbs_port *port, struct ibv_cq *object, struct verbs_cq *cq)
{
	struct mlx5dv_cq mapped = {0};
	int error = mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {object, &mapped}}, MLX5DV_OBJ_CQ);

	if (error != 0)
		return VERBS_TRY(port, queue, "map a completion queue", error);
	if ((mapped.cqe_size != 64 && mapped.cqe_size != 128) || !rte_is_power_of_2(mapped.cqe_cnt))
		return VERBS_FAIL(port, queue, ENOTSUP,
				  "the CQ has %u entries of %u bytes; set MLX5_CQE_SIZE to 64 or "
				  "128, or unset it",
				  mapped.cqe_cnt, mapped.cqe_size);
	if (mapped.dbrec[0] != 0)
		return VERBS_FAIL(
			port, queue, EBUSY,
			"the CQ has already been polled through libibverbs; map only a new one");
	*cq = (struct verbs_cq){.size = mapped.cqe_cnt,
				.stride = mapped.cqe_size,
				.number = mapped.cqn,
				.record = mapped.dbrec};
	cq->entries = (uint8_t *)mapped.buf + mapped.cqe_size - sizeof(struct verbs_cqe);
	return 0;
}

static const uint8_t by_syndrome[UINT8_MAX + 1] = {
	[MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR] = VERBS_ERROR_LOCAL_LENGTH,
	[MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR] = VERBS_ERROR_LOCAL_QP_OPERATION,
	[MLX5_CQE_SYNDROME_LOCAL_PROT_ERR] = VERBS_ERROR_LOCAL_PROTECTION,
	[MLX5_CQE_SYNDROME_WR_FLUSH_ERR] = VERBS_ERROR_FLUSH,
	[MLX5_CQE_SYNDROME_MW_BIND_ERR] = VERBS_ERROR_MEMORY_WINDOW,
	[MLX5_CQE_SYNDROME_BAD_RESP_ERR] = VERBS_ERROR_BAD_RESPONSE,
	[MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR] = VERBS_ERROR_LOCAL_ACCESS,
	[MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] = VERBS_ERROR_REMOTE_INVALID,
	[MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR] = VERBS_ERROR_REMOTE_ACCESS,
	[MLX5_CQE_SYNDROME_REMOTE_OP_ERR] = VERBS_ERROR_REMOTE_OPERATION,
	[MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = VERBS_ERROR_TRANSPORT_RETRY,
	[MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR] = VERBS_ERROR_RNR_RETRY,
	[MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR] = VERBS_ERROR_ABORTED,
};

static const uint8_t by_opcode[MLX5_CQE_INVALID + 1] = {
	[MLX5_CQE_REQ] = VERBS_OPCODE_REQ,
	[MLX5_CQE_RESP_WR_IMM] = VERBS_OPCODE_RESP_WR_IMM,
	[MLX5_CQE_RESP_SEND] = VERBS_OPCODE_RESP_SEND,
	[MLX5_CQE_RESP_SEND_IMM] = VERBS_OPCODE_RESP_SEND_IMM,
	[MLX5_CQE_RESP_SEND_INV] = VERBS_OPCODE_RESP_SEND_INV,
	[MLX5_CQE_RESIZE_CQ] = VERBS_OPCODE_RESIZE_CQ,
	[MLX5_CQE_NO_PACKET] = VERBS_OPCODE_NO_PACKET,
	[MLX5_CQE_SIG_ERR] = VERBS_OPCODE_SIG_ERR,
};

enum verbs_counter
verbs_cqe_classify(const struct verbs_cqe *cqe)
{
	uint8_t opcode = VERBS_CQE_OPCODE(cqe->op_own);

	if (opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR)
		return by_syndrome[VERBS_CQE_ERROR(cqe)->syndrome] ?: VERBS_ERROR_UNKNOWN_SYNDROME;
	return by_opcode[opcode] ?: VERBS_OPCODE_UNKNOWN;
}
