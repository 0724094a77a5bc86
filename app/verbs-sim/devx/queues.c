/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/queues.h"
#include "device/limits.h"
#include "device/uar.h"
#include "devx/bits.h"
#include "devx/counters.h"
#include "devx/objects.h"
#include "devx/umem.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/wqe.h"
#include "queues/state.h"
#include "queues/wq.h"
#include "wire/send.h"

#define WQ_CYCLIC 1

enum {
	MODIFY_OLD_STATE = BITS(0x40, 4),
	MODIFY_KEEP_VLAN = BITS(0xbe, 1), /* in the mask of what is to change */

	QUEUE_STATE = COMMAND_CONTEXT + BITS(0x08, 4),
	QUEUE_USER_INDEX = COMMAND_CONTEXT + BITS(0x28, 24),
	QUEUE_CQ = COMMAND_CONTEXT + BITS(0x48, 24),

	RQ_KEEP_VLAN = COMMAND_CONTEXT + BITS(0x03, 1),
	RQ_FLUSH = COMMAND_CONTEXT + BITS(0x0d, 1),
	RQ_COUNTER = COMMAND_CONTEXT + BITS(0x60, 8),

	SQ_FLUSH = COMMAND_CONTEXT + BITS(0x03, 1),
	SQ_MULTI_PACKET = COMMAND_CONTEXT + BITS(0x04, 1),
	SQ_TIS_COUNT = COMMAND_CONTEXT + BITS(0x100, 16),
	SQ_TIS = COMMAND_CONTEXT + BITS(0x168, 24),

	WQ = COMMAND_CONTEXT + WITHIN(0x180),
	WQ_TYPE = WQ + BITS(0x00, 4),
	WQ_PD = WQ + BITS(0x48, 24),
	WQ_UAR = WQ + BITS(0x68, 24),
	WQ_RECORD_OFFSET = WQ + BITS(0x80, 64),
	WQ_LOG_STRIDE = WQ + BITS(0x10c, 4),
	WQ_LOG_PAGE_SIZE = WQ + BITS(0x113, 5),
	WQ_LOG_SIZE = WQ + BITS(0x11b, 5),
	WQ_UMEMS_VALID = WQ + BITS(0x120, 2),
	WQ_RECORD_UMEM = WQ + BITS(0x140, 32),
	WQ_UMEM = WQ + BITS(0x160, 32),
	WQ_UMEM_OFFSET = WQ + BITS(0x180, 64),
};

enum {
	STATE_RESET = 0,
	STATE_READY = 1,
	STATE_ERROR = 3,
};

/* What both kinds of queue are made from. */
struct ring_wish {
	struct ring_layout layout;
	struct umem_part wqes, record;
	struct object *pd, *cq;
};

static enum status
take_ring(const struct mailbox *mailbox, uint32_t flush_field, struct ring_wish *wish)
{
	struct bits in = mailbox->in;
	struct ring_layout *layout = &wish->layout;

	*wish = (struct ring_wish){
		.layout = {.count = 1U << bits_take(in, WQ_LOG_SIZE),
			   .log_stride = bits_take(in, WQ_LOG_STRIDE),
			   .user_index = bits_take(in, QUEUE_USER_INDEX)},
		.wqes = {bits_take(in, WQ_UMEM), .offset = bits_take(in, WQ_UMEM_OFFSET)},
		.record = {bits_take(in, WQ_RECORD_UMEM),
			   .offset = bits_take(in, WQ_RECORD_OFFSET)},
	};
	/* The kernel sets both valid bits, and the UMEM decides the page size. */
	bits_take(in, WQ_UMEMS_VALID);
	bits_take(in, WQ_LOG_PAGE_SIZE);
	if (mailbox->nic->settings->infiniband)
		return firmware_refuse(mailbox, STATUS_BAD_OPCODE, "the port is not Ethernet");
	if (bits_take(in, WQ_TYPE) != WQ_CYCLIC || bits_take(in, flush_field) == 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "only a cyclic queue that flushes in error is simulated");
	if (bits_take(in, QUEUE_STATE) != STATE_RESET || layout->count > RING_ENTRIES_MAX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a queue starts in RESET, and has at most %u WQEs",
				       RING_ENTRIES_MAX);
	wish->pd = firmware_find(mailbox, OBJECT_PD, bits_take(in, WQ_PD));
	if (wish->pd != NULL)
		wish->cq = firmware_find(mailbox, OBJECT_DEVX_CQ, bits_take(in, QUEUE_CQ));
	if (wish->cq == NULL ||
	    !umem_resolve(mailbox, &wish->wqes, (uint64_t)layout->count << layout->log_stride,
			  WQE_BLOCK_SIZE, false) ||
	    !umem_resolve(mailbox, &wish->record, RECORD_SIZE, RECORD_SIZE, false))
		return STATUS_BAD_RESOURCE;
	layout->wqes = wish->wqes.address;
	layout->record = wish->record.address;
	return STATUS_OK;
}

static void *
create_queue(struct mailbox *mailbox, enum object_type type, size_t size,
	     const struct ring_wish *wish)
{
	struct object *queue = object_create(mailbox->context, type, size);

	if (queue == NULL)
		return NULL;
	object_use(queue, wish->pd);
	object_use(queue, wish->cq);
	object_use(queue, wish->wqes.umem);
	object_use(queue, wish->record.umem);
	mailbox->object = queue;
	return queue;
}

static enum status
check_stripping(const struct mailbox *mailbox, bool strip)
{
	if (strip && !nic_has(mailbox->nic, CAP_VLAN_STRIP))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not strip VLAN tags");
	return firmware_check_rest(mailbox);
}

