/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The AVX2 receive path. One 32-byte store writes all of a packet's fields. Whatever is rare
 * (errors, tunnels, other opcodes) is left to the plain path, one packet at a time.
 */

#include "direct_avx2.h"
#include "direct_rx.h"

/* The 32-bit lanes of struct verbs_rx_fields. */
enum {
	LANE_FLAGS = 2,
	LANE_LENGTH = 5,
	LANE_HASH = 7
};

/* Where a stretch of packets comes from and goes to. Within it, neither ring wraps. */
struct cursor {
	struct verbs_cqe *cqe;
	struct rte_mbuf *const *mbufs;
	struct rte_mbuf **packets;
	size_t stride, done, limit;
	bool extras;	   /* a constant: there may be marks, timestamps, or CQEs of 128 bytes */
	uint8_t plain;	   /* op_own of a packet's own CQE, on this lap */
	uint32_t tag_mask; /* 0 while no rule marks this queue's frames */
	const struct verbs_rx_meaning *meanings;
	__m256i blank;
	__m256i sum, any, lowest; /* of the fields: no packet branches to ask for a review */
};

/* The fields of the packet at the cursor; with extras, also its mark. */
static __rte_always_inline __m256i
fields_of(const struct cursor *at, uint32_t *mark)
{
	/* Lanes before the shuffle: 1 flags; 4 type, 5 length, 6 headers and VLAN, 7 hash. */
	const __m256i arrange = _mm256_setr_epi8(ZERO_4, ZERO_4, 4, 5, 6, 7, ZERO_4, 0, 1, 2, 3, 7,
						 6, ZERO_2, 7, 6, 11, 10, 15, 14, 13, 12);
	/* One instruction reads and swaps four bytes, unless DPDK's volatile swap is used. */
	typedef uint32_t __attribute__((aligned(1))) loose_uint32_t; /* DPDK's is aligned on x86 */
	const struct verbs_cqe *cqe = at->cqe;
	size_t headers = be32toh(*(const loose_uint32_t *)RTE_PTR_SUB(&cqe->headers, 2));
	uint32_t tag = be32toh(cqe->flow_tag) & at->tag_mask;
	__m256i lanes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)cqe));

	lanes = _mm256_blend_epi32(lanes, LOAD(RTE_PTR_SUB(&cqe->length, 20)), 1 << 5);
	lanes = _mm256_blend_epi32(lanes, LOAD(RTE_PTR_SUB(&cqe->headers, 24)), 1 << 6);
	lanes = _mm256_blend_epi32(lanes, LOAD_PAIR(&at->meanings[headers & VERBS_CQE_HEADER_BITS]),
				   1 << 1 | 1 << 4);
	lanes = _mm256_shuffle_epi8(lanes, arrange) | at->blank;
	if (at->extras)
		*mark = tag - 1;
	if (tag != 0)
		lanes |= _mm256_setr_epi64x(0, verbs_tag_flags(tag), 0, 0);
	return lanes;
}

static __rte_always_inline struct rte_mbuf *
emit(struct cursor *at, __m256i fields, uint32_t mark)
{
	struct rte_mbuf *packet = at->mbufs[at->done];

	STORE((char *)packet + VERBS_RX_FIELDS_OFFSET, fields);
	if (at->extras)
		packet->hash.fdir.hi = mark;
	at->packets[at->done++] = packet;
	at->cqe = (struct verbs_cqe *)((char *)at->cqe + at->stride);
	at->sum = _mm256_add_epi32(at->sum, fields);
	at->lowest = _mm256_min_epu32(at->lowest, fields);
	return packet;
}

static __rte_always_inline void
emit_mini(struct cursor *at, __m256i title, const struct verbs_mini_cqe *mini, uint32_t mark)
{
	const __m256i arrange = _mm256_setr_epi8(ZERO_4, ZERO_4, ZERO_4, ZERO_4, ZERO_4, 7, 6,
						 ZERO_2, 7, 6, ZERO_2, 3, 2, 1, 0);

	at->cqe->op_own = VERBS_CQE_EMPTY;
	emit(at, _mm256_shuffle_epi8(LOAD_PAIR(mini), arrange) | title, mark);
}

