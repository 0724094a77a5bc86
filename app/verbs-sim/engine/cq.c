/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes CQEs, singly or in compression sessions. */

#include <infiniband/mlx5dv.h>

#include "device/violation.h"
#include "engine/cq.h"
#include "engine/ring.h"

#define FORMAT_COMPRESSED (3 << 2)
#define MINIS_PER_SLOT (CQE_SIZE / sizeof(struct mini_cqe))

_Static_assert(sizeof(struct cqe) == CQE_SIZE, "a CQE has 64 bytes");
_Static_assert(offsetof(struct cqe, source_qp) == offsetof(struct mlx5_cqe64, flags_rqpn), "");
_Static_assert(offsetof(struct cqe, verdicts) == offsetof(struct mlx5_cqe64, hds_ip_ext), "");
_Static_assert(offsetof(struct cqe, byte_count) == offsetof(struct mlx5_cqe64, byte_cnt), "");
_Static_assert(offsetof(struct cqe, syndrome) == offsetof(struct mlx5_err_cqe, syndrome), "");

static struct cq *cqs_in_session;

static bool
is_error(const struct cqe *cqe)
{
	return cqe->op_own >> 4 == MLX5_CQE_REQ_ERR || cqe->op_own >> 4 == MLX5_CQE_RESP_ERR;
}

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

/* A 128-byte entry has the CQE in its second half. */
static uint8_t *
slot(const struct cq *cq, uint32_t index)
{
	return cq->entries + ((size_t)(index & (cq->count - 1)) + 1) * cq->entry_size - CQE_SIZE;
}

/* The byte with the owner bit comes last: it is what hands the entry over. */
static void
publish(struct cq *cq, const struct cqe *cqe, uint32_t slots)
{
	uint8_t *entry = slot(cq, cq->produced);
	uint8_t owner = (cq->produced & cq->count) != 0;

	memcpy(entry, cqe, offsetof(struct cqe, op_own));
	__atomic_store_n(entry + offsetof(struct cqe, op_own), cqe->op_own | owner,
			 __ATOMIC_RELEASE);
	cq->produced += slots;
	if ((cqe->op_own & CQE_SOLICITED) != 0 || is_error(cqe))
		cq->arming.solicited = cq->produced;
}

/*
 * A session takes one slot for each packet. Arrays of eight mini-CQEs stand 1, 8, 16... slots
 * after the title, and the other slots keep what they held.
 */
static void
end_session(struct cq *cq)
{
	uint64_t *counters = cq->object.context->nic->counters;
	uint32_t length = cq->session_length;

	if (length == 0)
		return;
	cq->session_length = 0;
	if (length > 1) {
		memset(&cq->minis[length], 0, (-length % MINIS_PER_SLOT) * sizeof(cq->minis[0]));
		for (uint32_t first = 0; first < length; first += MINIS_PER_SLOT)
			memcpy(slot(cq, cq->produced + MAX(first, 1)), &cq->minis[first], CQE_SIZE);
		cq->title.byte_count = htobe32(length);
		cq->title.op_own |= FORMAT_COMPRESSED;
		counters[RX_SESSIONS]++;
		counters[RX_COMPRESSED] += length;
	}
	publish(cq, &cq->title, length);
}

void
cq_end_sessions(void)
{
	while (cqs_in_session != NULL) {
		struct cq *cq = cqs_in_session;

		end_session(cq);
		cq->listed = false;
		cqs_in_session = cq->next_in_session;
	}
}

/* A failed CQ takes nothing more. Its queues fail when they next run. */
static bool
has_room(struct cq *cq)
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
	if (cq->object.type != OBJECT_DEVX_CQ)
		object_post_event(&cq->object, IBV_EVENT_CQ_ERR);
	return false;
}

void
cq_write(struct cq *cq, const struct cqe *cqe)
{
	end_session(cq);
	if (has_room(cq))
		publish(cq, cqe, 1);
}

bool
cq_resize(struct cq *cq, uint8_t *entries, uint32_t count)
{
	if (cq->failed || cq_backlog(cq) >= MIN(count, cq->count))
		return false;
	publish(cq, &(struct cqe){.op_own = MLX5_CQE_RESIZE_CQ << 4}, 1);
	cq->entries = entries;
	cq->count = count;
	return true;
}

/*
 * A mini-CQE has no syndrome. So errors share a title if they have the same one, and a flush may
 * also follow the error that failed its queue, since a reader can tell what that must be.
 */
static bool
errors_are_alike(const struct cqe *title, const struct cqe *cqe)
{
	if (!is_error(title) || !is_error(cqe) || title->tag_or_queue != cqe->tag_or_queue)
		return false;
	if (title->syndrome == cqe->syndrome)
		return true;
	return cqe->syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR &&
	       syndrome_fails_raw_rq(title->syndrome);
}

/* Whether the title says all of the packet that a mini-CQE does not. */
static bool
is_alike(const struct cqe *title, const struct cqe *cqe)
{
	if (is_error(title) || is_error(cqe))
		return errors_are_alike(title, cqe);
	return title->tunnel_flags == cqe->tunnel_flags && title->hash_type == cqe->hash_type &&
	       title->verdicts == cqe->verdicts && title->header_types == cqe->header_types &&
	       title->vlan_tci == cqe->vlan_tci && title->user_index == cqe->user_index &&
	       title->tag_or_queue == cqe->tag_or_queue;
}

void
cq_write_received(struct cq *cq, const struct cqe *cqe)
{
	const struct settings *settings = cq->object.context->nic->settings;

	if (!cq->compress || (is_error(cqe) && !settings->compress_errors)) {
		cq_write(cq, cqe);
		return;
	}
	if (!is_alike(&cq->title, cqe))
		end_session(cq);
	if (!has_room(cq))
		return;
	if (cq->session_length == 0)
		cq->title = *cqe;
	cq->minis[cq->session_length++] = (struct mini_cqe){
		.hash = cqe->hash,
		.byte_count = cqe->byte_count,
	};
	if (!cq->listed) {
		cq->listed = true;
		cq->next_in_session = cqs_in_session;
		cqs_in_session = cq;
	}
	if (cq->session_length >= MIN(settings->session_max, cq->count) ||
	    (!settings->session_wrap &&
	     ((cq->produced + cq->session_length) & (cq->count - 1)) == 0))
		end_session(cq);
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
