/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts frames and datagrams into the buffers of a receive ring, and flushes a failed one. */

#include <errno.h>
#include <stdlib.h>

#include <infiniband/mlx5dv.h>
#include <zlib.h>

#include "device/limits.h"
#include "engine/compress.h"
#include "engine/cq.h"
#include "engine/cqe.h"
#include "engine/describe.h"
#include "engine/rq.h"
#include "engine/scatter.h"
#include "engine/wqe.h"
#include "packet/checksum.h"

#define USER_INDEX_MAX 0xffffff

/* Paced frames that the program has yet to look at: few enough for its send rings to take. */
#define PACED_BACKLOG_MAX 96
#define PACED_PATIENCE_NS NS_PER_S

#define TWO_BYTE_SHIFT 2

/* The frame that LRO is gathering for the first WQE. Nothing else may take that meanwhile. */
struct lro_session {
	bool open;
	struct delivery delivery;
	uint64_t deadline_ns;
	struct lro lro;
};

static void settle(struct rq *holder, uint64_t until_ns);

static struct rq *
holder_of(struct rq *rq)
{
	return rq->shared != NULL ? rq->shared : rq;
}

int
rq_check_layout(const struct ring_layout *layout)
{
	if (layout->log_stride < log2_of(WQE_SEGMENT_SIZE) ||
	    layout->log_stride > log2_of(RECEIVE_WQE_BYTES_MAX) ||
	    layout->user_index > USER_INDEX_MAX)
		return -EINVAL;
	return ring_check_layout(layout, 1U << layout->log_stride);
}

bool
rq_check_striding(const struct ring_layout *layout, uint32_t log_count, uint32_t log_size)
{
	return 1U << layout->log_stride > WQE_SEGMENT_SIZE && log_count >= STRIDES_LOG_MIN &&
	       log_count <= STRIDES_LOG_MAX && log_size >= STRIDE_LOG_SIZE_MIN &&
	       log_size <= STRIDE_LOG_SIZE_MAX && log_count + log_size >= STRIDING_BUFFER_LOG_MIN;
}

void
rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd, struct object *cq)
{
	rq->ring = ring_from_layout("RQ", layout, 1U << layout->log_stride, pd, cq);
	rq->counter_set = PORT_COUNTER_SET;
	TAILQ_INSERT_TAIL(&rq->ring.nic->receive_queues, rq, link);
}

void
rq_detach(struct rq *rq)
{
	struct rq *holder = holder_of(rq);

	/* A WQE that was taken from an RMP completes, and one that was only being filled stays. */
	if (holder->session != NULL && holder->session->delivery.rq == rq)
		holder->session->open = false;
	if (holder->late_rq == rq && !rq->ring.unmapped)
		cq_write(rq->ring.cq, &holder->late_cqe);
	if (holder->late_rq == rq)
		holder->late_rq = NULL;
	free(rq->session);
	rq_set_counter(rq, 0, NULL);
	TAILQ_REMOVE(&rq->ring.nic->receive_queues, rq, link);
}

void
rq_set_striding(struct rq *rq, uint32_t log_count, uint32_t log_size, bool two_byte_shift)
{
	rq->has_link = true;
	rq->striding = (struct striding){.count = 1U << log_count,
					 .size = 1U << log_size,
					 .shift = two_byte_shift ? TWO_BYTE_SHIFT : 0};
}

void
rq_set_counter(struct rq *rq, uint32_t set, struct queue_counter *counter)
{
	if (rq->counter != NULL)
		rq->counter->object.users--;
	if (counter != NULL)
		counter->object.users++;
	rq->counter = counter;
	rq->counter_set = set;
}

static enum counter
drop_for_want_of_buffer(const struct rq *rq)
{
	if (rq->counter != NULL)
		rq->counter->out_of_buffer++;
	if (rq->counter_set != PORT_COUNTER_SET)
		rq->ring.nic->card->drops_counted_apart++;
	return RX_DROPPED_NO_BUFFER;
}

/* Takes the first WQE off the queue, and returns the index that its CQE carries. */
static uint16_t
consume(struct rq *rq)
{
	uint16_t wqe = rq_first_wqe(rq);

	rq->next = rq_wqe_after(rq, wqe);
	rq->ring.head++;
	if (rq->limit != 0 && ring_outstanding(&rq->ring) < rq->limit) {
		rq->limit = 0;
		object_post_event(rq->ring.owner, IBV_EVENT_SRQ_LIMIT_REACHED);
	}
	return wqe;
}

static uint32_t
strides_left(const struct rq *holder)
{
	return holder->striding.count - holder->striding.used;
}

