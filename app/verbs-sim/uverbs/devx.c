/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "device/channel.h"
#include "device/events.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/subscription.h"
#include "device/violation.h"
#include "devx/command.h"
#include "devx/cq.h"
#include "devx/mailbox.h"
#include "devx/prm.h"
#include "devx/queues.h"
#include "devx/umem.h"
#include "engine/arming.h"
#include "engine/cq.h"
#include "engine/sq.h"
#include "uverbs/devx.h"

#define SUBSCRIBED_EVENTS_MAX 16
#define ACCESS_KNOWN                                                                               \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |               \
	 IBV_ACCESS_RELAXED_ORDERING)

/* Where each method has its object, its command and the room for the reply. */
struct method_attributes {
	uint16_t handle;
	uint16_t in;
	uint16_t out;
};

/* clang-format off */
static const struct method_attributes method_attributes[] = {
	[FIRMWARE_GENERAL] = {
		.in = MLX5_IB_ATTR_DEVX_OTHER_CMD_IN,
		.out = MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT,
	},
	[FIRMWARE_CREATE] = {
		.handle = MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE,
		.in = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN,
		.out = MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT,
	},
	[FIRMWARE_MODIFY] = {
		.handle = MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE,
		.in = MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN,
		.out = MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT,
	},
	[FIRMWARE_QUERY] = {
		.handle = MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE,
		.in = MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN,
		.out = MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT,
	},
};
/* clang-format on */

static const enum object_type made_by_commands[] = {
	OBJECT_DEVX_CQ,	      OBJECT_RQ,	   OBJECT_RMP,	      OBJECT_SQ,
	OBJECT_DOMAIN,	      OBJECT_TIS,	   OBJECT_RQT,	      OBJECT_TIR,
	OBJECT_QUEUE_COUNTER, OBJECT_DEVX_COUNTER, OBJECT_MKEY,	      OBJECT_VXLAN_PORT,
	OBJECT_FLOW_TABLE,    OBJECT_FLOW_GROUP,   OBJECT_FLOW_ENTRY, OBJECT_MODIFY_HEADER,
	OBJECT_REFORMAT,
};

/* Takes a firmware command out of its ioctl, and puts the reply back. */
static int
serve(const struct request *request, enum firmware_method method)
{
	const struct method_attributes *attributes = &method_attributes[method];
	struct ib_uverbs_attr *handle = request_attribute(request, attributes->handle);
	struct mailbox mailbox = {.context = request->context, .nic = request->nic};
	const uint8_t *in = request_bytes(request, attributes->in, &mailbox.in.size);
	int ret;

	mailbox.out.size = request_room(request, attributes->out, UINT16_MAX);
	if (mailbox.in.size < HEADER_BYTES || mailbox.out.size < HEADER_BYTES ||
	    (method != FIRMWARE_GENERAL && handle == NULL))
		return -EINVAL;
	mailbox.in.bytes = calloc(1, mailbox.in.size + mailbox.out.size);
	if (mailbox.in.bytes == NULL)
		return -ENOMEM;
	mailbox.out.bytes = mailbox.in.bytes + mailbox.in.size;
	memcpy(mailbox.in.bytes, in, mailbox.in.size);
	ret = firmware_execute(&mailbox, method, method != FIRMWARE_GENERAL ? handle->data : 0);
	if (ret == STATUS_OK && method == FIRMWARE_CREATE)
		handle->data = mailbox.object->handle;
	if (ret >= STATUS_OK)
		request_write(request, attributes->out, mailbox.out.bytes, mailbox.out.size);
	free(mailbox.in.bytes);
	if (ret > STATUS_OK)
		return -EREMOTEIO;
	return ret;
}

int
admit_devx(const struct request *request)
{
	if (request->context->devx)
		return 0;
	if (nic_has(request->nic, CAP_DEVX))
		return -EINVAL;
	return -EPROTONOSUPPORT;
}

int
devx_general(const struct request *request)
{
	return serve(request, FIRMWARE_GENERAL);
}

int
devx_create(const struct request *request)
{
	return serve(request, FIRMWARE_CREATE);
}

int
devx_modify(const struct request *request)
{
	return serve(request, FIRMWARE_MODIFY);
}

int
devx_query(const struct request *request)
{
	return serve(request, FIRMWARE_QUERY);
}

/* The DevX object that an attribute names, or NULL. */
static struct object *
request_devx_object(const struct request *request, uint16_t id)
{
	struct object *object = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(made_by_commands) && object == NULL; i++)
		object = request_object(request, made_by_commands[i], id);
	return object;
}

int
devx_destroy(const struct request *request)
{
	const uint16_t id = MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE;
	struct object *object = request_devx_object(request, id);

	if (object == NULL)
		return -EINVAL;
	if (object->type == OBJECT_SQ)
		sq_catch_up(&((struct devx_sq *)object)->sq);
	request->nic->counters[FIRMWARE_COMMANDS]++;
	return request_destroy(request, object->type, id);
}

/* The replies to asynchronous queries are read from it, one at a time. */
int
alloc_devx_command_fd(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE);
	int fd;

	if (handle == NULL)
		return -EINVAL;
	fd = channel_create(request->context, CHANNEL_COMPLETIONS);
	if (fd < 0)
		return fd;
	handle->data_s64 = fd;
	return 0;
}

