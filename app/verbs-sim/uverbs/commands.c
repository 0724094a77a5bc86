/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdio.h>

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "device/violation.h"
#include "uverbs/anchor.h"
#include "uverbs/commands.h"
#include "uverbs/context.h"
#include "uverbs/counters.h"
#include "uverbs/cq.h"
#include "uverbs/devx.h"
#include "uverbs/flow.h"
#include "uverbs/flow_action.h"
#include "uverbs/gid.h"
#include "uverbs/matcher.h"
#include "uverbs/mr.h"
#include "uverbs/qp.h"
#include "uverbs/query.h"
#include "uverbs/srq.h"
#include "uverbs/ud.h"
#include "uverbs/wq.h"

/* In any other mode a port stands for nothing in the embedded switch. */
static int
admit_in_switchdev_mode(const struct request *request)
{
	if (card_is_switchdev(request->nic->card))
		return 0;
	return command_refuse_method(request->nic, UVERBS_OBJECT_DEVICE, MLX5_IB_METHOD_QUERY_PORT);
}

static const struct command methods[] = {
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_GET_CONTEXT,
		.call = CALL_GET_CONTEXT,
		.handler = get_context,
		.admit = admit_context,
	},
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_QUERY_CONTEXT,
		.call = CALL_QUERY_CONTEXT,
		.handler = query_context,
	},
	{
		.object = UVERBS_OBJECT_ASYNC_EVENT,
		.id = UVERBS_METHOD_ASYNC_EVENT_ALLOC,
		.call = CALL_ALLOC_ASYNC_FD,
		.handler = alloc_async_fd,
	},
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_QUERY_PORT,
		.call = CALL_QUERY_PORT,
		.handler = query_port,
	},
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = MLX5_IB_METHOD_QUERY_PORT,
		.call = CALL_QUERY_PORT,
		.handler = query_vport,
		.admit = admit_in_switchdev_mode,
	},
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_QUERY_GID_ENTRY,
		.call = CALL_QUERY_GID,
		.handler = query_gid_entry,
	},
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_QUERY_GID_TABLE,
		.call = CALL_QUERY_GID,
		.handler = query_gid_table,
	},
	{
		.object = UVERBS_OBJECT_PD,
		.id = UVERBS_METHOD_PD_DESTROY,
		.call = CALL_DEALLOC_PD,
		.handler = dealloc_pd,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_MR,
		.id = UVERBS_METHOD_QUERY_MR,
		.call = CALL_QUERY_MR,
		.handler = query_mr,
	},
	{
		.object = UVERBS_OBJECT_MR,
		.id = UVERBS_METHOD_MR_DESTROY,
		.call = CALL_DEREG_MR,
		.handler = dereg_mr,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_CQ,
		.id = UVERBS_METHOD_CQ_CREATE,
		.call = CALL_CREATE_CQ,
		.handler = create_cq,
	},
	{
		.object = UVERBS_OBJECT_CQ,
		.id = UVERBS_METHOD_CQ_DESTROY,
		.call = CALL_DESTROY_CQ,
		.handler = destroy_cq,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_QP,
		.id = UVERBS_METHOD_QP_CREATE,
		.call = CALL_CREATE_QP,
		.handler = create_qp,
	},
	{
		.object = UVERBS_OBJECT_QP,
		.id = UVERBS_METHOD_QP_DESTROY,
		.call = CALL_DESTROY_QP,
		.handler = destroy_qp,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_SRQ,
		.id = UVERBS_METHOD_SRQ_CREATE,
		.call = CALL_CREATE_SRQ,
		.handler = create_srq,
	},
	{
		.object = UVERBS_OBJECT_SRQ,
		.id = UVERBS_METHOD_SRQ_DESTROY,
		.call = CALL_DESTROY_SRQ,
		.handler = destroy_srq,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_AH,
		.id = UVERBS_METHOD_AH_DESTROY,
		.call = CALL_DESTROY_AH,
		.handler = destroy_ah,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_WQ,
		.id = UVERBS_METHOD_WQ_CREATE,
		.call = CALL_CREATE_WQ,
		.handler = create_wq,
	},
	{
		.object = UVERBS_OBJECT_WQ,
		.id = UVERBS_METHOD_WQ_DESTROY,
		.call = CALL_DESTROY_WQ,
		.handler = destroy_wq,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_RWQ_IND_TBL,
		.id = UVERBS_METHOD_RWQ_IND_TBL_DESTROY,
		.call = CALL_DESTROY_TABLE,
		.handler = destroy_table,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_FLOW,
		.id = UVERBS_METHOD_FLOW_DESTROY,
		.call = CALL_DESTROY_FLOW,
		.handler = destroy_flow,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_COUNTERS,
		.id = UVERBS_METHOD_COUNTERS_CREATE,
		.call = CALL_CREATE_COUNTERS,
		.handler = create_counters,
	},
	{
		.object = UVERBS_OBJECT_COUNTERS,
		.id = UVERBS_METHOD_COUNTERS_READ,
		.call = CALL_READ_COUNTERS,
		.handler = read_counters,
	},
	{
		.object = UVERBS_OBJECT_COUNTERS,
		.id = UVERBS_METHOD_COUNTERS_DESTROY,
		.call = CALL_DESTROY_COUNTERS,
		.handler = destroy_counters,
		.destroys = true,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX,
		.id = MLX5_IB_METHOD_DEVX_OTHER,
		.call = CALL_DEVX_GENERAL,
		.handler = devx_general,
		.admit = admit_devx,
		.optional = true,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX,
		.id = MLX5_IB_METHOD_DEVX_QUERY_EQN,
		.call = CALL_DEVX_QUERY,
		.handler = devx_query_eq,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX,
		.id = MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT,
		.call = CALL_DEVX_EVENTS,
		.handler = devx_subscribe,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_OBJ,
		.id = MLX5_IB_METHOD_DEVX_OBJ_CREATE,
		.call = CALL_DEVX_CREATE,
		.handler = devx_create,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_OBJ,
		.id = MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
		.call = CALL_DEVX_MODIFY,
		.handler = devx_modify,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_OBJ,
		.id = MLX5_IB_METHOD_DEVX_OBJ_QUERY,
		.call = CALL_DEVX_QUERY,
		.handler = devx_query,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_OBJ,
		.id = MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY,
		.call = CALL_DEVX_QUERY,
		.handler = devx_query_later,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_OBJ,
		.id = MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
		.call = CALL_DEVX_DESTROY,
		.handler = devx_destroy,
		.admit = admit_devx,
		.destroys = true,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_UMEM,
		.id = MLX5_IB_METHOD_DEVX_UMEM_REG,
		.call = CALL_REG_UMEM,
		.handler = reg_umem,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_UMEM,
		.id = MLX5_IB_METHOD_DEVX_UMEM_DEREG,
		.call = CALL_DEREG_UMEM,
		.handler = dereg_umem,
		.admit = admit_devx,
		.destroys = true,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD,
		.id = MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC,
		.call = CALL_DEVX_EVENTS,
		.handler = alloc_devx_command_fd,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD,
		.id = MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC,
		.call = CALL_DEVX_EVENTS,
		.handler = alloc_devx_event_fd,
		.admit = admit_devx,
	},
	{
		.object = MLX5_IB_OBJECT_FLOW_MATCHER,
		.id = MLX5_IB_METHOD_FLOW_MATCHER_CREATE,
		.call = CALL_CREATE_MATCHER,
		.handler = create_matcher,
	},
	{
		.object = MLX5_IB_OBJECT_FLOW_MATCHER,
		.id = MLX5_IB_METHOD_FLOW_MATCHER_DESTROY,
		.call = CALL_DESTROY_MATCHER,
		.handler = destroy_matcher,
		.destroys = true,
	},
	{
		.object = UVERBS_OBJECT_FLOW,
		.id = MLX5_IB_METHOD_CREATE_FLOW,
		.call = CALL_CREATE_FLOW,
		.handler = create_matcher_flow,
	},
	{
		.object = UVERBS_OBJECT_FLOW_ACTION,
		.id = MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER,
		.call = CALL_CREATE_FLOW_ACTION,
		.handler = create_modify_header,
	},
	{
		.object = UVERBS_OBJECT_FLOW_ACTION,
		.id = MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT,
		.call = CALL_CREATE_FLOW_ACTION,
		.handler = create_packet_reformat,
	},
	{
		.object = UVERBS_OBJECT_FLOW_ACTION,
		.id = UVERBS_METHOD_FLOW_ACTION_DESTROY,
		.call = CALL_DESTROY_FLOW_ACTION,
		.handler = destroy_flow_action,
		.destroys = true,
	},
	{
		.object = MLX5_IB_OBJECT_STEERING_ANCHOR,
		.id = MLX5_IB_METHOD_STEERING_ANCHOR_CREATE,
		.call = CALL_CREATE_ANCHOR,
		.handler = create_anchor,
		.admit = admit_anchor,
	},
	{
		.object = MLX5_IB_OBJECT_STEERING_ANCHOR,
		.id = MLX5_IB_METHOD_STEERING_ANCHOR_DESTROY,
		.call = CALL_DESTROY_ANCHOR,
		.handler = destroy_anchor,
		.destroys = true,
	},
	{
		.object = MLX5_IB_OBJECT_UAR,
		.id = MLX5_IB_METHOD_UAR_OBJ_ALLOC,
		.call = CALL_ALLOC_UAR,
		.handler = alloc_uar,
	},
	{
		.object = MLX5_IB_OBJECT_UAR,
		.id = MLX5_IB_METHOD_UAR_OBJ_DESTROY,
		.call = CALL_DESTROY_UAR,
		.handler = destroy_uar,
		.destroys = true,
	},
};

