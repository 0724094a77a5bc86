/* SPDX-License-Identifier: BSD-3-Clause */

/* What the two NEON bursts share. */

#ifndef VERBS_DATAPATH_MLX5_ARM_NEON_H
#define VERBS_DATAPATH_MLX5_ARM_NEON_H

#include <arm_neon.h>

#include <rte_common.h>

/* Indices of a table lookup that select no byte: TBL yields 0 there, and TBX changes nothing. */
#define NEON_NONE_2 0xff, 0xff
#define NEON_NONE_4 NEON_NONE_2, NEON_NONE_2

static __rte_always_inline uint64x2_t
neon_load(const void *from)
{
	return vld1q_u64(from);
}

static __rte_always_inline void
neon_store(void *to, uint64x2_t value)
{
	vst1q_u64(to, value);
}

static __rte_always_inline uint64x2_t
neon_swap_64(uint64x2_t words)
{
	return vreinterpretq_u64_u8(vrev64q_u8(vreinterpretq_u8_u64(words)));
}

/* Writes two data segments. The lengths and lkeys are big-endian already. */
static __rte_always_inline void
neon_store_data_segments(void *segments, uint64x2_t lengths_and_lkeys, uint64x2_t addresses)
{
	addresses = neon_swap_64(addresses);
	neon_store(segments, vzip1q_u64(lengths_and_lkeys, addresses));
	neon_store((uint64x2_t *)segments + 1, vzip2q_u64(lengths_and_lkeys, addresses));
}

#endif
