/* SPDX-License-Identifier: BSD-3-Clause */

/* Which stretch of memory around a buffer is safe to register, because we learn when it goes. */

#ifndef VERBS_EXTENT_H
#define VERBS_EXTENT_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_mempool.h>

struct verbs_extent {
	uintptr_t start;
	uintptr_t end;
};

typedef void verbs_extent_visitor(const struct verbs_extent *extent, void *argument);

/* Visits each unbroken stretch of the memory that holds a pool's data buffers. */
void verbs_pool_extents(const struct rte_mempool *pool, verbs_extent_visitor *visit,
			void *argument);

/* Widens the extent to the pool's stretch that contains it. False if there is none. */
bool verbs_extent_in_pool(struct verbs_extent *extent, const struct rte_mempool *pool);

/*
 * Widens the extent to the run of the EAL's pages that contains it. Returns -EXDEV for memory
 * that was only announced with rte_extmem_register(), and -EFAULT for what DPDK does not know.
 * Needs the EAL's memory lock.
 */
int verbs_extent_in_heap(struct verbs_extent *extent);

#endif
