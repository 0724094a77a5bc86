/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * How the vector Rx bursts turn a batch of completions into the fields of mbufs. One store writes
 * all of a packet's fields. A batch ends at whatever is rare: errors, tunnels and other opcodes.
 *
 * The file that includes this first includes its architecture's header, such as x86/rx_avx2.h.
 * That defines verbs_vec_t, which holds a struct verbs_rx_fields, and the verbs_vec_*() functions.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_VEC_CQ_H
#define VERBS_DATAPATH_MLX5_RX_VEC_CQ_H

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/strided_rxq.h"
#include "datapath/rx_fixup.h"

/*
 * Each enhanced array says where the next lies, so without a guess they would be fetched in turn.
 */
#define VERBS_ARRAYS_AHEAD 3

/* Where a batch of packets comes from and goes to. Within a batch, neither ring wraps. */
struct verbs_rx_cursor {
	struct verbs_cqe *cqe;
	struct rte_mbuf *const *mbufs;
	const struct mlx5_wqe_data_seg *wqes;
	struct rte_mbuf **packets;
	size_t prefetch_offset;
	size_t stride;
	size_t done;
	size_t limit;
	/* A constant: there may be marks, timestamps, 128-byte CQEs or mini CQEs without a hash. */
	bool general;
	bool enhanced;		/* a constant too */
	uint16_t packet_ending; /* op_own of a packet's own CQE on this lap, or else its ending */
	uint32_t tag_mask;	/* 0 while no rule marks this queue's frames */
	const struct verbs_ptype_entry *ptypes;
	verbs_vec_t mbuf_init;
	struct verbs_vec_summary summary; /* so that no packet branches to ask for a fix-up */

	/* A constant again. Then `mbufs` is the top of a stack, and these stand for `wqes`. */
	bool strided;
	const uint8_t *frame; /* where the next lies if none has taken more than a stride */
	size_t frame_step;
	rte_be32_t *byte_counts; /* each packet's, which also has its count of strides */
};

/* For how many more completions the device has buffers. */
static __rte_always_inline uint32_t
verbs_rx_vec_room(const struct verbs_mlx5_rxq *rxq, const struct verbs_rx_cursor *at)
{
	if (at->strided)
		return verbs_strided_room(verbs_strided_rxq_of(&rxq->base.queue)) - at->done;
	return verbs_rxq_outstanding(&rxq->base) - at->done;
}

/* The fields of a full CQE, and in the general burst its mark. */
static __rte_always_inline verbs_vec_t
verbs_rx_vec_parse(const struct verbs_rx_cursor *at, const struct verbs_cqe *cqe, uint32_t *mark)
{
	const uint32_t tag = be32toh(cqe->flow_tag) & at->tag_mask;
	verbs_vec_t fields = verbs_vec_from_cqe(cqe, at->ptypes, at->mbuf_init);

	if (at->general)
		*mark = tag - 1;
	if (tag != 0)
		fields = verbs_vec_with_flags(fields, verbs_rx_tag_flags(tag));
	return fields;
}

/* Fills in the next mbuf, and moves the cursor on. */
static __rte_always_inline struct rte_mbuf *
verbs_rx_vec_deliver(struct verbs_rx_cursor *at, verbs_vec_t fields, uint32_t mark,
		     const rte_be32_t *byte_count)
{
	struct rte_mbuf *packet;

	if (at->strided) {
		packet = *--at->mbufs;
		rte_prefetch0(at->frame);
		at->frame += at->frame_step;
		at->byte_counts[at->done] = *byte_count;
	} else {
		packet = at->mbufs[at->done];
		verbs_mlx5_rx_prefetch(packet, at->prefetch_offset, &at->wqes[at->done]);
	}
	verbs_vec_store((char *)packet + VERBS_RX_FIELDS_OFFSET, fields);
	if (at->general)
		packet->hash.fdir.hi = mark;
	at->packets[at->done++] = packet;
	at->cqe = (struct verbs_cqe *)((char *)at->cqe + at->stride);
	verbs_vec_summary_add(&at->summary, fields);
	return packet;
}

static __rte_always_inline void
verbs_rx_vec_take_mini(struct verbs_rx_cursor *at, verbs_vec_t title,
		       const struct verbs_mini_cqe *mini, uint32_t mark)
{
	if (!at->enhanced)
		at->cqe->op_own = VERBS_CQE_EMPTY;
	verbs_rx_vec_deliver(at, verbs_vec_from_mini(mini, title), mark, &mini->length);
}

