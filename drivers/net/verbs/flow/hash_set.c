/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "flow/hash_set.h"

#define FIRST_BUCKETS 16
/* Growing by so much keeps the cost of moving the members small beside that of making them. */
#define GROWTH 4

static uint64_t
mix(uint64_t hash, uint64_t word)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

	return (hash ^ hash >> 32 ^ word) * golden_ratio;
}

uint32_t
verbs_hash_of(const void *key, size_t size, uint64_t seed)
{
	const uint8_t *bytes = key;
	uint64_t hash = mix(0, seed);
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return mix(mix(hash, word), 0) >> 32;
}

static struct verbs_hash_link **
bucket_of(const struct verbs_hash_set *set, uint32_t hash)
{
	return &set->buckets[hash & (set->bucket_count - 1)];
}

struct verbs_hash_link *
verbs_hash_set_bucket(const struct verbs_hash_set *set, uint32_t hash)
{
	return set->count != 0 ? *bucket_of(set, hash) : NULL;
}

static void
insert(const struct verbs_hash_set *set, struct verbs_hash_link *link)
{
	struct verbs_hash_link **bucket = bucket_of(set, link->hash);

	link->next = *bucket;
	*bucket = link;
}

static int
grow(struct verbs_hash_set *set)
{
	struct verbs_hash_set larger = {
		.bucket_count = set->bucket_count != 0 ? GROWTH * set->bucket_count : FIRST_BUCKETS,
		.count = set->count,
	};

	larger.buckets = calloc(larger.bucket_count, sizeof(struct verbs_hash_link *));
	if (larger.buckets == NULL)
		return -ENOMEM;
	for (uint32_t i = 0; i < set->bucket_count; i++) {
		while (set->buckets[i] != NULL) {
			struct verbs_hash_link *link = set->buckets[i];

			set->buckets[i] = link->next;
			insert(&larger, link);
		}
	}
	free(set->buckets);
	*set = larger;
	return 0;
}

int
verbs_hash_set_add(struct verbs_hash_set *set, struct verbs_hash_link *link)
{
	const int ret = set->count == set->bucket_count ? grow(set) : 0;

	if (ret != 0)
		return ret;
	insert(set, link);
	set->count++;
	return 0;
}

void
verbs_hash_set_remove(struct verbs_hash_set *set, const struct verbs_hash_link *link)
{
	struct verbs_hash_link **place = bucket_of(set, link->hash);

	while (*place != link)
		place = &(*place)->next;
	*place = link->next;
	set->count--;
	if (set->count != 0)
		return;
	free(set->buckets);
	*set = (struct verbs_hash_set){0};
}
