/* SPDX-License-Identifier: BSD-3-Clause */

#include "devx/queues.h"
#include "device/clock.h"
#include "device/limits.h"
#include "device/uar.h"
#include "devx/bits.h"
#include "devx/counters.h"
#include "devx/hairpin.h"
#include "devx/objects.h"
#include "devx/transport.h"
#include "devx/umem.h"
#include "engine/ring.h"
#include "engine/rq.h"
#include "engine/wqe.h"
#include "queues/qp.h"
#include "queues/state.h"
#include "queues/wq.h"
#include "wire/send.h"

/* What every kind of queue is made from. */
struct ring_wish {
	struct ring_layout layout;
	struct umem_part wqes, record;
	struct object *pd, *cq;
};

/* How an RQ or an RMP lays frames out in its WQEs. */
struct buffer_wish {
	bool striding, two_byte_shift, end_padding;
	uint32_t log_strides, log_stride_size;
};

struct counter_wish {
	uint32_t set;
	struct queue_counter *counter;
};

/* The ring of WQEs. */
static enum status
take_wq(const struct mailbox *mailbox, struct ring_wish *wish)
{
	struct bits in = mailbox->in;
	struct ring_layout *layout = &wish->layout;

	layout->count = 1U << bits_take(in, WQ_LOG_SIZE);
	layout->log_stride = bits_take(in, WQ_LOG_STRIDE);
	wish->wqes.number = bits_take(in, WQ_UMEM);
	wish->wqes.offset = bits_take(in, WQ_UMEM_OFFSET);
	wish->record.number = bits_take(in, WQ_RECORD_UMEM);
	wish->record.offset = bits_take(in, WQ_RECORD_OFFSET);
	/* The kernel sets both valid bits, and the UMEM decides the page size. */
	bits_take(in, WQ_UMEMS_VALID);
	bits_take(in, WQ_LOG_PAGE_SIZE);
	if (layout->count > RING_ENTRIES_MAX)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "a queue has at most %u WQEs",
				       RING_ENTRIES_MAX);
	wish->pd = firmware_find(mailbox, OBJECT_PD, bits_take(in, WQ_PD));
	if (wish->pd == NULL ||
	    !umem_resolve(mailbox, &wish->wqes, (uint64_t)layout->count << layout->log_stride,
			  WQE_BLOCK_SIZE, false) ||
	    !umem_resolve(mailbox, &wish->record, RECORD_SIZE, RECORD_SIZE, false))
		return STATUS_BAD_RESOURCE;
	layout->wqes = wish->wqes.address;
	layout->record = wish->record.address;
	return STATUS_OK;
}

/* What an RQ and an SQ have beside that: a state, a CQ, a user index and a clock. */
static enum status
take_queue(const struct mailbox *mailbox, struct ring_wish *wish)
{
	const uint32_t format = bits_take(mailbox->in, QUEUE_TS_FORMAT);
	const struct nic *nic = mailbox->nic;

	*wish = (struct ring_wish){.layout = ring_empty_layout()};
	wish->layout.user_index = bits_take(mailbox->in, QUEUE_USER_INDEX);
	wish->layout.real_time = format == TS_FORMAT_REAL_TIME ||
				 (format == TS_FORMAT_DEFAULT && settings_real_time(nic->settings));
	if (nic->settings->infiniband)
		return firmware_refuse(mailbox, STATUS_BAD_OPCODE, "the port is not Ethernet");
	if (bits_take(mailbox->in, QUEUE_STATE) != STATE_RESET)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "a queue starts in RESET");
	if (format > TS_FORMAT_REAL_TIME || !clock_has_format(nic, wish->layout.real_time))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device has no timestamp format %u", format);
	wish->cq = firmware_find(mailbox, OBJECT_DEVX_CQ, bits_take(mailbox->in, QUEUE_CQ));
	return wish->cq != NULL ? STATUS_OK : STATUS_BAD_RESOURCE;
}

static enum status
refuse_type(const struct mailbox *mailbox)
{
	return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
			       "only a cyclic queue that flushes in error is simulated");
}

