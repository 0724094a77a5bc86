/* SPDX-License-Identifier: BSD-3-Clause */

#include "uverbs/request.h"
#include "device/memory.h"

struct ib_uverbs_attr *
request_attribute(const struct request *request, uint16_t id)
{
	for (unsigned int i = 0; i < request->header->num_attrs; i++)
		if (request->header->attrs[i].attr_id == id)
			return &request->header->attrs[i];
	return NULL;
}

const uint8_t *
request_bytes(const struct request *request, uint16_t id, size_t *length)
{
	const struct ib_uverbs_attr *attribute = request_attribute(request, id);

	*length = attribute != NULL ? attribute->len : 0;
	if (*length == 0)
		return NULL;
	/* A short input stands in place of its pointer. */
	if (*length <= sizeof(attribute->data))
		return (const uint8_t *)&attribute->data;
	return to_pointer(attribute->data);
}

size_t
request_read(const struct request *request, uint16_t id, void *value, size_t size)
{
	size_t length;
	const uint8_t *bytes = request_bytes(request, id, &length);

	memset(value, 0, size);
	if (bytes != NULL)
		memcpy(value, bytes, MIN(length, size));
	return length;
}

uint32_t
request_room(const struct request *request, uint16_t id, size_t size)
{
	const struct ib_uverbs_attr *attribute = request_attribute(request, id);

	if (attribute != NULL)
		return MIN(attribute->len, size);
	return 0;
}

void
request_write(const struct request *request, uint16_t id, const void *value, size_t size)
{
	struct ib_uverbs_attr *attribute = request_attribute(request, id);

	if (attribute == NULL || attribute->len == 0)
		return;
	if (!memory_is_mapped(attribute->data, attribute->len)) {
		request->context->reply_failed = true;
		return;
	}
	memset(to_pointer(attribute->data), 0, attribute->len);
	memcpy(to_pointer(attribute->data), value, MIN(attribute->len, size));
	attribute->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

int
request_destroy(const struct request *request, enum object_type type, uint16_t handle_id)
{
	struct object *object = request_object(request, type, handle_id);
	int ret;

	if (object == NULL)
		return -EINVAL;
	ret = object_check_unused(object);
	if (ret != 0)
		return ret;
	object_destroy(object);
	return 0;
}

int
request_destroy_evented(const struct request *request, enum object_type type, uint16_t handle_id,
			uint16_t reply_id)
{
	struct object *object = request_object(request, type, handle_id);
	int ret;

	if (object == NULL)
		return -EINVAL;
	ret = object_check_unused(object);
	if (ret != 0)
		return ret;
	request_write_u32(request, reply_id, object_settle_events(object));
	object_destroy(object);
	return 0;
}

uint32_t
request_handle(const struct request *request, uint16_t id)
{
	const struct ib_uverbs_attr *attribute = request_attribute(request, id);

	if (attribute != NULL)
		return MIN(attribute->data, NO_HANDLE);
	return NO_HANDLE;
}

void *
request_object(const struct request *request, enum object_type type, uint16_t id)
{
	return object_find(request->context, type, request_handle(request, id));
}

uint64_t
request_number(const struct request *request, uint16_t id)
{
	uint64_t number;

	request_read(request, id, &number, sizeof(number));
	return le64toh(number);
}

void
request_write_u32(const struct request *request, uint16_t id, uint32_t value)
{
	request_write(request, id, &value, sizeof(value));
}

void
request_write_handle(const struct request *request, uint16_t id, const struct object *object)
{
	struct ib_uverbs_attr *attribute = request_attribute(request, id);

	if (attribute != NULL)
		attribute->data = object->handle;
}