static const struct command write_commands[] = {
	{
		.id = IB_USER_VERBS_CMD_QUERY_DEVICE,
		.call = CALL_QUERY_DEVICE,
		.handler = query_device,
		.request_min = sizeof(struct ib_uverbs_query_device),
		.reply_min = sizeof(struct ib_uverbs_query_device_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE,
		.call = CALL_QUERY_DEVICE,
		.handler = query_device_ex,
		.request_min = sizeof(struct ib_uverbs_ex_query_device),
	},
	{
		.id = IB_USER_VERBS_CMD_ALLOC_PD,
		.call = CALL_ALLOC_PD,
		.handler = alloc_pd,
		.request_min = sizeof(struct ib_uverbs_alloc_pd),
		.reply_min = sizeof(struct ib_uverbs_alloc_pd_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_REG_MR,
		.call = CALL_REG_MR,
		.handler = reg_mr,
		.request_min = sizeof(struct ib_uverbs_reg_mr),
		.reply_min = sizeof(struct ib_uverbs_reg_mr_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL,
		.call = CALL_CREATE_CHANNEL,
		.handler = create_channel,
		.request_min = sizeof(struct ib_uverbs_create_comp_channel),
		.reply_min = sizeof(struct ib_uverbs_create_comp_channel_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_RESIZE_CQ,
		.call = CALL_RESIZE_CQ,
		.handler = resize_cq,
		.request_min = sizeof(struct ib_uverbs_resize_cq),
		.reply_min = sizeof(struct ib_uverbs_resize_cq_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_MODIFY_QP,
		.call = CALL_MODIFY_QP,
		.handler = modify_qp,
		.request_min = sizeof(struct ib_uverbs_modify_qp),
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_QP,
		.call = CALL_MODIFY_QP,
		.handler = modify_qp,
		.request_min = sizeof(struct ib_uverbs_ex_modify_qp),
	},
	{
		.id = IB_USER_VERBS_CMD_QUERY_QP,
		.call = CALL_QUERY_QP,
		.handler = query_qp,
		.request_min = sizeof(struct ib_uverbs_query_qp),
		.reply_min = sizeof(struct ib_uverbs_query_qp_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_MODIFY_SRQ,
		.call = CALL_MODIFY_SRQ,
		.handler = modify_srq,
		.request_min = sizeof(struct ib_uverbs_modify_srq),
	},
	{
		.id = IB_USER_VERBS_CMD_QUERY_SRQ,
		.call = CALL_QUERY_SRQ,
		.handler = query_srq,
		.request_min = sizeof(struct ib_uverbs_query_srq),
		.reply_min = sizeof(struct ib_uverbs_query_srq_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_CREATE_AH,
		.call = CALL_CREATE_AH,
		.handler = create_ah,
		.request_min = sizeof(struct ib_uverbs_create_ah),
		.reply_min = sizeof(struct ib_uverbs_create_ah_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_ATTACH_MCAST,
		.call = CALL_ATTACH_MCAST,
		.handler = attach_mcast,
		.request_min = sizeof(struct ib_uverbs_attach_mcast),
	},
	{
		.id = IB_USER_VERBS_CMD_DETACH_MCAST,
		.call = CALL_DETACH_MCAST,
		.handler = detach_mcast,
		.request_min = sizeof(struct ib_uverbs_detach_mcast),
		.destroys = true,
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_WQ,
		.call = CALL_MODIFY_WQ,
		.handler = modify_wq,
		.request_min = sizeof(struct ib_uverbs_ex_modify_wq),
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL,
		.call = CALL_CREATE_TABLE,
		.handler = create_table,
		.request_min = sizeof(struct ib_uverbs_ex_create_rwq_ind_table),
		.reply_min = sizeof(struct ib_uverbs_ex_create_rwq_ind_table_resp),
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_FLOW,
		.call = CALL_CREATE_FLOW,
		.handler = create_flow,
		.request_min = sizeof(struct ib_uverbs_create_flow),
		.reply_min = sizeof(struct ib_uverbs_create_flow_resp),
	},
};

/* What a kernel serves and the simulator does not. */
struct missing {
	uint16_t object;
	uint32_t id;
	const char *what;
};

static const struct missing missing_methods[] = {
	{
		.object = UVERBS_OBJECT_DEVICE,
		.id = UVERBS_METHOD_INFO_HANDLES,
		.what = "listing handles",
	},
	{
		.object = UVERBS_OBJECT_DM,
		.id = UVERBS_METHOD_DM_ALLOC,
		.what = "device memory",
	},
	{
		.object = UVERBS_OBJECT_MR,
		.id = UVERBS_METHOD_ADVISE_MR,
		.what = "ibv_advise_mr",
	},
	{
		.object = UVERBS_OBJECT_MR,
		.id = UVERBS_METHOD_REG_DMABUF_MR,
		.what = "a dma-buf memory region",
	},
	{
		.object = MLX5_IB_OBJECT_VAR,
		.id = MLX5_IB_METHOD_VAR_OBJ_ALLOC,
		.what = "a virtio access region",
	},
	{
		.object = MLX5_IB_OBJECT_PP,
		.id = MLX5_IB_METHOD_PP_OBJ_ALLOC,
		.what = "packet pacing",
	},
};

static const struct missing missing_commands[] = {
	{
		.id = IB_USER_VERBS_CMD_REREG_MR,
		.what = "ibv_rereg_mr",
	},
	{
		.id = IB_USER_VERBS_CMD_ALLOC_MW,
		.what = "a memory window",
	},
	{
		.id = IB_USER_VERBS_CMD_OPEN_XRCD,
		.what = "XRC",
	},
	{
		.id = IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_MODIFY_CQ,
		.what = "CQ moderation",
	},
};

const struct command *
command_find_method(uint16_t object, uint16_t method)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		if (methods[i].object == object && methods[i].id == method)
			return &methods[i];
	return NULL;
}

const struct command *
command_find_write(uint64_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(write_commands); i++)
		if (write_commands[i].id == id)
			return &write_commands[i];
	return NULL;
}

int
command_refuse_method(struct nic *nic, uint16_t object, uint16_t method)
{
	char what[48];

	for (size_t i = 0; i < ARRAY_SIZE(missing_methods); i++)
		if (missing_methods[i].object == object && missing_methods[i].id == method)
			return not_simulated(nic, missing_methods[i].what);
	if ((method & UVERBS_ID_NS_MASK) == 0) {
		nic->counters[CALLS_UNKNOWN]++;
		return -EPROTONOSUPPORT;
	}
	/* A vendor method has no other form to fall back on. */
	(void)snprintf(what, sizeof(what), "mlx5 method 0x%x of object 0x%x", method, object);
	(void)not_simulated(nic, what);
	return -EPROTONOSUPPORT;
}

int
command_refuse_write(const struct nic *nic, uint64_t id)
{
	char what[48];

	for (size_t i = 0; i < ARRAY_SIZE(missing_commands); i++)
		if (missing_commands[i].id == id)
			return not_simulated(nic, missing_commands[i].what);
	(void)snprintf(what, sizeof(what), "uverbs command 0x%x", (unsigned int)id);
	return not_simulated(nic, what);
}
