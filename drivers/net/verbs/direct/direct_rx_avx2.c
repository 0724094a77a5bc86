/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The AVX2 receive path. One 32-byte store writes all of a packet's fields. Whatever is rare
 * (errors, tunnels, other opcodes) is left to the plain path, one packet at a time.
 */

#include <immintrin.h>

#include "direct_rx.h"

#define ZERO (-1) /* a shuffle index that yields 0 */

/* The 32-bit lanes of struct verbs_rx_fields. */
enum {
	LANE_FLAGS = 2,
	LANE_LENGTH = 5,
	LANE_HASH = 7
};

/* Gathered over a burst, so that no packet needs a branch to see whether a review is due. */
struct tally {
	__m256i sum;
	__m256i any;
	__m256i lowest;
};

/* Where a stretch of packets comes from and goes to. Within it, neither ring wraps. */
struct cursor {
	struct verbs_cqe *cqe;
	struct rte_mbuf *const *mbufs;
	struct rte_mbuf **packets;
	size_t stride;
	size_t done;
	size_t limit;
};

static __rte_always_inline __m256i
load(const void *base, size_t offset)
{
	return _mm256_loadu_si256((const __m256i *)((const char *)base + offset));
}

static __rte_always_inline __m256i
load_pair(const void *eight_bytes)
{
	return _mm256_broadcastq_epi64(_mm_loadl_epi64(eight_bytes));
}

static __rte_always_inline __m256i
fields_of(const struct verbs_cqe *cqe, const struct verbs_rx_meaning *meanings, __m256i blank)
{
	/* Lanes before the shuffle: 1 flags; 4 type, 5 length, 6 headers and VLAN, 7 hash. */
	const __m256i arrange = _mm256_setr_epi8(ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, 4,
						 5, 6, 7, ZERO, ZERO, ZERO, ZERO, 0, 1, 2, 3, 7, 6,
						 ZERO, ZERO, 7, 6, 11, 10, 15, 14, 13, 12);
	/* Swapping four bytes takes one instruction, and swapping two takes three. */
	/* DPDK's unaligned_uint32_t is an aligned type on x86. */
	typedef uint32_t __attribute__((aligned(1))) loose_uint32_t;
	const loose_uint32_t *word = RTE_PTR_SUB(&cqe->headers, 2);
	size_t headers = rte_be_to_cpu_32(*word) & VERBS_CQE_HEADER_BITS;
	__m256i lanes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)cqe));

	lanes = _mm256_blend_epi32(lanes, load(cqe, offsetof(struct verbs_cqe, length) - 20),
				   1 << 5);
	lanes = _mm256_blend_epi32(lanes, load(cqe, offsetof(struct verbs_cqe, headers) - 24),
				   1 << 6);
	lanes = _mm256_blend_epi32(lanes, load_pair(&meanings[headers]), 1 << 1 | 1 << 4);
	return _mm256_or_si256(_mm256_shuffle_epi8(lanes, arrange), blank);
}

static __rte_always_inline __m256i
with_tag(__m256i fields, const struct verbs_cqe *cqe, uint32_t tag_mask, uint32_t *mark)
{
	uint32_t tag = rte_be_to_cpu_32(cqe->flow_tag) & tag_mask;

	*mark = tag - 1;
	if (tag == 0)
		return fields;
	return _mm256_or_si256(fields, _mm256_setr_epi64x(0, verbs_tag_flags(tag), 0, 0));
}

static __rte_always_inline struct rte_mbuf *
emit(struct cursor *at, struct tally *tally, __m256i fields)
{
	struct rte_mbuf *packet = at->mbufs[at->done];

	_mm256_storeu_si256((__m256i *)((char *)packet + VERBS_RX_FIELDS_OFFSET), fields);
	at->packets[at->done++] = packet;
	at->cqe = (struct verbs_cqe *)((char *)at->cqe + at->stride);
	tally->sum = _mm256_add_epi32(tally->sum, fields);
	tally->lowest = _mm256_min_epu32(tally->lowest, fields);
	return packet;
}

