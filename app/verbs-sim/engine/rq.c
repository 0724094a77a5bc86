/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include <infiniband/mlx5dv.h>

#include "engine/engine.h"
#include "engine/wqe.h"

#define SCATTER_MAX 32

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

#define TCP_FLAGS_AT 13
#define TCP_ACK 0x10

struct scatter {
	struct iovec buffers[SCATTER_MAX];
	uint32_t count;
	uint64_t room;
};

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
	bool tunnelled = delivery->tunnel_offloads && packet->tunnel != TUNNEL_NONE;
	const struct layer *layer = tunnelled ? &packet->inner : &packet->outer;

	cqe->hash = htobe32(delivery->rss.hash);
	cqe->hash_type = delivery->rss.type;
	cqe->tag_or_queue = htobe32(delivery->tag);
	cqe->verdicts = MLX5_CQE_L2_OK;
	if (tunnelled)
		cqe->tunnel_flags = TUNNELLED | (packet->outer.ip_version == 6 ? OUTER_IPV6 : 0);
	if (layer->ip_version == 0)
		return;
	cqe->header_types =
		(layer->ip_version == 4 ? MLX5_CQE_L3_HDR_TYPE_IPV4 : MLX5_CQE_L3_HDR_TYPE_IPV6)
		<< L3_TYPE_SHIFT;
	cqe->header_types |= l4_type(packet->data, layer) << L4_TYPE_SHIFT;
	cqe->header_types |= layer->fragment ? IP_FRAGMENT : 0;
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
read_segment(const struct ring *ring, uint16_t wqe, uint32_t index, struct segment *segment)
{
	const uint8_t *bytes = ring_wqe(ring, wqe) + (size_t)index * WQE_SEGMENT_SIZE;

	if (index == ring->stride / WQE_SEGMENT_SIZE)
		return false;
	segment->length = load_be32(bytes);
	segment->key = load_be32(bytes + offsetof(struct mlx5_wqe_data_seg, lkey));
	segment->address = load_be64(bytes + offsetof(struct mlx5_wqe_data_seg, addr));
	return segment->key != MLX5_INVALID_LKEY;
}

/* Checks every segment, also those that this frame would not reach. */
static bool
read_scatter(const struct ring *ring, struct scatter *scatter)
{
	struct segment segment;

	scatter->room = 0;
	for (scatter->count = 0; read_segment(ring, ring->head, scatter->count, &segment);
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
		scatter->buffers[scatter->count] = (struct iovec){memory, segment.length};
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

static void
write_error(struct ring *ring, uint8_t syndrome)
{
	struct cqe cqe = ring_cqe(ring, ring->head++, MLX5_CQE_RESP_ERR, 0, syndrome);

	cq_write(ring->cq, &cqe);
}

/* A length error costs one WQE. Any other fails the queue. */
static enum counter
fail_wqe(struct rq *rq, uint8_t syndrome)
{
	rq->ring.nic->counters[RX_ERRORS]++;
	write_error(&rq->ring, syndrome);
	if (syndrome != MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR)
		rq_move(rq, RING_ERROR);
	return RX_DROPPED_ERROR;
}

static void
complete(const struct delivery *delivery, const struct packet *packet, uint32_t length)
{
	struct ring *ring = &delivery->rq->ring;
	struct cqe cqe = ring_cqe(ring, ring->head++, MLX5_CQE_RESP_SEND, 0, 0);
	const struct fault *fault = nic_fault(ring->nic, FAULT_RX_OPCODE);

	describe(&cqe, delivery, packet);
	cqe.byte_count = htobe32(length);
	if (length != packet->length) {
		cqe.header_types |= VLAN_STRIPPED;
		cqe.vlan_tci = htobe16(packet->outer.tci);
	}
	if (fault == NULL) {
		cq_write_packet(ring->cq, &cqe);
	} else {
		cqe.op_own = fault->value << 4;
		cq_write(ring->cq, &cqe);
	}
}

enum counter
rq_deliver(const struct delivery *delivery, const struct packet *packet)
{
	static uint8_t untagged[FRAME_MAX];
	struct rq *rq = delivery->rq;
	struct ring *ring = &rq->ring;
	const uint8_t *data = packet->data;
	uint32_t length = packet->length;
	const struct fault *fault;
	struct scatter scatter;
	uint16_t record;

	if (ring->state != RING_READY || ring->unmapped || ring->cq->failed)
		return RX_DROPPED_NOT_READY;
	record = ring_record(ring);
	if (!ring_check_record(ring, record))
		return RX_DROPPED_NOT_READY;
	if (record == ring->head) {
		if (rq->out_of_buffer != NULL)
			++*rq->out_of_buffer;
		return RX_DROPPED_NO_BUFFER;
	}
	if (nic_fault(ring->nic, FAULT_QUEUE_FATAL) != NULL) {
		ring_fail(ring);
		rq_run(rq);
		return RX_DROPPED_ERROR;
	}
	if (!read_scatter(ring, &scatter))
		return fail_wqe(rq, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	fault = nic_fault(ring->nic, FAULT_RX_ERROR);
	if (fault != NULL)
		return fail_wqe(rq, fault->value);
	if (rq->strip_vlan && packet->outer.has_cvlan) {
		length -= VLAN_TAG_SIZE;
		memcpy(untagged, data, MAC_PAIR_SIZE);
		memcpy(untagged + MAC_PAIR_SIZE, data + MAC_PAIR_SIZE + VLAN_TAG_SIZE,
		       length - MAC_PAIR_SIZE);
		data = untagged;
	}
	if (length > scatter.room)
		return fail_wqe(rq, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
	write_scatter(&scatter, data, length);
	complete(delivery, packet, length);
	return ring->cq->failed ? RX_DROPPED_ERROR : RX_DELIVERED;
}

bool
rq_wants_pause(struct rq *rq)
{
	const struct ring *ring = &rq->ring;
	uint64_t records;
	uint32_t backlog;

	if (ring->state != RING_READY || ring->unmapped || ring->cq->failed)
		return false;
	backlog = cq_backlog(ring->cq);
	/* More than the CQ holds means a program that does not keep the record. */
	if (ring_record(ring) != ring->head &&
	    (backlog < PACED_BACKLOG_MAX || backlog > ring->cq->count)) {
		rq->stalled_ns = 0;
		return false;
	}
	records = (uint64_t)ring_record(ring) << 32 | cq_consumed(ring->cq);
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

	if (!ring_is_live(ring))
		return;
	if (ring->cq->failed)
		ring_fail(ring);
	record = ring_record(ring);
	if (!ring_check_record(ring, record) || ring->state != RING_ERROR || record == ring->head ||
	    settings->flush == FLUSH_NONE || (settings->hold & HOLD_RX) != 0)
		return;
	ring->nic->counters[RX_FLUSHED] += (uint16_t)(record - ring->head);
	if (settings->flush == FLUSH_ONE)
		ring->head = record - 1;
	while (ring->head != record)
		write_error(ring, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

void
rq_move(struct rq *rq, enum ring_state state)
{
	ring_set_state(&rq->ring, state);
	rq->stalled_ns = 0;
	if (state == RING_ERROR)
		rq_run(rq);
}

bool
rq_addresses(const struct rq *rq, struct span memory)
{
	const struct ring *ring = &rq->ring;
	uint16_t end = ring->head + ring_outstanding(ring);
	struct segment segment;

	for (uint16_t wqe = ring->head; wqe != end; wqe++)
		for (uint32_t i = 0; read_segment(ring, wqe, i, &segment); i++)
			if (key_reaches(segment.key, segment.address, segment.length, memory))
				return true;
	return false;
}
