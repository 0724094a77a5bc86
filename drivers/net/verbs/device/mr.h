/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The MR cache: the memory that is registered with a device, for all of its ports.
 *
 * An entry is a range of live memory with an lkey. When part of it is freed the entry is cut, and
 * the rest keeps its lkey, which posted WQEs may be using. An MR is deregistered with its last
 * entry. So memory that is freed and mapped again at the same address never meets an old lkey.
 *
 * The driver registers pools and the EAL's heap for every port. What an application maps with
 * rte_dev_dma_map() has an *owner*, which is the one port that may use it and unmap it.
 */

#ifndef VERBS_DEVICE_MR_H
#define VERBS_DEVICE_MR_H

#include <pthread.h>
#include <sys/queue.h>

#include <infiniband/verbs.h>

#include "device/compat.h"
#include "device/mr_range.h"

struct verbs_mr_cache {
	const char *device_name;
	/* NULL in a secondary, whose entries only repeat the primary's answers. */
	struct ibv_pd *pd;
	RTE_ATOMIC(uint32_t) *generation; /* in DPDK's memory; advances whenever an lkey dies */
	bool watching;

	pthread_mutex_t lock; /* taken after the EAL's memory lock, never before it */
	LIST_HEAD(, verbs_mr_entry) entries;
	uint32_t answers_generation; /* in a secondary: the generation that its entries are of */
};

void verbs_mr_cache_init(struct verbs_mr_cache *cache, RTE_ATOMIC(uint32_t) *generation);
/* In the primary: lets the cache register memory, and has it told when memory is freed. */
int verbs_mr_cache_open(struct verbs_mr_cache *cache, struct ibv_pd *pd, const char *port_name);
void verbs_mr_cache_close(struct verbs_mr_cache *cache);

/*
 * Widens `range` to a registered one, and registers it now if need be. It may be a buffer of
 * `pool`, or that is NULL. -EXDEV: the memory could vanish unnoticed, so it gets no lkey; copy from
 * it. -EFAULT: DPDK does not know this memory. Any other error is the device's. None is logged.
 */
int verbs_mr_lookup(struct verbs_mr_cache *cache, const void *owner, const struct rte_mempool *pool,
		    struct verbs_mr_range *range);

/* The same in a secondary process, which asks the primary on behalf of this port. */
int verbs_mr_lookup_in_primary(struct verbs_mr_cache *cache, uint16_t port_id,
			       const struct rte_mempool *pool, struct verbs_mr_range *range);

/* Registers all of a pool's buffers. `whole` spans them all, or is empty if no one lkey does. */
int verbs_mr_add_pool(struct verbs_mr_cache *cache, const void *owner, const char *port_name,
		      const struct rte_mempool *pool, struct verbs_mr_range *whole);

/* rte_dev_dma_map() */
int verbs_mr_map(struct verbs_mr_cache *cache, const void *owner, const char *port_name,
		 void *address, size_t length);

/*
 * rte_dev_dma_unmap(). If the owner is `alone` on the device, pools in this range lose their lkeys
 * too. Otherwise they keep them until they are freed, since another port, or a shared Rx
 * queue, may be receiving there.
 */
void verbs_mr_unmap(struct verbs_mr_cache *cache, const void *owner, bool alone, void *address,
		    size_t length);

/* Unmaps all that a port which is closing has mapped. */
void verbs_mr_unmap_all(struct verbs_mr_cache *cache, const void *owner);

/* Logs why `what` could not be registered. */
void verbs_mr_log_refusal(const char *port_name, const char *what, size_t size, int error);

#endif
