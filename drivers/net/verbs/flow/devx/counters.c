/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/devx/counters.h"

#define BULK_SIZE 512
/* Firmware reads a multiple of this many. */
#define QUERY_UNIT 4

struct device_counts {
	rte_be64_t packets;
	rte_be64_t bytes;
};

struct single {
	struct verbs_count_source source;
	struct verbs_devx *devx;
	struct verbs_devx_object object;
};

struct verbs_counter_bulk {
	LIST_ENTRY(verbs_counter_bulk) entry;
	struct verbs_devx *devx;
	struct verbs_devx_object object;
	uint32_t fresh; /* the counters from this one on were never handed out, and so are 0 */
	uint32_t returned_count;
	uint16_t returned[BULK_SIZE];
	uint64_t sweep; /* in which the reply was read */
	struct {
		uint8_t header[PRM_HEADER_SIZE];
		struct device_counts counts[BULK_SIZE];
	} reply;
};

struct bulk_member {
	struct verbs_count_source source;
	struct verbs_counter_bulk *bulk;
	struct verbs_flow_counts inherited; /* from those who had it before */
	uint16_t index;
};

static int
allocate(struct verbs_devx *devx, uint32_t bulk_size, struct verbs_devx_object *object)
{
	uint8_t command[PRM_HEADER_SIZE] = {0};

	verbs_prm_set(command, PRM_COUNTER_BULK, bulk_size / PRM_COUNTER_BULK_UNIT);
	return verbs_devx_create(devx->port, PRM_ALLOC_FLOW_COUNTER, command, sizeof(command),
				 object);
}

/* Older kernels let a query begin only at a bulk's first counter. */
static int
query(struct verbs_devx *devx, const struct verbs_devx_object *object, uint32_t bulk_size,
      void *reply, size_t reply_size)
{
	uint8_t command[PRM_QUERY_COUNTERS_SIZE] = {0};

	verbs_prm_set(command, PRM_QUERY_COUNTERS_FIRST, object->number);
	verbs_prm_set(command, PRM_QUERY_COUNTERS_COUNT, bulk_size);
	return verbs_devx_query(devx->port, object->obj, PRM_QUERY_FLOW_COUNTER, command,
				sizeof(command), reply, reply_size);
}

static void
add(struct verbs_flow_counts *sum, const struct device_counts *counts)
{
	sum->packets += rte_be_to_cpu_64(counts->packets);
	sum->bytes += rte_be_to_cpu_64(counts->bytes);
}

static int
add_single(struct verbs_count_source *source, uint64_t sweep __rte_unused,
	   struct verbs_flow_counts *counts)
{
	const struct single *single = container_of(source, struct single, source);
	struct {
		uint8_t header[PRM_HEADER_SIZE];
		struct device_counts counts;
	} reply = {0};
	const int ret = query(single->devx, &single->object, 0, &reply, sizeof(reply));

	if (ret == 0)
		add(counts, &reply.counts);
	return ret;
}

static void
destroy_single(struct verbs_count_source *source)
{
	struct single *single = container_of(source, struct single, source);

	verbs_devx_discard(single->devx, &single->object.obj);
	free(single);
}

static const struct verbs_count_source_kind single_kind = {
	.add_to = add_single,
	.destroy = destroy_single,
};

const struct verbs_devx_object *
verbs_devx_single_counter(struct verbs_devx *devx, struct verbs_flow_counter *counter)
{
	struct single *single = (void *)verbs_flow_counter_source(counter, &single_kind);
	int ret;

	if (single != NULL)
		return &single->object;
	single = calloc(1, sizeof(*single));
	if (single == NULL)
		return NULL;
	single->devx = devx;
	ret = allocate(devx, 0, &single->object);
	if (ret != 0) {
		free(single);
		errno = -ret;
		return NULL;
	}
	verbs_flow_counter_add_source(counter, &single->source, &single_kind);
	return &single->object;
}

static int
read_bulk(struct verbs_counter_bulk *bulk, uint64_t sweep)
{
	const uint32_t count = RTE_ALIGN_CEIL(bulk->fresh, QUERY_UNIT);
	int ret;

	if (sweep != VERBS_NO_SWEEP && sweep == bulk->sweep)
		return 0;
	ret = query(bulk->devx, &bulk->object, count, &bulk->reply,
		    PRM_HEADER_SIZE + count * sizeof(struct device_counts));
	bulk->sweep = ret == 0 ? sweep : VERBS_NO_SWEEP;
	return ret;
}

