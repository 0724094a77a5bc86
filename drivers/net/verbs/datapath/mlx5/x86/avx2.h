/* SPDX-License-Identifier: BSD-3-Clause */

/* What the two AVX2 bursts share. */

#ifndef VERBS_DATAPATH_MLX5_X86_AVX2_H
#define VERBS_DATAPATH_MLX5_X86_AVX2_H

#include <immintrin.h>

#include <rte_common.h>

/* For _mm256_permute4x64_epi64(). */
#define AVX2_ORDER_0_2_1_3 0xd8

/* Indices for _mm256_shuffle_epi8(): those that yield 0, and those that swap two 64-bit words. */
#define AVX2_ZERO_2 -1, -1
#define AVX2_ZERO_4 AVX2_ZERO_2, AVX2_ZERO_2
#define AVX2_SWAP_64 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8

static __rte_always_inline __m256i
avx2_load(const void *from)
{
	return _mm256_loadu_si256(from);
}

/* Eight bytes, four times over. */
static __rte_always_inline __m256i
avx2_load_repeated(const void *from)
{
	return _mm256_broadcastq_epi64(_mm_loadl_epi64(from));
}

static __rte_always_inline void
avx2_store(void *to, __m256i value)
{
	_mm256_storeu_si256(to, value);
}

/* Writes four data segments. Unpacking works within each half, so they come as 0, 2, 1, 3. */
static __rte_always_inline void
avx2_store_data_segments(void *segments, __m256i lengths_and_lkeys, __m256i addresses)
{
	addresses = _mm256_shuffle_epi8(addresses, _mm256_setr_epi8(AVX2_SWAP_64, AVX2_SWAP_64));
	avx2_store(segments, _mm256_unpacklo_epi64(lengths_and_lkeys, addresses));
	avx2_store((__m256i *)segments + 1, _mm256_unpackhi_epi64(lengths_and_lkeys, addresses));
}

#endif
