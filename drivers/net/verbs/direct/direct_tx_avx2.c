/* SPDX-License-Identifier: BSD-3-Clause */

/* The AVX2 Tx burst: checks four mbufs and writes their data segments in one step. */

#include "direct_avx2.h"
#include "direct_tx_burst.h"

/* The 64-bit words of an mbuf's first cache line that the step reads. */
#define AT(field, offset) (offsetof(struct rte_mbuf, field) == (offset))
static_assert(AT(buf_addr, 0) && AT(data_off, 16) && AT(refcnt, 18) && AT(nb_segs, 20), "0 and 2");
static_assert(AT(ol_flags, 24) && AT(data_len, 40) && AT(pool, 56), "3, 5 and 7");

#define EACH_16(a, b, c, d) _mm256_setr_epi16(a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d)

/* One word of four mbufs, in the order 0, 2, 1, 3. Calls share their loads. */
static __rte_always_inline __m256i
word_of(struct rte_mbuf *const *packets, size_t word)
{
	__m256i pairs[2];

	for (size_t i = 0; i < 2; i++) {
		__m256i one = LOAD((const __m256i *)packets[i] + word / 4);
		__m256i other = LOAD((const __m256i *)packets[i + 2] + word / 4);

		pairs[i] = word % 2 ? _mm256_unpackhi_epi64(one, other)
				    : _mm256_unpacklo_epi64(one, other);
	}
	return word % 4 < 2 ? _mm256_permute2x128_si256(pairs[0], pairs[1], 0x20)
			    : _mm256_permute2x128_si256(pairs[0], pairs[1], 0x31);
}

/* Nonzero unless each has one reference, one segment, and the length of a frame. */
static __rte_always_inline __m256i
odd_counts(__m256i counts, __m256i length)
{
	__m256i joined = _mm256_blend_epi16(counts, length, 0x11);
	__m256i above_least = _mm256_sub_epi16(joined, EACH_16(RTE_ETHER_HDR_LEN, 1, 1, 0));

	return _mm256_subs_epu16(above_least,
				 EACH_16(VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN, 0, 0, -1));
}

static __rte_always_inline void
fill_by_fours(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const size_t limit = run->limit & ~(size_t)3;

	if (limit == 0)
		return;
	const __m256i swap_length = _mm256_setr_epi8(ZERO_2, 1, 0, ZERO_4, ZERO_2, 9, 8, ZERO_4,
						     ZERO_2, 1, 0, ZERO_4, ZERO_2, 9, 8, ZERO_4);
	const __m256i start = EACH_64(txq->keys.keys[0].start);
	const __m256i end = EACH_64(txq->keys.keys[0].end);
	const __m256i lkey = EACH_64((uint64_t)rte_cpu_to_be_32(txq->keys.keys[0].lkey) << 32);
	const __m256i pool = EACH_64((uintptr_t)txq->pool), flags = EACH_64(run->flags);
	const __m256i flags_mask = EACH_64(txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER);
	__m256i bytes = _mm256_setzero_si256();
	size_t done;

	for (done = 0; done != limit; done += 4) {
		struct rte_mbuf *const *four = &run->packets[done];
		__m256i length = word_of(four, 5) & EACH_16(-1, 0, 0, 0);
		__m256i address = word_of(four, 0) + (word_of(four, 2) & EACH_16(-1, 0, 0, 0));
		__m256i odd = odd_counts(word_of(four, 2), word_of(four, 5)) |
			      ((word_of(four, 3) & flags_mask) ^ flags) |
			      (word_of(four, 7) ^ pool) | _mm256_cmpgt_epi64(start, address) |
			      _mm256_cmpgt_epi64(address + length, end);

		if (unlikely(!_mm256_testz_si256(odd, odd)))
			break;
		verbs_store_segments(run->next + done * VERBS_UNIT,
				     _mm256_shuffle_epi8(length, swap_length) | lkey, address);
		STORE(&run->ring[done], LOAD(four));
		bytes += length;
	}
	const __m128i sum = _mm256_castsi256_si128(bytes) + _mm256_extracti128_si256(bytes, 1);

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
