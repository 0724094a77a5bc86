/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Finds the handler of an ioctl. What Linux 6.1 serves as a method is served as one, so libibverbs
 * never falls back; the rest comes as write commands inside INVOKE_WRITE. A method that such a
 * kernel does not know gets EPROTONOSUPPORT.
 */

#include <stdio.h>

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "device/memory.h"
#include "device/violation.h"
#include "devx/prm.h"
#include "engine/dma.h"
#include "uverbs/context.h"
#include "uverbs/counters.h"
#include "uverbs/cq.h"
#include "uverbs/devx.h"
#include "uverbs/dispatch.h"
#include "uverbs/flow.h"
#include "uverbs/gid.h"
#include "uverbs/matcher.h"
#include "uverbs/memlock.h"
#include "uverbs/mr.h"
#include "uverbs/qp.h"
#include "uverbs/query.h"
#include "uverbs/request.h"
#include "uverbs/srq.h"
#include "uverbs/ud.h"
#include "uverbs/wq.h"

typedef int command_handler(const struct request *request);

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
#define CORE(object, method) METHOD(UVERBS_OBJECT_##object, UVERBS_METHOD_##method)
#define VENDOR(object, method) METHOD(MLX5_IB_OBJECT_##object, MLX5_IB_METHOD_##method)
#define PLAIN(name) IB_USER_VERBS_CMD_##name
#define EXTENDED(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)
#define IN(name) .request_min = sizeof(struct ib_uverbs_##name)
#define IN_OUT(name) IN(name), .reply_min = sizeof(struct ib_uverbs_##name##_resp)

