/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A program asks for a completion event by writing a request to the CQ's arm record, then the
 * same with the CQ's number to the UAR (providers/mlx5/cq.c). CQs share that register and its
 * writes overwrite each other here, so a write for one CQ vouches for every record on the page.
 */

#include <errno.h>
#include <inttypes.h>

#include <infiniband/mlx5dv.h>

#include "device/subscription.h"
#include "device/uar.h"
#include "device/violation.h"
#include "engine/arming.h"
#include "engine/cq.h"
#include "engine/ring.h"

#define ARM_RECORD 1
#define SEQUENCE_SHIFT 28
#define SEQUENCE_MASK 3U

/* The very first request is all zeros, so the record starts as something that none can be. */
#define NO_REQUEST UINT32_MAX

static void
stop_watching(struct object *object)
{
	struct cq *cq = (struct cq *)object;

	TAILQ_REMOVE(&object->context->nic->armable_cqs, cq, arming.link);
	if (cq->arming.channel != NULL)
		channel_leave(cq->arming.channel);
}

void
arming_watch(struct cq *cq)
{
	if (cq->object.release == stop_watching)
		return;
	cq->object.release = stop_watching;
	cq->arming.seen = NO_REQUEST;
	((uint32_t *)cq->record)[ARM_RECORD] = NO_REQUEST;
	TAILQ_INSERT_TAIL(&cq->object.context->nic->armable_cqs, cq, arming.link);
}

int
arming_join_channel(struct cq *cq, int fd)
{
	struct channel *channel = channel_take(cq->object.context, fd);

	if (channel == NULL)
		return -EBADF;
	object_use(&cq->object, &channel->object);
	cq->arming.channel = channel;
	arming_watch(cq);
	return 0;
}

static uint32_t
read_record(const struct cq *cq)
{
	if (cq->arming.unmapped)
		return cq->arming.seen;
	return be32toh(__atomic_load_n(&cq->record[ARM_RECORD], __ATOMIC_ACQUIRE));
}

/* One with the last event's number was made before that event was read, and is ignored. */
static void
take_request(struct cq *cq, uint32_t request)
{
	struct arming *arming = &cq->arming;
	uint32_t sequence = request >> SEQUENCE_SHIFT, due = arming->events & SEQUENCE_MASK;

	if (request == arming->seen)
		return;
	arming->seen = request;
	if (sequence == due) {
		/* Asking for solicited completions does not take back asking for all. */
		if (arming->armed && (arming->request & MLX5_CQ_DB_REQ_NOT_SOL) == 0)
			request &= ~(uint32_t)MLX5_CQ_DB_REQ_NOT_SOL;
		arming->request = request;
		arming->armed = true;
	} else if (arming->events == 0 || sequence != ((due - 1) & SEQUENCE_MASK)) {
		violation(cq->object.context->nic, "cq-arming",
			  "CQ 0x%x is armed with sequence number %u; after %u events it takes %u",
			  cq->number, sequence, arming->events, due);
	}
}

/* Returns whether the register had been written. */
static bool
collect(const struct cq *collector)
{
	uint64_t *word = (uint64_t *)(collector->arming.uar + MLX5_CQ_DOORBELL);
	struct context *context = collector->object.context;
	uint64_t written;
	struct cq *cq;
	bool valid;

	if (__atomic_load_n(word, __ATOMIC_RELAXED) == 0)
		return false;
	written = be64toh(__atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE));
	valid = ring_number_was_given((uint32_t)written);
	if (!valid)
		violation(context->nic, "cq-arming",
			  "the UAR was given %016" PRIx64 ", whose second half names no CQ",
			  written);
	TAILQ_FOREACH(cq, &context->nic->armable_cqs, arming.link) {
		if (cq->arming.uar != collector->arming.uar)
			continue;
		if (!valid)
			cq->arming.seen = read_record(cq);
		if (cq->number == (uint32_t)written && read_record(cq) == NO_REQUEST)
			violation(context->nic, "cq-arming",
				  "CQ 0x%x is armed through the UAR, but not in its arm record",
				  cq->number);
		take_request(cq, read_record(cq));
	}
	return true;
}

/* Only a stepped device can tell that a write is missing. Zeros may be a clearing of the record. */
static void
await_write(struct cq *cq)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + UAR_PATIENCE_NS;
	uint32_t request = read_record(cq);

	if (request == cq->arming.seen || request == 0)
		return;
	while (!collect(cq)) {
		if (time_ns(CLOCK_MONOTONIC) >= deadline) {
			violation(cq->object.context->nic, "cq-arming",
				  "CQ 0x%x is armed in its record, but the UAR was not written",
				  cq->number);
			break;
		}
		sleep_ns(UAR_RETRY_NS);
	}
	if (cq->arming.seen != read_record(cq))
		cq->arming.seen = request;
}

/* CQEs beyond the request's index count even when they came before it. */
static bool
is_due(const struct cq *cq)
{
	const struct arming *arming = &cq->arming;
	uint32_t unread = (cq->produced - arming->request) & CQ_INDEX_MASK;

	if ((arming->request & MLX5_CQ_DB_REQ_NOT_SOL) != 0)
		return arming->solicited != 0 && cq->produced - arming->solicited < unread;
	return unread != 0;
}

static bool
notify(const struct cq *cq)
{
	if (cq->arming.channel != NULL)
		return channel_post(cq->arming.channel, cq->object.user_handle);
	return subscriptions_notify(&cq->object, EVENT_COMPLETION, cq->number);
}

void
arming_run(struct nic *nic)
{
	struct cq *cq;

	TAILQ_FOREACH(cq, &nic->armable_cqs, arming.link) {
		struct arming *arming = &cq->arming;

		collect(cq);
		if (device.stepped)
			await_write(cq);
		if (arming->armed && is_due(cq) && notify(cq)) {
			arming->armed = false;
			arming->events++;
			nic->counters[CQ_EVENTS]++;
		}
	}
}

void
arming_forget_memory(struct nic *nic, struct span memory)
{
	struct cq *cq;

	TAILQ_FOREACH(cq, &nic->armable_cqs, arming.link)
		if (ranges_overlap((uintptr_t)&cq->record[ARM_RECORD], sizeof(*cq->record),
				   memory.start, memory.length))
			cq->arming.unmapped = true;
}
