/* SPDX-License-Identifier: BSD-3-Clause */

/* Which range of memory around a buffer is safe to register, because we learn when it is freed. */

#ifndef VERBS_DEVICE_MR_RANGE_H
#define VERBS_DEVICE_MR_RANGE_H

#include <stdbool.h>

#include <rte_mempool.h>

/* The bytes from `start` up to `end`, and once they are registered, the lkey that covers them. */
struct verbs_mr_range {
	uintptr_t start;
	uintptr_t end;
	uint32_t lkey;
};

static inline bool
verbs_mr_range_covers(const struct verbs_mr_range *range, uintptr_t address, size_t length)
{
	return address >= range->start && address + length <= range->end;
}

/* Whether no whole page lies between the two. */
bool verbs_mr_ranges_adjoin(const struct verbs_mr_range *lower, const struct verbs_mr_range *upper);

/* A walk through the unbroken ranges of memory that hold a pool's data buffers. */
struct verbs_pool_walk {
	struct verbs_mr_range range;
	const struct rte_mempool_objhdr *object; /* the next mbuf, if the buffers are pinned */
	const struct rte_mempool_memhdr *chunk;	 /* otherwise the pool's next chunk */
};

/* A NULL pool has no range. */
void verbs_pool_walk_begin(struct verbs_pool_walk *walk, const struct rte_mempool *pool);
/* Moves walk->range to the next one. False after the last. */
bool verbs_pool_walk_next(struct verbs_pool_walk *walk);

/* All those ranges by address, in an array for the caller to free. NULL if memory is short. */
struct verbs_mr_range *verbs_pool_pieces(const struct rte_mempool *pool, size_t *count);

/*
 * Widens the range to the run of the EAL's pages that contains it. Returns -EXDEV for memory that
 * was only announced with rte_extmem_register(), and -EFAULT for what DPDK does not know. Needs
 * the EAL's memory lock.
 */
int verbs_mr_range_widen_in_heap(struct verbs_mr_range *range);

#endif