/* clang-format off */
static const struct command methods[] = {
	{CORE(DEVICE, GET_CONTEXT), CALL_GET_CONTEXT, get_context, .admit = admit_context},
	{CORE(DEVICE, QUERY_CONTEXT), CALL_QUERY_CONTEXT, .handler = query_context},
	{CORE(ASYNC_EVENT, ASYNC_EVENT_ALLOC), CALL_ALLOC_ASYNC_FD, .handler = alloc_async_fd},
	{CORE(DEVICE, QUERY_PORT), CALL_QUERY_PORT, .handler = query_port},
	{CORE(DEVICE, QUERY_GID_ENTRY), CALL_QUERY_GID, .handler = query_gid_entry},
	{CORE(DEVICE, QUERY_GID_TABLE), CALL_QUERY_GID, .handler = query_gid_table},
	{CORE(PD, PD_DESTROY), CALL_DEALLOC_PD, dealloc_pd, .destroys = true},
	{CORE(MR, QUERY_MR), CALL_QUERY_MR, .handler = query_mr},
	{CORE(MR, MR_DESTROY), CALL_DEREG_MR, dereg_mr, .destroys = true},
	{CORE(CQ, CQ_CREATE), CALL_CREATE_CQ, .handler = create_cq},
	{CORE(CQ, CQ_DESTROY), CALL_DESTROY_CQ, destroy_cq, .destroys = true},
	{CORE(QP, QP_CREATE), CALL_CREATE_QP, .handler = create_qp},
	{CORE(QP, QP_DESTROY), CALL_DESTROY_QP, destroy_qp, .destroys = true},
	{CORE(SRQ, SRQ_CREATE), CALL_CREATE_SRQ, .handler = create_srq},
	{CORE(SRQ, SRQ_DESTROY), CALL_DESTROY_SRQ, destroy_srq, .destroys = true},
	{CORE(AH, AH_DESTROY), CALL_DESTROY_AH, destroy_ah, .destroys = true},
	{CORE(WQ, WQ_CREATE), CALL_CREATE_WQ, .handler = create_wq},
	{CORE(WQ, WQ_DESTROY), CALL_DESTROY_WQ, destroy_wq, .destroys = true},
	{CORE(RWQ_IND_TBL, RWQ_IND_TBL_DESTROY), CALL_DESTROY_TABLE, destroy_table,
	 .destroys = true},
	{CORE(FLOW, FLOW_DESTROY), CALL_DESTROY_FLOW, destroy_flow, .destroys = true},
	{CORE(COUNTERS, COUNTERS_CREATE), CALL_CREATE_COUNTERS, .handler = create_counters},
	{CORE(COUNTERS, COUNTERS_READ), CALL_READ_COUNTERS, .handler = read_counters},
	{CORE(COUNTERS, COUNTERS_DESTROY), CALL_DESTROY_COUNTERS, destroy_counters,
	 .destroys = true},
	{VENDOR(DEVX, DEVX_OTHER),
	 CALL_DEVX_GENERAL, devx_general, .admit = admit_devx, .optional = true},
	{VENDOR(DEVX, DEVX_QUERY_EQN), CALL_DEVX_QUERY, devx_query_eq, .admit = admit_devx},
	{VENDOR(DEVX, DEVX_SUBSCRIBE_EVENT), CALL_DEVX_EVENTS, devx_subscribe, .admit = admit_devx},
	{VENDOR(DEVX_OBJ, DEVX_OBJ_CREATE), CALL_DEVX_CREATE, devx_create, .admit = admit_devx},
	{VENDOR(DEVX_OBJ, DEVX_OBJ_MODIFY), CALL_DEVX_MODIFY, devx_modify, .admit = admit_devx},
	{VENDOR(DEVX_OBJ, DEVX_OBJ_QUERY), CALL_DEVX_QUERY, devx_query, .admit = admit_devx},
	{VENDOR(DEVX_OBJ, DEVX_OBJ_ASYNC_QUERY),
	 CALL_DEVX_QUERY, devx_query_later, .admit = admit_devx},
	{VENDOR(DEVX_OBJ, DEVX_OBJ_DESTROY),
	 CALL_DEVX_DESTROY, devx_destroy, .admit = admit_devx, .destroys = true},
	{VENDOR(DEVX_UMEM, DEVX_UMEM_REG), CALL_REG_UMEM, reg_umem, .admit = admit_devx},
	{VENDOR(DEVX_UMEM, DEVX_UMEM_DEREG),
	 CALL_DEREG_UMEM, dereg_umem, .admit = admit_devx, .destroys = true},
	{VENDOR(DEVX_ASYNC_CMD_FD, DEVX_ASYNC_CMD_FD_ALLOC),
	 CALL_DEVX_EVENTS, alloc_devx_command_fd, .admit = admit_devx},
	{VENDOR(DEVX_ASYNC_EVENT_FD, DEVX_ASYNC_EVENT_FD_ALLOC),
	 CALL_DEVX_EVENTS, alloc_devx_event_fd, .admit = admit_devx},
	{VENDOR(FLOW_MATCHER, FLOW_MATCHER_CREATE), CALL_CREATE_MATCHER, .handler = create_matcher},
	{VENDOR(FLOW_MATCHER, FLOW_MATCHER_DESTROY),
	 CALL_DESTROY_MATCHER, destroy_matcher, .destroys = true},
	{METHOD(UVERBS_OBJECT_FLOW, MLX5_IB_METHOD_CREATE_FLOW),
	 CALL_CREATE_FLOW, .handler = create_matcher_flow},
	{VENDOR(UAR, UAR_OBJ_ALLOC), CALL_ALLOC_UAR, .handler = alloc_uar},
	{VENDOR(UAR, UAR_OBJ_DESTROY), CALL_DESTROY_UAR, destroy_uar, .destroys = true},
};

