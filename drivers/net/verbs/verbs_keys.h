/* SPDX-License-Identifier: BSD-3-Clause */

/* A queue's own small cache of memory keys. */

#ifndef VERBS_KEYS_H
#define VERBS_KEYS_H

#include <infiniband/verbs.h>
#include <rte_mbuf.h>

#include "verbs_queue.h"

#define VERBS_CACHED_KEYS 8

/* The key that opens the bytes from start up to end. */
struct verbs_key {
	uintptr_t start, end;
	uint32_t lkey;
};

struct verbs_key_cache {
	const uint32_t *port_generation; /* advances whenever a key dies */
	uint32_t generation;
	struct verbs_key keys[VERBS_CACHED_KEYS]; /* the latest miss first */
};

static inline bool
verbs_key_opens(const struct verbs_key *key, uintptr_t address, size_t length)
{
	return address >= key->start && address + length <= key->end;
}

/* Call once before a burst looks keys up. */
static inline void
verbs_keys_refresh(struct verbs_key_cache *cache)
{
	uint32_t generation = VERBS_READ(*cache->port_generation);

	if (unlikely(generation != cache->generation)) {
		cache->generation = generation;
		for (unsigned int i = 0; i < VERBS_CACHED_KEYS; i++)
			cache->keys[i].end = 0;
	}
}

static inline const struct verbs_key *
verbs_keys_find(const struct verbs_key_cache *cache, uintptr_t address, size_t length)
{
	for (unsigned int i = 0; i < VERBS_CACHED_KEYS; i++) {
		if (likely(verbs_key_opens(&cache->keys[i], address, length)))
			return &cache->keys[i];
	}
	return NULL;
}

/* As verbs_keys_get(), and puts the key first in the cache. */
int verbs_keys_miss(struct verbs_queue *queue, struct verbs_key_cache *cache, struct rte_mbuf *mbuf,
		    struct ibv_sge *buffer) __rte_cold;

/* Fills in the key for some bytes of this mbuf's buffer. Errors as verbs_memory_key(). */
static inline int
verbs_keys_get(struct verbs_queue *queue, struct verbs_key_cache *cache, struct rte_mbuf *mbuf,
	       struct ibv_sge *buffer)
{
	const struct verbs_key *key = verbs_keys_find(cache, buffer->addr, buffer->length);

	if (unlikely(key == NULL))
		return verbs_keys_miss(queue, cache, mbuf, buffer);
	buffer->lkey = key->lkey;
	return 0;
}

#endif