static int
add_member(struct verbs_count_source *source, uint64_t sweep, struct verbs_flow_counts *counts)
{
	const struct bulk_member *member = container_of(source, struct bulk_member, source);
	const int ret = read_bulk(member->bulk, sweep);

	if (ret != 0)
		return ret;
	add(counts, &member->bulk->reply.counts[member->index]);
	counts->packets -= member->inherited.packets;
	counts->bytes -= member->inherited.bytes;
	return 0;
}

static bool
is_full(const struct verbs_counter_bulk *bulk)
{
	return bulk->fresh == BULK_SIZE && bulk->returned_count == 0;
}

static void
destroy_member(struct verbs_count_source *source)
{
	struct bulk_member *member = container_of(source, struct bulk_member, source);
	struct verbs_counter_bulk *bulk = member->bulk;

	if (is_full(bulk))
		LIST_INSERT_HEAD(&bulk->devx->open_bulks, bulk, entry);
	bulk->returned[bulk->returned_count++] = member->index;
	free(member);
	if (bulk->returned_count != bulk->fresh)
		return;
	LIST_REMOVE(bulk, entry);
	verbs_devx_discard(bulk->devx, &bulk->object.obj);
	free(bulk);
}

static const struct verbs_count_source_kind member_kind = {
	.add_to = add_member,
	.destroy = destroy_member,
};

static int
open_bulk(struct verbs_devx *devx)
{
	struct verbs_counter_bulk *bulk = calloc(1, sizeof(*bulk));
	int ret;

	if (bulk == NULL)
		return -ENOMEM;
	bulk->devx = devx;
	ret = allocate(devx, BULK_SIZE, &bulk->object);
	if (ret != 0) {
		free(bulk);
		return ret;
	}
	LIST_INSERT_HEAD(&devx->open_bulks, bulk, entry);
	return 0;
}

static int
join_bulk(struct verbs_devx *devx, struct bulk_member *member)
{
	struct verbs_counter_bulk *bulk;
	int ret = LIST_EMPTY(&devx->open_bulks) ? open_bulk(devx) : 0;

	if (ret != 0)
		return ret;
	bulk = LIST_FIRST(&devx->open_bulks);
	if (bulk->fresh < BULK_SIZE) {
		member->index = bulk->fresh++;
	} else {
		ret = read_bulk(bulk, VERBS_NO_SWEEP);
		if (ret != 0)
			return ret;
		member->index = bulk->returned[--bulk->returned_count];
		add(&member->inherited, &bulk->reply.counts[member->index]);
	}
	member->bulk = bulk;
	if (is_full(bulk))
		LIST_REMOVE(bulk, entry);
	return 0;
}

static int
number_in_bulk(struct verbs_devx *devx, struct verbs_flow_counter *counter, uint32_t *number)
{
	struct bulk_member *member = (void *)verbs_flow_counter_source(counter, &member_kind);

	if (member == NULL) {
		int ret;

		member = calloc(1, sizeof(*member));
		if (member == NULL)
			return -ENOMEM;
		ret = join_bulk(devx, member);
		if (ret != 0) {
			free(member);
			return ret;
		}
		verbs_flow_counter_add_source(counter, &member->source, &member_kind);
	}
	*number = member->bulk->object.number + member->index;
	return 0;
}

int
verbs_devx_counter_number(struct verbs_devx *devx, struct verbs_flow_counter *counter,
			  uint32_t *number)
{
	const uint32_t bulk_sizes =
		verbs_prm_get(devx->caps.firmware->general, PRM_CAP_COUNTER_BULKS);
	const struct verbs_devx_object *single;

	if ((bulk_sizes & BULK_SIZE / PRM_COUNTER_BULK_UNIT) != 0)
		return number_in_bulk(devx, counter, number);
	single = verbs_devx_single_counter(devx, counter);
	if (single == NULL)
		return verbs_errno();
	*number = single->number;
	return 0;
}
