/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "datapath/verbs/tso_wrap.h"
#include "device/log.h"
#include "queue/txq.h"

#define HEADER_OFFSET                                                                              \
	(sizeof(struct mlx5_wqe_ctrl_seg) + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start))

static_assert(HEADER_OFFSET + VERBS_MAX_TSO_HEADER <= (VERBS_TSO_WRAP_NOPS + 1) * MLX5_SEND_WQE_BB,
	      "more NOPs may be needed");

int
verbs_tso_wrap_init(struct verbs_tso_wrap *wrap, struct ibv_qp *qp)
{
	struct mlx5dv_qp mapped = {0};
	struct mlx5dv_obj request = {.qp = {.in = qp, .out = &mapped}};
	int ret;

	if (!mlx5dv_is_supported(qp->context->device))
		return 0;
	ret = mlx5dv_init_obj(&request, MLX5DV_OBJ_QP);
	if (ret != 0)
		return verbs_negative(ret);
	wrap->qp = qp;
	wrap->dbrec = &mapped.dbrec[MLX5_SND_DBR];
	wrap->wqebbs = mapped.sq.wqe_cnt;
	return 0;
}

static int
post_nops(struct ibv_qp *qp, uint32_t count)
{
	struct ibv_qp_ex *builder = ibv_qp_to_qp_ex(qp);
	struct mlx5_wqe_ctrl_seg nop = {0};

	mlx5dv_set_ctrl_seg(&nop, 0, MLX5_OPCODE_NOP, 0, qp->qp_num, 0, 1, 0, 0);
	ibv_wr_start(builder);
	builder->wr_id = VERBS_TSO_WRAP_ID;
	builder->wr_flags = 0;
	for (uint32_t i = 0; i < count; i++)
		mlx5dv_wr_raw_wqe(mlx5dv_qp_ex_from_ibv_qp_ex(builder), &nop);
	return ibv_wr_complete(builder);
}

int
verbs_tso_wrap_avoid(const struct verbs_tso_wrap *wrap, uint32_t header_length)
{
	uint32_t to_end;

	if (wrap->qp == NULL)
		return 0;
	to_end = wrap->wqebbs - (rte_be_to_cpu_32(*wrap->dbrec) & (wrap->wqebbs - 1));
	if (HEADER_OFFSET + header_length <= to_end * MLX5_SEND_WQE_BB)
		return 0;
	return post_nops(wrap->qp, to_end);
}
