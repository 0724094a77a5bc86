/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What datapath/mlx5/rx_vec.h needs of an architecture, in NEON.
 *
 * A vector load may read its halves in either order, so none here is used to learn that a CQE is
 * new. The common body has read op_own by itself, and passed the barrier, before it calls these.
 */

#ifndef VERBS_DATAPATH_MLX5_ARM_RX_NEON_H
#define VERBS_DATAPATH_MLX5_ARM_RX_NEON_H

#include "datapath/mlx5/arm/neon.h"
#include "datapath/mlx5/ptype_table.h"

/* verbs_vec_post() takes a multiple of this many mbufs. */
#define VERBS_VEC_POST_STEP 8

/* The 32-bit lanes of the second half of struct verbs_rx_fields. */
enum {
	NEON_LANE_TYPE = 0,
	NEON_LANE_LENGTH = 1,
	NEON_LANE_HASH = 3
};

/* Where a CQE has these, lowest byte first. An mbuf takes only 16 bits of the length. */
#define NEON_CQE_HASH 15, 14, 13, 12
#define NEON_CQE_VLAN 31, 30
#define NEON_CQE_LENGTH 47, 46

/* The first half needs no shuffle, so it stays in two general registers, which one STP stores. */
typedef struct {
	uint64_t rearm; /* data_off, refcnt, nb_segs and port */
	uint64_t ol_flags;
	uint32x4_t lanes;
} verbs_vec_t;

static_assert(sizeof(verbs_vec_t) == sizeof(struct verbs_rx_fields), "");
static_assert(offsetof(verbs_vec_t, ol_flags) == offsetof(struct verbs_rx_fields, ol_flags), "");
static_assert(offsetof(verbs_vec_t, lanes) == offsetof(struct verbs_rx_fields, packet_type), "");

/* The fields of a batch of packets, combined lane by lane. */
struct verbs_vec_summary {
	uint32x4_t sum;
	uint32x4_t lowest;
	uint64_t any_flags;
};

static __rte_always_inline verbs_vec_t
verbs_vec_load(const struct verbs_rx_fields *fields)
{
	verbs_vec_t loaded = {.ol_flags = fields->ol_flags,
			      .lanes = vld1q_u32(&fields->packet_type)};

	memcpy(&loaded.rearm, fields, sizeof(loaded.rearm));
	return loaded;
}

static __rte_always_inline void
verbs_vec_store(void *to, verbs_vec_t fields)
{
	uint64_t *words = to;

	words[0] = fields.rearm;
	words[1] = fields.ol_flags;
	neon_store(&words[2], vreinterpretq_u64_u32(fields.lanes));
}

/* The fields that a CQE gives, joined with those that every packet has. */
static __rte_always_inline verbs_vec_t
verbs_vec_from_cqe(const struct verbs_cqe *cqe, const struct verbs_ptype_entry *ptypes,
		   verbs_vec_t mbuf_init)
{
	const uint8x16_t arrange = {NEON_NONE_4,     NEON_CQE_LENGTH, NEON_NONE_2,
				    NEON_CQE_LENGTH, NEON_CQE_VLAN,   NEON_CQE_HASH};
	const struct verbs_ptype_entry *entry =
		&ptypes[be16toh(cqe->headers) & VERBS_CQE_HEADER_BITS];
	const uint32x4_t type = vsetq_lane_u32(entry->packet_type, vdupq_n_u32(0), NEON_LANE_TYPE);
	const uint8x16_t lanes =
		vqtbx3q_u8(vreinterpretq_u8_u32(type), vld1q_u8_x3((const uint8_t *)cqe), arrange);

	return (verbs_vec_t){
		.rearm = mbuf_init.rearm,
		.ol_flags = mbuf_init.ol_flags | entry->ol_flags,
		.lanes = vreinterpretq_u32_u8(lanes),
	};
}

