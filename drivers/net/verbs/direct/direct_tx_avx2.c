/* SPDX-License-Identifier: BSD-3-Clause */

/* The AVX2 Tx burst: checks four mbufs and writes their data segments in one step. */

#include <immintrin.h>

#include "direct_tx_burst.h"

#define ZERO (-1) /* a shuffle index that yields 0 */

/* The 64-bit words of an mbuf's first cache line that the step reads. */
static_assert(offsetof(struct rte_mbuf, buf_addr) == 0, "word 0");
static_assert(offsetof(struct rte_mbuf, data_off) == 16 &&
		      offsetof(struct rte_mbuf, refcnt) == 18 &&
		      offsetof(struct rte_mbuf, nb_segs) == 20,
	      "word 2");
static_assert(offsetof(struct rte_mbuf, ol_flags) == 24, "word 3");
static_assert(offsetof(struct rte_mbuf, data_len) == 40, "word 5");
static_assert(offsetof(struct rte_mbuf, pool) == 56, "word 7");

/* Each holds one word of four mbufs, in the order 0, 2, 1, 3 that unpacking undoes. */
struct four {
	__m256i buffer;
	__m256i counts; /* data_off, refcnt, nb_segs */
	__m256i flags;
	__m256i length;
	__m256i pool;
};

static __rte_always_inline __m256i
half(const struct rte_mbuf *mbuf, size_t which)
{
	return _mm256_loadu_si256((const __m256i *)mbuf + which);
}

static __rte_always_inline struct four
transpose(struct rte_mbuf *const *packets)
{
	const struct rte_mbuf *a = packets[0];
	const struct rte_mbuf *b = packets[2];
	const struct rte_mbuf *c = packets[1];
	const struct rte_mbuf *d = packets[3];
	__m256i words_0_2[2] = {_mm256_unpacklo_epi64(half(a, 0), half(b, 0)),
				_mm256_unpacklo_epi64(half(c, 0), half(d, 0))};
	__m256i words_1_3[2] = {_mm256_unpackhi_epi64(half(a, 0), half(b, 0)),
				_mm256_unpackhi_epi64(half(c, 0), half(d, 0))};
	__m256i words_5_7[2] = {_mm256_unpackhi_epi64(half(a, 1), half(b, 1)),
				_mm256_unpackhi_epi64(half(c, 1), half(d, 1))};

	return (struct four){
		.buffer = _mm256_permute2x128_si256(words_0_2[0], words_0_2[1], 0x20),
		.counts = _mm256_permute2x128_si256(words_0_2[0], words_0_2[1], 0x31),
		.flags = _mm256_permute2x128_si256(words_1_3[0], words_1_3[1], 0x31),
		.length = _mm256_permute2x128_si256(words_5_7[0], words_5_7[1], 0x20),
		.pool = _mm256_permute2x128_si256(words_5_7[0], words_5_7[1], 0x31),
	};
}

static __rte_always_inline __m256i
each(int64_t value)
{
	return _mm256_set1_epi64x(value);
}

static __rte_always_inline __m256i
each_of(uint16_t first, uint16_t second, uint16_t third, uint16_t fourth)
{
	return _mm256_setr_epi16(first, second, third, fourth, first, second, third, fourth, first,
				 second, third, fourth, first, second, third, fourth);
}

/* Nonzero unless each has one reference, one segment, and the length of a frame. */
static __rte_always_inline __m256i
odd_counts(__m256i counts, __m256i length)
{
	__m256i joined = _mm256_blend_epi16(counts, length, 0x11);
	__m256i above_least = _mm256_sub_epi16(joined, each_of(RTE_ETHER_HDR_LEN, 1, 1, 0));

	return _mm256_subs_epu16(above_least,
				 each_of(VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN, 0, 0, UINT16_MAX));
}

static __rte_always_inline void
fill_by_fours(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const __m256i swap_address =
		_mm256_setr_epi8(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4,
				 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
	const __m256i swap_length = _mm256_setr_epi8(
		ZERO, ZERO, 1, 0, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, 9, 8, ZERO, ZERO, ZERO, ZERO,
		ZERO, ZERO, 1, 0, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, 9, 8, ZERO, ZERO, ZERO, ZERO);
	const struct verbs_key *key = &txq->keys.keys[0];
	const size_t limit = run->limit & ~(size_t)3;
	__m256i start, end, lkey, pool, flags, flags_mask;
	__m256i bytes = _mm256_setzero_si256();
	__m128i sum;
	size_t done;

	if (limit == 0)
		return;
	start = each(key->start);
	end = each(key->end);
	lkey = each((uint64_t)rte_cpu_to_be_32(key->lkey) << 32);
	pool = each((uintptr_t)txq->pool);
	flags = each(run->flags);
	flags_mask = each(txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER);
	for (done = 0; done != limit; done += 4) {
		__m256i *segments = (__m256i *)(run->next + done * VERBS_UNIT);
		struct four m = transpose(&run->packets[done]);
		__m256i length = m.length & each_of(UINT16_MAX, 0, 0, 0);
		__m256i address = m.buffer + (m.counts & each_of(UINT16_MAX, 0, 0, 0));
		__m256i odd = odd_counts(m.counts, m.length) | ((m.flags & flags_mask) ^ flags) |
			      (m.pool ^ pool) | _mm256_cmpgt_epi64(start, address) |
			      _mm256_cmpgt_epi64(address + length, end);
		__m256i first_half = _mm256_shuffle_epi8(length, swap_length) | lkey;

		if (unlikely(!_mm256_testz_si256(odd, odd)))
			break;
		address = _mm256_shuffle_epi8(address, swap_address);
		_mm256_storeu_si256(&segments[0], _mm256_unpacklo_epi64(first_half, address));
		_mm256_storeu_si256(&segments[1], _mm256_unpackhi_epi64(first_half, address));
		_mm256_storeu_si256((__m256i *)&run->ring[done],
				    _mm256_loadu_si256((const __m256i *)&run->packets[done]));
		bytes += length;
	}
	sum = _mm256_castsi256_si128(bytes) + _mm256_extracti128_si256(bytes, 1);
	run->bytes = sum[0] + sum[1];
	run->count = done;
	run->next += done * VERBS_UNIT;
}

static __rte_noinline uint16_t
send_general(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken)
{
	return verbs_tx_burst_general(txq, packets, count, taken, VERBS_TX_EMPW, fill_by_fours);
}

uint16_t
verbs_tx_burst_empw_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_ordinary(queue, packets, count, fill_by_fours, send_general);
}
