/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include <infiniband/mlx5dv.h>

#include "device/clock.h"
#include "device/limits.h"
#include "device/subscription.h"
#include "device/violation.h"
#include "engine/ring.h"
#include "engine/wqe.h"

#define FIRST_NUMBER 0x140U
#define LAST_NUMBER 0xffffffU

/* Vendor syndromes are not public. This one only lets a test see that it reaches a log. */
#define VENDOR_SYNDROME 0x5a

/* The count is the run's, so that no test passes because two processes got the same number. */
uint32_t
ring_next_number(void)
{
	return FIRST_NUMBER + device.board->queue_numbers_given++ % (LAST_NUMBER - FIRST_NUMBER);
}

bool
ring_number_was_given(uint32_t number)
{
	return number >= FIRST_NUMBER && number < LAST_NUMBER &&
	       number - FIRST_NUMBER < device.board->queue_numbers_given;
}

int
ring_check_layout(const struct ring_layout *layout, uint32_t stride)
{
	if (layout->count == 0 || !powerof2(layout->count) || layout->count > RING_ENTRIES_MAX ||
	    layout->wqes % WQE_BLOCK_SIZE != 0 || layout->record % RECORD_SIZE != 0)
		return -EINVAL;
	if (!memory_is_mapped(layout->wqes, (uint64_t)layout->count * stride) ||
	    !memory_is_mapped(layout->record, RECORD_SIZE))
		return -EFAULT;
	return 0;
}

struct ring
ring_from_layout(const char *kind, const struct ring_layout *layout, uint32_t stride,
		 struct object *pd, struct object *cq)
{
	return (struct ring){
		.nic = pd->context->nic,
		.kind = kind,
		.number = ring_next_number(),
		.user_index = layout->user_index,
		.pd = pd,
		.cq = (struct cq *)cq,
		.wqes = to_pointer(layout->wqes),
		.count = layout->count,
		.stride = stride,
		.record = to_pointer(layout->record),
		.real_time = layout->real_time,
	};
}

struct ring_layout
ring_empty_layout(void)
{
	static const uint64_t record;

	return (struct ring_layout){.record = (uintptr_t)&record};
}

uint32_t
ring_outstanding(const struct ring *ring)
{
	uint16_t posted;

	if (!ring_is_live(ring))
		return 0;
	posted = ring_record(ring) - ring->head;
	return MIN(posted, ring->count);
}

bool
ring_check_record(struct ring *ring, uint16_t record)
{
	if ((uint16_t)(record - ring->head) <= ring->count)
		return true;
	ring_violation(ring, ring->head, "queue-overrun",
		       "the doorbell record says %u, which is %u ahead in a ring of %u", record,
		       (uint16_t)(record - ring->head), ring->count);
	ring_halt(ring);
	return false;
}

static void
raise_fatal_event(const struct ring *ring)
{
	switch (ring->owner->type) {
	case OBJECT_RQ:
	case OBJECT_SQ:
		subscriptions_notify(ring->owner, EVENT_WQ_CATASTROPHIC, ring->number);
		break;
	case OBJECT_RMP:
		subscriptions_notify(ring->owner, EVENT_SRQ_CATASTROPHIC, ring->number);
		break;
	case OBJECT_SRQ:
		object_post_event(ring->owner, IBV_EVENT_SRQ_ERR);
		break;
	case OBJECT_WQ:
		object_post_event(ring->owner, IBV_EVENT_WQ_FATAL);
		break;
	default:
		object_post_event(ring->owner, IBV_EVENT_QP_FATAL);
	}
}

void
ring_fail(struct ring *ring)
{
	if (ring->state != RING_ERROR && ring->owner != NULL) {
		raise_fatal_event(ring);
		ring->raised_fatal_event = true;
	}
	ring_set_state(ring, RING_ERROR);
}

void
ring_halt(struct ring *ring)
{
	ring->halted = true;
	ring_fail(ring);
}

void
ring_violation(const struct ring *ring, uint16_t index, const char *rule, const char *format, ...)
{
	va_list arguments;
	char detail[400];

	va_start(arguments, format);
	(void)vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	violation(ring->nic, rule, "%s 0x%x, WQE %u: %s", ring->kind, ring->number, index, detail);
}

uint8_t *
ring_translate(const struct ring *ring, uint32_t key, uint64_t address, uint32_t length, bool write)
{
	const char *problem = NULL;
	uint8_t *memory = key_translate(ring->pd, key, address, length, write, &problem);

	if (memory == NULL)
		ring_violation(ring, ring->head, "bad-key",
			       "for %u bytes at 0x%" PRIx64 ", key 0x%x %s", length, address, key,
			       problem);
	return memory;
}

struct cqe
ring_cqe(struct ring *ring, uint16_t index, uint8_t opcode, uint8_t wqe_opcode, uint8_t syndrome)
{
	struct cqe cqe = {
		.user_index = htobe32(ring->user_index),
		.tag_or_queue = htobe32((uint32_t)wqe_opcode << 24 | ring->number),
		.wqe_counter = htobe16(index),
		.op_own = opcode << 4,
	};

	if (opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR) {
		cqe.syndrome = syndrome;
		cqe.vendor_syndrome = VENDOR_SYNDROME;
	} else if (nic_has(ring->nic, CAP_TIMESTAMP)) {
		cqe.timestamp = htobe64(clock_stamp(ring->nic, ring->real_time));
	}
	return cqe;
}

void
ring_set_state(struct ring *ring, enum ring_state state)
{
	ring->state = state;
	if (state == RING_ERROR && ring->twin != NULL)
		ring->twin->state = RING_ERROR;
	if (state == RING_RESET) {
		ring->head = 0;
		ring->halted = false;
	}
}

static bool
lies_in(const void *start, size_t length, struct span memory)
{
	return ranges_overlap((uintptr_t)start, length, memory.start, memory.length);
}

/* A card keeps its rings' pages pinned, out of the program's sight; we just stop using them. */
void
ring_forget_memory(struct ring *ring, struct span memory)
{
	const struct cq *cq = ring->cq;

	if (lies_in(ring->wqes, (size_t)ring->count * ring->stride, memory) ||
	    lies_in(ring->record, sizeof(*ring->record), memory) ||
	    (cq != NULL && (lies_in(cq->entries, (size_t)cq->count * cq->entry_size, memory) ||
			    lies_in(cq->record, sizeof(*cq->record), memory))))
		ring->unmapped = true;
}