/* 0 unless the queue is a striding one. */
static uint32_t
strides_for(const struct rq *holder, uint32_t length)
{
	if (holder->striding.count == 0)
		return 0;
	return howmany(length + holder->striding.shift, holder->striding.size);
}

/* Uses up the first WQE, or of a striding one this many strides, and starts the CQE. */
static struct cqe
take(struct rq *rq, uint32_t strides, uint8_t opcode, uint8_t syndrome)
{
	struct rq *holder = holder_of(rq);
	struct striding *striding = &holder->striding;
	struct cqe cqe;

	if (striding->count == 0)
		return ring_cqe(&rq->ring, consume(holder), opcode, 0, syndrome);
	strides = MIN(strides, strides_left(holder));
	cqe = ring_cqe(&rq->ring, striding->used, opcode, 0, syndrome);
	cqe.wqe_id = htobe16(rq_first_wqe(holder));
	cqe.byte_count = htobe32(MIN(strides, CQE_STRIDES_MAX) << CQE_STRIDES_SHIFT);
	striding->used += strides;
	if (striding->used == striding->count) {
		striding->used = 0;
		consume(holder);
	}
	return cqe;
}

static void
write_late(struct rq *holder)
{
	if (holder->late_rq != NULL && !holder->late_rq->ring.unmapped)
		compress_write(holder->late_rq->ring.cq, &holder->late_cqe, false);
	holder->late_rq = NULL;
}

/*
 * The RQs of an RMP may complete its WQEs out of order (DPDK's 5f9223611f), though each in its own.
 */
static void
write_completion(struct rq *rq, const struct cqe *cqe)
{
	struct rq *holder = holder_of(rq);
	const bool striding = holder->striding.count != 0;
	struct nic *nic = rq->ring.nic;

	if (holder->late_rq == rq)
		write_late(holder);
	if (holder->late_rq == NULL && nic->settings->rmp_reorder && holder != rq &&
	    !holder->linked && !striding && !cqe_is_error(cqe)) {
		holder->late_rq = rq;
		holder->late_cqe = *cqe;
		return;
	}
	compress_write(rq->ring.cq, cqe, striding);
	nic->counters[RX_REORDERED] += holder->late_rq != NULL;
	write_late(holder);
}

static void
write_error(struct rq *rq, uint32_t strides, uint8_t syndrome)
{
	struct cqe cqe = take(rq, strides, MLX5_CQE_RESP_ERR, syndrome);

	write_completion(rq, &cqe);
}

/* Most errors cost a raw queue one WQE, or the frame's strides. Any error fails a UD QP. */
static enum counter
fail_wqe(struct rq *rq, uint32_t length, uint8_t syndrome)
{
	rq->ring.nic->counters[RX_ERRORS]++;
	write_error(rq, strides_for(holder_of(rq), length), syndrome);
	if (syndrome_fails_raw_rq(syndrome) || rq->ring.twin != NULL)
		rq_move(rq, RING_ERROR);
	return RX_DROPPED_ERROR;
}

/* The bytes that the queue writes. The FCS is the one from the wire, so it covers the tag. */
static const uint8_t *
bytes_to_write(const struct rq *rq, const struct packet *packet, uint32_t *length)
{
	static uint8_t edited[LRO_FRAME_MAX + ETH_FCS_LEN];
	uint32_t rest_at = MAC_PAIR_SIZE + (rq_strips_tag(rq, packet) ? VLAN_TAG_SIZE : 0);

	*length = packet->length;
	if (!rq_strips_tag(rq, packet) && !rq->keep_fcs)
		return packet->data;
	memcpy(edited, packet->data, MAC_PAIR_SIZE);
	memcpy(edited + MAC_PAIR_SIZE, packet->data + rest_at, packet->length - rest_at);
	*length -= rest_at - MAC_PAIR_SIZE;
	if (rq->keep_fcs) {
		uint32_t fcs = htole32(crc32(0, packet->data, packet->length));

		memcpy(edited + *length, &fcs, sizeof(fcs));
		*length += sizeof(fcs);
	}
	return edited;
}