/* The query is done at once. Firmware's status goes to the channel, with the rest of the reply. */
int
devx_query_later(const struct request *request)
{
	int fd = (int)request_handle(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD);
	uint64_t cookie = request_number(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID);
	uint64_t out_size = request_number(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN);
	const struct channel *channel = channel_find(request->context, fd);
	struct mailbox mailbox = {.context = request->context, .nic = request->nic};
	const uint8_t *in =
		request_bytes(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN, &mailbox.in.size);
	uint8_t *event;
	int ret;

	if (mailbox.in.size < HEADER_BYTES || out_size < HEADER_BYTES || out_size > UINT16_MAX)
		return -EINVAL;
	if (channel == NULL || channel->kind != CHANNEL_COMPLETIONS)
		return -EBADF;
	event = calloc(1, sizeof(cookie) + out_size + mailbox.in.size);
	if (event == NULL)
		return -ENOMEM;
	memcpy(event, &cookie, sizeof(cookie));
	mailbox.out = (struct bits){.bytes = event + sizeof(cookie), .size = out_size};
	mailbox.in.bytes = mailbox.out.bytes + out_size;
	memcpy(mailbox.in.bytes, in, mailbox.in.size);
	ret = firmware_execute(&mailbox, FIRMWARE_QUERY,
			       request_handle(request, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE));
	if (ret >= STATUS_OK)
		ret = events_post(channel->writer, event, sizeof(cookie) + out_size) ? 0 : -EAGAIN;
	free(event);
	return ret;
}

int
devx_query_eq(const struct request *request)
{
	uint32_t vector = request_number(request, MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);

	if (vector >= COMPLETION_VECTORS)
		return -ENOENT;
	request_write_u32(request, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, FIRST_EQ_NUMBER + vector);
	return 0;
}

int
alloc_devx_event_fd(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE);
	uint32_t flags = request_number(request, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS);
	int fd;

	if (handle == NULL || (flags & ~MLX5_IB_UAPI_DEVX_CR_EV_CH_FLAGS_OMIT_DATA) != 0)
		return -EINVAL;
	fd = channel_create(request->context,
			    flags != 0 ? CHANNEL_DEVX_COOKIES : CHANNEL_DEVX_DATA);
	if (fd < 0)
		return fd;
	handle->data_s64 = fd;
	return 0;
}

/* Returns how many there are, or a negative errno. */
static int
read_events(const struct request *request, uint16_t events[SUBSCRIBED_EVENTS_MAX])
{
	const size_t room = SUBSCRIBED_EVENTS_MAX * sizeof(events[0]);
	size_t size = request_read(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST, events,
				   room);

	if (size == 0 || size > room || size % sizeof(events[0]) != 0)
		return -EINVAL;
	for (size_t i = 0; i < size / sizeof(events[0]); i++) {
		if (!devx_event_exists(events[i]))
			return -EINVAL;
		/* Firmware lists the events that programs may have. Completions need no listing. */
		if (events[i] != EVENT_COMPLETION &&
		    !settings_have(request->context->nic->settings, CAP_ERROR_EVENTS))
			return -EINVAL;
	}
	return (int)(size / sizeof(events[0]));
}

int
devx_subscribe(const struct request *request)
{
	struct object *object =
		request_devx_object(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE);
	int fd = (int)request_handle(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE);
	uint64_t cookie = request_number(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE);
	struct channel *channel = channel_find(request->context, fd);
	uint16_t events[SUBSCRIBED_EVENTS_MAX];
	int count = read_events(request, events);
	int eventfd = -1;

	if (channel == NULL || channel->kind == CHANNEL_COMPLETIONS)
		return -EBADF;
	if (request_attribute(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE) == NULL)
		return not_simulated(request->nic, "a DevX event that concerns no object");
	if (object == NULL || count < 0)
		return -EINVAL;
	if (request_attribute(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM) != NULL) {
		if (request_attribute(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE) != NULL)
			return -EINVAL;
		eventfd = (int)request_number(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM);
		if (eventfd < 0)
			return -EBADF;
	}
	for (int i = 0; i < count; i++) {
		int ret = subscription_add(channel, object, events[i], cookie, eventfd);

		if (ret != 0)
			return ret;
		if (events[i] == EVENT_COMPLETION && object->type == OBJECT_DEVX_CQ)
			arming_watch((struct cq *)object);
	}
	return 0;
}

int
reg_umem(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_DEVX_UMEM_REG_HANDLE);
	struct span memory = {
		.start = request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ADDR),
		.length = request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_LEN),
	};
	uint32_t access = request_number(request, MLX5_IB_ATTR_DEVX_UMEM_REG_ACCESS);
	bool writable = (access & IBV_ACCESS_LOCAL_WRITE) != 0;
	struct umem *umem;

	if (handle == NULL || memory.start + memory.length <= memory.start ||
	    (access & ~ACCESS_KNOWN) != 0 || ((access & IBV_ACCESS_REMOTE_WRITE) != 0 && !writable))
		return -EINVAL;
	if (request_attribute(request, MLX5_IB_ATTR_DEVX_UMEM_REG_DMABUF_FD) != NULL)
		return not_simulated(request->nic, "a UMEM in a dma-buf");
	if (!memory_can_pin(memory, writable))
		return -EFAULT;
	umem = object_create(request->context, OBJECT_UMEM, sizeof(*umem));
	if (umem == NULL)
		return -ENOMEM;
	if (!firmware_assign_number(&umem->object)) {
		object_destroy(&umem->object);
		return -ENOMEM;
	}
	umem->memory = memory;
	umem->writable = writable;
	handle->data = umem->object.handle;
	request_write_u32(request, MLX5_IB_ATTR_DEVX_UMEM_REG_OUT_ID, umem->object.number);
	return 0;
}

int
dereg_umem(const struct request *request)
{
	return request_destroy(request, OBJECT_UMEM, MLX5_IB_ATTR_DEVX_UMEM_DEREG_HANDLE);
}
