/* SPDX-License-Identifier: BSD-3-Clause */

/* The memory that a port has registered with its device. */

#ifndef VERBS_MEMORY_H
#define VERBS_MEMORY_H

#include "verbs_keys.h"

/* In a secondary process the spans only remember what the primary answered. */
struct verbs_memory {
	pthread_mutex_t lock; /* taken after the EAL's memory lock, never before it */
	struct verbs_span *spans;
	uint32_t generation; /* a secondary's: the port's generation that its spans belong to */
	bool watching;
};

int verbs_memory_open(struct verbs_port *port);
void verbs_memory_close(struct verbs_port *port);

/*
 * Widens `key` to one that opens its bytes, made now if need be. They may be a buffer of `pool`.
 * -EXDEV: the memory could vanish unnoticed, so it gets no key; copy from it.
 * -EFAULT: DPDK does not know this memory. Any other error is the device's, and is not logged.
 */
int verbs_memory_key(struct verbs_port *port, const struct rte_mempool *pool,
		     struct verbs_key *key);

/* Registers all of a pool's buffers. `whole` opens them all, or is empty if no one key does. */
int verbs_memory_add_pool(struct verbs_port *port, const struct rte_mempool *pool,
			  struct verbs_key *whole);

/* Logs why `what` could not be registered, and returns the negative errno. */
int verbs_memory_refused(const struct verbs_port *port, const char *what, size_t size, int error);

/* rte_dev_dma_map() and rte_dev_dma_unmap() */
int verbs_memory_map(struct verbs_port *port, void *address, size_t length);
int verbs_memory_unmap(struct verbs_port *port, void *address, size_t length);

/* verbs_extent.c: an unbroken stretch of the memory that holds a pool's data buffers. */
struct verbs_stretch {
	uintptr_t start, end;
	const struct rte_mempool_objhdr *object; /* the next pinned buffer, or else */
	const struct rte_mempool_memhdr *chunk;	 /* the pool's next chunk */
};

struct verbs_stretch verbs_stretches_of(const struct rte_mempool *pool);
bool verbs_next_stretch(struct verbs_stretch *at);

#define VERBS_FOREACH_STRETCH(at, pool)                                                            \
	for (struct verbs_stretch at = verbs_stretches_of(pool); verbs_next_stretch(&(at));)

/*
 * Widens the key's bytes to the run of the EAL's pages that contains them. Returns -EXDEV for
 * memory that was only announced with rte_extmem_register(), and -EFAULT for what DPDK does not
 * know. Needs the EAL's memory lock.
 */
int verbs_extent_in_heap(struct verbs_key *extent);

#endif
