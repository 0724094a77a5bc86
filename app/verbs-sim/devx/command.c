/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "devx/bits.h"
#include "devx/capabilities.h"
#include "devx/command.h"
#include "devx/counters.h"
#include "devx/cq.h"
#include "devx/objects.h"
#include "devx/prm.h"
#include "devx/queues.h"
#include "devx/transport.h"

/* Syndromes are not public. */
#define SYNDROME 0x5a5a5a

struct firmware_command {
	enum opcode opcode;
	enum firmware_method method;
	const char *name;
	enum status (*handler)(struct mailbox *mailbox);
	/* The least sizes of the command and its reply, where those exceed HEADER_BYTES. */
	uint16_t in_bytes;
	uint16_t out_bytes;
	/* What a modification or a query works on, and the field that must name it. */
	enum object_type type;
	uint32_t object_field;
};

static const struct firmware_command commands[] = {
	{
		.opcode = OP_QUERY_HCA_CAP,
		.name = "QUERY_HCA_CAP",
		.method = FIRMWARE_GENERAL,
		.handler = firmware_query_capabilities,
	},
	{
		.opcode = OP_CREATE_CQ,
		.name = "CREATE_CQ",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_cq,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_ALLOC_Q_COUNTER,
		.name = "ALLOC_Q_COUNTER",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_queue_counter,
	},
	{
		.opcode = OP_QUERY_Q_COUNTER,
		.name = "QUERY_Q_COUNTER",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_queue_counter,
		.in_bytes = QUERY_COUNTER_BYTES,
		.out_bytes = Q_COUNTER_REPLY_BYTES,
		.type = OBJECT_QUEUE_COUNTER,
		.object_field = QUERY_Q_COUNTER_NUMBER,
	},
	{
		.opcode = OP_ALLOC_TRANSPORT_DOMAIN,
		.name = "ALLOC_TRANSPORT_DOMAIN",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_domain,
	},
	{
		.opcode = OP_QUERY_LAG,
		.name = "QUERY_LAG",
		.method = FIRMWARE_GENERAL,
		.handler = firmware_query_lag,
	},
	{
		.opcode = OP_CREATE_TIR,
		.name = "CREATE_TIR",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_tir,
		.in_bytes = CREATE_TIR_BYTES,
	},
	{
		.opcode = OP_CREATE_SQ,
		.name = "CREATE_SQ",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_sq,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_MODIFY_SQ,
		.name = "MODIFY_SQ",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_sq,
		.in_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_SQ,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_CREATE_RQ,
		.name = "CREATE_RQ",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_rq,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_MODIFY_RQ,
		.name = "MODIFY_RQ",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_rq,
		.in_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_RQ,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_CREATE_TIS,
		.name = "CREATE_TIS",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_tis,
		.in_bytes = CREATE_TIS_BYTES,
	},
	{
		.opcode = OP_QUERY_TIS,
		.name = "QUERY_TIS",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_tis,
		.out_bytes = TIS_REPLY_BYTES,
		.type = OBJECT_TIS,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_CREATE_RQT,
		.name = "CREATE_RQT",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_table,
		.in_bytes = CREATE_RQT_BYTES,
	},
	{
		.opcode = OP_ALLOC_FLOW_COUNTER,
		.name = "ALLOC_FLOW_COUNTER",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_flow_counter,
	},
	{
		.opcode = OP_QUERY_FLOW_COUNTER,
		.name = "QUERY_FLOW_COUNTER",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_flow_counter,
		.in_bytes = QUERY_COUNTER_BYTES,
		.out_bytes = FLOW_COUNTER_REPLY_BYTES,
		.type = OBJECT_DEVX_COUNTER,
		.object_field = QUERY_FLOW_COUNTER_NUMBER,
	},
	{
		.opcode = OP_ACCESS_REGISTER_USER,
		.name = "ACCESS_REGISTER_USER",
		.method = FIRMWARE_GENERAL,
		.handler = firmware_access_register,
	},
};

static const struct firmware_command *
find_command(unsigned int opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return &commands[i];
	return NULL;
}

/* A raw QP has a TIS of its own, which goes by the QP's number. */
static struct object *
find_subject(const struct mailbox *mailbox, const struct firmware_command *command, uint32_t handle)
{
	struct object *object = object_find(mailbox->context, command->type, handle);
	uint32_t number = bits_take(mailbox->in, command->object_field);

	if (object == NULL && command->type == OBJECT_TIS)
		object = object_find(mailbox->context, OBJECT_QP, handle);
	if (object == NULL || firmware_number(object) != number)
		return NULL;
	return object;
}

/* Returns a negative errno where the kernel refuses, or else firmware's status. */
static int
execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle)
{
	unsigned int opcode = bits_take(mailbox->in, COMMAND_OPCODE);
	const struct firmware_command *command = find_command(opcode);

	/* The kernel writes its own there. */
	bits_set(mailbox->in, COMMAND_USER, 0);
	if (command == NULL) {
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
	if (method == FIRMWARE_MODIFY || method == FIRMWARE_QUERY) {
		mailbox->object = find_subject(mailbox, command, handle);
		if (mailbox->object == NULL)
			return -EINVAL;
	}
	return command->handler(mailbox);
}

int
firmware_execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle)
{
	int ret = execute(mailbox, method, handle);

	if (ret > STATUS_OK) {
		bits_set(mailbox->out, REPLY_STATUS, ret);
		bits_set(mailbox->out, REPLY_SYNDROME, SYNDROME);
	} else if (ret == STATUS_OK && method == FIRMWARE_CREATE) {
		bits_set(mailbox->out, COMMAND_OBJECT, firmware_number(mailbox->object));
	}
	return ret;
}
