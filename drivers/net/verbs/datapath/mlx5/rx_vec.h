/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The body of every vector Rx burst. One store writes all of a packet's fields. Whatever is rare
 * (errors, tunnels, other opcodes, chained mbufs) is left to rx.c, one packet at a time.
 *
 * The file that includes this first includes its architecture's header, such as x86/rx_avx2.h.
 * That defines verbs_vec_t, which holds a struct verbs_rx_fields, and the verbs_vec_*() functions.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_VEC_H
#define VERBS_DATAPATH_MLX5_RX_VEC_H

#include "datapath/mlx5/rx.h"
#include "datapath/rx_fixup.h"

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
};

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
verbs_rx_vec_deliver(struct verbs_rx_cursor *at, verbs_vec_t fields, uint32_t mark)
{
	struct rte_mbuf *packet = at->mbufs[at->done];

	verbs_mlx5_rx_prefetch(packet, at->prefetch_offset, &at->wqes[at->done]);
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
	verbs_rx_vec_deliver(at, verbs_vec_from_mini(mini, title), mark);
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
	struct rte_mbuf *packet = verbs_rx_vec_deliver(at, fields, mark);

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
	const uint32_t room = verbs_rxq_outstanding(&rxq->base) - at->done;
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
	    unlikely(
		    !verbs_session_fits(count, verbs_rxq_outstanding(&rxq->base) - at->done, true)))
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

/* Takes one batch, and returns its count of packets. *wrapped says that a ring's end ended it. */
static __rte_always_inline size_t
verbs_rx_vec_take_batch(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, size_t limit,
			bool *wrapped, bool general, bool enhanced)
{
	struct verbs_rxq *base = &rxq->base;
	const uint32_t wqe = base->consumed & (base->wqes - 1);
	const uint32_t entry = rxq->cq.index & (rxq->cq.size - 1);
	const uint32_t to_ends = RTE_MIN(base->wqes - wqe, rxq->cq.size - entry);
	const uint32_t most = RTE_MIN(to_ends, verbs_rxq_outstanding(base));
	const size_t stride = general ? rxq->cq.stride : sizeof(struct verbs_cqe);
	struct verbs_rx_cursor at = {
		.cqe = (struct verbs_cqe *)(rxq->cq.entries + entry * stride),
		.mbufs = &base->mbufs[wqe],
		.wqes = &rxq->rq[wqe],
		.packets = packets,
		.prefetch_offset = base->prefetch_offset,
		.stride = stride,
		.limit = RTE_MIN(limit, most),
		.general = general,
		.enhanced = enhanced,
		.packet_ending = verbs_rx_vec_packet_ending(&rxq->cq, enhanced),
		.ptypes = verbs_ptype_table[base->checksums],
		.mbuf_init = verbs_vec_load(&base->mbuf_init),
		.summary = verbs_vec_summary_empty(),
	};
	uint32_t bytes;

	if (general && (verbs_queue_flags(&base->queue) & VERBS_QUEUE_RX_METADATA) != 0)
		at.tag_mask = VERBS_TAG_MASK;
	verbs_rx_vec_read_batch(rxq, &at);
	if (enhanced && unlikely(verbs_rx_marks_entries(rxq, rxq->cq.index, true)))
		verbs_rx_vec_mark_entries(&rxq->cq, at.done);

	*wrapped = at.done == to_ends;
	base->consumed += at.done;
	rxq->cq.index += at.done;
	bytes = verbs_vec_summary_bytes(&at.summary);
	if (unlikely(verbs_rx_needs_fixup(base, verbs_vec_summary_flags(&at.summary),
					  verbs_vec_summary_lowest_hash(&at.summary))))
		bytes -= verbs_rx_fixup(base, packets, at.done);
	verbs_count_traffic(&base->queue, at.done, bytes);
	return at.done;
}

/* Takes mbufs straight out of the core's mempool cache, or else gets them into `ring`. Or NULL. */
static __rte_always_inline void *const *
verbs_rx_vec_allocate(struct rte_mempool *pool, struct rte_mbuf **ring, uint32_t count)
{
	struct rte_mempool_cache *cache = rte_mempool_default_cache(pool, rte_lcore_id());

	if (likely(VERBS_MAY_READ_POOL_CACHE && cache != NULL && cache->len >= count)) {
		cache->len -= count;
		return &cache->objs[cache->len];
	}
	if (unlikely(rte_mempool_get_bulk(pool, (void **)ring, count) != 0))
		return NULL;
	return (void *const *)ring;
}