static const struct command write_commands[] = {
	{PLAIN(QUERY_DEVICE), CALL_QUERY_DEVICE, query_device, IN_OUT(query_device)},
	{EXTENDED(QUERY_DEVICE), CALL_QUERY_DEVICE, query_device_ex, IN(ex_query_device)},
	{PLAIN(ALLOC_PD), CALL_ALLOC_PD, alloc_pd, IN_OUT(alloc_pd)},
	{PLAIN(REG_MR), CALL_REG_MR, reg_mr, IN_OUT(reg_mr)},
	{PLAIN(CREATE_COMP_CHANNEL), CALL_CREATE_CHANNEL, create_channel,
	 IN_OUT(create_comp_channel)},
	{PLAIN(RESIZE_CQ), CALL_RESIZE_CQ, resize_cq, IN_OUT(resize_cq)},
	{PLAIN(MODIFY_QP), CALL_MODIFY_QP, modify_qp, IN(modify_qp)},
	{EXTENDED(MODIFY_QP), CALL_MODIFY_QP, modify_qp, IN(ex_modify_qp)},
	{PLAIN(QUERY_QP), CALL_QUERY_QP, query_qp, IN_OUT(query_qp)},
	{PLAIN(MODIFY_SRQ), CALL_MODIFY_SRQ, modify_srq, IN(modify_srq)},
	{PLAIN(QUERY_SRQ), CALL_QUERY_SRQ, query_srq, IN_OUT(query_srq)},
	{PLAIN(CREATE_AH), CALL_CREATE_AH, create_ah, IN_OUT(create_ah)},
	{PLAIN(ATTACH_MCAST), CALL_ATTACH_MCAST, attach_mcast, IN(attach_mcast)},
	{PLAIN(DETACH_MCAST), CALL_DETACH_MCAST, detach_mcast, IN(detach_mcast), .destroys = true},
	{EXTENDED(MODIFY_WQ), CALL_MODIFY_WQ, modify_wq, IN(ex_modify_wq)},
	{EXTENDED(CREATE_RWQ_IND_TBL), CALL_CREATE_TABLE, create_table,
	 IN_OUT(ex_create_rwq_ind_table)},
	{EXTENDED(CREATE_FLOW), CALL_CREATE_FLOW, create_flow, IN_OUT(create_flow)},
};
/* clang-format on */

struct missing {
	uint32_t id;
	const char *what;
};

static const struct missing missing_methods[] = {
	{CORE(DEVICE, INFO_HANDLES), "listing handles"},
	{CORE(DM, DM_ALLOC), "device memory"},
	{CORE(MR, ADVISE_MR), "ibv_advise_mr"},
	{CORE(MR, REG_DMABUF_MR), "a dma-buf memory region"},
	{VENDOR(VAR, VAR_OBJ_ALLOC), "a virtio access region"},
	{VENDOR(PP, PP_OBJ_ALLOC), "packet pacing"},
};

static const struct missing missing_commands[] = {
	{PLAIN(REREG_MR), "ibv_rereg_mr"},
	{PLAIN(ALLOC_MW), "a memory window"},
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
refuse_method(struct nic *nic, uint32_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(missing_methods); i++)
		if (missing_methods[i].id == id)
			return not_simulated(nic, missing_methods[i].what);
	/* A vendor method has no other form to fall back on. */
	if ((id & UVERBS_ID_NS_MASK) == 0) {
		nic->counters[CALLS_UNKNOWN]++;
	} else {
		char what[48];

		(void)snprintf(what, sizeof(what), "mlx5 method 0x%x of object 0x%x", id & 0xffff,
			       id >> 16);
		(void)not_simulated(nic, what);
	}
	return -EPROTONOSUPPORT;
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

/* As in the kernel, a command that fails at the last moment leaves no new object. */
static int
run_handler(const struct request *request, const struct command *command)
{
	struct context *context = request->context;
	const struct object *newest = TAILQ_LAST(&context->objects, object_list);
	uint64_t pinned = memlock_pinned(request->nic);
	int ret;

	context->reply_failed = false;
	dma_begin();
	ret = command->handler(request);
	if (ret == 0 && !command->destroys &&
	    TAILQ_LAST(&context->objects, object_list) != newest) {
		ret = context->reply_failed ? -EFAULT : memlock_check(context, pinned);
		if (ret != 0)
			object_destroy(TAILQ_LAST(&context->objects, object_list));
	}
	dma_end();
	return ret == 0 && context->reply_failed ? -EFAULT : ret;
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
	if (ret == 0)
		ret = run_handler(request, command);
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

/* A short attribute may be a value or a pointer, so request_write() checks those. */
static bool
has_bad_pointer(const struct ib_uverbs_ioctl_hdr *header)
{
	for (unsigned int i = 0; i < header->num_attrs; i++) {
		const struct ib_uverbs_attr *attribute = &header->attrs[i];

		if (attribute->len > sizeof(attribute->data) &&
		    !memory_is_mapped(attribute->data, attribute->len))
			return true;
	}
	return false;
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
	if (has_bad_pointer(header))
		return -EFAULT;
	id = METHOD(header->object_id, header->method_id);
	if (id == CORE(DEVICE, INVOKE_WRITE))
		return invoke_write(&request);
	method = find(methods, ARRAY_SIZE(methods), id);
	return method != NULL ? serve(&request, method) : refuse_method(context->nic, id);
}
