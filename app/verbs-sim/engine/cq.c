/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include <infiniband/mlx5dv.h>

#include "device/clock.h"
#include "device/subscription.h"
#include "device/violation.h"
#include "engine/compress.h"
#include "engine/cq.h"
#include "engine/ring.h"

_Static_assert(sizeof(struct cqe) == CQE_SIZE, "a CQE has 64 bytes");
_Static_assert(offsetof(struct cqe, source_qp) == offsetof(struct mlx5_cqe64, flags_rqpn), "");
_Static_assert(offsetof(struct cqe, verdicts) == offsetof(struct mlx5_cqe64, hds_ip_ext), "");
_Static_assert(offsetof(struct cqe, byte_count) == offsetof(struct mlx5_cqe64, byte_cnt), "");
_Static_assert(offsetof(struct cqe, syndrome) == offsetof(struct mlx5_err_cqe, syndrome), "");

uint32_t
cq_consumed(const struct cq *cq)
{
	return be32toh(__atomic_load_n(cq->record, __ATOMIC_ACQUIRE)) & CQ_INDEX_MASK;
}

/*
 * net_mlx5 keeps only 16 bits of the consumer index, on a send CQ always and on a receive CQ after
 * each compression session (mlx5_tx.h, mlx5_rx.h). Its CQs do not ignore overruns, so a card
 * cannot be comparing more bits than that where the ring is smaller.
 */
uint32_t
cq_backlog(const struct cq *cq)
{
	uint32_t mask = cq->count <= UINT16_MAX ? UINT16_MAX : CQ_INDEX_MASK;

	return (cq->produced + cq->session_length - cq_consumed(cq)) & mask;
}

/* The lap count and the byte with the owner bit come last: they hand the entry over. */
void
cq_publish(struct cq *cq, const struct cqe *cqe, uint32_t slots)
{
	uint8_t *entry = cq_entry(cq, cq->produced);
	const uint8_t owner = (cq->produced & cq->count) != 0;
	const uint8_t lap = cq->enhanced ? cq->produced / cq->count : 0;

	memcpy(entry, cqe, offsetof(struct cqe, lap));
	__atomic_store_n((uint16_t *)(entry + offsetof(struct cqe, lap)),
			 htobe16(lap << CHAR_BIT | cqe->op_own | owner), __ATOMIC_RELEASE);
	cq->produced += slots;
	if ((cqe->op_own & CQE_SOLICITED) != 0 || cqe_is_error(cqe))
		cq->arming.solicited = cq->produced;
}

/* A failed CQ takes nothing more. Its queues fail when they next run. */
bool
cq_has_room(struct cq *cq)
{
	struct nic *nic = cq->object.context->nic;

	if (cq->failed)
		return false;
	if (cq_backlog(cq) >= cq->count && !cq->ignore_overrun)
		violation(nic, "cq-overrun",
			  "CQ 0x%x, CQE %u: the doorbell record says that %u are consumed, "
			  "in a ring of %u",
			  cq->number, (cq->produced + cq->session_length) & CQ_INDEX_MASK,
			  cq_consumed(cq), cq->count);
	else if (nic_fault(nic, FAULT_CQ_ERROR) == NULL)
		return true;
	cq->failed = true;
	if (cq->object.type == OBJECT_DEVX_CQ)
		subscriptions_notify(&cq->object, EVENT_CQ_ERROR, cq->number);
	else
		object_post_event(&cq->object, IBV_EVENT_CQ_ERR);
	return false;
}

void
cq_write(struct cq *cq, const struct cqe *cqe)
{
	compress_end_session(cq);
	if (cq_has_room(cq))
		cq_publish(cq, cqe, 1);
}

bool
cq_resize(struct cq *cq, uint8_t *entries, uint32_t count)
{
	if (cq->failed || cq_backlog(cq) >= MIN(count, cq->count))
		return false;
	cq_publish(cq, &(struct cqe){.op_own = MLX5_CQE_RESIZE_CQ << 4}, 1);
	cq->entries = entries;
	cq->count = count;
	return true;
}

bool
cq_can_compress(const struct nic *nic, uint32_t entry_size)
{
	return nic_has(nic, CAP_COMPRESSION) &&
	       (entry_size == CQE_SIZE || settings_model(nic->settings)->compresses_wide_cqes);
}

bool
cq_has_mini_format(const struct nic *nic, enum mini_format format)
{
	static const enum capability needs[] = {
		[MINI_HASH] = CAP_COMPRESSION,
		[MINI_CHECKSUM] = CAP_COMPRESSION,
		[MINI_CHECKSUM_STRIDE] = CAP_MINI_STRIDE_INDEX,
		[MINI_FLOW_TAG] = CAP_MINI_FLOW_TAG,
		[MINI_L3_L4] = CAP_MINI_L3_L4,
	};

	return nic_has(nic, needs[format]);
}

/* A CQ that asks for neither gets the free-running clock if it can (hw/mlx5/qp.c). */
int
cq_choose_clock(const struct object *cq, bool *real_time)
{
	const enum cq_stamps stamps = ((const struct cq *)cq)->stamps;
	const struct nic *nic = cq->context->nic;

	if (stamps == STAMPS_ANY)
		*real_time = !clock_has_format(nic, false);
	else
		*real_time = stamps == STAMPS_REAL_TIME;
	return clock_has_format(nic, *real_time) ? 0 : -EOPNOTSUPP;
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
	cq->enhanced = layout->enhanced;
	cq->mini_format = layout->mini_format;
	cq->stamps = layout->stamps;
	cq->arming.uar = layout->uar;
	return cq;
}
