/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "devx/bits.h"
#include "devx/capabilities.h"
#include "devx/command.h"
#include "devx/counters.h"
#include "devx/cq.h"
#include "devx/objects.h"
#include "devx/queues.h"
#include "devx/transport.h"

/* Syndromes are not public. */
#define SYNDROME 0x5a5a5a

enum {
	COMMAND_OPCODE = BITS(0x0, 16),
	COMMAND_USER = BITS(0x10, 16),
	REPLY_STATUS = BITS(0x0, 8),
	REPLY_SYNDROME = BITS(0x20, 32),
};

struct firmware_command {
	uint16_t opcode;
	enum firmware_method method;
	const char *name;
	enum status (*handler)(struct mailbox *mailbox);
	uint16_t in_bytes, out_bytes;
	/* What a modification or a query works on, and the field that must name it. */
	enum object_type type;
	uint32_t object_field;
};

/* clang-format off */
static const struct firmware_command commands[] = {
	{0x100, FIRMWARE_GENERAL, "QUERY_HCA_CAP", firmware_query_capabilities, 16, .out_bytes = 16},
	{0x400, FIRMWARE_CREATE, "CREATE_CQ", firmware_create_cq, 272, .out_bytes = 16},
	{0x771, FIRMWARE_CREATE, "ALLOC_Q_COUNTER", firmware_create_queue_counter, 16, .out_bytes = 16},
	{0x773, FIRMWARE_QUERY, "QUERY_Q_COUNTER", firmware_query_queue_counter, 32, 256,
	 OBJECT_QUEUE_COUNTER, BITS(0xf8, 8)},
	{0x816, FIRMWARE_CREATE, "ALLOC_TRANSPORT_DOMAIN", firmware_create_domain, 16, .out_bytes = 16},
	{0x900, FIRMWARE_CREATE, "CREATE_TIR", firmware_create_tir, 272, .out_bytes = 16},
	{0x904, FIRMWARE_CREATE, "CREATE_SQ", firmware_create_sq, 272, .out_bytes = 16},
	{0x905, FIRMWARE_MODIFY, "MODIFY_SQ", firmware_modify_sq, 272, 16, OBJECT_SQ, COMMAND_OBJECT},
	{0x908, FIRMWARE_CREATE, "CREATE_RQ", firmware_create_rq, 272, .out_bytes = 16},
	{0x909, FIRMWARE_MODIFY, "MODIFY_RQ", firmware_modify_rq, 272, 16, OBJECT_RQ, COMMAND_OBJECT},
	{0x912, FIRMWARE_CREATE, "CREATE_TIS", firmware_create_tis, 192, .out_bytes = 16},
	{0x915, FIRMWARE_QUERY, "QUERY_TIS", firmware_query_tis, 16, 176, OBJECT_TIS, COMMAND_OBJECT},
	{0x916, FIRMWARE_CREATE, "CREATE_RQT", firmware_create_table, 272, .out_bytes = 16},
	{0x939, FIRMWARE_CREATE, "ALLOC_FLOW_COUNTER", firmware_create_flow_counter, 16, .out_bytes = 16},
	{0x93b, FIRMWARE_QUERY, "QUERY_FLOW_COUNTER", firmware_query_flow_counter, 32, 32,
	 OBJECT_DEVX_COUNTER, BITS(0xe0, 32)},
	{0xb0c, FIRMWARE_GENERAL, "ACCESS_REGISTER_USER", firmware_access_register, 16, .out_bytes = 16},
};
/* clang-format on */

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
execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle)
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
