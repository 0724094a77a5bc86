/* SPDX-License-Identifier: BSD-3-Clause */

#include "engine/compress.h"

#define FORMAT_COMPRESSED (3 << 2)
#define MINIS_PER_SLOT (CQE_SIZE / sizeof(struct mini_cqe))
#define ENHANCED_MINIS_MAX 7
#define TAGGED_BYTE_COUNT_MASK 0xffffffU

static struct cq *cqs_in_session;

/*
 * A session takes one slot for each packet. Arrays of eight mini-CQEs stand 1, 8, 16... slots
 * after the title, and the other slots keep what they held.
 */
static void
write_basic(struct cq *cq, uint32_t length)
{
	uint64_t *counters = cq->object.context->nic->counters;

	if (length > 1) {
		memset(&cq->minis[length], 0, (-length % MINIS_PER_SLOT) * sizeof(cq->minis[0]));
		for (uint32_t first = 0; first < length; first += MINIS_PER_SLOT)
			memcpy(cq_entry(cq, cq->produced + MAX(first, 1)), &cq->minis[first],
			       CQE_SIZE);
		cq->title.byte_count = htobe32(length);
		cq->title.op_own |= FORMAT_COMPRESSED;
		counters[RX_SESSIONS]++;
		counters[RX_COMPRESSED] += length;
	}
	cq_publish(cq, &cq->title, length);
	cq->title_packets = 0;
}

/* An array too takes one slot for each packet and writes the first. Its size replaces an opcode. */
static void
write_enhanced(struct cq *cq, uint32_t length)
{
	uint64_t *counters = cq->object.context->nic->counters;
	struct cqe array = {.op_own = (length - 1) << 4 | FORMAT_COMPRESSED};

	memcpy(&array, cq->minis, length * sizeof(cq->minis[0]));
	cq_publish(cq, &array, length);
	if (cqe_is_error(&cq->title))
		cq->arming.solicited = cq->produced;
	counters[RX_SESSIONS] += cq->title_packets == length + 1;
	counters[RX_COMPRESSED] += length;
}

static void
write_kept(struct cq *cq)
{
	const uint32_t length = cq->session_length;

	if (length == 0)
		return;
	cq->session_length = 0;
	if (cq->enhanced)
		write_enhanced(cq, length);
	else
		write_basic(cq, length);
}

void
compress_end_session(struct cq *cq)
{
	write_kept(cq);
	cq->title_packets = 0;
}

void
compress_flush(void)
{
	while (cqs_in_session != NULL) {
		struct cq *cq = cqs_in_session;

		write_kept(cq);
		cq->listed = false;
		cqs_in_session = cq->next_in_session;
	}
}

static bool
is_filler(const struct cqe *cqe)
{
	return (be32toh(cqe->byte_count) & CQE_FILLER) != 0;
}

/*
 * A mini-CQE has no syndrome. So errors share a title if they have the same one, and a flush may
 * also follow the error that failed its queue, since a reader can tell what that must be.
 */
static bool
errors_are_alike(const struct cqe *title, const struct cqe *cqe)
{
	if (!cqe_is_error(title) || !cqe_is_error(cqe) || title->tag_or_queue != cqe->tag_or_queue)
		return false;
	if (title->syndrome == cqe->syndrome)
		return true;
	return cqe->syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR &&
	       syndrome_fails_raw_rq(title->syndrome);
}

/* With the L3/L4 format each packet says whether it had a tag, but the title says which. */
static bool
headers_are_alike(enum mini_format format, const struct cqe *title, const struct cqe *cqe)
{
	if (format == MINI_L3_L4)
		return (cqe->header_types & CQE_VLAN_STRIPPED) == 0 ||
		       title->vlan_tci == cqe->vlan_tci;
	return title->header_types == cqe->header_types && title->vlan_tci == cqe->vlan_tci;
}

/* Whether the title says all that a mini-CQE does not. Only the hash format keeps the hash. */
static bool
is_alike(const struct cq *cq, const struct cqe *cqe)
{
	const enum mini_format format = cq->mini_format;
	const struct cqe *title = &cq->title;

	if (title->wqe_id != cqe->wqe_id || title->user_index != cqe->user_index ||
	    be16toh(cqe->wqe_counter) != cq->next_wqe)
		return false;
	if (cqe_is_error(title) || cqe_is_error(cqe))
		return errors_are_alike(title, cqe);
	/* A flow tag takes the place of the filler's flag. */
	if (is_filler(cqe))
		return format != MINI_FLOW_TAG;
	return title->tunnel_flags == cqe->tunnel_flags && title->verdicts == cqe->verdicts &&
	       headers_are_alike(format, title, cqe) &&
	       (format != MINI_HASH || title->hash_type == cqe->hash_type) &&
	       (format == MINI_FLOW_TAG || title->tag_or_queue == cqe->tag_or_queue);
}

/* As net_mlx5 reads them (mlx5_rx.c). */
static struct mini_cqe
make_mini(enum mini_format format, const struct cqe *cqe)
{
	struct mini_cqe mini = {.byte_count = cqe->byte_count};
	const uint32_t tag = be32toh(cqe->tag_or_queue);

	switch (format) {
	case MINI_HASH:
		mini.hash = cqe->hash;
		return mini;
	case MINI_CHECKSUM:
		mini.checksum = cqe->checksum;
		return mini;
	case MINI_CHECKSUM_STRIDE:
		mini.checksum = cqe->checksum;
		break;
	case MINI_FLOW_TAG:
		mini.tag_low = htobe16(tag);
		mini.byte_count = htobe32(tag >> 16 << 24 |
					  (be32toh(cqe->byte_count) & TAGGED_BYTE_COUNT_MASK));
		break;
	case MINI_L3_L4:
		mini.header_types = cqe->header_types;
		break;
	}
	mini.stride = cqe->wqe_counter;
	return mini;
}

static void
keep(struct cq *cq, const struct cqe *cqe)
{
	cq->minis[cq->session_length++] = make_mini(cq->mini_format, cqe);
	if (!cq->listed) {
		cq->listed = true;
		cq->next_in_session = cqs_in_session;
		cqs_in_session = cq;
	}
}

void
compress_write(struct cq *cq, const struct cqe *cqe, bool striding)
{
	const struct settings *settings = cq->object.context->nic->settings;
	const uint32_t strides = be32toh(cqe->byte_count) >> CQE_STRIDES_SHIFT & CQE_STRIDES_MAX;

	if (!cq->compress || (cqe_is_error(cqe) && !settings->compress_errors)) {
		cq_write(cq, cqe);
		return;
	}
	if (!is_alike(cq, cqe))
		compress_end_session(cq);
	/* A filler describes no packet, so it is no title. */
	if (cq->title_packets == 0 && is_filler(cqe)) {
		cq_write(cq, cqe);
		return;
	}
	if (!cq_has_room(cq))
		return;
	if (cq->title_packets++ == 0)
		cq->title = *cqe;
	cq->next_wqe = be16toh(cqe->wqe_counter) + (striding ? strides : 1);
	if (cq->enhanced && cq->title_packets == 1)
		cq_publish(cq, cqe, 1);
	else
		keep(cq, cqe);
	if (cq->title_packets >= settings->session_max || cq->session_length == cq->count ||
	    (!settings->session_wrap &&
	     ((cq->produced + cq->session_length) & (cq->count - 1)) == 0))
		compress_end_session(cq);
	else if (cq->enhanced && cq->session_length == ENHANCED_MINIS_MAX)
		write_kept(cq);
}