static __rte_always_inline void
emit_mini(struct cursor *at, struct tally *tally, __m256i title, const struct verbs_mini_cqe *mini,
	  uint32_t mark, bool extras)
{
	const __m256i arrange = _mm256_setr_epi8(
		ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO,
		ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, 7, 6, ZERO, ZERO, 7, 6, ZERO, ZERO, 3, 2, 1, 0);
	struct rte_mbuf *packet;

	at->cqe->op_own = VERBS_CQE_EMPTY;
	packet = emit(at, tally,
		      _mm256_or_si256(_mm256_shuffle_epi8(load_pair(mini), arrange), title));
	if (extras)
		packet->hash.fdir.hi = mark;
}

static __rte_always_inline void
load_minis(struct verbs_rx_session *session, const struct verbs_cqe *slot)
{
	_mm256_storeu_si256((__m256i *)session->minis, load(slot, 0));
	_mm256_storeu_si256((__m256i *)session->minis + 1, load(slot, sizeof(__m256i)));
}

/* Reads on in the open session, whose title gave these fields. */
static __rte_always_inline void
read_session(struct verbs_rx_session *session, struct cursor *at, struct tally *tally,
	     __m256i title, size_t left, size_t next, bool extras)
{
	size_t count = RTE_MIN(left, at->limit - at->done);
	uint32_t mark = session->mark;

	session->left = left - count;
	tally->any = _mm256_or_si256(tally->any, title);
	for (;;) {
		size_t run = RTE_MIN(count, VERBS_MINIS - next);

		if (run == VERBS_MINIS) {
#pragma GCC unroll 8
			for (size_t i = 0; i < VERBS_MINIS; i++)
				emit_mini(at, tally, title, &session->minis[i], mark, extras);
			next = VERBS_MINIS;
		} else {
			for (size_t end = next + run; next != end; next++)
				emit_mini(at, tally, title, &session->minis[next], mark, extras);
		}
		count -= run;
		if (count == 0)
			break;
		load_minis(session, at->cqe);
		next = 0;
	}
	session->next = next;
}

/* What stays the same throughout a stretch. */
struct reader {
	__m256i blank;
	const struct verbs_rx_meaning *meanings;
	uint32_t tag_mask; /* 0 while no rule marks this queue's frames */
	uint8_t plain;	   /* op_own of a packet's own CQE, on this lap */
};

static __rte_always_inline bool
is_simple(const struct verbs_cqe *cqe, uint8_t op_own)
{
	return likely(verbs_cqe_op_own(cqe) == op_own) &&
	       likely((cqe->tunnel & VERBS_CQE_TUNNELLED) == 0);
}

static __rte_always_inline void
read_plain(const struct verbs_rxq *rxq, const struct reader *reader, struct cursor *at,
	   struct tally *tally, bool extras)
{
	const struct verbs_cqe *cqe = at->cqe;
	struct rte_mbuf *packet;
	__m256i fields;
	uint32_t mark;

	fields = fields_of(cqe, reader->meanings, reader->blank);
	if (extras)
		fields = with_tag(fields, cqe, reader->tag_mask, &mark);
	tally->any = _mm256_or_si256(tally->any, fields);
	packet = emit(at, tally, fields);
	if (extras) {
		packet->hash.fdir.hi = mark;
		verbs_rx_stamp(rxq, packet, cqe);
	}
}

static __rte_always_inline void
read_plain_run(const struct verbs_rxq *rxq, const struct reader *reader, struct cursor *at,
	       struct tally *tally, bool extras)
{
	while (at->done + 4 <= at->limit && is_simple(at->cqe, reader->plain) &&
	       is_simple(RTE_PTR_ADD(at->cqe, at->stride), reader->plain) &&
	       is_simple(RTE_PTR_ADD(at->cqe, 2 * at->stride), reader->plain) &&
	       is_simple(RTE_PTR_ADD(at->cqe, 3 * at->stride), reader->plain)) {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
			read_plain(rxq, reader, at, tally, extras);
	}
	while (at->done != at->limit && is_simple(at->cqe, reader->plain))
		read_plain(rxq, reader, at, tally, extras);
}

