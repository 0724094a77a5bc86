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
		.layout.count = 1U << bits_take(in, WQ_LOG_SIZE),
		.layout.log_stride = bits_take(in, WQ_LOG_STRIDE),
		.layout.user_index = bits_take(in, QUEUE_USER_INDEX),
		.wqes.number = bits_take(in, WQ_UMEM),
		.wqes.offset = bits_take(in, WQ_UMEM_OFFSET),
		.record.number = bits_take(in, WQ_RECORD_UMEM),
		.record.offset = bits_take(in, WQ_RECORD_OFFSET),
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
	if (wish->pd == NULL)
		return STATUS_BAD_RESOURCE;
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
	bool pad = bits_take(mailbox->in, WQ_END_PADDING) != 0;
	bool keep_fcs = bits_take(mailbox->in, RQ_KEEP_FCS) != 0;
	struct ring_wish wish;
	enum status status = take_ring(mailbox, RQ_FLUSH, &wish);
	struct wq *wq;

	if (status != STATUS_OK)
		return status;
	status = check_stripping(mailbox, strip);
	if (status != STATUS_OK)
		return status;
	if (pad && !nic_has(mailbox->nic, CAP_END_PADDING))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not pad received frames");
	if (keep_fcs && !nic_has(mailbox->nic, CAP_KEEP_FCS))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not keep the FCS");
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
	wq->rq.end_padding = pad;
	wq->rq.keep_fcs = keep_fcs;
	if (counter != NULL) {
		object_use(&wq->object, &counter->object);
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
	bool software_parser = bits_take(mailbox->in, SQ_ALLOW_SWP) != 0;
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
	if (software_parser && !nic_has(mailbox->nic, CAP_SOFTWARE_PARSER))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device has no software parser");
	if (uar == NULL)
		return firmware_refuse(mailbox, STATUS_BAD_RESOURCE, "this context has no UAR 0x%x",
				       uar_number);
	tis = firmware_find(mailbox, OBJECT_TIS, bits_take(mailbox->in, SQ_TIS));
	if (tis == NULL)
		return STATUS_BAD_RESOURCE;
	/* Linux sends eMPW without this bit, which is for the older multi-packet WQE. */
	bits_take(mailbox->in, SQ_MULTI_PACKET);
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	queue = create_queue(mailbox, OBJECT_SQ, sizeof(*queue), &wish);
	if (queue == NULL)
		return STATUS_NO_RESOURCES;
	object_use(&queue->object, tis);
	queue->object.release = release_sq;
	sq_attach(&queue->sq, &wish.layout, uar, wish.pd, wish.cq, &wire_sq_ops);
	queue->sq.software_parser = software_parser;
	queue->sq.domain = tis->uses[0];
	return STATUS_OK;
}

static bool
take_state(struct bits in, uint32_t field, enum ring_state *state)
{
	switch (bits_take(in, field)) {
	case STATE_RESET:
		*state = RING_RESET;
		return true;
	case STATE_READY:
		*state = RING_READY;
		return true;
	case STATE_ERROR:
		*state = RING_ERROR;
		return true;
	default:
		return false;
	}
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
	if (!ring_check_move(ring, ring->kind, *to))
		return STATUS_BAD_STATE;
	return STATUS_OK;
}

enum status
firmware_modify_rq(struct mailbox *mailbox)
{
	struct rq *rq = &((struct wq *)mailbox->object)->rq;
	bool keep_vlan = bits_take(mailbox->in, RQ_KEEP_VLAN);
	bool strip = bits_take(mailbox->in, MODIFY_KEEP_VLAN) != 0 ? !keep_vlan : rq->strip_vlan;
	enum ring_state state = RING_RESET;
	enum status status = take_move(mailbox, &rq->ring, &state);

	if (status != STATUS_OK)
		return status;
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
	if (status != STATUS_OK)
		return status;
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	sq_move(sq, state);
	return STATUS_OK;
}
