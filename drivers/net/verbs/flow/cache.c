/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <rte_common.h>

#include "flow/cache.h"

/* The object follows it, and then the key. */
struct header {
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

static int
compare(const void *one, const void *other)
{
	const struct header *a = one;
	const struct header *b = other;

	if (a->key_size != b->key_size)
		return a->key_size < b->key_size ? -1 : 1;
	return memcmp(a->key, b->key, a->key_size);
}

const void *
verbs_cache_key(const void *object)
{
	return header_of(object)->key;
}

void *
verbs_cache_find(const struct verbs_cache *cache, const void *key, size_t key_size)
{
	const struct header wanted = {.key = key, .key_size = key_size};
	struct header **found = tfind(&wanted, &cache->tree, compare);

	return found != NULL ? *found + 1 : NULL;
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
	if (tsearch(header, &cache->tree, compare) == NULL) {
		free(header);
		return NULL;
	}
	return header;
}

static void
forget(struct header *header)
{
	tdelete(header, &header->cache->tree, compare);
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