/* A mini CQE's length and hash, joined with the other fields from its title. */
static __rte_always_inline verbs_vec_t
verbs_vec_from_mini(const struct verbs_mini_cqe *mini, verbs_vec_t title)
{
	const uint8x16_t arrange = {NEON_NONE_4, 7, 6, NEON_NONE_2, 7, 6, NEON_NONE_2, 3, 2, 1, 0};
	const uint8x16_t bytes = vcombine_u8(vld1_u8((const uint8_t *)mini), vdup_n_u8(0));

	title.lanes |= vreinterpretq_u32_u8(vqtbl1q_u8(bytes, arrange));
	return title;
}

static __rte_always_inline verbs_vec_t
verbs_vec_with_flags(verbs_vec_t fields, uint64_t ol_flags)
{
	fields.ol_flags |= ol_flags;
	return fields;
}

static __rte_always_inline verbs_vec_t
verbs_vec_with_type(verbs_vec_t fields, uint32_t packet_type)
{
	fields.lanes |= (uint32x4_t){packet_type, 0, 0, 0};
	return fields;
}

static __rte_always_inline verbs_vec_t
verbs_vec_without_length_and_hash(verbs_vec_t fields)
{
	fields.lanes &= (uint32x4_t){UINT32_MAX, 0, 0xffff0000, 0};
	return fields;
}

static __rte_always_inline void
verbs_vec_copy_entry(void *to, const void *entry)
{
	memcpy(to, entry, sizeof(struct verbs_cqe));
}

static __rte_always_inline struct verbs_vec_summary
verbs_vec_summary_empty(void)
{
	return (struct verbs_vec_summary){.lowest = vdupq_n_u32(UINT32_MAX)};
}

/* Adds a packet's length and hash. */
static __rte_always_inline void
verbs_vec_summary_add(struct verbs_vec_summary *summary, verbs_vec_t fields)
{
	summary->sum += fields.lanes;
	summary->lowest = vminq_u32(summary->lowest, fields.lanes);
}

/* Adds the flags of a packet, or once those of a whole session. */
static __rte_always_inline void
verbs_vec_summary_add_flags(struct verbs_vec_summary *summary, verbs_vec_t fields)
{
	summary->any_flags |= fields.ol_flags;
}

static __rte_always_inline uint32_t
verbs_vec_summary_bytes(const struct verbs_vec_summary *summary)
{
	return summary->sum[NEON_LANE_LENGTH];
}

static __rte_always_inline uint32_t
verbs_vec_summary_flags(const struct verbs_vec_summary *summary)
{
	return summary->any_flags;
}

static __rte_always_inline uint32_t
verbs_vec_summary_lowest_hash(const struct verbs_vec_summary *summary)
{
	return summary->lowest[NEON_LANE_HASH];
}

static __rte_always_inline void
neon_post_four(struct rte_mbuf **ring, struct mlx5_wqe_data_seg *segments, void *const *mbufs,
	       uint64x2_t data_offset, uint64x2_t length_and_lkey)
{
	const uint64x2_t first = neon_load(&mbufs[0]);
	const uint64x2_t second = neon_load(&mbufs[2]);

	neon_store(&ring[0], first);
	neon_store(&ring[2], second);
	neon_store_data_segments(&segments[0], length_and_lkey, first + data_offset);
	neon_store_data_segments(&segments[2], length_and_lkey, second + data_offset);
}

/* Writes a WQE for each mbuf, and copies the pointers into the queue's ring. */
static __rte_always_inline void
verbs_vec_post(const struct verbs_rxq *rxq, struct rte_mbuf **ring,
	       struct mlx5_wqe_data_seg *segments, void *const *mbufs, size_t count)
{
	const uint64x2_t offset = vdupq_n_u64(rxq->data_offset);
	const uint64x2_t length_and_lkey =
		vdupq_n_u64(rte_cpu_to_be_64((uint64_t)rxq->room << 32 | rxq->lkey));

	for (size_t i = 0; i != count; i += VERBS_VEC_POST_STEP) {
		neon_post_four(&ring[i], &segments[i], &mbufs[i], offset, length_and_lkey);
		neon_post_four(&ring[i + 4], &segments[i + 4], &mbufs[i + 4], offset,
			       length_and_lkey);
	}
}

#endif
