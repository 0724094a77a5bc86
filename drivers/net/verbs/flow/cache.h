/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A cache holds one object for each key, for as long as anybody has a reference to it. Rules share
 * in this way whatever they have in common, in our memory or in the device.
 */

#ifndef VERBS_FLOW_CACHE_H
#define VERBS_FLOW_CACHE_H

#include "flow/hash_set.h"

struct verbs_cache_kind {
	size_t size;
	/*
	 * Fills in an object that is all zero. Returns a negative errno, and then leaves nothing.
	 */
	int (*create)(void *owner, void *object);
	void (*destroy)(void *owner, void *object);
};

struct verbs_cache {
	const struct verbs_cache_kind *kind; /* with none, an object is just a copy of its key */
	void *owner;
	struct verbs_hash_set objects;
};

/* Keys are compared byte by byte. NULL with errno set, if the object is new and cannot be made. */
void *verbs_cache_get(struct verbs_cache *cache, const void *key, size_t key_size);
/* NULL is allowed. */
void verbs_cache_put(const void *object);

/* Takes no reference. NULL if there is no such object. */
void *verbs_cache_find(const struct verbs_cache *cache, const void *key, size_t key_size);

const void *verbs_cache_key(const void *object);

#endif
