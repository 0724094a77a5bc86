/* SPDX-License-Identifier: BSD-3-Clause */

/* The numbers by which firmware commands name objects, and the end of those that DevX made. */

#include "devx/firmware.h"

static const enum object_type made_by_commands[] = {
	OBJECT_DEVX_CQ,	     OBJECT_RQ,	 OBJECT_SQ,  OBJECT_DOMAIN,
	OBJECT_TIS,	     OBJECT_RQT, OBJECT_TIR, OBJECT_QUEUE_COUNTER,
	OBJECT_DEVX_COUNTER,
};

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
		return ((const struct wq *)object)->rq.ring.number;
	case OBJECT_SQ:
		return ((const struct devx_sq *)object)->sq.ring.number;
	default:
		return ((const struct numbered *)object)->number;
	}
}

enum status
firmware_create(struct mailbox *mailbox, enum object_type type, size_t size)
{
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	mailbox->object = object_create(mailbox->context, type, size);
	if (mailbox->object == NULL)
		return STATUS_NO_RESOURCES;
	((struct numbered *)mailbox->object)->number = ring_next_number();
	return STATUS_OK;
}

static bool
serves_as(enum object_type type, enum object_type wanted)
{
	return type == wanted || (type == OBJECT_CQ && wanted == OBJECT_DEVX_CQ) ||
	       (type == OBJECT_WQ && wanted == OBJECT_RQ) ||
	       (type == OBJECT_TABLE && wanted == OBJECT_RQT);
}

void *
firmware_lookup(const struct context *context, enum object_type type, uint32_t number)
{
	struct object *object;

	TAILQ_FOREACH(object, &context->objects, link)
		if (serves_as(object->type, type) && firmware_number(object) == number)
			return object;
	return NULL;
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

int
devx_destroy(const struct request *request)
{
	const uint16_t id = MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE;
	struct devx_sq *sender = request_object(request, OBJECT_SQ, id);

	if (sender != NULL)
		sq_catch_up(&sender->sq);
	for (size_t i = 0; i < ARRAY_SIZE(made_by_commands); i++)
		if (request_object(request, made_by_commands[i], id) != NULL)
			return request_destroy(request, made_by_commands[i], id);
	return -EINVAL;
}
