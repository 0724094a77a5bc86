/* SPDX-License-Identifier: BSD-3-Clause */

/* What every command goes through: checks, injected faults and the memlock limit. */

#include "uverbs/dispatch.h"
#include "device/memory.h"
#include "engine/dma.h"
#include "uverbs/commands.h"
#include "uverbs/memlock.h"
#include "uverbs/request.h"

/* A fault that names no command spares those that destroy, and those that may fail unseen. */
static bool
is_exposed(const struct command *command, enum call named)
{
	if (named != CALL_COUNT)
		return command->call == named;
	return !command->destroys && !command->optional;
}

static int
injected_error(struct nic *nic, const struct command *command)
{
	enum call named = nic->card->faults.pending[FAULT_CALL_ERROR].call;
	const struct fault *fault;

	if (!is_exposed(command, named))
		return 0;
	fault = nic_fault(nic, FAULT_CALL_ERROR);
	if (fault == NULL)
		return 0;
	nic->card->destroy_failed |= command->destroys;
	return -(int)fault->value;
}

/* The kernel answers for failed firmware, and lets only destruction succeed (core/cmd.c). */
static int
firmware_error(const struct context *context, const struct command *command)
{
	if (command->destroys || (!context->failed && !context->nic->card->faults.firmware_failed))
		return 0;
	return command->call == CALL_GET_CONTEXT ? -EAGAIN : -ENOLINK;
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
		if (context->reply_failed)
			ret = -EFAULT;
		else
			ret = memlock_check(context, pinned);
		if (ret != 0)
			object_destroy(TAILQ_LAST(&context->objects, object_list));
	}
	dma_end();
	if (ret == 0 && context->reply_failed)
		return -EFAULT;
	return ret;
}

static int
serve(const struct request *request, const struct command *command)
{
	int ret;

	if (command->admit != NULL) {
		ret = command->admit(request);
		if (ret != 0)
			return ret;
	}
	if (!request->context->ready && command->call != CALL_GET_CONTEXT)
		return -EINVAL;
	request->nic->counters[CALLS]++;
	ret = firmware_error(request->context, command);
	if (ret == 0)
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
	command = command_find_write(id);
	if (command == NULL)
		return command_refuse_write(request->nic, id);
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
	const struct request request = {.context = context, .nic = context->nic, .header = header};
	const struct command *method;

	if (header == NULL)
		return -EFAULT;
	if (header->length != sizeof(*header) + header->num_attrs * sizeof(header->attrs[0]))
		return -EINVAL;
	if (context->removed)
		return -EIO;
	if (has_bad_pointer(header))
		return -EFAULT;
	if (header->object_id == UVERBS_OBJECT_DEVICE &&
	    header->method_id == UVERBS_METHOD_INVOKE_WRITE)
		return invoke_write(&request);
	method = command_find_method(header->object_id, header->method_id);
	if (method == NULL)
		return command_refuse_method(context->nic, header->object_id, header->method_id);
	return serve(&request, method);
}
