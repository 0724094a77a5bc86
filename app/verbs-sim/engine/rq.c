/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts frames and datagrams into the buffers of a receive ring, and flushes a failed one. */

#include <errno.h>
#include <netinet/in.h>

#include <infiniband/mlx5dv.h>
#include <zlib.h>

#include "device/limits.h"
#include "engine/cq.h"
#include "engine/cqe.h"
#include "engine/rq.h"
#include "engine/wqe.h"
#include "packet/checksum.h"

#define SCATTER_MAX 32
#define USER_INDEX_MAX 0xffffff

/* Paced frames that the program has yet to look at: few enough for its send rings to take. */
#define PACED_BACKLOG_MAX 96
#define PACED_PATIENCE_NS NS_PER_S

/* Bits of a CQE, from include/linux/mlx5/device.h and DPDK's mlx5_prm.h. */
enum {
	TUNNELLED = 1 << 0,
	OUTER_IPV6 = 1 << 1,

	VLAN_STRIPPED = 1 << 0,
	L3_TYPE_SHIFT = 2,
	L4_TYPE_SHIFT = 4,
	IP_FRAGMENT = 1 << 7,

	L4_TCP_NO_ACK = 1,
	L4_UDP = 2,
	L4_TCP_ACK_NO_DATA = 3,
	L4_TCP_ACK_AND_DATA = 4,
};

/* In the word with the source QP (hw/mlx5/cq.c). */
#define HAS_GRH (1U << 28)
#define KIND_SHIFT 24
/* Beside the kind of RoCE, by the PRM as UCX quotes it (ud/base/ud_iface.h). */
#define HAS_UDP (1U << 27)

/* Stands in the bytes that a card leaves undefined: GRH space, and end padding. */
#define UNDEFINED_BYTE 0xa5

#define TCP_ACK 0x10

struct scatter {
	struct iovec buffers[SCATTER_MAX];
	uint32_t count;
	uint64_t room;
};

int
rq_check_layout(const struct ring_layout *layout)
{
	if (layout->log_stride < log2_of(WQE_SEGMENT_SIZE) ||
	    layout->log_stride > log2_of(RECEIVE_WQE_BYTES_MAX) ||
	    layout->user_index > USER_INDEX_MAX)
		return -EINVAL;
	return ring_check_layout(layout, 1U << layout->log_stride);
}

void
rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd, struct object *cq)
{
	rq->ring = ring_from_layout("RQ", layout, 1U << layout->log_stride, pd, cq);
	TAILQ_INSERT_TAIL(&rq->ring.nic->receive_queues, rq, link);
}

void
rq_detach(struct rq *rq)
{
	TAILQ_REMOVE(&rq->ring.nic->receive_queues, rq, link);
}

static uint8_t
l4_type(const uint8_t *frame, const struct layer *layer)
{
	if (layer->l4 == 0 || layer->protocol == IPPROTO_GRE)
		return 0;
	if (layer->protocol == IPPROTO_UDP)
		return L4_UDP;
	if ((frame[layer->l4 + TCP_FLAGS_AT] & TCP_ACK) == 0)
		return L4_TCP_NO_ACK;
	return layer->payload == layer->end ? L4_TCP_ACK_NO_DATA : L4_TCP_ACK_AND_DATA;
}

