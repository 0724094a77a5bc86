/* SPDX-License-Identifier: BSD-3-Clause */

/* Takes a firmware command out of its ioctl, checks it as hw/mlx5/devx.c does, and runs it. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "devx/firmware.h"

#define HEADER_BYTES 16

/* Syndromes are not public. */
#define SYNDROME 0x5a5a5a

enum {
	COMMAND_OPCODE = BITS(0x0, 16),
	COMMAND_USER = BITS(0x10, 16),
	REPLY_STATUS = BITS(0x0, 8),
	REPLY_SYNDROME = BITS(0x20, 32),
};

enum method {
	GENERAL,
	CREATE,
	MODIFY,
	QUERY,
};

struct firmware_command {
	uint16_t opcode;
	enum method method;
	const char *name;
	firmware_handler *handler;
	uint16_t in_bytes, out_bytes;
	/* What a modification or a query works on, and the field that must name it. */
	enum object_type type;
	uint32_t object_field;
};

/* clang-format off */
static const struct firmware_command commands[] = {
	{0x100, GENERAL, "QUERY_HCA_CAP", firmware_query_capabilities, 16, .out_bytes = 16},
	{0x400, CREATE, "CREATE_CQ", firmware_create_cq, 272, .out_bytes = 16},
	{0x771, CREATE, "ALLOC_Q_COUNTER", firmware_create_queue_counter, 16, .out_bytes = 16},
	{0x773, QUERY, "QUERY_Q_COUNTER", firmware_query_queue_counter, 32, 256,
	 OBJECT_QUEUE_COUNTER, BITS(0xf8, 8)},
	{0x816, CREATE, "ALLOC_TRANSPORT_DOMAIN", firmware_create_domain, 16, .out_bytes = 16},
	{0x900, CREATE, "CREATE_TIR", firmware_create_tir, 272, .out_bytes = 16},
	{0x904, CREATE, "CREATE_SQ", firmware_create_sq, 272, .out_bytes = 16},
	{0x905, MODIFY, "MODIFY_SQ", firmware_modify_sq, 272, 16, OBJECT_SQ, COMMAND_OBJECT},
	{0x908, CREATE, "CREATE_RQ", firmware_create_rq, 272, .out_bytes = 16},
	{0x909, MODIFY, "MODIFY_RQ", firmware_modify_rq, 272, 16, OBJECT_RQ, COMMAND_OBJECT},
	{0x912, CREATE, "CREATE_TIS", firmware_create_tis, 192, .out_bytes = 16},
	{0x915, QUERY, "QUERY_TIS", firmware_query_tis, 16, 176, OBJECT_TIS, COMMAND_OBJECT},
	{0x916, CREATE, "CREATE_RQT", firmware_create_table, 272, .out_bytes = 16},
	{0x939, CREATE, "ALLOC_FLOW_COUNTER", firmware_create_flow_counter, 16, .out_bytes = 16},
	{0x93b, QUERY, "QUERY_FLOW_COUNTER", firmware_query_flow_counter, 32, 32,
	 OBJECT_DEVX_COUNTER, BITS(0xe0, 32)},
	{0xb0c, GENERAL, "ACCESS_REGISTER_USER", firmware_access_register, 16, .out_bytes = 16},
};
/* clang-format on */

static const struct {
	uint16_t handle, in, out;
} attributes[] = {
	[GENERAL] = {0, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN, MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT},
	[CREATE] = {MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN,
		    MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT},
	[MODIFY] = {MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN,
		    MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT},
	[QUERY] = {MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN,
		   MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT},
};

enum status
firmware_refuse(const struct mailbox *mailbox, enum status status, const char *format, ...)
{
	va_list arguments;
	char reason[256];

	va_start(arguments, format);
	(void)vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	report("%s: firmware refuses %s: %s", mailbox->nic->card->spec.name, mailbox->name, reason);
	return status;
}

enum status
firmware_check_rest(const struct mailbox *mailbox)
{
	long position = bits_first_set(mailbox->in);

	return position < 0 ? STATUS_OK
			    : firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
					      "the field at bit 0x%lx is not simulated", position);
}

