/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine/scatter.h"
#include "device/limits.h"
#include "engine/wqe.h"

struct segment {
	uint32_t length;
	uint32_t key;
	uint64_t address;
};

/* Returns false past the WQE's last segment. */
static bool
read_segment(const struct rq *rq, uint16_t wqe, uint32_t index, struct segment *segment)
{
	size_t offset = (size_t)(index + rq->has_link) * WQE_SEGMENT_SIZE;
	const uint8_t *bytes = ring_wqe(&rq->ring, wqe) + offset;

	if (offset == rq->ring.stride)
		return false;
	segment->length = load_be32(bytes);
	segment->key = load_be32(bytes + offsetof(struct mlx5_wqe_data_seg, lkey));
	segment->address = load_be64(bytes + offsetof(struct mlx5_wqe_data_seg, addr));
	return segment->key != MLX5_INVALID_LKEY;
}

uint16_t
rq_wqe_after(const struct rq *rq, uint16_t wqe)
{
	if (!rq->linked)
		return wqe + 1;
	return load_be16(ring_wqe(&rq->ring, wqe) +
			 offsetof(struct mlx5_wqe_srq_next_seg, next_wqe_index));
}

/* Checks every segment, also those that this frame would not reach. */
bool
scatter_read(const struct rq *rq, struct scatter *scatter)
{
	const struct ring *ring = &rq->ring;
	struct segment segment;

	scatter->room = 0;
	for (scatter->count = 0; read_segment(rq, rq_first_wqe(rq), scatter->count, &segment);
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
	if (scatter->room < (uint64_t)rq->striding.count * rq->striding.size) {
		ring_violation(ring, ring->head, "malformed-wqe",
			       "its buffers are smaller than its %u strides of %u bytes",
			       rq->striding.count, rq->striding.size);
		return false;
	}
	return true;
}

void
scatter_write(const struct scatter *scatter, uint32_t offset, const uint8_t *data, uint32_t length)
{
	for (uint32_t i = 0; i < scatter->count && length > 0; i++) {
		const struct iovec *buffer = &scatter->buffers[i];
		uint32_t skipped = MIN(offset, buffer->iov_len);
		uint32_t part = MIN(length, buffer->iov_len - skipped);

		memcpy((uint8_t *)buffer->iov_base + skipped, data, part);
		offset -= skipped;
		data += part;
		length -= part;
	}
}

/* No source says that a card stops the padding at the buffer's end, so none may count on that. */
void
scatter_pad(const struct rq *rq, const struct scatter *scatter, uint32_t length)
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

bool
rq_addresses(const struct rq *rq, struct span memory)
{
	uint16_t wqe = rq_first_wqe(rq);
	struct segment segment;

	for (uint32_t left = ring_outstanding(&rq->ring); left > 0; left--) {
		for (uint32_t i = 0; read_segment(rq, wqe, i, &segment); i++)
			if (key_reaches(segment.key, segment.address, segment.length, memory))
				return true;
		wqe = rq_wqe_after(rq, wqe);
	}
	return false;
}
