/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "devx/bits.h"
#include "devx/capabilities.h"
#include "devx/command.h"
#include "devx/counters.h"
#include "devx/cq.h"
#include "devx/edits.h"
#include "devx/flow_entry.h"
#include "devx/flow_table.h"
#include "devx/mkey.h"
#include "devx/objects.h"
#include "devx/prm.h"
#include "devx/queues.h"
#include "devx/transport.h"
#include "devx/vxlan.h"

/* Syndromes are not public. */
#define SYNDROME 0x5a5a5a

/* Nothing is written to a field of no bits. */
#define NO_FIELD BITS(1, 0)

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
	uint32_t number_field; /* where the reply has a new object's, if not in COMMAND_OBJECT */
	enum call call;	       /* by which a fault can name it, unless that is 0 */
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
		.call = CALL_CREATE_DEVX_CQ,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_ALLOC_Q_COUNTER,
		.name = "ALLOC_Q_COUNTER",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_queue_counter,
		.call = CALL_ALLOC_Q_COUNTER,
	},
	{
		.opcode = OP_QUERY_Q_COUNTER,
		.name = "QUERY_Q_COUNTER",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_queue_counter,
		.call = CALL_QUERY_Q_COUNTER,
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
		.call = CALL_ALLOC_TRANSPORT_DOMAIN,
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
		.call = CALL_CREATE_TIR,
	},
	{
		.opcode = OP_CREATE_SQ,
		.name = "CREATE_SQ",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_sq,
		.call = CALL_CREATE_SQ,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_MODIFY_SQ,
		.name = "MODIFY_SQ",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_sq,
		.call = CALL_MODIFY_SQ,
		.in_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_SQ,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_QUERY_SQ,
		.name = "QUERY_SQ",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_sq,
		.out_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_SQ,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_CREATE_RQ,
		.name = "CREATE_RQ",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_rq,
		.call = CALL_CREATE_RQ,
		.in_bytes = QUEUE_COMMAND_BYTES,
	},
	{
		.opcode = OP_MODIFY_RQ,
		.name = "MODIFY_RQ",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_rq,
		.call = CALL_MODIFY_RQ,
		.in_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_RQ,
		.object_field = COMMAND_OBJECT,
	},
	{
		.opcode = OP_QUERY_RQ,
		.name = "QUERY_RQ",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_rq,
		.out_bytes = QUEUE_COMMAND_BYTES,
		.type = OBJECT_RQ,
		.object_field = COMMAND_OBJECT,
		.call = CALL_QUERY_RQ,
	},
	{
		.opcode = OP_CREATE_RMP,
		.name = "CREATE_RMP",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_rmp,
		.in_bytes = QUEUE_COMMAND_BYTES,
		.call = CALL_CREATE_RMP,
	},
	{
		.opcode = OP_CREATE_TIS,
		.name = "CREATE_TIS",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_tis,
		.call = CALL_CREATE_TIS,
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
		.call = CALL_CREATE_RQT,
	},
	{
		.opcode = OP_MODIFY_RQT,
		.name = "MODIFY_RQT",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_table,
		.in_bytes = CREATE_RQT_BYTES,
		.type = OBJECT_RQT,
		.object_field = COMMAND_OBJECT,
		.call = CALL_MODIFY_RQT,
	},
	{
		.opcode = OP_CREATE_MKEY,
		.name = "CREATE_MKEY",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_mkey,
		.in_bytes = CREATE_MKEY_BYTES,
	},
	{
		.opcode = OP_ADD_VXLAN_UDP_DPORT,
		.name = "ADD_VXLAN_UDP_DPORT",
		.method = FIRMWARE_CREATE,
		.handler = firmware_add_vxlan_port,
		.number_field = NO_FIELD,
		.call = CALL_ADD_VXLAN_UDP_DPORT,
	},
	{
		.opcode = OP_CREATE_FLOW_TABLE,
		.name = "CREATE_FLOW_TABLE",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_flow_table,
		.in_bytes = FLOW_TABLE_BYTES,
		.call = CALL_CREATE_FLOW_TABLE,
	},
	{
		.opcode = OP_QUERY_FLOW_TABLE,
		.name = "QUERY_FLOW_TABLE",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_flow_table,
		.in_bytes = FLOW_TABLE_BYTES,
		.out_bytes = FLOW_TABLE_BYTES,
		.type = OBJECT_FLOW_TABLE,
		.object_field = TABLE_NUMBER,
	},
	{
		.opcode = OP_CREATE_FLOW_GROUP,
		.name = "CREATE_FLOW_GROUP",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_flow_group,
		.in_bytes = CREATE_FLOW_GROUP_BYTES,
		.call = CALL_CREATE_FLOW_GROUP,
	},
	{
		.opcode = OP_SET_FLOW_TABLE_ENTRY,
		.name = "SET_FLOW_TABLE_ENTRY",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_flow_entry,
		.in_bytes = SET_ENTRY_BYTES,
		.number_field = NO_FIELD,
		.call = CALL_SET_FLOW_TABLE_ENTRY,
	},
	{
		.opcode = OP_SET_FLOW_TABLE_ENTRY,
		.name = "SET_FLOW_TABLE_ENTRY",
		.method = FIRMWARE_MODIFY,
		.handler = firmware_modify_flow_entry,
		.in_bytes = SET_ENTRY_BYTES,
		.type = OBJECT_FLOW_ENTRY,
		.object_field = ENTRY_INDEX,
		.call = CALL_SET_FLOW_TABLE_ENTRY,
	},
	{
		.opcode = OP_ALLOC_MODIFY_HEADER_CONTEXT,
		.name = "ALLOC_MODIFY_HEADER_CONTEXT",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_modify_header,
		.number_field = REPLY_LONG_NUMBER,
		.call = CALL_ALLOC_MODIFY_HEADER_CONTEXT,
	},
	{
		.opcode = OP_ALLOC_PACKET_REFORMAT_CONTEXT,
		.name = "ALLOC_PACKET_REFORMAT_CONTEXT",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_reformat,
		.in_bytes = REFORMAT_BYTES,
		.number_field = REPLY_LONG_NUMBER,
		.call = CALL_ALLOC_PACKET_REFORMAT_CONTEXT,
	},
	{
		.opcode = OP_ALLOC_FLOW_COUNTER,
		.name = "ALLOC_FLOW_COUNTER",
		.method = FIRMWARE_CREATE,
		.handler = firmware_create_flow_counter,
		.number_field = REPLY_LONG_NUMBER,
		.call = CALL_ALLOC_FLOW_COUNTER,
	},
	{
		.opcode = OP_QUERY_FLOW_COUNTER,
		.name = "QUERY_FLOW_COUNTER",
		.method = FIRMWARE_QUERY,
		.handler = firmware_query_flow_counter,
		.in_bytes = QUERY_COUNTER_BYTES,
		.type = OBJECT_DEVX_COUNTER,
		.object_field = QUERY_FLOW_COUNTER_NUMBER,
		.call = CALL_QUERY_FLOW_COUNTER,
	},
	{
		.opcode = OP_ACCESS_REGISTER_USER,
		.name = "ACCESS_REGISTER_USER",
		.method = FIRMWARE_GENERAL,
		.handler = firmware_access_register,
	},
};