static __rte_always_inline void
load_minis(struct verbs_rx_session *session, const struct verbs_cqe *slot)
{
	STORE(session->minis, LOAD(slot));
	STORE((__m256i *)session->minis + 1, LOAD((const __m256i *)slot + 1));
}

/* Reads on in the open session, whose title gave these fields. */
static __rte_always_inline void
read_session(struct verbs_rx_session *session, struct cursor *at, __m256i title, size_t left,
	     size_t next)
{
	size_t count = RTE_MIN(left, at->limit - at->done);
	uint32_t mark = session->mark;

	session->left = left - count;
	at->any |= title;
	for (;; next = 0) {
		size_t run = RTE_MIN(count, VERBS_MINIS - next);

		if (run == VERBS_MINIS) {
#pragma GCC unroll 8
			for (next = 0; next < VERBS_MINIS; next++)
				emit_mini(at, title, &session->minis[next], mark);
		} else {
			for (size_t end = next + run; next != end; next++)
				emit_mini(at, title, &session->minis[next], mark);
		}
		count -= run;
		if (count == 0)
			break;
		load_minis(session, at->cqe);
	}
	session->next = next;
}

/* Whether the slot this far ahead is of a packet outside any tunnel, in this format. */
static __rte_always_inline bool
is_simple(const struct cursor *at, size_t ahead, uint8_t format)
{
	const struct verbs_cqe *cqe = RTE_PTR_ADD(at->cqe, ahead * at->stride);

	return likely(verbs_cqe_op_own(cqe) == (at->plain | format)) &&
	       likely((cqe->tunnel & VERBS_CQE_TUNNELLED) == 0);
}

static __rte_always_inline void
read_plain(const struct verbs_rxq *rxq, struct cursor *at)
{
	const struct verbs_cqe *cqe = at->cqe;
	uint32_t mark = 0;
	__m256i fields = fields_of(at, &mark);
	struct rte_mbuf *packet = emit(at, fields, mark);

	at->any |= fields;
	if (at->extras)
		verbs_rx_stamp(rxq, packet, be64toh(cqe->timestamp));
}

/* Takes packets until the cursor's limit, or up to a slot that is empty or unusual. */
static __rte_always_inline void
read_stretch(struct verbs_rxq *rxq, struct cursor *at)
{
	const __m256i not_length_or_hash = _mm256_setr_epi32(-1, -1, -1, -1, -1, 0, ~0xffff, 0);
	struct verbs_rx_session *session = &rxq->session;

	if (session->left != 0)
		read_session(session, at, LOAD(&session->fields), session->left, session->next);
	while (at->done != at->limit) {
		while (at->done + 4 <= at->limit && is_simple(at, 0, 0) && is_simple(at, 1, 0) &&
		       is_simple(at, 2, 0) && is_simple(at, 3, 0)) {
#pragma GCC unroll 4
			for (int i = 0; i < 4; i++)
				read_plain(rxq, at);
		}
		while (at->done != at->limit && is_simple(at, 0, 0))
			read_plain(rxq, at);
		if (at->done == at->limit || !is_simple(at, 0, VERBS_CQE_COMPRESSED))
			break;
		const uint32_t count = rte_be_to_cpu_32(at->cqe->length);

		if (unlikely(!VERBS_SESSION_FITS(count, rxq->posted - rxq->consumed - at->done)))
			break;
		const __m256i title = fields_of(at, &session->mark) & not_length_or_hash;

		STORE(&session->fields, title);
		load_minis(session, verbs_cq_at(&rxq->cq, rxq->cq.index + at->done + 1));
		read_session(session, at, title, count, 0);
	}
}

