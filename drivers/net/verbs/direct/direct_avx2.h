/* SPDX-License-Identifier: BSD-3-Clause */

/* What the two AVX2 bursts share. */

#ifndef VERBS_DIRECT_AVX2_H
#define VERBS_DIRECT_AVX2_H

#include <immintrin.h>

#define LOAD(from) _mm256_loadu_si256((const __m256i *)(from))
#define LOAD_PAIR(from) _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)(from)))
#define STORE(to, value) _mm256_storeu_si256((__m256i *)(to), value)
#define EACH_64 _mm256_set1_epi64x
#define ORDER_0_2_1_3 0xd8
#define ZERO_2 -1, -1 /* shuffle indices that yield 0 */
#define ZERO_4 ZERO_2, ZERO_2
#define SWAP_64 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8

/* Writes four data segments. Unpacking works within each half, so they come as 0, 2, 1, 3. */
static inline void
verbs_store_segments(void *segments, __m256i lengths_and_keys, __m256i addresses)
{
	addresses = _mm256_shuffle_epi8(addresses, _mm256_setr_epi8(SWAP_64, SWAP_64));
	STORE(segments, _mm256_unpacklo_epi64(lengths_and_keys, addresses));
	STORE((__m256i *)segments + 1, _mm256_unpackhi_epi64(lengths_and_keys, addresses));
}

#endif