enum status
firmware_create_rq(struct mailbox *mailbox)
{
	uint32_t counter_number = bits_take(mailbox->in, RQ_COUNTER);
	bool strip = bits_take(mailbox->in, RQ_KEEP_VLAN) == 0;
	struct devx_counter *counter = NULL;
	struct ring_wish wish;
	enum status status = take_ring(mailbox, RQ_FLUSH, &wish);
	struct wq *wq;

	if (status == STATUS_OK)
		status = check_stripping(mailbox, strip);
	if (status != STATUS_OK)
		return status;
	if (rq_check_layout(&wish.layout) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a receive WQE has %d to %d bytes", WQE_SEGMENT_SIZE,
				       RECEIVE_WQE_BYTES_MAX);
	if (counter_number != 0) {
		counter = firmware_find(mailbox, OBJECT_QUEUE_COUNTER, counter_number);
		if (counter == NULL)
			return STATUS_BAD_RESOURCE;
	}
	wq = create_queue(mailbox, OBJECT_RQ, sizeof(*wq), &wish);
	if (wq == NULL)
		return STATUS_NO_RESOURCES;
	wq->object.release = wq_release;
	rq_attach(&wq->rq, &wish.layout, wish.pd, wish.cq);
	wq->rq.strip_vlan = strip;
	if (counter != NULL) {
		object_use(&wq->object, &counter->base.object);
		wq->rq.out_of_buffer = &counter->out_of_buffer;
	}
	return STATUS_OK;
}

static void
release_sq(struct object *object)
{
	sq_detach(&((struct devx_sq *)object)->sq);
}

enum status
firmware_create_sq(struct mailbox *mailbox)
{
	uint32_t uar_number = bits_take(mailbox->in, WQ_UAR);
	uint8_t *uar = uar_find(mailbox->context, uar_number);
	struct ring_wish wish;
	enum status status = take_ring(mailbox, SQ_FLUSH, &wish);
	struct devx_sq *queue;
	struct object *tis;

	if (status != STATUS_OK)
		return status;
	if (!nic_has(mailbox->nic, CAP_RAW_ACCESS))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "it needs CAP_NET_RAW");
	if (1U << wish.layout.log_stride != WQE_BLOCK_SIZE ||
	    bits_take(mailbox->in, SQ_TIS_COUNT) != 1)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a send queue has %d-byte blocks and one TIS",
				       WQE_BLOCK_SIZE);
	if (uar == NULL)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE, "this context has no UAR 0x%x",
				       uar_number);
	tis = firmware_find(mailbox, OBJECT_TIS, bits_take(mailbox->in, SQ_TIS));
	/* Linux sends eMPW without this bit, which is for the older multi-packet WQE. */
	bits_take(mailbox->in, SQ_MULTI_PACKET);
	status = tis != NULL ? firmware_check_rest(mailbox) : STATUS_BAD_RESOURCE;
	if (status != STATUS_OK)
		return status;
	queue = create_queue(mailbox, OBJECT_SQ, sizeof(*queue), &wish);
	if (queue == NULL)
		return STATUS_NO_RESOURCES;
	object_use(&queue->object, tis);
	queue->object.release = release_sq;
	sq_attach(&queue->sq, &wish.layout, uar, wish.pd, wish.cq, &wire_sq_ops);
	return STATUS_OK;
}

static bool
take_state(struct bits in, uint32_t field, enum ring_state *state)
{
	uint64_t value = bits_take(in, field);

	*state = value == STATE_RESET ? RING_RESET : value == STATE_READY ? RING_READY : RING_ERROR;
	return value == STATE_RESET || value == STATE_READY || value == STATE_ERROR;
}

/* The rules are those of a verbs WQ, whose moves the kernel turns into the same command. */
static enum status
take_move(const struct mailbox *mailbox, const struct ring *ring, enum ring_state *to)
{
	enum ring_state told;

	if (!take_state(mailbox->in, MODIFY_OLD_STATE, &told) ||
	    !take_state(mailbox->in, QUEUE_STATE, to))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "there is no such state");
	if (!ring_agrees(ring, told))
		return firmware_refuse(mailbox, STATUS_BAD_STATE, "%s 0x%x is in %s, not in %s",
				       ring->kind, ring->number, ring_state_names[ring->state],
				       ring_state_names[told]);
	return ring_check_move(ring, ring->kind, *to) ? STATUS_OK : STATUS_BAD_STATE;
}

enum status
firmware_modify_rq(struct mailbox *mailbox)
{
	struct rq *rq = &((struct wq *)mailbox->object)->rq;
	bool keep_vlan = bits_take(mailbox->in, RQ_KEEP_VLAN);
	bool strip = bits_take(mailbox->in, MODIFY_KEEP_VLAN) != 0 ? !keep_vlan : rq->strip_vlan;
	enum ring_state state = RING_RESET;
	enum status status = take_move(mailbox, &rq->ring, &state);

	if (status == STATUS_OK)
		status = check_stripping(mailbox, strip);
	if (status != STATUS_OK)
		return status;
	rq->strip_vlan = strip;
	rq_move(rq, state);
	return STATUS_OK;
}

enum status
firmware_modify_sq(struct mailbox *mailbox)
{
	struct sq *sq = &((struct devx_sq *)mailbox->object)->sq;
	enum ring_state state = RING_RESET;
	enum status status;

	sq_catch_up(sq);
	status = take_move(mailbox, &sq->ring, &state);
	if (status == STATUS_OK)
		status = firmware_check_rest(mailbox);
	if (status == STATUS_OK)
		sq_move(sq, state);
	return status;
}
