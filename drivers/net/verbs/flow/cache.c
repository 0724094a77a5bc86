/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>

#include "flow/cache.h"

/* The object follows it, and then the key. */
struct header {
	struct verbs_hash_link link;
	struct verbs_cache *cache;
	const void *key;
	uint32_t key_size;
	uint32_t references;
};

static struct header *
header_of(const void *object)
{
	return (struct header *)object - 1;
}

const void *
verbs_cache_key(const void *object)
{
	return header_of(object)->key;
}

void *
verbs_cache_find(const struct verbs_cache *cache, const void *key, size_t key_size)
{
	const uint32_t hash = verbs_hash_of(key, key_size, 0);
	struct verbs_hash_link *link = verbs_hash_set_bucket(&cache->objects, hash);

	for (; link != NULL; link = link->next) {
		struct header *header = container_of(link, struct header, link);

		if (link->hash == hash && header->key_size == key_size &&
		    memcmp(header->key, key, key_size) == 0)
			return header + 1;
	}
	return NULL;
}

static struct header *
add(struct verbs_cache *cache, const void *key, size_t key_size)
{
	const size_t size =
		cache->kind != NULL ? RTE_ALIGN(cache->kind->size, sizeof(uint64_t)) : 0;
	struct header *header = calloc(1, sizeof(*header) + size + key_size);

	if (header == NULL)
		return NULL;
	header->cache = cache;
	header->key = memcpy((char *)(header + 1) + size, key, key_size);
	header->key_size = key_size;
	header->references = 1;
	header->link.hash = verbs_hash_of(key, key_size, 0);
	if (verbs_hash_set_add(&cache->objects, &header->link) != 0) {
		free(header);
		return NULL;
	}
	return header;
}

static void
forget(struct header *header)
{
	verbs_hash_set_remove(&header->cache->objects, &header->link);
	free(header);
}

void *
verbs_cache_get(struct verbs_cache *cache, const void *key, size_t key_size)
{
	void *object = verbs_cache_find(cache, key, key_size);
	struct header *header;
	int ret = 0;

	if (object != NULL) {
		header_of(object)->references++;
		return object;
	}
	header = add(cache, key, key_size);
	if (header == NULL) {
		errno = ENOMEM;
		return NULL;
	}
	if (cache->kind != NULL)
		ret = cache->kind->create(cache->owner, header + 1);
	if (ret != 0) {
		forget(header);
		errno = -ret;
		return NULL;
	}
	return header + 1;
}

void
verbs_cache_put(const void *object)
{
	struct header *header;

	if (object == NULL)
		return;
	header = header_of(object);
	header->references--;
	if (header->references != 0)
		return;
	if (header->cache->kind != NULL)
		header->cache->kind->destroy(header->cache->owner, header + 1);
	forget(header);
}