/* Takes one stretch. Returns how many packets; *stopped says that a slot ended it early. */
static __rte_always_inline size_t
take_stretch(struct verbs_rxq *rxq, struct rte_mbuf **packets, size_t limit, bool *stopped,
	     bool extras)
{
	uint32_t slot = rxq->consumed & (rxq->wqes - 1);
	uint32_t cq_slot = rxq->cq.index & (rxq->cq.size - 1);
	uint32_t to_ends = RTE_MIN(rxq->wqes - slot, rxq->cq.size - cq_slot);
	uint32_t most = RTE_MIN(to_ends, rxq->posted - rxq->consumed), flags;
	size_t stride = extras ? rxq->cq.stride : sizeof(struct verbs_cqe);
	struct cursor at = {
		.cqe = (struct verbs_cqe *)(rxq->cq.entries + cq_slot * stride),
		.mbufs = &rxq->mbufs[slot],
		.packets = packets,
		.stride = stride,
		.limit = RTE_MIN(limit, most),
		.extras = extras,
		.plain = MLX5_CQE_RESP_SEND << 4 | VERBS_CQ_OWNER(&rxq->cq, rxq->cq.index),
		.tag_mask =
			extras && verbs_gate(&rxq->queue) & VERBS_GATE_EXTRAS ? VERBS_TAG_FLAG : 0,
		.meanings = verbs_rx_meanings[rxq->checksums],
		.blank = LOAD(&rxq->blank),
		.lowest = EACH_64(-1),
	};

	read_stretch(rxq, &at);
	*stopped = at.done != to_ends;
	rxq->consumed += at.done;
	rxq->cq.index += at.done;
	flags = _mm256_extract_epi32(at.any, LANE_FLAGS);
	verbs_count_traffic(&rxq->queue, at.done,
			    (uint32_t)_mm256_extract_epi32(at.sum, LANE_LENGTH));
	if (unlikely(VERBS_REVIEW_IS_DUE(rxq, flags, _mm256_extract_epi32(at.lowest, LANE_HASH))))
		verbs_rx_review(rxq, packets, at.done);
	return at.done;
}

/* Writes four WQEs, and copies their mbufs into the software ring. */
static __rte_always_inline void
post_four(struct rte_mbuf **ring, struct mlx5_wqe_data_seg *segments, void *const *mbufs,
	  __m256i distance, __m256i length_and_key)
{
	__m256i pointers = LOAD(mbufs);

	STORE(ring, pointers);
	verbs_store_segments(segments, length_and_key,
			     _mm256_permute4x64_epi64(pointers + distance, ORDER_0_2_1_3));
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
	bool usual =
		likely(rxq->data_distance != 0 && count % 8 == 0 && first + count <= rxq->wqes);

	if (likely(usual && VERBS_MAY_READ_POOL_CACHE && cache != NULL && cache->len >= count)) {
		cache->len -= count;
		mbufs = &cache->objs[cache->len];
	} else if (unlikely(!usual || rte_mempool_get_bulk(rxq->pool, (void **)ring, count) != 0)) {
		verbs_rx_refill(&rxq->queue);
		return;
	}
	const __m256i distance = EACH_64(rxq->data_distance);
	const __m256i length_and_key =
		EACH_64(rte_cpu_to_be_64((uint64_t)rxq->room << 32 | rxq->lkey));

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

	for (bool stopped;;) {
		taken += take_stretch(rxq, &packets[taken], limit - taken, &stopped, extras);
		if (likely(taken == limit) || !has_completions(rxq))
			break;
		if (!stopped)
			continue;
		taken += verbs_rx_take(rxq, &packets[taken], 1);
		if (!VERBS_IS_OPEN(&rxq->queue))
			return taken;
	}
	if (verbs_rx_refill_due(rxq) != 0)
		refill(rxq, verbs_rx_refill_due(rxq));
	return taken;
}

static __rte_noinline uint16_t
receive_plain(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	return receive(rxq, packets, limit, false);
}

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