static enum status
take_receive_wq(const struct mailbox *mailbox, struct ring_wish *wish, struct buffer_wish *buffers)
{
	struct bits in = mailbox->in;
	const uint32_t type = bits_take(in, WQ_TYPE);
	enum status status;

	if (type != WQ_CYCLIC && type != WQ_CYCLIC_STRIDING)
		return refuse_type(mailbox);
	status = take_wq(mailbox, wish);
	if (status != STATUS_OK)
		return status;
	*buffers = (struct buffer_wish){.striding = type == WQ_CYCLIC_STRIDING,
					.end_padding = bits_take(in, WQ_END_PADDING)};
	if (buffers->end_padding && !nic_has(mailbox->nic, CAP_END_PADDING))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not pad received frames");
	if (rq_check_layout(&wish->layout) != 0)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "a receive WQE has %d to %d bytes", WQE_SEGMENT_SIZE,
				       RECEIVE_WQE_BYTES_MAX);
	if (!buffers->striding)
		return STATUS_OK;
	buffers->two_byte_shift = bits_take(in, WQ_TWO_BYTE_SHIFT);
	buffers->log_stride_size = bits_take(in, WQ_LOG_STRIDE_SIZE) + STRIDE_LOG_SIZE_MIN;
	buffers->log_strides = bits_take(in, WQ_LOG_STRIDES) + WQ_LOG_STRIDES_BASE;
	/* The field's last values stand for the fewest strides (fw_map in hw/mlx5/qp.c). */
	if (buffers->log_strides > bits_max(WQ_LOG_STRIDES) + STRIDES_LOG_MIN)
		buffers->log_strides -= bits_max(WQ_LOG_STRIDES) + 1;
	if (!nic_has(mailbox->nic, CAP_STRIDING_RQ) ||
	    !rq_check_striding(&wish->layout, buffers->log_strides, buffers->log_stride_size))
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"this device has no WQE of %u bytes with 2^%u strides of 2^%u bytes",
			1U << wish->layout.log_stride, buffers->log_strides,
			buffers->log_stride_size);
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
check_edits(const struct mailbox *mailbox, bool strip, bool keep_fcs)
{
	if (strip && !nic_has(mailbox->nic, CAP_VLAN_STRIP))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not strip VLAN tags");
	if (keep_fcs && !nic_has(mailbox->nic, CAP_KEEP_FCS))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device does not keep the FCS");
	return firmware_check_rest(mailbox);
}

/* net_mlx5 falls back on the kernel's set, whose number it learns from a verbs WQ. */
static bool
take_counter(const struct mailbox *mailbox, struct counter_wish *wish)
{
	*wish = (struct counter_wish){.set = bits_take(mailbox->in, RQ_COUNTER)};
	if (wish->set == 0 || wish->set == PORT_COUNTER_SET)
		return true;
	wish->counter = firmware_find(mailbox, OBJECT_QUEUE_COUNTER, wish->set);
	return wish->counter != NULL;
}

static struct wq *
create_receiver(struct mailbox *mailbox, enum object_type type, const struct ring_wish *wish,
		const struct buffer_wish *buffers)
{
	struct wq *wq = create_queue(mailbox, type, sizeof(*wq), wish);

	if (wq == NULL)
		return NULL;
	wq->object.release = wq_release;
	rq_attach(&wq->rq, &wish->layout, wish->pd, wish->cq);
	wq->rq.ring.owner = &wq->object;
	wq->rq.end_padding = buffers->end_padding;
	if (buffers->striding)
		rq_set_striding(&wq->rq, buffers->log_strides, buffers->log_stride_size,
				buffers->two_byte_shift);
	return wq;
}

enum status
firmware_create_rmp(struct mailbox *mailbox)
{
	const bool basic = bits_take(mailbox->in, RMP_BASIC_CYCLIC);
	struct buffer_wish buffers = {0};
	struct ring_wish wish = {0};
	enum status status;
	struct wq *rmp;

	if (!nic_has(mailbox->nic, CAP_RMP))
		return firmware_refuse(mailbox, STATUS_BAD_OPCODE, "this device has no RMPs");
	if (bits_take(mailbox->in, QUEUE_STATE) != STATE_READY)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER, "an RMP starts in RDY");
	status = take_receive_wq(mailbox, &wish, &buffers);
	if (status != STATUS_OK)
		return status;
	if (basic ? buffers.striding : 1U << wish.layout.log_stride == WQE_SEGMENT_SIZE)
		return firmware_refuse(
			mailbox, STATUS_BAD_PARAMETER,
			"a basic WQE has no strides, and any other starts with a link segment");
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	rmp = create_receiver(mailbox, OBJECT_RMP, &wish, &buffers);
	if (rmp == NULL)
		return STATUS_NO_RESOURCES;
	rmp->rq.has_link = !basic;
	rmp->rq.ring.kind = "RMP";
	rmp->rq.ring.state = RING_READY;
	return STATUS_OK;
}