/* Reads on in the open session, which has `left` packets, from its mini CQE `next`. */
static __rte_always_inline void
verbs_rx_vec_read_session(struct verbs_rx_session *session, struct verbs_rx_cursor *at,
			  verbs_vec_t title, size_t left, size_t next)
{
	size_t count = RTE_MIN(left, at->limit - at->done);
	const uint32_t mark = session->mark;

	session->left = left - count;
	verbs_vec_summary_add_flags(&at->summary, title);
	for (;;) {
		const size_t run = RTE_MIN(count, VERBS_MINIS - next);

		if (run == VERBS_MINIS) {
#pragma GCC unroll 8
			for (next = 0; next < VERBS_MINIS; next++)
				verbs_rx_vec_take_mini(at, title, &session->minis[next], mark);
		} else {
			for (size_t end = next + run; next != end; next++)
				verbs_rx_vec_take_mini(at, title, &session->minis[next], mark);
		}
		count -= run;
		if (count == 0)
			break;
		verbs_vec_copy_entry(session->minis, at->cqe);
		next = 0;
	}
	session->next = next;
}

/* The same for mini CQEs that have no hash. */
static __rte_always_inline void
verbs_rx_vec_read_varied_session(struct verbs_mlx5_rxq *rxq, struct verbs_rx_cursor *at)
{
	struct verbs_rx_session *session = &rxq->session;
	const verbs_vec_t title = verbs_vec_load(&session->fields);
	size_t count = RTE_MIN((size_t)session->left, at->limit - at->done);
	size_t next = session->next;

	session->left -= count;
	for (; count != 0; count--, next++) {
		struct verbs_mini_cqe length_alone = {0};
		struct verbs_rx_extras extras;
		verbs_vec_t fields;

		if (next == VERBS_MINIS) {
			verbs_vec_copy_entry(session->minis, at->cqe);
			next = 0;
		}
		extras = verbs_rx_parse_mini(rxq, &session->minis[next]);
		fields = verbs_vec_with_type(verbs_vec_with_flags(title, extras.ol_flags),
					     extras.packet_type);
		length_alone.length = session->minis[next].length;
		verbs_vec_summary_add_flags(&at->summary, fields);
		verbs_rx_vec_take_mini(at, fields, &length_alone, extras.mark);
	}
	session->next = next;
}

static __rte_always_inline bool
verbs_rx_vec_is_varied(const struct verbs_mlx5_rxq *rxq, const struct verbs_rx_cursor *at)
{
	return at->general && rxq->mini_format != VERBS_MINI_HASH;
}

/* The part of a CQE that says whether it is new, and what kind it is. */
static __rte_always_inline uint16_t
verbs_rx_vec_ending(const struct verbs_rx_cursor *at, const struct verbs_cqe *cqe)
{
	if (!at->enhanced)
		return verbs_cqe_op_own_unfenced(cqe);
	return verbs_cqe_ending_unfenced(cqe) & ~(MLX5_CQE_OWNER_MASK << CHAR_BIT);
}

/*
 * Whether the next `count` entries, a constant, are of packets outside any tunnel, in this format.
 * They share one barrier, which on Arm is an instruction.
 */
static __rte_always_inline bool
verbs_rx_vec_are_simple(const struct verbs_rx_cursor *at, size_t count, uint8_t format)
{
	uint8_t tunnels = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const struct verbs_cqe *cqe = RTE_PTR_ADD(at->cqe, i * at->stride);

		if (unlikely(verbs_rx_vec_ending(at, cqe) != (at->packet_ending | format)))
			return false;
	}
	rte_io_rmb();
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		const struct verbs_cqe *cqe = RTE_PTR_ADD(at->cqe, i * at->stride);

		tunnels |= cqe->tunnel;
	}
	return likely((tunnels & VERBS_CQE_TUNNELLED) == 0);
}

static __rte_always_inline void
verbs_rx_vec_take_uncompressed(const struct verbs_rxq *rxq, struct verbs_rx_cursor *at)
{
	const struct verbs_cqe *cqe = at->cqe;
	uint32_t mark = 0;
	const verbs_vec_t fields = verbs_rx_vec_parse(at, cqe, &mark);
	struct rte_mbuf *packet = verbs_rx_vec_deliver(at, fields, mark, &cqe->length);

	verbs_vec_summary_add_flags(&at->summary, fields);
	if (at->general)
		verbs_rx_stamp(rxq, packet, be64toh(cqe->timestamp));
}

