/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the handler of an ioctl. A method that is not in the table gets EPROTONOSUPPORT, on which
 * libibverbs repeats it as a write command inside INVOKE_WRITE, where there is one.
 */

#include <stdio.h>

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "check/memlock.h"
#include "devx/devx.h"
#include "uverbs/uverbs.h"

struct command {
	uint32_t id;
	enum call call;
	command_handler *handler;
	uint16_t request_min, reply_min;
	bool destroys;
	bool optional; /* libmlx5 goes on when it fails */
	command_handler *admit;
};

#define METHOD(object, method) ((uint32_t)(object) << 16 | (method))
#define PLAIN(name) IB_USER_VERBS_CMD_##name
#define EXTENDED(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)
#define IN(name) .request_min = sizeof(struct ib_uverbs_##name)
#define IN_OUT(name) IN(name), .reply_min = sizeof(struct ib_uverbs_##name##_resp)

/* clang-format off */
static const struct command methods[] = {
	{METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT),
	 CALL_GET_CONTEXT, get_context, .admit = admit_context},
	{METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT),
	 CALL_QUERY_CONTEXT, .handler = query_context},
	{METHOD(UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC),
	 CALL_ALLOC_ASYNC_FD, .handler = alloc_async_fd},
	{METHOD(UVERBS_OBJECT_COUNTERS, UVERBS_METHOD_COUNTERS_CREATE),
	 CALL_CREATE_COUNTERS, .handler = create_counters},
	{METHOD(UVERBS_OBJECT_COUNTERS, UVERBS_METHOD_COUNTERS_READ),
	 CALL_READ_COUNTERS, .handler = read_counters},
	{METHOD(UVERBS_OBJECT_COUNTERS, UVERBS_METHOD_COUNTERS_DESTROY),
	 CALL_DESTROY_COUNTERS, destroy_counters, .destroys = true},
	{METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER),
	 CALL_DEVX_GENERAL, devx_general, .admit = admit_devx, .optional = true},
	{METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN),
	 CALL_DEVX_QUERY, devx_query_eq, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_SUBSCRIBE_EVENT),
	 CALL_DEVX_EVENTS, devx_subscribe, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE),
	 CALL_DEVX_CREATE, devx_create, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY),
	 CALL_DEVX_MODIFY, devx_modify, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY),
	 CALL_DEVX_QUERY, devx_query, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY),
	 CALL_DEVX_QUERY, devx_query_later, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY),
	 CALL_DEVX_DESTROY, devx_destroy, .admit = admit_devx, .destroys = true},
	{METHOD(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_REG),
	 CALL_REG_UMEM, reg_umem, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_UMEM, MLX5_IB_METHOD_DEVX_UMEM_DEREG),
	 CALL_DEREG_UMEM, dereg_umem, .admit = admit_devx, .destroys = true},
	{METHOD(MLX5_IB_OBJECT_DEVX_ASYNC_CMD_FD, MLX5_IB_METHOD_DEVX_ASYNC_CMD_FD_ALLOC),
	 CALL_DEVX_EVENTS, alloc_devx_command_fd, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_DEVX_ASYNC_EVENT_FD, MLX5_IB_METHOD_DEVX_ASYNC_EVENT_FD_ALLOC),
	 CALL_DEVX_EVENTS, alloc_devx_event_fd, .admit = admit_devx},
	{METHOD(MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_CREATE),
	 CALL_CREATE_MATCHER, .handler = create_matcher},
	{METHOD(MLX5_IB_OBJECT_FLOW_MATCHER, MLX5_IB_METHOD_FLOW_MATCHER_DESTROY),
	 CALL_DESTROY_MATCHER, destroy_matcher, .destroys = true},
	{METHOD(UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_CREATE_FLOW),
	 CALL_CREATE_FLOW, .handler = create_matcher_flow},
	{METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC),
	 CALL_ALLOC_UAR, .handler = alloc_uar},
	{METHOD(MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY),
	 CALL_DESTROY_UAR, destroy_uar, .destroys = true},
};

