/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "engine/wqe.h"
#include "uverbs/layout.h"
#include "uverbs/uverbs.h"

#define USER_INDEX_MAX 0xffffff

static int
check_ring(const struct ring_layout *layout, uint32_t stride)
{
	if (layout->count == 0 || !powerof2(layout->count) || layout->count > RING_ENTRIES_MAX ||
	    layout->wqes % WQE_BLOCK_SIZE != 0 || layout->record % RECORD_SIZE != 0)
		return -EINVAL;
	if (!memory_is_mapped(layout->wqes, (uint64_t)layout->count * stride) ||
	    !memory_is_mapped(layout->record, RECORD_SIZE))
		return -EFAULT;
	return 0;
}

int
rq_check_layout(const struct ring_layout *layout)
{
	if (layout->log_stride < (uint32_t)__builtin_ctz(WQE_SEGMENT_SIZE) ||
	    layout->log_stride > (uint32_t)__builtin_ctz(RECEIVE_WQE_BYTES_MAX) ||
	    layout->user_index > USER_INDEX_MAX)
		return -EINVAL;
	return check_ring(layout, 1U << layout->log_stride);
}

int
sq_check_layout(const struct ring_layout *layout)
{
	return check_ring(layout, WQE_BLOCK_SIZE);
}

static struct ring
new_ring(const char *kind, const struct ring_layout *layout, uint32_t stride, struct object *pd,
	 struct object *cq)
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
	};
}

void
rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd, struct object *cq)
{
	rq->ring = new_ring("RQ", layout, 1U << layout->log_stride, pd, cq);
	TAILQ_INSERT_TAIL(&rq->ring.nic->receive_queues, rq, link);
}

void
sq_attach(struct sq *sq, const struct ring_layout *layout, uint8_t *uar, struct object *pd,
	  struct object *cq)
{
	sq->ring = new_ring("SQ", layout, WQE_BLOCK_SIZE, pd, cq);
	sq->ring.record += MLX5_SND_DBR;
	sq->uar = uar;
	sq->doorbell_register = -1;
	TAILQ_INSERT_TAIL(&sq->ring.nic->send_queues, sq, link);
}

void
rq_detach(struct rq *rq)
{
	TAILQ_REMOVE(&rq->ring.nic->receive_queues, rq, link);
}

void
sq_detach(struct sq *sq)
{
	TAILQ_REMOVE(&sq->ring.nic->send_queues, sq, link);
}

bool
cq_can_compress(const struct nic *nic, uint32_t entry_size)
{
	return nic_has(nic, CAP_COMPRESSION) &&
	       (entry_size == CQE_SIZE || settings_model(nic->settings)->compresses_wide_cqes);
}

struct cq *
cq_create(struct context *context, enum object_type type, const struct cq_layout *layout)
{
	size_t minis = layout->compress ? SESSION_MAX : 0;
	struct cq *cq = object_create(context, type, sizeof(*cq) + minis * sizeof(cq->minis[0]));

	if (cq == NULL)
		return NULL;
	cq->number = ring_next_number();
	cq->entries = to_pointer(layout->entries);
	cq->count = layout->count;
	cq->entry_size = layout->entry_size;
	cq->record = to_pointer(layout->record);
	cq->ignore_overrun = layout->ignore_overrun;
	cq->compress = layout->compress;
	cq->arming.uar = layout->uar;
	return cq;
}
