/* SPDX-License-Identifier: BSD-3-Clause */

/* What datapath/mlx5/rx_vec.h needs of an architecture, in AVX2. */

#ifndef VERBS_DATAPATH_MLX5_X86_RX_AVX2_H
#define VERBS_DATAPATH_MLX5_X86_RX_AVX2_H

#include "datapath/mlx5/ptype_table.h"
#include "datapath/mlx5/x86/avx2.h"

/* verbs_vec_post() takes a multiple of this many mbufs. */
#define VERBS_VEC_POST_STEP 8

/* The 32-bit lanes of struct verbs_rx_fields. */
enum {
	AVX2_LANE_FLAGS = 2,
	AVX2_LANE_LENGTH = 5,
	AVX2_LANE_HASH = 7
};

typedef __m256i verbs_vec_t;

/* As __m256i, whose lanes have 64 bits, gcc would copy a running total at every step. */
typedef uint32_t avx2_lanes_t __attribute__((vector_size(sizeof(__m256i))));

/* The fields of a batch of packets, combined lane by lane. */
struct verbs_vec_summary {
	avx2_lanes_t sum;
	__m256i any;
	avx2_lanes_t lowest;
};

static __rte_always_inline verbs_vec_t
verbs_vec_load(const struct verbs_rx_fields *fields)
{
	return avx2_load(fields);
}

static __rte_always_inline void
verbs_vec_store(void *to, verbs_vec_t fields)
{
	avx2_store(to, fields);
}

/* The fields that a CQE gives, joined with those that every packet has. */
static __rte_always_inline verbs_vec_t
verbs_vec_from_cqe(const struct verbs_cqe *cqe, const struct verbs_ptype_entry *ptypes,
		   verbs_vec_t mbuf_init)
{
	/* Lanes before the shuffle: 1 flags; 4 type, 5 length, 6 headers and VLAN, 7 hash. */
	const __m256i arrange =
		_mm256_setr_epi8(AVX2_ZERO_4, AVX2_ZERO_4, 4, 5, 6, 7, AVX2_ZERO_4, 0, 1, 2, 3, 7,
				 6, AVX2_ZERO_2, 7, 6, 11, 10, 15, 14, 13, 12);
	/* One instruction reads and swaps four bytes, unless DPDK's volatile swap is used. */
	typedef uint32_t __rte_aligned(1) loose_uint32_t; /* DPDK's is aligned on x86 */
	const size_t headers = be32toh(*(const loose_uint32_t *)RTE_PTR_SUB(&cqe->headers, 2));
	const struct verbs_ptype_entry *entry = &ptypes[headers & VERBS_CQE_HEADER_BITS];
	__m256i lanes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)cqe));

	lanes = _mm256_blend_epi32(lanes, avx2_load(RTE_PTR_SUB(&cqe->length, 20)), 1 << 5);
	lanes = _mm256_blend_epi32(lanes, avx2_load(RTE_PTR_SUB(&cqe->headers, 24)), 1 << 6);
	lanes = _mm256_blend_epi32(lanes, avx2_load_repeated(entry), 1 << 1 | 1 << 4);
	return _mm256_shuffle_epi8(lanes, arrange) | mbuf_init;
}

/* A mini CQE's length and hash, joined with the other fields from its title. */
static __rte_always_inline verbs_vec_t
verbs_vec_from_mini(const struct verbs_mini_cqe *mini, verbs_vec_t title)
{
	const __m256i arrange =
		_mm256_setr_epi8(AVX2_ZERO_4, AVX2_ZERO_4, AVX2_ZERO_4, AVX2_ZERO_4, AVX2_ZERO_4, 7,
				 6, AVX2_ZERO_2, 7, 6, AVX2_ZERO_2, 3, 2, 1, 0);

	return _mm256_shuffle_epi8(avx2_load_repeated(mini), arrange) | title;
}

static __rte_always_inline verbs_vec_t
verbs_vec_with_flags(verbs_vec_t fields, uint64_t ol_flags)
{
	return fields | _mm256_setr_epi64x(0, ol_flags, 0, 0);
}

static __rte_always_inline verbs_vec_t
verbs_vec_with_type(verbs_vec_t fields, uint32_t packet_type)
{
	return fields | _mm256_setr_epi64x(0, 0, packet_type, 0);
}

static __rte_always_inline verbs_vec_t
verbs_vec_without_length_and_hash(verbs_vec_t fields)
{
	return fields & _mm256_setr_epi32(-1, -1, -1, -1, -1, 0, ~0xffff, 0);
}

static __rte_always_inline void
verbs_vec_copy_entry(void *to, const void *entry)
{
	avx2_store(to, avx2_load(entry));
	avx2_store((__m256i *)to + 1, avx2_load((const __m256i *)entry + 1));
}

static __rte_always_inline struct verbs_vec_summary
verbs_vec_summary_empty(void)
{
	return (struct verbs_vec_summary){.lowest = (avx2_lanes_t)_mm256_set1_epi64x(-1)};
}

/* Adds a packet's length and hash. */
static __rte_always_inline void
verbs_vec_summary_add(struct verbs_vec_summary *summary, verbs_vec_t fields)
{
	summary->sum += (avx2_lanes_t)fields;
	summary->lowest = (avx2_lanes_t)_mm256_min_epu32((__m256i)summary->lowest, fields);
}

/* Adds the flags of a packet, or once those of a whole session. */
static __rte_always_inline void
verbs_vec_summary_add_flags(struct verbs_vec_summary *summary, verbs_vec_t fields)
{
	summary->any |= fields;
}

static __rte_always_inline uint32_t
verbs_vec_summary_bytes(const struct verbs_vec_summary *summary)
{
	return summary->sum[AVX2_LANE_LENGTH];
}

static __rte_always_inline uint32_t
verbs_vec_summary_flags(const struct verbs_vec_summary *summary)
{
	return _mm256_extract_epi32(summary->any, AVX2_LANE_FLAGS);
}

static __rte_always_inline uint32_t
verbs_vec_summary_lowest_hash(const struct verbs_vec_summary *summary)
{
	return summary->lowest[AVX2_LANE_HASH];
}

static __rte_always_inline void
avx2_post_four(struct rte_mbuf **ring, struct mlx5_wqe_data_seg *segments, void *const *mbufs,
	       __m256i data_offset, __m256i length_and_lkey)
{
	const __m256i pointers = avx2_load(mbufs);
	const __m256i addresses =
		_mm256_permute4x64_epi64(pointers + data_offset, AVX2_ORDER_0_2_1_3);

	avx2_store(ring, pointers);
	avx2_store_data_segments(segments, length_and_lkey, addresses);
}

/* Writes a WQE for each mbuf, and copies the pointers into the queue's ring. */
static __rte_always_inline void
verbs_vec_post(const struct verbs_rxq *rxq, struct rte_mbuf **ring,
	       struct mlx5_wqe_data_seg *segments, void *const *mbufs, size_t count)
{
	const __m256i offset = _mm256_set1_epi64x(rxq->data_offset);
	const __m256i length_and_lkey =
		_mm256_set1_epi64x(rte_cpu_to_be_64((uint64_t)rxq->room << 32 | rxq->lkey));

	for (size_t i = 0; i != count; i += VERBS_VEC_POST_STEP) {
		avx2_post_four(&ring[i], &segments[i], &mbufs[i], offset, length_and_lkey);
		avx2_post_four(&ring[i + 4], &segments[i + 4], &mbufs[i + 4], offset,
			       length_and_lkey);
	}
}

#endif