/* Takes packets until the cursor's limit, or up to a slot that is empty or unusual. */
static __rte_always_inline void
read_stretch(struct verbs_rxq *rxq, struct cursor *at, struct tally *tally, bool extras)
{
	const __m256i not_length_or_hash = _mm256_setr_epi32(-1, -1, -1, -1, -1, 0, ~0xffff, 0);
	const struct reader reader = {
		.blank = load(&rxq->blank, 0),
		.meanings = verbs_rx_meanings[rxq->checksums],
		.tag_mask = extras && (verbs_gate(&rxq->queue) & VERBS_GATE_EXTRAS) != 0
				    ? VERBS_TAG_FLAG
				    : 0,
		.plain = MLX5_CQE_RESP_SEND << 4 | verbs_cq_owner(&rxq->cq, rxq->cq.index),
	};
	struct verbs_rx_session *session = &rxq->session;

	if (session->left != 0)
		read_session(session, at, tally, load(&session->fields, 0), session->left,
			     session->next, extras);
	while (at->done != at->limit) {
		__m256i title;
		uint32_t count;

		read_plain_run(rxq, &reader, at, tally, extras);
		if (at->done == at->limit ||
		    !is_simple(at->cqe, reader.plain | VERBS_CQE_COMPRESSED))
			break;
		count = rte_be_to_cpu_32(at->cqe->length);
		if (unlikely(!verbs_session_fits(count, rxq->posted - rxq->consumed - at->done)))
			break;
		title = fields_of(at->cqe, reader.meanings, reader.blank) & not_length_or_hash;
		if (extras)
			title = with_tag(title, at->cqe, reader.tag_mask, &session->mark);
		_mm256_storeu_si256((__m256i *)&session->fields, title);
		load_minis(session, verbs_cq_at(&rxq->cq, rxq->cq.index + at->done + 1));
		read_session(session, at, tally, title, count, 0, extras);
	}
}

static __rte_always_inline void
settle(struct verbs_rxq *rxq, const struct tally *tally, struct rte_mbuf **packets, size_t count)
{
	uint32_t flags = _mm256_extract_epi32(tally->any, LANE_FLAGS);

	verbs_count_traffic(&rxq->queue, count,
			    (uint32_t)_mm256_extract_epi32(tally->sum, LANE_LENGTH));
	if (unlikely((flags & VERBS_RX_CHECKSUM_BAD) != 0 || rxq->exact_types ||
		     (_mm256_extract_epi32(tally->lowest, LANE_HASH) == 0 &&
		      (flags & RTE_MBUF_F_RX_RSS_HASH) != 0)))
		verbs_rx_review(rxq, packets, count);
}

/* Takes one stretch. Returns how many packets; *stopped says that a slot ended it early. */
static __rte_always_inline size_t
take_stretch(struct verbs_rxq *rxq, struct rte_mbuf **packets, size_t limit, bool *stopped,
	     bool extras)
{
	uint32_t slot = rxq->consumed & (rxq->wqes - 1);
	uint32_t cq_slot = rxq->cq.index & (rxq->cq.size - 1);
	uint32_t to_ends = RTE_MIN(rxq->wqes - slot, rxq->cq.size - cq_slot);
	uint32_t most = RTE_MIN(to_ends, rxq->posted - rxq->consumed);
	struct tally tally = {_mm256_setzero_si256(), _mm256_setzero_si256(),
			      _mm256_set1_epi32(-1)};
	size_t stride = extras ? rxq->cq.stride : sizeof(struct verbs_cqe);
	struct cursor at = {
		.cqe = (struct verbs_cqe *)(rxq->cq.entries + cq_slot * stride),
		.mbufs = &rxq->mbufs[slot],
		.packets = packets,
		.stride = stride,
		.limit = RTE_MIN(limit, most),
	};

	read_stretch(rxq, &at, &tally, extras);
	*stopped = at.done != to_ends;
	rxq->consumed += at.done;
	rxq->cq.index += at.done;
	settle(rxq, &tally, packets, at.done);
	return at.done;
}

