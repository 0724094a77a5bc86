/* SPDX-License-Identifier: BSD-3-Clause */

/* The AVX2 Tx burst: checks four mbufs and writes their data segments in one step. */

#include "datapath/mlx5/tx_burst.h"
#include "datapath/mlx5/x86/avx2.h"
#include "datapath/mlx5/x86/bursts.h"

/* The 64-bit words of an mbuf's first cache line that the step reads. */
enum mbuf_word {
	WORD_BUF_ADDR = 0,
	WORD_COUNTS = 2, /* data_off, refcnt and nb_segs */
	WORD_OL_FLAGS = 3,
	WORD_DATA_LEN = 5,
	WORD_POOL = 7,
};

static_assert(offsetof(struct rte_mbuf, buf_addr) == WORD_BUF_ADDR * sizeof(uint64_t), "");
static_assert(offsetof(struct rte_mbuf, data_off) == WORD_COUNTS * sizeof(uint64_t), "");
static_assert(offsetof(struct rte_mbuf, refcnt) == WORD_COUNTS * sizeof(uint64_t) + 2, "");
static_assert(offsetof(struct rte_mbuf, nb_segs) == WORD_COUNTS * sizeof(uint64_t) + 4, "");
static_assert(offsetof(struct rte_mbuf, ol_flags) == WORD_OL_FLAGS * sizeof(uint64_t), "");
static_assert(offsetof(struct rte_mbuf, data_len) == WORD_DATA_LEN * sizeof(uint64_t), "");
static_assert(offsetof(struct rte_mbuf, pool) == WORD_POOL * sizeof(uint64_t), "");

/* Four words, each made of these 16-bit parts. */
static __rte_always_inline __m256i
words_of(short a, short b, short c, short d)
{
	return _mm256_setr_epi16(a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d);
}

static __rte_always_inline __m256i
low_16_bits(__m256i words)
{
	return words & words_of(-1, 0, 0, 0);
}

/* One word of four mbufs, in the order 0, 2, 1, 3. Calls share their loads. */
static __rte_always_inline __m256i
gather(struct rte_mbuf *const *packets, enum mbuf_word word)
{
	__m256i pairs[2];

	for (size_t i = 0; i < 2; i++) {
		const __m256i one = avx2_load((const __m256i *)packets[i] + word / 4);
		const __m256i other = avx2_load((const __m256i *)packets[i + 2] + word / 4);

		if (word % 2 == 0)
			pairs[i] = _mm256_unpacklo_epi64(one, other);
		else
			pairs[i] = _mm256_unpackhi_epi64(one, other);
	}
	if (word % 4 < 2)
		return _mm256_permute2x128_si256(pairs[0], pairs[1], 0x20);
	return _mm256_permute2x128_si256(pairs[0], pairs[1], 0x31);
}

/* Nonzero unless each has one reference, one segment, and the length of a frame. */
static __rte_always_inline __m256i
odd_counts(__m256i counts, __m256i length)
{
	const __m256i joined = _mm256_blend_epi16(counts, length, 0x11);
	const __m256i above_least = _mm256_sub_epi16(joined, words_of(RTE_ETHER_HDR_LEN, 1, 1, 0));

	return _mm256_subs_epu16(above_least,
				 words_of(VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN, 0, 0, -1));
}

static __rte_always_inline void
fill_by_fours(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const size_t limit = run->limit & ~(size_t)3;

	if (limit == 0)
		return;

	const struct verbs_mr_range *range = &txq->lkeys.ranges[0];
	const __m256i swap_length =
		_mm256_setr_epi8(AVX2_ZERO_2, 1, 0, AVX2_ZERO_4, AVX2_ZERO_2, 9, 8, AVX2_ZERO_4,
				 AVX2_ZERO_2, 1, 0, AVX2_ZERO_4, AVX2_ZERO_2, 9, 8, AVX2_ZERO_4);
	const __m256i start = _mm256_set1_epi64x(range->start);
	const __m256i end = _mm256_set1_epi64x(range->end);
	const __m256i lkey = _mm256_set1_epi64x((uint64_t)rte_cpu_to_be_32(range->lkey) << 32);
	const __m256i pool = _mm256_set1_epi64x((uintptr_t)txq->pool);
	const __m256i flags = _mm256_set1_epi64x(run->flags);
	const __m256i flags_mask =
		_mm256_set1_epi64x(txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER);
	__m256i bytes = _mm256_setzero_si256();
	__m128i half_sums;
	size_t done;

	for (done = 0; done != limit; done += 4) {
		struct rte_mbuf *const *four = &run->packets[done];
		const __m256i length = low_16_bits(gather(four, WORD_DATA_LEN));
		const __m256i address =
			gather(four, WORD_BUF_ADDR) + low_16_bits(gather(four, WORD_COUNTS));
		__m256i odd = odd_counts(gather(four, WORD_COUNTS), gather(four, WORD_DATA_LEN));

		odd |= (gather(four, WORD_OL_FLAGS) & flags_mask) ^ flags;
		odd |= gather(four, WORD_POOL) ^ pool;
		odd |= _mm256_cmpgt_epi64(start, address);
		odd |= _mm256_cmpgt_epi64(address + length, end);
		if (unlikely(!_mm256_testz_si256(odd, odd)))
			break;
		avx2_store_data_segments(run->next + done * VERBS_DS_SIZE,
					 _mm256_shuffle_epi8(length, swap_length) | lkey, address);
		avx2_store(&run->ring[done], avx2_load(four));
		bytes += length;
	}
	half_sums = _mm256_castsi256_si128(bytes) + _mm256_extracti128_si256(bytes, 1);
	run->bytes = half_sums[0] + half_sums[1];
	run->count = done;
	run->next += done * VERBS_DS_SIZE;
}

static __rte_noinline uint16_t
send_general(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken)
{
	return verbs_tx_burst_general(txq, packets, count, taken, VERBS_TX_EMPW, fill_by_fours);
}

uint16_t
verbs_mlx5_tx_burst_empw_avx2(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return verbs_tx_burst_simple(queue, packets, count, fill_by_fours, send_general);
}