/* With tunnel offloads, the types and verdicts are those of the inner headers. */
static void
describe(struct cqe *cqe, const struct delivery *delivery, const struct packet *packet)
{
	bool tunnelled = delivery->tunnel_offloads && packet_has_inner(packet);
	const struct layer *layer = tunnelled ? &packet->inner : &packet->outer;

	cqe->hash = htobe32(delivery->rss.hash);
	cqe->hash_type = delivery->rss.type;
	cqe->tag_or_queue = htobe32(delivery->tag);
	cqe->verdicts = MLX5_CQE_L2_OK;
	if (tunnelled)
		cqe->tunnel_flags = TUNNELLED | (packet->outer.ip_version == 6 ? OUTER_IPV6 : 0);
	if (layer->ip_version == 0)
		return;
	if (layer->ip_version == 4)
		cqe->header_types = MLX5_CQE_L3_HDR_TYPE_IPV4 << L3_TYPE_SHIFT;
	else
		cqe->header_types = MLX5_CQE_L3_HDR_TYPE_IPV6 << L3_TYPE_SHIFT;
	cqe->header_types |= l4_type(packet->data, layer) << L4_TYPE_SHIFT;
	if (layer->fragment)
		cqe->header_types |= IP_FRAGMENT;
	if (!nic_has(delivery->rq->ring.nic, CAP_CSUM))
		return;
	if (checksum_l3_ok(packet->data, layer) &&
	    (!tunnelled || checksum_l3_ok(packet->data, &packet->outer)))
		cqe->verdicts |= MLX5_CQE_L3_OK;
	if (checksum_l4_ok(packet->data, layer))
		cqe->verdicts |= MLX5_CQE_L4_OK;
}

struct segment {
	uint32_t length;
	uint32_t key;
	uint64_t address;
};

/* Returns false past the WQE's last segment. */
static bool
read_segment(const struct rq *rq, uint16_t wqe, uint32_t index, struct segment *segment)
{
	size_t offset = (size_t)(index + rq->linked) * WQE_SEGMENT_SIZE;
	const uint8_t *bytes = ring_wqe(&rq->ring, wqe) + offset;

	if (offset == rq->ring.stride)
		return false;
	segment->length = load_be32(bytes);
	segment->key = load_be32(bytes + offsetof(struct mlx5_wqe_data_seg, lkey));
	segment->address = load_be64(bytes + offsetof(struct mlx5_wqe_data_seg, addr));
	return segment->key != MLX5_INVALID_LKEY;
}

static struct rq *
holder_of(struct rq *rq)
{
	return rq->shared != NULL ? rq->shared : rq;
}

static uint16_t
first_wqe(const struct rq *rq)
{
	return rq->linked ? rq->next : rq->ring.head;
}

static uint16_t
wqe_after(const struct rq *rq, uint16_t wqe)
{
	if (!rq->linked)
		return wqe + 1;
	return load_be16(ring_wqe(&rq->ring, wqe) +
			 offsetof(struct mlx5_wqe_srq_next_seg, next_wqe_index));
}

/* Takes the first WQE off the queue, and returns the index that its CQE carries. */
static uint16_t
consume(struct rq *rq)
{
	uint16_t wqe = first_wqe(rq);

	rq->next = wqe_after(rq, wqe);
	rq->ring.head++;
	if (rq->limit != 0 && ring_outstanding(&rq->ring) < rq->limit) {
		rq->limit = 0;
		object_post_event(rq->ring.owner, IBV_EVENT_SRQ_LIMIT_REACHED);
	}
	return wqe;
}

/* Checks every segment, also those that this frame would not reach. */
static bool
read_scatter(const struct rq *rq, struct scatter *scatter)
{
	const struct ring *ring = &rq->ring;
	struct segment segment;

	scatter->room = 0;
	for (scatter->count = 0; read_segment(rq, first_wqe(rq), scatter->count, &segment);
	     scatter->count++) {
		uint8_t *memory;

		if (segment.length == 0) {
			ring_violation(ring, ring->head, "malformed-wqe",
				       "segment %u has a byte count of 0, which means 2 GiB",
				       scatter->count);
			return false;
		}
		memory = ring_translate(ring, segment.key, segment.address, segment.length, true);
		if (memory == NULL)
			return false;
		scatter->buffers[scatter->count] = (struct iovec){
			.iov_base = memory,
			.iov_len = segment.length,
		};
		scatter->room += segment.length;
	}
	return true;
}

static void
write_scatter(const struct scatter *scatter, const uint8_t *data, uint32_t length)
{
	for (uint32_t i = 0; i < scatter->count && length > 0; i++) {
		uint32_t part = MIN(length, scatter->buffers[i].iov_len);

		memcpy(scatter->buffers[i].iov_base, data, part);
		data += part;
		length -= part;
	}
}