/* A raw QP has a TIS of its own, which goes by the QP's number. */
static struct object *
find_subject(const struct mailbox *mailbox, const struct firmware_command *command, uint32_t handle)
{
	struct object *object = object_find(mailbox->context, command->type, handle);
	uint32_t number = bits_take(mailbox->in, command->object_field);

	if (object == NULL && command->type == OBJECT_TIS)
		object = object_find(mailbox->context, OBJECT_QP, handle);
	return object != NULL && firmware_number(object) == number ? object : NULL;
}

/* Returns a negative errno where the kernel refuses, or else firmware's status. */
static int
execute(struct mailbox *mailbox, enum method method, uint32_t handle)
{
	const struct firmware_command *command = commands;
	unsigned int opcode = bits_take(mailbox->in, COMMAND_OPCODE);

	/* The kernel writes its own there. */
	bits_set(mailbox->in, COMMAND_USER, 0);
	while (command < commands + ARRAY_SIZE(commands) && command->opcode != opcode)
		command++;
	if (command == commands + ARRAY_SIZE(commands)) {
		report("%s: firmware command 0x%x is not simulated", mailbox->nic->card->spec.name,
		       opcode);
		return STATUS_BAD_OPCODE;
	}
	if (command->method != method)
		return -EINVAL;
	mailbox->name = command->name;
	if (mailbox->in.size < command->in_bytes)
		return firmware_refuse(mailbox, STATUS_SHORT_INPUT, "it needs %u bytes",
				       command->in_bytes);
	if (mailbox->out.size < command->out_bytes)
		return firmware_refuse(mailbox, STATUS_SHORT_OUTPUT, "its reply needs %u bytes",
				       command->out_bytes);
	if (method == MODIFY || method == QUERY) {
		mailbox->object = find_subject(mailbox, command, handle);
		if (mailbox->object == NULL)
			return -EINVAL;
	}
	return command->handler(mailbox);
}

static int
serve(const struct request *request, enum method method)
{
	struct ib_uverbs_attr *handle = request_attribute(request, attributes[method].handle);
	struct mailbox mailbox = {.context = request->context, .nic = request->nic};
	const uint8_t *in = request_bytes(request, attributes[method].in, &mailbox.in.size);
	int ret;

	mailbox.out.size = request_room(request, attributes[method].out, UINT16_MAX);
	if (mailbox.in.size < HEADER_BYTES || mailbox.out.size < HEADER_BYTES ||
	    (method != GENERAL && handle == NULL))
		return -EINVAL;
	mailbox.in.bytes = calloc(1, mailbox.in.size + mailbox.out.size);
	if (mailbox.in.bytes == NULL)
		return -ENOMEM;
	mailbox.out.bytes = mailbox.in.bytes + mailbox.in.size;
	memcpy(mailbox.in.bytes, in, mailbox.in.size);
	ret = execute(&mailbox, method, method != GENERAL ? handle->data : 0);
	if (ret > STATUS_OK) {
		bits_set(mailbox.out, REPLY_STATUS, ret);
		bits_set(mailbox.out, REPLY_SYNDROME, SYNDROME);
	}
	if (ret == STATUS_OK && method == CREATE) {
		bits_set(mailbox.out, COMMAND_OBJECT, firmware_number(mailbox.object));
		handle->data = mailbox.object->handle;
	}
	if (ret >= STATUS_OK)
		request_write(request, attributes[method].out, mailbox.out.bytes, mailbox.out.size);
	free(mailbox.in.bytes);
	return ret > STATUS_OK ? -EREMOTEIO : ret;
}

int
admit_devx(const struct request *request)
{
	if (request->context->devx)
		return 0;
	return nic_has(request->nic, CAP_DEVX) ? -EINVAL : -EPROTONOSUPPORT;
}

int
devx_general(const struct request *request)
{
	return serve(request, GENERAL);
}

int
devx_create(const struct request *request)
{
	return serve(request, CREATE);
}

int
devx_modify(const struct request *request)
{
	return serve(request, MODIFY);
}

int
devx_query(const struct request *request)
{
	return serve(request, QUERY);
}

/* net_mlx5 opens one at probe. It stays silent, since asynchronous queries are refused. */
int
alloc_devx_command_fd(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_DEVX_ASYNC_CMD_FD_ALLOC_HANDLE);
	int fd;

	if (handle == NULL)
		return -EINVAL;
	fd = eventfd(0, EFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	handle->data_s64 = fd;
	return 0;
}

int
devx_query_later(const struct request *request)
{
	return not_simulated(request->nic, "an asynchronous DevX query");
}
