/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include "device/object.h"
#include "device/subscription.h"
#include "device/violation.h"

#define FIRST_HANDLE_COUNT 64

struct handle {
	struct object *object;
	uint32_t next_free;
};

static bool
add_handles(struct context *context)
{
	uint32_t count = MAX(2 * context->handle_count, FIRST_HANDLE_COUNT);
	struct handle *handles = reallocarray(context->handles, count, sizeof(*handles));

	if (handles == NULL)
		return false;
	for (uint32_t i = context->handle_count; i < count; i++)
		handles[i] = (struct handle){.next_free = i + 1};
	context->handles = handles;
	context->handle_count = count;
	return true;
}

/* libmlx5 makes and keeps UARs by itself, so the program does not answer for them. */
static void
count_undestroyed(const struct object *object, int change)
{
	if (object->type != OBJECT_UAR)
		object->context->nic->card->undestroyed[object->type] += change;
}

void *
object_create(struct context *context, enum object_type type, size_t size)
{
	struct object *object;

	if (context->first_free_handle == context->handle_count && !add_handles(context))
		return NULL;
	object = calloc(1, size);
	if (object == NULL)
		return NULL;
	object->context = context;
	object->type = type;
	object->handle = context->first_free_handle;
	context->first_free_handle = context->handles[object->handle].next_free;
	context->handles[object->handle].object = object;
	TAILQ_INSERT_TAIL(&context->objects, object, link);
	LIST_INSERT_HEAD(&context->objects_of_type[type], object, type_link);
	count_undestroyed(object, 1);
	return object;
}

void *
object_find(const struct context *context, enum object_type type, uint32_t handle)
{
	struct object *object;

	if (handle >= context->handle_count)
		return NULL;
	object = context->handles[handle].object;
	if (object == NULL || object->type != type)
		return NULL;
	return object;
}

static uint64_t
hash_of_number(enum object_type type, uint32_t number)
{
	return hash_add(0, (uint64_t)type << 32 | number);
}

bool
object_set_number(struct object *object, uint32_t number)
{
	if (!hash_insert(&object->context->numbered_objects, &object->number_link,
			 hash_of_number(object->type, number)))
		return false;
	object->number = number;
	return true;
}

void *
object_find_number(const struct context *context, enum object_type type, uint32_t number)
{
	struct hash_link *link =
		hash_first(&context->numbered_objects, hash_of_number(type, number));

	if (link == NULL)
		return NULL;
	return CONTAINER_OF(link, struct object, number_link);
}

void
object_use(struct object *user, struct object *used)
{
	struct object **slot = user->uses;

	if (used == NULL)
		return;
	while (*slot != NULL)
		slot++;
	*slot = used;
	used->users++;
}

int
object_check_unused(const struct object *object)
{
	struct nic *nic = object->context->nic;

	if (object->users == 0)
		return 0;
	/* After a fault has kept an object alive, the program is not to blame for the order. */
	if (!nic->card->destroy_failed)
		violation(nic, "destroy-order",
			  "%s %u is destroyed while other objects use it; destroy those first",
			  object_names[object->type], object->handle);
	return -EBUSY;
}

void
object_destroy(struct object *object)
{
	struct context *context = object->context;

	if (object->release != NULL)
		object->release(object);
	if (object->subscribed)
		subscriptions_end(object);
	for (int i = 0; i < OBJECT_USES_MAX && object->uses[i] != NULL; i++)
		object->uses[i]->users--;
	count_undestroyed(object, -1);
	TAILQ_REMOVE(&context->objects, object, link);
	LIST_REMOVE(object, type_link);
	if (object->number != 0)
		hash_remove(&context->numbered_objects, &object->number_link);
	context->handles[object->handle] = (struct handle){.next_free = context->first_free_handle};
	context->first_free_handle = object->handle;
	free(object);
}

void
object_abandon(struct object *object)
{
	count_undestroyed(object, 1);
	object_destroy(object);
}

void
object_post_event(struct object *object, enum ibv_event_type type)
{
	object->events_posted += context_post_event(object->context, type, object->user_handle);
}

uint32_t
object_settle_events(struct object *object)
{
	if (object->events_posted != 0)
		object->events_posted -=
			context_recall_events(object->context, object->user_handle);
	return object->events_posted;
}
