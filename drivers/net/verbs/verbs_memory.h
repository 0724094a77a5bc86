/* SPDX-License-Identifier: BSD-3-Clause */

/* The memory that a port has registered with its device. */

#ifndef VERBS_MEMORY_H
#define VERBS_MEMORY_H

#include <pthread.h>
#include <sys/queue.h>

#include "verbs_keys.h"

struct verbs_region;
struct verbs_span;

/* In a secondary process the spans only remember what the primary answered. */
struct verbs_memory {
	pthread_mutex_t lock; /* taken after the EAL's memory lock, never before it */
	LIST_HEAD(, verbs_region) regions;
	LIST_HEAD(, verbs_span) spans;
	uint32_t generation; /* a secondary's: the port's generation that its spans belong to */
	bool watching;
};

int verbs_memory_open(struct verbs_port *port);
void verbs_memory_close(struct verbs_port *port);

/*
 * The key for some bytes, registered now if need be. `pool` is the pool whose buffer they may be.
 * -EXDEV: the memory could vanish unnoticed, so it gets no key; copy from it.
 * -EFAULT: DPDK does not know this memory. Any other error is the device's, and is not logged.
 */
int verbs_memory_key(struct verbs_port *port, const struct rte_mempool *pool, uintptr_t address,
		     size_t length, struct verbs_key *key);

/* Registers all of a pool's buffers. `whole` opens them all, or is empty if no one key does. */
int verbs_memory_add_pool(struct verbs_port *port, const struct rte_mempool *pool,
			  struct verbs_key *whole);

/* Logs why `what` could not be registered, and returns the negative errno. */
int verbs_memory_refused(const struct verbs_port *port, const char *what, size_t size, int error);

/* rte_dev_dma_map() and rte_dev_dma_unmap() */
int verbs_memory_map(struct verbs_port *port, void *address, size_t length);
void verbs_memory_unmap(struct verbs_port *port, void *address, size_t length);

#endif