/* Takes the run of full CQEs at the cursor. */
static __rte_always_inline void
verbs_rx_vec_read_uncompressed(const struct verbs_rxq *rxq, struct verbs_rx_cursor *at)
{
	while (at->done + 4 <= at->limit && verbs_rx_vec_are_simple(at, 4, 0)) {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
			verbs_rx_vec_take_uncompressed(rxq, at);
	}
	while (at->done != at->limit && verbs_rx_vec_are_simple(at, 1, 0))
		verbs_rx_vec_take_uncompressed(rxq, at);
}

/* Reads in the basic session at the cursor. False if there is none, or it is unusual. */
static __rte_always_inline bool
verbs_rx_vec_open_session(struct verbs_mlx5_rxq *rxq, struct verbs_rx_cursor *at)
{
	const uint32_t room = verbs_rx_vec_room(rxq, at);
	struct verbs_rx_session *session = &rxq->session;
	verbs_vec_t title;
	uint32_t count;

	if (!verbs_rx_vec_are_simple(at, 1, VERBS_CQE_COMPRESSED))
		return false;
	count = verbs_rx_session_length(at->cqe, false);
	if (unlikely(!verbs_session_fits(count, room, false)))
		return false;
	if (verbs_rx_vec_is_varied(rxq, at)) {
		verbs_rx_open_session(rxq, rxq->cq.index + at->done, rxq->mini_format, false);
		verbs_rx_vec_read_varied_session(rxq, at);
		return true;
	}
	title = verbs_vec_without_length_and_hash(verbs_rx_vec_parse(at, at->cqe, &session->mark));
	verbs_vec_store(&session->fields, title);
	verbs_vec_copy_entry(session->minis, verbs_cq_at(&rxq->cq, rxq->cq.index + at->done + 1));
	verbs_rx_vec_read_session(session, at, title, count, 0);
	return true;
}

/* The mini CQEs in the enhanced array at the cursor. 0 if there is none, or it makes no sense. */
static __rte_always_inline size_t
verbs_rx_vec_array_length(const struct verbs_mlx5_rxq *rxq, const struct verbs_rx_cursor *at)
{
	const uint16_t mask = VERBS_CQE_COMPRESSED << CHAR_BIT | UINT8_MAX;
	const uint16_t wanted = VERBS_CQE_COMPRESSED << CHAR_BIT | (uint8_t)at->packet_ending;
	const uint16_t ending = verbs_cqe_ending_unfenced(at->cqe);
	const size_t count = verbs_cqe_opcode(ending >> CHAR_BIT) + 1;

	if ((ending & mask) != wanted ||
	    unlikely(!verbs_session_fits(count, verbs_rx_vec_room(rxq, at), true)))
		return 0;
	rte_io_rmb();
	return count;
}

/* Reads the enhanced arrays at the cursor. False if there is none, or their title is unusual. */
static __rte_always_inline bool
verbs_rx_vec_read_arrays(struct verbs_mlx5_rxq *rxq, struct verbs_rx_cursor *at)
{
	struct verbs_rx_session *session = &rxq->session;
	size_t count = verbs_rx_vec_array_length(rxq, at);
	verbs_vec_t title;
	uint32_t mark = 0;

	if (count == 0 || unlikely(!verbs_cqe_is_packet(rxq->title.op_own)))
		return false;
	if (verbs_rx_vec_is_varied(rxq, at)) {
		verbs_rx_open_session(rxq, rxq->cq.index + at->done, rxq->mini_format, true);
		verbs_rx_vec_read_varied_session(rxq, at);
		return true;
	}
	if (unlikely((rxq->title.tunnel & VERBS_CQE_TUNNELLED) != 0))
		return false;

	title = verbs_vec_without_length_and_hash(verbs_rx_vec_parse(at, &rxq->title, &mark));
	verbs_vec_summary_add_flags(&at->summary, title);
	while (count != 0 && at->done + count <= at->limit) {
		const struct verbs_mini_cqe *minis = (const void *)at->cqe;

		rte_prefetch0(
			RTE_PTR_ADD(at->cqe, VERBS_ARRAYS_AHEAD * (VERBS_MINIS - 1) * at->stride));
#pragma GCC unroll 7
		for (size_t i = 0; i < VERBS_MINIS - 1; i++) {
			verbs_rx_vec_take_mini(at, title, &minis[i], mark);
			if (i + 1 == count)
				break;
		}
		count = at->done != at->limit ? verbs_rx_vec_array_length(rxq, at) : 0;
	}
	/* The rest of this one is for a later batch. */
	if (count != 0) {
		session->mark = mark;
		verbs_vec_store(&session->fields, title);
		verbs_vec_copy_entry(session->minis, at->cqe);
		verbs_rx_vec_read_session(session, at, title, count, 0);
	}
	return true;
}