/* Never reads an mbuf. Leaves an unusual pool, count or drought to rx.c. */
static __rte_noinline void
verbs_rx_vec_refill(struct verbs_mlx5_rxq *rxq, uint32_t count)
{
	struct verbs_rxq *base = &rxq->base;
	const size_t first = base->posted & (base->wqes - 1);
	struct rte_mbuf **ring = &base->mbufs[first];
	void *const *mbufs = NULL;

	if (likely(base->data_offset != 0 && count % VERBS_VEC_POST_STEP == 0 &&
		   first + count <= base->wqes))
		mbufs = verbs_rx_vec_allocate(base->pool, ring, count);
	if (unlikely(mbufs == NULL)) {
		verbs_mlx5_rx_refill(&base->queue);
		return;
	}
	verbs_vec_post(base, ring, &rxq->rq[first], mbufs, count);
	base->starved = false;
	base->posted += count;
	verbs_mlx5_rx_ring(rxq);
}

static __rte_always_inline uint16_t
verbs_rx_vec_receive(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit,
		     bool general, bool enhanced)
{
	size_t taken = 0;
	uint32_t due;

	for (;;) {
		bool wrapped;

		taken += verbs_rx_vec_take_batch(rxq, &packets[taken], limit - taken, &wrapped,
						 general, enhanced);
		if (likely(taken == limit) || !verbs_rx_has_completions(rxq, enhanced))
			break;
		if (wrapped)
			continue;
		taken += verbs_mlx5_rx_take(rxq, &packets[taken], 1);
		if (verbs_queue_is_blocked(&rxq->base.queue))
			return taken;
	}
	due = verbs_rxq_refill_due(&rxq->base);
	if (due != 0)
		verbs_rx_vec_refill(rxq, due);
	return taken;
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_simple(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, false, false);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_general(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, true, false);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_simple_enhanced(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets,
				     uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, false, true);
}

static __rte_noinline uint16_t
verbs_rx_vec_receive_general_enhanced(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets,
				      uint16_t limit)
{
	return verbs_rx_vec_receive(rxq, packets, limit, true, true);
}

static __rte_always_inline bool
verbs_rx_vec_is_idle(const struct verbs_mlx5_rxq *rxq, bool enhanced)
{
	return !verbs_rx_has_completions(rxq, enhanced) &&
	       likely(verbs_rxq_refill_due(&rxq->base) == 0);
}

static __rte_always_inline bool
verbs_rx_vec_is_general(const struct verbs_mlx5_rxq *rxq, uint8_t flags)
{
	return (flags & VERBS_QUEUE_RX_METADATA) != 0 ||
	       rxq->cq.stride != sizeof(struct verbs_cqe) || rxq->mini_format != VERBS_MINI_HASH;
}

/* Apart from the four above, so that an empty poll saves no registers. */
static __rte_always_inline uint16_t
verbs_rx_vec_burst(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	const uint8_t flags = verbs_queue_flags(&rxq->base.queue);
	const uint8_t others = flags & ~VERBS_QUEUE_RX_METADATA;

	if (others == 0) {
		if (verbs_rx_vec_is_idle(rxq, false))
			return 0;
		if (verbs_rx_vec_is_general(rxq, flags))
			return verbs_rx_vec_receive_general(rxq, packets, limit);
		return verbs_rx_vec_receive_simple(rxq, packets, limit);
	}
	if (others != VERBS_QUEUE_RX_ENHANCED)
		return verbs_mlx5_rx_burst(rxq, packets, limit);
	if (verbs_rx_vec_is_idle(rxq, true))
		return 0;
	if (verbs_rx_vec_is_general(rxq, flags))
		return verbs_rx_vec_receive_general_enhanced(rxq, packets, limit);
	return verbs_rx_vec_receive_simple_enhanced(rxq, packets, limit);
}

#endif