static const struct command write_commands[] = {
	{PLAIN(QUERY_DEVICE), CALL_QUERY_DEVICE, query_device, IN_OUT(query_device)},
	{EXTENDED(QUERY_DEVICE), CALL_QUERY_DEVICE, query_device_ex, IN(ex_query_device)},
	{PLAIN(QUERY_PORT), CALL_QUERY_PORT, query_port, IN_OUT(query_port)},
	{PLAIN(ALLOC_PD), CALL_ALLOC_PD, alloc_pd, IN_OUT(alloc_pd)},
	{PLAIN(DEALLOC_PD), CALL_DEALLOC_PD, dealloc_pd, IN(dealloc_pd), .destroys = true},
	{PLAIN(REG_MR), CALL_REG_MR, reg_mr, IN_OUT(reg_mr)},
	{PLAIN(DEREG_MR), CALL_DEREG_MR, dereg_mr, IN(dereg_mr), .destroys = true},
	{PLAIN(CREATE_COMP_CHANNEL), CALL_CREATE_CHANNEL, create_channel,
	 IN_OUT(create_comp_channel)},
	{PLAIN(CREATE_CQ), CALL_CREATE_CQ, create_cq, IN_OUT(create_cq)},
	{EXTENDED(CREATE_CQ), CALL_CREATE_CQ, create_cq_ex, IN_OUT(ex_create_cq)},
	{PLAIN(DESTROY_CQ), CALL_DESTROY_CQ, destroy_cq, IN_OUT(destroy_cq), .destroys = true},
	{PLAIN(CREATE_QP), CALL_CREATE_QP, create_qp, IN_OUT(create_qp)},
	{EXTENDED(CREATE_QP), CALL_CREATE_QP, create_qp_ex, IN_OUT(ex_create_qp)},
	{PLAIN(MODIFY_QP), CALL_MODIFY_QP, modify_qp, IN(modify_qp)},
	{EXTENDED(MODIFY_QP), CALL_MODIFY_QP, modify_qp, IN(ex_modify_qp)},
	{PLAIN(QUERY_QP), CALL_QUERY_QP, query_qp, IN_OUT(query_qp)},
	{PLAIN(DESTROY_QP), CALL_DESTROY_QP, destroy_qp, IN_OUT(destroy_qp), .destroys = true},
	{EXTENDED(CREATE_WQ), CALL_CREATE_WQ, create_wq, IN_OUT(ex_create_wq)},
	{EXTENDED(MODIFY_WQ), CALL_MODIFY_WQ, modify_wq, IN(ex_modify_wq)},
	{EXTENDED(DESTROY_WQ), CALL_DESTROY_WQ, destroy_wq, IN_OUT(ex_destroy_wq),
	 .destroys = true},
	{EXTENDED(CREATE_RWQ_IND_TBL), CALL_CREATE_TABLE, create_table,
	 IN_OUT(ex_create_rwq_ind_table)},
	{EXTENDED(DESTROY_RWQ_IND_TBL), CALL_DESTROY_TABLE, destroy_table,
	 IN(ex_destroy_rwq_ind_table), .destroys = true},
	{EXTENDED(CREATE_FLOW), CALL_CREATE_FLOW, create_flow, IN_OUT(create_flow)},
	{EXTENDED(DESTROY_FLOW), CALL_DESTROY_FLOW, destroy_flow, IN(destroy_flow),
	 .destroys = true},
};
/* clang-format on */

static const struct {
	uint32_t id;
	const char *what;
} missing_commands[] = {
	{PLAIN(CREATE_AH), "an address handle"},
	{PLAIN(REREG_MR), "ibv_rereg_mr"},
	{PLAIN(ALLOC_MW), "a memory window"},
	{PLAIN(RESIZE_CQ), "ibv_resize_cq"},
	{PLAIN(ATTACH_MCAST), "ibv_attach_mcast"},
	{PLAIN(CREATE_SRQ), "a shared receive queue"},
	{PLAIN(CREATE_XSRQ), "a shared receive queue"},
	{PLAIN(OPEN_XRCD), "XRC"},
	{EXTENDED(MODIFY_CQ), "CQ moderation"},
};

static const struct command *
find(const struct command *table, size_t count, uint64_t id)
{
	for (size_t i = 0; i < count; i++)
		if (table[i].id == id)
			return &table[i];
	return NULL;
}

static int
refuse_write_command(const struct nic *nic, uint64_t id)
{
	char what[48];

	for (size_t i = 0; i < ARRAY_SIZE(missing_commands); i++)
		if (missing_commands[i].id == id)
			return not_simulated(nic, missing_commands[i].what);
	(void)snprintf(what, sizeof(what), "uverbs command 0x%x", (unsigned int)id);
	return not_simulated(nic, what);
}

static int
injected_error(struct nic *nic, const struct command *command)
{
	enum call named = nic->card->faults.pending[FAULT_CALL_ERROR].call;
	const struct fault *fault;

	if (named == CALL_COUNT ? command->destroys || command->optional : named != command->call)
		return 0;
	fault = nic_fault(nic, FAULT_CALL_ERROR);
	if (fault == NULL)
		return 0;
	nic->card->destroy_failed |= command->destroys;
	return -(int)fault->value;
}

static int
serve(const struct request *request, const struct command *command)
{
	int ret = command->admit != NULL ? command->admit(request) : 0;

	if (ret != 0)
		return ret;
	if (!request->context->ready && command->call != CALL_GET_CONTEXT)
		return -EINVAL;
	request->nic->counters[CALLS]++;
	ret = injected_error(request->nic, command);
	if (ret == 0) {
		uint64_t pinned = memlock_pinned(request->nic);

		dma_begin();
		ret = command->handler(request);
		if (ret == 0)
			ret = memlock_enforce(request->context, pinned);
		dma_end();
	}
	if (command->call == CALL_GET_CONTEXT)
		request->context->refusal = ret;
	return ret;
}

static int
invoke_write(const struct request *request)
{
	const struct command *command;
	uint64_t id;

	if (request_read(request, UVERBS_ATTR_WRITE_CMD, &id, sizeof(id)) == 0)
		return -EINVAL;
	command = find(write_commands, ARRAY_SIZE(write_commands), id);
	if (command == NULL)
		return refuse_write_command(request->nic, id);
	/* This is also the answer to the empty command with which libibverbs probes. */
	if (request_room(request, UVERBS_ATTR_CORE_IN, UINT16_MAX) < command->request_min ||
	    request_room(request, UVERBS_ATTR_CORE_OUT, UINT16_MAX) < command->reply_min)
		return -ENOSPC;
	return serve(request, command);
}

int
uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header)
{
	const struct request request = {context, context->nic, header};
	const struct command *method;
	uint32_t id;

	if (header == NULL)
		return -EFAULT;
	if (header->length != sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]))
		return -EINVAL;
	if (context->removed)
		return -EIO;
	id = METHOD(header->object_id, header->method_id);
	if (id == METHOD(UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE))
		return invoke_write(&request);
	method = find(methods, ARRAY_SIZE(methods), id);
	return method != NULL ? serve(&request, method) : -EPROTONOSUPPORT;
}