/* Takes packets until the cursor's limit, or up to an entry that is empty or unusual. */
static __rte_always_inline void
verbs_rx_vec_read_batch(struct verbs_mlx5_rxq *rxq, struct verbs_rx_cursor *at)
{
	struct verbs_rx_session *session = &rxq->session;

	if (session->left != 0 && verbs_rx_vec_is_varied(rxq, at))
		verbs_rx_vec_read_varied_session(rxq, at);
	else if (session->left != 0)
		verbs_rx_vec_read_session(session, at, verbs_vec_load(&session->fields),
					  session->left, session->next);
	while (at->done != at->limit) {
		const size_t done_before = at->done;

		verbs_rx_vec_read_uncompressed(&rxq->base, at);
		if (at->enhanced && at->done != done_before)
			verbs_vec_copy_entry(&rxq->title, RTE_PTR_SUB(at->cqe, at->stride));
		if (at->done == at->limit)
			break;
		if (at->enhanced ? !verbs_rx_vec_read_arrays(rxq, at)
				 : !verbs_rx_vec_open_session(rxq, at))
			break;
	}
}

static __rte_noinline void
verbs_rx_vec_mark_entries(const struct verbs_cq *cq, size_t count)
{
	for (size_t i = 0; i < count; i++)
		verbs_cq_at(cq, cq->index + i)->op_own = VERBS_CQE_EMPTY;
}

static __rte_always_inline uint16_t
verbs_rx_vec_packet_ending(const struct verbs_cq *cq, bool enhanced)
{
	const uint8_t op_own = MLX5_CQE_RESP_SEND << VERBS_CQE_OPCODE_SHIFT;

	if (enhanced)
		return op_own << CHAR_BIT | verbs_cq_lap(cq, cq->index);
	return op_own | verbs_cq_owner(cq, cq->index);
}

/* A cursor at the CQ's next entry, for at most `limit` packets. The caller adds its buffers. */
static __rte_always_inline struct verbs_rx_cursor
verbs_rx_vec_begin(const struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, size_t limit,
		   bool general, bool enhanced)
{
	const struct verbs_rxq *base = &rxq->base;
	const uint32_t entry = rxq->cq.index & (rxq->cq.size - 1);
	const size_t stride = general ? rxq->cq.stride : sizeof(struct verbs_cqe);
	struct verbs_rx_cursor at = {
		.cqe = (struct verbs_cqe *)(rxq->cq.entries + entry * stride),
		.packets = packets,
		.prefetch_offset = base->prefetch_offset,
		.stride = stride,
		.limit = limit,
		.general = general,
		.enhanced = enhanced,
		.packet_ending = verbs_rx_vec_packet_ending(&rxq->cq, enhanced),
		.ptypes = verbs_ptype_table[base->checksums],
		.mbuf_init = verbs_vec_load(&base->mbuf_init),
		.summary = verbs_vec_summary_empty(),
	};

	if (general && (verbs_queue_flags(&base->queue) & VERBS_QUEUE_RX_METADATA) != 0)
		at.tag_mask = VERBS_TAG_MASK;
	return at;
}

static __rte_always_inline uint32_t
verbs_rx_vec_entries_to_end(const struct verbs_cq *cq)
{
	return cq->size - (cq->index & (cq->size - 1));
}

/* Reads a batch, and consumes its completions. */
static __rte_always_inline void
verbs_rx_vec_consume(struct verbs_mlx5_rxq *rxq, struct verbs_rx_cursor *at)
{
	verbs_rx_vec_read_batch(rxq, at);
	if (at->enhanced && unlikely(verbs_rx_marks_entries(rxq, rxq->cq.index, true)))
		verbs_rx_vec_mark_entries(&rxq->cq, at->done);
	rxq->cq.index += at->done;
}

/* Fixes up and counts so many of a batch's packets. The others had `dropped_bytes`. */
static __rte_always_inline void
verbs_rx_vec_finish(struct verbs_rxq *rxq, const struct verbs_rx_cursor *at, size_t count,
		    uint32_t dropped_bytes)
{
	uint32_t bytes = verbs_vec_summary_bytes(&at->summary) - dropped_bytes;

	if (unlikely(verbs_rx_needs_fixup(rxq, verbs_vec_summary_flags(&at->summary),
					  verbs_vec_summary_lowest_hash(&at->summary))))
		bytes -= verbs_rx_fixup(rxq, at->packets, count);
	verbs_count_traffic(&rxq->queue, count, bytes);
}

#endif