/* An RQ has a ring of its own, or else an RMP. */
static enum status
take_rq_memory(const struct mailbox *mailbox, struct ring_wish *wish, struct buffer_wish *buffers,
	       struct wq **rmp)
{
	const bool flushes = bits_take(mailbox->in, RQ_FLUSH);

	if (bits_take(mailbox->in, RQ_HAS_RMP) == 0)
		return flushes ? take_receive_wq(mailbox, wish, buffers) : refuse_type(mailbox);
	/* net_mlx5 clears it on purpose (mlx5_common_devx.c). */
	if (flushes)
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "an RQ on an RMP cannot flush in error");
	*rmp = firmware_find(mailbox, OBJECT_RMP, bits_take(mailbox->in, RQ_RMP));
	if (*rmp == NULL)
		return STATUS_BAD_RESOURCE;
	wish->pd = (*rmp)->object.uses[0];
	return STATUS_OK;
}

enum status
firmware_create_rq(struct mailbox *mailbox)
{
	const bool strip = bits_take(mailbox->in, RQ_KEEP_VLAN) == 0;
	struct buffer_wish buffers = {0};
	struct counter_wish counter;
	struct wq *wq, *rmp = NULL;
	struct ring_wish wish;
	enum status status;
	bool keep_fcs;

	if (!take_counter(mailbox, &counter))
		return STATUS_BAD_RESOURCE;
	if (bits_take(mailbox->in, QUEUE_HAIRPIN) != 0)
		return hairpin_create_rq(mailbox, counter.set, counter.counter);
	keep_fcs = bits_take(mailbox->in, RQ_KEEP_FCS);
	status = take_queue(mailbox, &wish);
	if (status != STATUS_OK)
		return status;
	status = take_rq_memory(mailbox, &wish, &buffers, &rmp);
	if (status != STATUS_OK)
		return status;
	status = check_edits(mailbox, strip, keep_fcs);
	if (status != STATUS_OK)
		return status;
	wq = create_receiver(mailbox, OBJECT_RQ, &wish, &buffers);
	if (wq == NULL)
		return STATUS_NO_RESOURCES;
	if (rmp != NULL) {
		object_use(&wq->object, &rmp->object);
		wq->rq.shared = &rmp->rq;
	}
	wq->rq.strip_vlan = strip;
	wq->rq.keep_fcs = keep_fcs;
	rq_set_counter(&wq->rq, counter.set, counter.counter);
	return STATUS_OK;
}

static void
describe_ring(const struct mailbox *mailbox, const struct ring *ring)
{
	static const enum queue_state states[] = {
		[RING_RESET] = STATE_RESET, [RING_READY] = STATE_READY, [RING_ERROR] = STATE_ERROR};

	bits_set(mailbox->out, QUEUE_STATE, states[ring->state]);
	bits_set(mailbox->out, QUEUE_USER_INDEX, ring->user_index);
	bits_set(mailbox->out, QUEUE_TS_FORMAT,
		 ring->real_time ? TS_FORMAT_REAL_TIME : TS_FORMAT_FREE_RUNNING);
	if (ring->cq != NULL)
		bits_set(mailbox->out, QUEUE_CQ, ring->cq->number);
}

enum status
firmware_query_rq(struct mailbox *mailbox)
{
	const struct rq *rq = &((struct wq *)mailbox->object)->rq;

	describe_ring(mailbox, &rq->ring);
	bits_set(mailbox->out, RQ_KEEP_VLAN, !rq->strip_vlan);
	bits_set(mailbox->out, RQ_KEEP_FCS, rq->keep_fcs);
	bits_set(mailbox->out, RQ_COUNTER, rq->counter_set);
	return firmware_check_rest(mailbox);
}