/* Writes four WQEs, and copies their mbufs into the software ring. */
static __rte_always_inline void
post_four(struct rte_mbuf **ring, struct mlx5_wqe_data_seg *segments, void *const *mbufs,
	  __m256i distance, __m256i length_and_key)
{
	const __m256i big_endian =
		_mm256_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4,
				 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
	__m256i pointers = load(mbufs, 0);
	__m256i addresses = _mm256_shuffle_epi8(_mm256_add_epi64(pointers, distance), big_endian);

	/* Unpacking works within each half, so the order is made 0, 2, 1, 3 first. */
	addresses = _mm256_permute4x64_epi64(addresses, 0xd8);
	_mm256_storeu_si256((__m256i *)ring, pointers);
	_mm256_storeu_si256((__m256i *)segments, _mm256_unpacklo_epi64(length_and_key, addresses));
	_mm256_storeu_si256((__m256i *)(segments + 2),
			    _mm256_unpackhi_epi64(length_and_key, addresses));
}

/* Refills straight from the core's mempool cache, and never reads an mbuf. */
static __rte_noinline void
refill(struct verbs_rxq *rxq, uint32_t count)
{
	struct rte_mempool_cache *cache = rte_mempool_default_cache(rxq->pool, rte_lcore_id());
	size_t first = rxq->posted & (rxq->wqes - 1);
	struct mlx5_wqe_data_seg *segments = &rxq->rq.segments[first];
	struct rte_mbuf **ring = &rxq->mbufs[first];
	void *const *mbufs = (void *const *)ring;
	__m256i length_and_key;
	__m256i distance;

	if (unlikely(rxq->data_distance == 0 || count % 8 != 0 || first + count > rxq->wqes)) {
		verbs_rx_refill(rxq, count);
		return;
	}
	if (likely(VERBS_MAY_READ_POOL_CACHE && cache != NULL && cache->len >= count)) {
		cache->len -= count;
		mbufs = &cache->objs[cache->len];
	} else if (unlikely(rte_mempool_get_bulk(rxq->pool, (void **)ring, count) != 0)) {
		verbs_rx_refill(rxq, count);
		return;
	}
	distance = _mm256_set1_epi64x(rxq->data_distance);
	length_and_key =
		_mm256_set1_epi64x(rte_cpu_to_be_64((uint64_t)rxq->room << 32 | rxq->lkey));
	for (size_t i = 0; i != count; i += 8) {
		post_four(&ring[i], &segments[i], &mbufs[i], distance, length_and_key);
		post_four(&ring[i + 4], &segments[i + 4], &mbufs[i + 4], distance, length_and_key);
	}
	rxq->starved = false;
	rxq->posted += count;
	verbs_rx_announce(rxq);
}

static __rte_always_inline bool
has_completions(const struct verbs_rxq *rxq)
{
	return rxq->session.left != 0 || verbs_cq_peek(&rxq->cq, rxq->cq.index) != NULL;
}

static __rte_always_inline uint16_t
receive(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit, bool extras)
{
	size_t taken = 0;
	uint32_t due;

	for (;;) {
		bool stopped;

		taken += take_stretch(rxq, &packets[taken], limit - taken, &stopped, extras);
		if (likely(taken == limit) || !has_completions(rxq))
			break;
		if (!stopped)
			continue;
		taken += verbs_rx_take(rxq, &packets[taken], 1);
		if ((verbs_gate(&rxq->queue) & VERBS_GATE_CLOSED) != 0)
			return taken;
	}
	due = verbs_rx_refill_due(rxq);
	if (due != 0)
		refill(rxq, due);
	return taken;
}

static __rte_noinline uint16_t
receive_plain(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return receive(rxq, packets, limit, false);
}

/* Marks, timestamps, or CQEs of 128 bytes. */
static __rte_noinline uint16_t
receive_with_extras(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return receive(rxq, packets, limit, true);
}

/* Apart from the rest, so that an empty poll saves no registers. */
uint16_t
verbs_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rxq *rxq = queue;
	uint8_t gate = verbs_gate(queue);

	if (unlikely((gate & ~VERBS_GATE_EXTRAS) != 0))
		return verbs_rx_burst_scalar(queue, packets, limit);
	if (!has_completions(rxq) && likely(verbs_rx_refill_due(rxq) == 0))
		return 0;
	if (gate != 0 || rxq->cq.stride != sizeof(struct verbs_cqe))
		return receive_with_extras(rxq, packets, limit);
	return receive_plain(rxq, packets, limit);
}
