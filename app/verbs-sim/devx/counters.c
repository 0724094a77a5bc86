/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/counters.h"
#include "devx/bits.h"
#include "devx/mkey.h"
#include "engine/rq.h"

/*
 * The kernel's queries of several counters start at, and ask for, a multiple (core/fs_counters.c).
 */
#define QUERY_ALIGNMENT 4

static bool
queue_counter_exists(const struct nic *nic, uint32_t number)
{
	const struct context *context;

	TAILQ_FOREACH(context, &nic->contexts, link)
		if (firmware_lookup(context, OBJECT_QUEUE_COUNTER, number) != NULL)
			return true;
	return false;
}

/* All the contexts of a NIC draw on the same numbers. */
enum status
firmware_create_queue_counter(struct mailbox *mailbox)
{
	const uint32_t limit = mailbox->nic->settings->queue_counters;

	for (uint32_t number = FIRST_COUNTER_SET; number < FIRST_COUNTER_SET + limit; number++)
		if (!queue_counter_exists(mailbox->nic, number))
			return firmware_create_as(mailbox, OBJECT_QUEUE_COUNTER,
						  sizeof(struct queue_counter), number);
	return firmware_refuse(mailbox, STATUS_NO_RESOURCES, "all %u are in use", limit);
}

enum status
firmware_query_queue_counter(struct mailbox *mailbox)
{
	struct queue_counter *counter = (struct queue_counter *)mailbox->object;
	bool clear = bits_take(mailbox->in, QUERY_CLEAR);
	enum status status = firmware_check_rest(mailbox);

	if (status != STATUS_OK)
		return status;
	bits_set(mailbox->out, REPLY_OUT_OF_BUFFER, counter->out_of_buffer);
	if (clear)
		counter->out_of_buffer = 0;
	return STATUS_OK;
}

/* The first number of a bulk is a multiple of its size. */
struct devx_flow_counters *
flow_counters_holding(const struct context *context, uint32_t number)
{
	for (uint32_t size = 1; size <= COUNTER_BULK_MAX; size = MAX(2 * size, COUNTER_BULK_MIN)) {
		struct devx_flow_counters *counters =
			object_find_number(context, OBJECT_DEVX_COUNTER, number - number % size);

		if (counters != NULL && counters->count == size)
			return counters;
	}
	return NULL;
}

struct rule_action
flow_counters_action(struct devx_flow_counters *counters, uint32_t offset)
{
	return (struct rule_action){
		.type = RULE_COUNT,
		.counter = &counters->counters[offset],
		.object = &counters->object,
	};
}

static bool
numbers_are_free(const struct context *context, uint32_t first, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++)
		if (object_find_number(context, OBJECT_DEVX_COUNTER, first + i) != NULL)
			return false;
	return first != 0 && flow_counters_holding(context, first) == NULL;
}

static uint32_t
next_numbers(const struct context *context, uint32_t count)
{
	uint32_t *next = &context->nic->steering.next_counter_number;
	uint32_t first;

	do {
		first = roundup(*next, count);
		*next = first + count;
	} while (!numbers_are_free(context, first, count));
	return first;
}

static void
release_flow_counters(struct object *object)
{
	object->context->nic->steering.counter_count -=
		((struct devx_flow_counters *)object)->count;
}

enum status
firmware_create_flow_counter(struct mailbox *mailbox)
{
	uint32_t bulk = bits_take(mailbox->in, COUNTER_BULK);
	uint32_t count = bulk != 0 ? bulk * COUNTER_BULK_MIN : 1;
	uint32_t *in_use = &mailbox->nic->steering.counter_count;
	struct devx_flow_counters *counters;
	enum status status;

	if (!powerof2(bulk) || (bulk != 0 && !nic_has(mailbox->nic, CAP_BULK_COUNTERS)))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device has no bulk of %u counters", count);
	if (count > FLOW_COUNTERS_MAX - *in_use)
		return firmware_refuse(mailbox, STATUS_NO_RESOURCES, "%u counters are in use",
				       *in_use);
	status = firmware_create_as(mailbox, OBJECT_DEVX_COUNTER,
				    sizeof(*counters) + count * sizeof(counters->counters[0]),
				    next_numbers(mailbox->context, count));
	if (status != STATUS_OK)
		return status;
	counters = (struct devx_flow_counters *)mailbox->object;
	counters->object.release = release_flow_counters;
	counters->count = count;
	*in_use += count;
	return STATUS_OK;
}

/* The values go to memory or into the reply. */
static enum status
take_room(const struct mailbox *mailbox, uint32_t count, uint8_t **room)
{
	uint32_t size = count * FLOW_COUNTER_BYTES;
	uint32_t key;

	if (nic_has(mailbox->nic, CAP_BULK_COUNTERS) && bits_take(mailbox->in, QUERY_DUMP) != 0) {
		key = bits_take(mailbox->in, QUERY_DUMP_KEY);
		*room = mkey_translate(mailbox, key, bits_take(mailbox->in, QUERY_DUMP_ADDRESS),
				       size);
		if (*room == NULL)
			return STATUS_BAD_RESOURCE;
		return STATUS_OK;
	}
	*room = mailbox->out.bytes + HEADER_BYTES;
	if (mailbox->out.size < HEADER_BYTES + size)
		return firmware_refuse(mailbox, STATUS_SHORT_OUTPUT, "its reply needs %u bytes",
				       HEADER_BYTES + size);
	return STATUS_OK;
}

enum status
firmware_query_flow_counter(struct mailbox *mailbox)
{
	struct devx_flow_counters *counters = (struct devx_flow_counters *)mailbox->object;
	uint32_t first = mailbox->subject_number - counters->object.number;
	uint32_t count = bits_take(mailbox->in, QUERY_COUNTER_COUNT);
	bool clear = bits_take(mailbox->in, QUERY_CLEAR);
	enum status status;
	uint8_t *room;

	if (count != 0 &&
	    (count > counters->count - first || (first | count) % QUERY_ALIGNMENT != 0))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "it asks for %u counters from offset %u of %u; both must be "
				       "multiples of %d",
				       count, first, counters->count, QUERY_ALIGNMENT);
	count = MAX(count, 1);
	status = take_room(mailbox, count, &room);
	if (status != STATUS_OK)
		return status;
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	for (size_t i = 0; i < count; i++) {
		struct bits value = {.bytes = room + i * FLOW_COUNTER_BYTES,
				     .size = FLOW_COUNTER_BYTES};
		struct flow_counter *counter = &counters->counters[first + i];

		bits_set(value, COUNTER_PACKETS, counter->packets);
		bits_set(value, COUNTER_OCTETS, counter->bytes);
		if (clear)
			*counter = (struct flow_counter){0};
	}
	return STATUS_OK;
}