/* No source says that a card stops the padding at the buffer's end, so no program may count on it.
 */
static void
write_end_padding(const struct rq *rq, const struct scatter *scatter, uint32_t length)
{
	const struct iovec *last = scatter->buffers;
	size_t padding, room;
	uint8_t *end;

	if (scatter->count == 0)
		return;
	for (uint32_t i = 1; i < scatter->count && length > last->iov_len; i++, last++)
		length -= last->iov_len;
	end = (uint8_t *)last->iov_base + length;
	padding = -(uintptr_t)end % CACHE_LINE_SIZE;
	room = last->iov_len - length;
	if (padding > room)
		ring_violation(&rq->ring, rq->ring.head, "end-padding",
			       "the frame is padded with %zu bytes, and its buffer has %zu left",
			       padding, room);
	memset(end, UNDEFINED_BYTE, MIN(padding, room));
	rq->ring.nic->counters[RX_END_PADDED] += padding != 0;
}

static void
write_error(struct rq *rq, uint8_t syndrome)
{
	struct cqe cqe =
		ring_cqe(&rq->ring, consume(holder_of(rq)), MLX5_CQE_RESP_ERR, 0, syndrome);

	cq_write_received(rq->ring.cq, &cqe);
}

/* Most errors cost a raw queue one WQE. Any error fails a UD QP. */
static enum counter
fail_wqe(struct rq *rq, uint8_t syndrome)
{
	rq->ring.nic->counters[RX_ERRORS]++;
	write_error(rq, syndrome);
	if (syndrome_fails_raw_rq(syndrome) || rq->ring.twin != NULL)
		rq_move(rq, RING_ERROR);
	return RX_DROPPED_ERROR;
}

static bool
strips_tag(const struct rq *rq, const struct packet *packet)
{
	return rq->strip_vlan && packet->outer.has_cvlan;
}

