/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/memory.h"
#include "uverbs/counters.h"

#define POINTS_MAX (UINT16_MAX / sizeof(struct mlx5_ib_flow_counters_desc))
#define VALUES_MAX (UINT16_MAX / sizeof(uint64_t))

static void
release_counters(struct object *object)
{
	free(((struct counters *)object)->points);
}

int
create_counters(const struct request *request)
{
	struct counters *counters =
		object_create(request->context, OBJECT_COUNTERS, sizeof(*counters));

	if (counters == NULL)
		return -ENOMEM;
	counters->object.release = release_counters;
	request_write_handle(request, UVERBS_ATTR_CREATE_COUNTERS_HANDLE, &counters->object);
	return 0;
}

static bool
describe(struct counters *counters, const struct mlx5_ib_flow_counters_data *data)
{
	size_t size = data->ncounters * sizeof(*counters->points);

	if (data->ncounters > POINTS_MAX || !memory_is_mapped((uintptr_t)data->counters_data, size))
		return false;
	free(counters->points);
	counters->points = malloc(size);
	if (counters->points == NULL)
		return false;
	memcpy(counters->points, data->counters_data, size);
	counters->point_count = data->ncounters;
	for (uint32_t i = 0; i < counters->point_count; i++)
		if (counters->points[i].description > IBV_COUNTER_BYTES)
			return false;
	return true;
}

struct counters *
counters_bind(const struct request *request, uint32_t handle)
{
	struct counters *counters = object_find(request->context, OBJECT_COUNTERS, handle);
	struct {
		uint32_t count, reserved;
		struct mlx5_ib_flow_counters_data data;
	} vendor;

	request_read(request, UVERBS_ATTR_UHW_IN, &vendor, sizeof(vendor));
	if (counters == NULL)
		return NULL;
	/* The first rule that uses them describes them, and no other may. */
	if (vendor.count != (counters->object.users == 0 ? 1 : 0))
		return NULL;
	if (vendor.count != 0 && !describe(counters, &vendor.data))
		return NULL;
	return counters;
}

int
read_counters(const struct request *request)
{
	static uint64_t values[VALUES_MAX];
	const struct counters *counters =
		request_object(request, OBJECT_COUNTERS, UVERBS_ATTR_READ_COUNTERS_HANDLE);
	size_t size = request_room(request, UVERBS_ATTR_READ_COUNTERS_BUFF, sizeof(values));
	uint64_t flags = request_number(request, UVERBS_ATTR_READ_COUNTERS_FLAGS);

	if (counters == NULL || counters->object.users == 0 ||
	    (flags & ~IB_UVERBS_READ_COUNTERS_PREFER_CACHED) != 0)
		return -EINVAL;
	memset(values, 0, size);
	for (uint32_t i = 0; i < counters->point_count; i++) {
		const struct mlx5_ib_flow_counters_desc *point = &counters->points[i];

		if (point->index >= size / sizeof(values[0]))
			return -EINVAL;
		if (point->description == IBV_COUNTER_BYTES)
			values[point->index] += counters->counter.bytes;
		else
			values[point->index] += counters->counter.packets;
	}
	request_write(request, UVERBS_ATTR_READ_COUNTERS_BUFF, values, size);
	return 0;
}

int
destroy_counters(const struct request *request)
{
	return request_destroy(request, OBJECT_COUNTERS, UVERBS_ATTR_DESTROY_COUNTERS_HANDLE);
}