/* Writes a frame and its CQE. `lro` is NULL unless the frame comes out of a session. */
static enum counter
place(const struct delivery *delivery, const struct packet *packet, const struct scatter *scatter,
      const struct lro *lro)
{
	static const uint8_t zeros[TWO_BYTE_SHIFT];
	struct rq *rq = delivery->rq;
	struct cq *cq = rq->ring.cq;
	struct rq *holder = holder_of(rq);
	const struct striding *striding = &holder->striding;
	const uint32_t offset = striding->used * striding->size;
	uint32_t length;
	const uint8_t *data = bytes_to_write(rq, packet, &length);
	const struct fault *fault;
	struct cqe cqe;

	if (length > scatter->room || strides_for(holder, length) > strides_left(holder))
		return fail_wqe(rq, length, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	scatter_write(scatter, offset, zeros, striding->shift);
	scatter_write(scatter, offset + striding->shift, data, length);
	if (holder->end_padding)
		scatter_pad(holder, scatter, offset + striding->shift + length);
	cqe = take(rq, strides_for(holder, length), MLX5_CQE_RESP_SEND, 0);
	cqe.byte_count |= htobe32(length);
	describe_frame(&cqe, delivery, packet);
	if (cq->mini_format == MINI_CHECKSUM || cq->mini_format == MINI_CHECKSUM_STRIDE)
		cqe.checksum = checksum_sum(data + ETH_HLEN, length - ETH_HLEN);
	if (lro != NULL)
		describe_merging(&cqe, lro);
	fault = nic_fault(rq->ring.nic, FAULT_RX_OPCODE);
	if (fault != NULL)
		cqe.op_own = fault->value << 4;
	/* A mini-CQE has no room for what LRO says. */
	if (fault != NULL || (lro != NULL && lro->segments > 1)) {
		write_late(holder);
		cq_write(cq, &cqe);
	} else {
		write_completion(rq, &cqe);
	}
	return cq->failed ? RX_DROPPED_ERROR : RX_DELIVERED;
}

static bool
is_ready(const struct rq *rq)
{
	return rq->ring.state == RING_READY && !rq->ring.unmapped && !rq->ring.cq->failed &&
	       (rq->shared == NULL || ring_is_live(&rq->shared->ring));
}

/* Whether a frame must leave the rest of the first WQE to a filler, and go to the next. */
static bool
needs_filler(const struct rq *holder, uint32_t length)
{
	return holder->striding.used != 0 && strides_for(holder, length) > strides_left(holder);
}

static void
write_filler(struct rq *rq)
{
	struct cqe cqe = take(rq, strides_left(holder_of(rq)), MLX5_CQE_RESP_SEND, 0);

	cqe.byte_count |= htobe32(CQE_FILLER);
	rq->ring.nic->counters[RX_FILLERS]++;
	write_completion(rq, &cqe);
}

/* Returns RX_DELIVERED when the first WQE can take a packet, and else the cause of the drop. */
static enum counter
find_buffers(struct rq *rq, uint32_t length, struct scatter *scatter)
{
	struct rq *holder = holder_of(rq);
	struct ring *ring = &holder->ring;
	const struct fault *fault;
	uint16_t record;

	if (!is_ready(rq))
		return RX_DROPPED_NOT_READY;
	record = ring_record(ring);
	if (!ring_check_record(ring, record))
		return RX_DROPPED_NOT_READY;
	if (record != ring->head && needs_filler(holder, length))
		write_filler(rq);
	if (record == ring->head)
		return drop_for_want_of_buffer(rq);
	if (holder->linked && holder->next >= ring->count) {
		ring_violation(ring, holder->next, "malformed-wqe",
			       "the list leads to it, in a ring of %u", ring->count);
		ring_halt(ring);
		return RX_DROPPED_ERROR;
	}
	if (nic_fault(ring->nic, FAULT_QUEUE_FATAL) != NULL) {
		ring_fail(&rq->ring);
		rq_run(rq);
		return RX_DROPPED_ERROR;
	}
	if (!scatter_read(holder, scatter))
		return fail_wqe(rq, length, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	fault = nic_fault(ring->nic, FAULT_RX_ERROR);
	if (fault != NULL)
		return fail_wqe(rq, length, fault->value);
	return RX_DELIVERED;
}

/* The payload always starts 40 bytes in. An IPv4 header takes the last 20 of those. */
static enum counter
deliver_datagram(struct rq *rq, const struct datagram *datagram, const struct scatter *scatter)
{
	static uint8_t message[GRH_SIZE + FRAME_MAX];
	uint32_t header_size = datagram->form == FORM_ROCE_IPV4 ? IPV4_HEADER_MIN : GRH_SIZE;
	uint32_t length = GRH_SIZE + datagram->length;
	uint8_t opcode = datagram->has_immediate ? MLX5_CQE_RESP_SEND_IMM : MLX5_CQE_RESP_SEND;
	const struct fault *fault;
	struct cqe cqe;

	if (length > scatter->room)
		return fail_wqe(rq, length, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	memset(message, UNDEFINED_BYTE, GRH_SIZE);
	if (datagram->network_header != NULL)
		memcpy(message + GRH_SIZE - header_size, datagram->network_header, header_size);
	memcpy(message + GRH_SIZE, datagram->payload, datagram->length);
	scatter_write(scatter, 0, message, length);
	cqe = ring_cqe(&rq->ring, consume(holder_of(rq)), opcode, 0, 0);
	cqe.byte_count = htobe32(length);
	cqe.source_lid = htobe16(datagram->source_lid);
	cqe.source_qp = htobe32(describe_sender(datagram));
	cqe.immediate = htobe32(datagram->immediate);
	if (datagram->solicited)
		cqe.op_own |= CQE_SOLICITED;
	fault = nic_fault(rq->ring.nic, FAULT_RX_OPCODE);
	if (fault != NULL)
		cqe.op_own = fault->value << 4;
	cq_write(rq->ring.cq, &cqe);
	return rq->ring.cq->failed ? RX_DROPPED_ERROR : RX_DELIVERED;
}

static bool
has_session(const struct rq *holder)
{
	return holder->session != NULL && holder->session->open;
}

static void
end_session(struct rq *holder)
{
	struct lro_session *session = holder->session;
	const struct lro *lro = &session->lro;
	struct rq *rq = session->delivery.rq;
	struct scatter scatter;

	session->open = false;
	if (!is_ready(rq))
		return;
	if (lro->segments > 1) {
		rq->ring.nic->counters[RX_LRO_PACKETS]++;
		rq->ring.nic->counters[RX_LRO_SEGMENTS] += lro->segments;
		if (rq->keep_fcs)
			ring_violation(&rq->ring, holder->ring.head, "lro-fcs",
				       "LRO has merged frames on a queue that keeps the FCS");
	}
	if (scatter_read(holder, &scatter))
		place(&session->delivery, &lro->packet, &scatter, lro);
	else
		fail_wqe(rq, lro->packet.length, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
}

static bool
start_session(struct rq *holder, const struct delivery *delivery, const struct packet *packet)
{
	if (!lro_can_start(&delivery->lro, packet))
		return false;
	if (holder->session == NULL)
		holder->session = malloc(sizeof(*holder->session));
	if (holder->session == NULL)
		return false;
	holder->session->open = true;
	holder->session->delivery = *delivery;
	holder->session->deadline_ns = device.now_ns + delivery->lro.timeout_us * NS_PER_US;
	lro_start(&holder->session->lro, packet);
	return true;
}

/* A session stays within its strides' WQE. In a plain WQE only the TIR's limit holds it back. */
static bool
join_session(struct rq *holder, const struct delivery *delivery, const struct packet *packet)
{
	struct lro_session *session = holder->session;
	const struct striding *striding = &holder->striding;
	uint32_t room = LRO_FRAME_MAX;

	if (striding->count != 0)
		room = strides_left(holder) * striding->size - striding->shift;
	return delivery->rq == session->delivery.rq && delivery->tag == session->delivery.tag &&
	       delivery->lro.ip_payload_max != 0 && is_ready(delivery->rq) &&
	       lro_append(&session->lro, &session->delivery.lro, packet, room);
}

static void
settle(struct rq *holder, uint64_t until_ns)
{
	if (has_session(holder) && holder->session->deadline_ns <= until_ns)
		end_session(holder);
	write_late(holder);
}

void
rq_settle(struct nic *nic, uint64_t until_ns)
{
	struct rq *rq;

	TAILQ_FOREACH(rq, &nic->receive_queues, link)
		settle(rq, until_ns);
}

static uint32_t
length_in_buffer(const struct rq *rq, const struct packet *packet)
{
	return packet->length - (rq_strips_tag(rq, packet) ? VLAN_TAG_SIZE : 0) +
	       (rq->keep_fcs ? ETH_FCS_LEN : 0);
}

static enum counter
deliver_frame(const struct delivery *delivery, const struct packet *packet)
{
	struct rq *rq = delivery->rq;
	struct rq *holder = holder_of(rq);
	struct scatter scatter;
	enum counter outcome;

	if (has_session(holder)) {
		const bool joined = join_session(holder, delivery, packet);

		if (!joined || holder->session->lro.push)
			end_session(holder);
		if (joined)
			return RX_DELIVERED;
	}
	outcome = find_buffers(rq, length_in_buffer(rq, packet), &scatter);
	if (outcome != RX_DELIVERED || start_session(holder, delivery, packet))
		return outcome;
	return place(delivery, packet, &scatter, NULL);
}

enum counter
rq_deliver(const struct delivery *delivery, const struct packet *packet)
{
	struct rq *rq = delivery->rq;
	struct scatter scatter;
	enum counter outcome;

	if (hairpin_exists(&rq->hairpin)) {
		outcome = hairpin_receive(&rq->hairpin, packet->data, packet->length);
		return outcome == RX_DROPPED_NO_BUFFER ? drop_for_want_of_buffer(rq) : outcome;
	}
	if (delivery->datagram == NULL)
		return deliver_frame(delivery, packet);
	outcome = find_buffers(rq, 0, &scatter);
	if (outcome != RX_DELIVERED)
		return outcome;
	return deliver_datagram(rq, delivery->datagram, &scatter);
}

/* The first WQE may be kept for LRO, or be too full. */
static bool
has_buffer_for(const struct rq *holder, uint32_t length)
{
	const uint16_t posted = ring_record(&holder->ring) - holder->ring.head;

	if (holder->ring.count > 1 &&
	    (has_session(holder) || needs_filler(holder, length + ETH_FCS_LEN)))
		return posted > 1;
	return posted > 0;
}

bool
rq_wants_pause(struct rq *rq, uint32_t length)
{
	const struct ring *ring = &holder_of(rq)->ring;
	const struct cq *cq = rq->ring.cq;
	uint64_t records;
	uint32_t backlog;

	if (hairpin_exists(&rq->hairpin) || !is_ready(rq))
		return false;
	backlog = cq_backlog(cq);
	/* More than the CQ holds means a program that does not keep the record. */
	if (has_buffer_for(holder_of(rq), length) &&
	    (backlog < PACED_BACKLOG_MAX || backlog > cq->count)) {
		rq->stalled_ns = 0;
		return false;
	}
	records = (uint64_t)ring_record(ring) << 32 | cq_consumed(cq);
	if (rq->stalled_ns == 0 || records != rq->stalled_records) {
		rq->stalled_ns = device.now_ns;
		rq->stalled_records = records;
	}
	return device.now_ns - rq->stalled_ns < PACED_PATIENCE_NS;
}

void
rq_run(struct rq *rq)
{
	struct ring *ring = &rq->ring;
	const struct settings *settings = ring->nic->settings;
	uint16_t record;

	if (!ring_is_live(ring) || ring->cq == NULL)
		return;
	if (ring->cq->failed || (rq->shared != NULL && rq->shared->ring.state == RING_ERROR))
		ring_fail(ring);
	/* An SRQ or RMP is not flushed: its WQEs stay for the other queues. */
	if (rq->shared != NULL && rq->shared->linked && ring->state == RING_ERROR && !rq->drained) {
		rq->drained = true;
		object_post_event(ring->owner, IBV_EVENT_QP_LAST_WQE_REACHED);
	}
	record = ring_record(ring);
	if (!ring_check_record(ring, record) || ring->state != RING_ERROR || record == ring->head ||
	    settings->flush == FLUSH_NONE || (settings->hold & HOLD_RX) != 0)
		return;
	ring->nic->counters[RX_FLUSHED] += (uint16_t)(record - ring->head);
	if (settings->flush == FLUSH_ONE && ring->head != (uint16_t)(record - 1)) {
		ring->head = record - 1;
		rq->striding.used = 0;
	}
	while (ring->head != record)
		write_error(rq, strides_left(rq), MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

/* No source says that an RQ which is reset gives back a WQE that it has fetched from its RMP. */
static void
lose_fetched_wqe(const struct rq *rq)
{
	struct rq *rmp = rq->shared;

	if (rmp == NULL || rmp->linked || rq->ring.state == RING_RESET ||
	    !rq->ring.nic->settings->rmp_leak || ring_outstanding(&rmp->ring) == 0)
		return;
	rmp->striding.used = 0;
	consume(rmp);
}

void
rq_move(struct rq *rq, enum ring_state state)
{
	if (state != RING_READY)
		settle(holder_of(rq), UINT64_MAX);
	if (state == RING_RESET) {
		rq->striding.used = 0;
		lose_fetched_wqe(rq);
	}
	ring_set_state(&rq->ring, state);
	rq->stalled_ns = 0;
	rq->drained = rq->drained && state == RING_ERROR;
	if (state == RING_ERROR)
		rq_run(rq);
}

void
rq_count_posted(struct nic *nic)
{
	struct rq *rq;

	if (nic->card->receiver != device.pid && nic->card->receiver != 0)
		return;
	nic->counters[RX_POSTED] = 0;
	TAILQ_FOREACH(rq, &nic->receive_queues, link)
		nic->counters[RX_POSTED] += ring_outstanding(&rq->ring);
}
