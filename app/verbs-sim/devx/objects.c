/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/objects.h"
#include "devx/queues.h"
#include "engine/cq.h"
#include "engine/ring.h"
#include "queues/qp.h"
#include "queues/wq.h"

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