/* The kernel tells the two forms of SET_FLOW_TABLE_ENTRY apart by the modifier (hw/mlx5/devx.c). */
static const struct firmware_command *
take_command(struct bits in, unsigned int opcode)
{
	bool modifies =
		opcode == OP_SET_FLOW_TABLE_ENTRY && bits_get(in, COMMAND_MODIFIER) == ENTRY_MODIFY;

	if (modifies)
		bits_take(in, COMMAND_MODIFIER);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode &&
		    (!modifies || commands[i].method == FIRMWARE_MODIFY))
			return &commands[i];
	return NULL;
}

static bool
goes_by(const struct object *object, uint32_t number)
{
	if (object->type == OBJECT_FLOW_ENTRY)
		return number == ((const struct devx_flow_entry *)object)->index;
	if (object->type == OBJECT_DEVX_COUNTER)
		return number - object->number < ((const struct devx_flow_counters *)object)->count;
	return number == firmware_number(object);
}

/* A raw QP's TIS and SQ go by the QP's number. A verbs table is an RQT, and a WQ an RQ. */
static bool
find_subject(struct mailbox *mailbox, const struct firmware_command *command, uint32_t handle)
{
	struct object *object = object_find(mailbox->context, command->type, handle);

	if (object == NULL && (command->type == OBJECT_TIS || command->type == OBJECT_SQ))
		object = object_find(mailbox->context, OBJECT_QP, handle);
	if (object == NULL && command->type == OBJECT_RQT)
		object = object_find(mailbox->context, OBJECT_TABLE, handle);
	if (object == NULL && command->type == OBJECT_RQ)
		object = object_find(mailbox->context, OBJECT_WQ, handle);
	mailbox->object = object;
	mailbox->subject_number = bits_take(mailbox->in, command->object_field);
	return object != NULL && goes_by(object, mailbox->subject_number);
}

static int
injected_error(struct nic *nic, const struct firmware_command *command)
{
	const struct fault *fault;

	if (command->call == 0 || command->call != nic->card->faults.pending[FAULT_CALL_ERROR].call)
		return 0;
	fault = nic_fault(nic, FAULT_CALL_ERROR);
	if (fault == NULL)
		return 0;
	return -(int)fault->value;
}

static enum status
run(struct mailbox *mailbox, const struct firmware_command *command)
{
	uint32_t number_field = command->number_field != 0 ? command->number_field : COMMAND_OBJECT;
	enum status status = command->handler(mailbox);

	if (status == STATUS_OK && command->method == FIRMWARE_CREATE)
		bits_set(mailbox->out, number_field, firmware_number(mailbox->object));
	return status;
}

/* Returns a negative errno where the kernel refuses, or else firmware's status. */
static int
execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle)
{
	unsigned int opcode = bits_take(mailbox->in, COMMAND_OPCODE);
	const struct firmware_command *command = take_command(mailbox->in, opcode);
	int ret;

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
	ret = firmware_check_size(mailbox, command->in_bytes);
	if (ret != STATUS_OK)
		return ret;
	if (mailbox->out.size < command->out_bytes)
		return firmware_refuse(mailbox, STATUS_SHORT_OUTPUT, "its reply needs %u bytes",
				       command->out_bytes);
	if ((method == FIRMWARE_MODIFY || method == FIRMWARE_QUERY) &&
	    !find_subject(mailbox, command, handle))
		return -EINVAL;
	ret = injected_error(mailbox->nic, command);
	if (ret != 0)
		return ret;
	return run(mailbox, command);
}

int
firmware_execute(struct mailbox *mailbox, enum firmware_method method, uint32_t handle)
{
	int ret = execute(mailbox, method, handle);

	if (ret >= STATUS_OK)
		mailbox->nic->counters[FIRMWARE_COMMANDS]++;
	if (ret > STATUS_OK) {
		bits_set(mailbox->out, REPLY_STATUS, ret);
		bits_set(mailbox->out, REPLY_SYNDROME, SYNDROME);
	}
	return ret;
}