/* The bytes that the queue writes. The FCS is the one from the wire, so it covers the tag. */
static const uint8_t *
bytes_to_write(const struct rq *rq, const struct packet *packet, uint32_t *length)
{
	static uint8_t edited[FRAME_MAX + ETH_FCS_LEN];
	uint32_t rest_at = MAC_PAIR_SIZE + (strips_tag(rq, packet) ? VLAN_TAG_SIZE : 0);

	*length = packet->length;
	if (!strips_tag(rq, packet) && !rq->keep_fcs)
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

static void
complete(const struct delivery *delivery, const struct packet *packet, uint32_t length)
{
	struct ring *ring = &delivery->rq->ring;
	struct cqe cqe = ring_cqe(ring, ring->head++, MLX5_CQE_RESP_SEND, 0, 0);
	const struct fault *fault = nic_fault(ring->nic, FAULT_RX_OPCODE);

	describe(&cqe, delivery, packet);
	cqe.byte_count = htobe32(length);
	if (strips_tag(delivery->rq, packet)) {
		cqe.header_types |= VLAN_STRIPPED;
		cqe.vlan_tci = htobe16(packet->outer.tci);
	}
	if (fault == NULL) {
		cq_write_received(ring->cq, &cqe);
	} else {
		cqe.op_own = fault->value << 4;
		cq_write(ring->cq, &cqe);
	}
}

static bool
is_ready(const struct rq *rq)
{
	return rq->ring.state == RING_READY && !rq->ring.unmapped && !rq->ring.cq->failed &&
	       (rq->shared == NULL || ring_is_live(&rq->shared->ring));
}

/* Returns RX_DELIVERED when the first WQE can take a packet, and else the cause of the drop. */
static enum counter
find_buffers(struct rq *rq, struct scatter *scatter)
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
	if (record == ring->head) {
		if (rq->out_of_buffer != NULL)
			++*rq->out_of_buffer;
		return RX_DROPPED_NO_BUFFER;
	}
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
	if (!read_scatter(holder, scatter))
		return fail_wqe(rq, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	fault = nic_fault(ring->nic, FAULT_RX_ERROR);
	if (fault != NULL)
		return fail_wqe(rq, fault->value);
	return RX_DELIVERED;
}

static uint32_t
describe_sender(const struct datagram *datagram)
{
	uint32_t word = datagram->source_qp;

	if (datagram->form >= FORM_ROCE_V1)
		word |= (uint32_t)(datagram->form - FORM_ROCE_V1) << KIND_SHIFT;
	else
		word |= (uint32_t)datagram->service_level << KIND_SHIFT;
	if (datagram->form > FORM_ROCE_V1)
		word |= HAS_UDP;
	if (datagram->form != FORM_IB_LOCAL)
		word |= HAS_GRH;
	return word;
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
		return fail_wqe(rq, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	memset(message, UNDEFINED_BYTE, GRH_SIZE);
	if (datagram->network_header != NULL)
		memcpy(message + GRH_SIZE - header_size, datagram->network_header, header_size);
	memcpy(message + GRH_SIZE, datagram->payload, datagram->length);
	write_scatter(scatter, message, length);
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

enum counter
rq_deliver(const struct delivery *delivery, const struct packet *packet)
{
	struct rq *rq = delivery->rq;
	struct ring *ring = &rq->ring;
	struct scatter scatter;
	enum counter outcome = find_buffers(rq, &scatter);
	const uint8_t *data;
	uint32_t length;

	if (outcome != RX_DELIVERED)
		return outcome;
	if (delivery->datagram != NULL)
		return deliver_datagram(rq, delivery->datagram, &scatter);
	data = bytes_to_write(rq, packet, &length);
	if (length > scatter.room)
		return fail_wqe(rq, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	write_scatter(&scatter, data, length);
	if (rq->end_padding)
		write_end_padding(rq, &scatter, length);
	complete(delivery, packet, length);
	return ring->cq->failed ? RX_DROPPED_ERROR : RX_DELIVERED;
}

bool
rq_wants_pause(struct rq *rq)
{
	const struct ring *ring = &holder_of(rq)->ring;
	const struct cq *cq = rq->ring.cq;
	uint64_t records;
	uint32_t backlog;

	if (!is_ready(rq))
		return false;
	backlog = cq_backlog(cq);
	/* More than the CQ holds means a program that does not keep the record. */
	if (ring_record(ring) != ring->head &&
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

	if (!ring_is_live(ring) || rq->linked)
		return;
	if (ring->cq->failed || (rq->shared != NULL && rq->shared->ring.state == RING_ERROR))
		ring_fail(ring);
	/* An SRQ is not flushed: its WQEs stay for the other QPs. */
	if (rq->shared != NULL && ring->state == RING_ERROR && !rq->drained) {
		rq->drained = true;
		object_post_event(ring->owner, IBV_EVENT_QP_LAST_WQE_REACHED);
	}
	record = ring_record(ring);
	if (!ring_check_record(ring, record) || ring->state != RING_ERROR || record == ring->head ||
	    settings->flush == FLUSH_NONE || (settings->hold & HOLD_RX) != 0)
		return;
	ring->nic->counters[RX_FLUSHED] += (uint16_t)(record - ring->head);
	if (settings->flush == FLUSH_ONE)
		ring->head = record - 1;
	while (ring->head != record)
		write_error(rq, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

void
rq_move(struct rq *rq, enum ring_state state)
{
	ring_set_state(&rq->ring, state);
	rq->stalled_ns = 0;
	rq->drained = rq->drained && state == RING_ERROR;
	if (state == RING_ERROR)
		rq_run(rq);
}

bool
rq_addresses(const struct rq *rq, struct span memory)
{
	uint16_t wqe = first_wqe(rq);
	struct segment segment;

	for (uint32_t left = ring_outstanding(&rq->ring); left > 0; left--) {
		for (uint32_t i = 0; read_segment(rq, wqe, i, &segment); i++)
			if (key_reaches(segment.key, segment.address, segment.length, memory))
				return true;
		wqe = wqe_after(rq, wqe);
	}
	return false;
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