enum status
firmware_query_sq(struct mailbox *mailbox)
{
	const struct object *object = mailbox->object;

	if (object->type == OBJECT_QP)
		describe_ring(mailbox, &((const struct qp *)object)->sq.ring);
	else
		describe_ring(mailbox, &((const struct devx_sq *)object)->sq.ring);
	return firmware_check_rest(mailbox);
}

static void
release_sq(struct object *object)
{
	sq_detach(&((struct devx_sq *)object)->sq);
}

static enum status
create_ring_sq(struct mailbox *mailbox)
{
	uint32_t uar_number = bits_take(mailbox->in, WQ_UAR);
	uint8_t *uar = uar_find(mailbox->context, uar_number);
	bool software_parser = bits_take(mailbox->in, SQ_ALLOW_SWP) != 0;
	struct ring_wish wish;
	enum status status = take_queue(mailbox, &wish);
	struct devx_sq *queue;
	struct object *tis;

	if (status != STATUS_OK)
		return status;
	if (bits_take(mailbox->in, WQ_TYPE) != WQ_CYCLIC || bits_take(mailbox->in, SQ_FLUSH) == 0)
		return refuse_type(mailbox);
	status = take_wq(mailbox, &wish);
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
	queue->sq.domain = tis_domain(tis);
	queue->sq.ring.owner = &queue->object;
	return STATUS_OK;
}

enum status
firmware_create_sq(struct mailbox *mailbox)
{
	if (bits_take(mailbox->in, QUEUE_HAIRPIN) != 0)
		return hairpin_create_sq(mailbox);
	return create_ring_sq(mailbox);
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

/* It also reaches a verbs WQ, and the kernel learns nothing of what it does there. */
enum status
firmware_modify_rq(struct mailbox *mailbox)
{
	struct bits in = mailbox->in;
	struct rq *rq = &((struct wq *)mailbox->object)->rq;
	const bool keep_vlan = bits_take(in, RQ_KEEP_VLAN);
	const bool strip = bits_take(in, MODIFY_KEEP_VLAN) != 0 ? !keep_vlan : rq->strip_vlan;
	const bool wants_fcs = bits_take(in, RQ_KEEP_FCS);
	const bool keep_fcs = bits_take(in, MODIFY_KEEP_FCS) != 0 ? wants_fcs : rq->keep_fcs;
	struct counter_wish counter = {.set = rq->counter_set, .counter = rq->counter};
	enum ring_state state = RING_RESET;
	enum status status = take_move(mailbox, &rq->ring, &state);
	struct hairpin *peer = NULL;

	if (status != STATUS_OK)
		return status;
	if (bits_take(in, MODIFY_COUNTER) == 0)
		bits_take(in, RQ_COUNTER);
	else if (!nic_has(mailbox->nic, CAP_MODIFY_RQ_COUNTER))
		return firmware_refuse(mailbox, STATUS_BAD_PARAMETER,
				       "this device cannot change an RQ's counter");
	else if (!take_counter(mailbox, &counter))
		return STATUS_BAD_RESOURCE;
	status = hairpin_take_peer(mailbox, &rq->hairpin, state, &peer);
	if (status != STATUS_OK)
		return status;
	status = check_edits(mailbox, strip, keep_fcs);
	if (status != STATUS_OK)
		return status;
	rq->strip_vlan = strip;
	rq->keep_fcs = keep_fcs;
	rq_set_counter(rq, counter.set, counter.counter);
	if (hairpin_exists(&rq->hairpin))
		hairpin_move(&rq->hairpin, state, peer);
	else
		rq_move(rq, state);
	return STATUS_OK;
}

enum status
firmware_modify_sq(struct mailbox *mailbox)
{
	struct devx_sq *queue = (struct devx_sq *)mailbox->object;
	enum ring_state state = RING_RESET;
	struct hairpin *peer = NULL;
	enum status status;

	sq_catch_up(&queue->sq);
	status = take_move(mailbox, &queue->sq.ring, &state);
	if (status != STATUS_OK)
		return status;
	status = hairpin_take_peer(mailbox, &queue->hairpin, state, &peer);
	if (status != STATUS_OK)
		return status;
	status = firmware_check_rest(mailbox);
	if (status != STATUS_OK)
		return status;
	if (hairpin_exists(&queue->hairpin))
		hairpin_move(&queue->hairpin, state, peer);
	else
		sq_move(&queue->sq, state);
	return STATUS_OK;
}
