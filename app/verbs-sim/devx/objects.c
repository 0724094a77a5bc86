/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/objects.h"
#include "devx/queues.h"
#include "engine/cq.h"
#include "queues/qp.h"
#include "queues/wq.h"

/* Low numbers are left out, so that a program which passes a handle or an index is found out. */
#define FIRST_NUMBER 0x10000U
#define LAST_NUMBER 0xffffffU

uint32_t
firmware_number(const struct object *object)
{
	switch (object->type) {
	case OBJECT_PD:
	case OBJECT_TABLE:
	case OBJECT_RQT:
		return object->handle + 1;
	case OBJECT_CQ:
	case OBJECT_DEVX_CQ:
		return ((const struct cq *)object)->number;
	case OBJECT_QP:
		return ((const struct qp *)object)->number;
	case OBJECT_WQ:
	case OBJECT_RQ:
	case OBJECT_RMP:
		return ((const struct wq *)object)->rq.ring.number;
	case OBJECT_SQ:
		return ((const struct devx_sq *)object)->sq.ring.number;
	default:
		return object->number;
	}
}

/* Numbers go round, so that a stale one stays stale for as long as possible. */
static uint32_t
next_number(const struct context *context, enum object_type type)
{
	uint32_t number;

	if (type == OBJECT_QP)
		type = OBJECT_TIR;
	else if (type == OBJECT_ANCHOR)
		type = OBJECT_FLOW_TABLE;
	do
		number = FIRST_NUMBER +
			 context->nic->steering.next_number++ % (LAST_NUMBER - FIRST_NUMBER);
	while (firmware_lookup(context, type, number) != NULL);
	return number;
}

bool
firmware_assign_number(struct object *object)
{
	return object_set_number(object, next_number(object->context, object->type));
}

enum status
firmware_create_as(struct mailbox *mailbox, enum object_type type, size_t size, uint32_t number)
{
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	mailbox->object = object_create(mailbox->context, type, size);
	if (mailbox->object == NULL)
		return STATUS_NO_RESOURCES;
	if (number != 0 && !object_set_number(mailbox->object, number)) {
		object_destroy(mailbox->object);
		return STATUS_NO_RESOURCES;
	}
	return STATUS_OK;
}

enum status
firmware_create(struct mailbox *mailbox, enum object_type type, size_t size)
{
	return firmware_create_as(mailbox, type, size, next_number(mailbox->context, type));
}

static struct object *
find_queue(const struct context *context, enum object_type type, uint32_t number)
{
	struct object *object;

	LIST_FOREACH(object, &context->objects_of_type[type], type_link)
		if (firmware_number(object) == number)
			return object;
	return NULL;
}

static struct object *
find_of_type(const struct context *context, enum object_type type, uint32_t number)
{
	switch (type) {
	case OBJECT_PD:
	case OBJECT_TABLE:
	case OBJECT_RQT:
		return object_find(context, type, number - 1);
	case OBJECT_CQ:
	case OBJECT_DEVX_CQ:
	case OBJECT_WQ:
	case OBJECT_RQ:
	case OBJECT_RMP:
	case OBJECT_SQ:
		return find_queue(context, type, number);
	default:
		return object_find_number(context, type, number);
	}
}

void *
firmware_lookup(const struct context *context, enum object_type type, uint32_t number)
{
	/* No object has the type that is 0. */
	static const enum object_type stand_ins[OBJECT_TYPE_COUNT] = {
		[OBJECT_DEVX_CQ] = OBJECT_CQ,	     [OBJECT_RQ] = OBJECT_WQ,
		[OBJECT_RQT] = OBJECT_TABLE,	     [OBJECT_TIR] = OBJECT_QP,
		[OBJECT_FLOW_TABLE] = OBJECT_ANCHOR,
	};
	struct object *object = find_of_type(context, type, number);

	if (object != NULL)
		return object;
	return find_of_type(context, stand_ins[type], number);
}

void *
firmware_find(const struct mailbox *mailbox, enum object_type type, uint32_t number)
{
	void *object = firmware_lookup(mailbox->context, type, number);

	if (object == NULL)
		firmware_refuse(mailbox, STATUS_BAD_RESOURCE, "this context has no %s 0x%x",
				object_names[type], number);
	return object;
}
