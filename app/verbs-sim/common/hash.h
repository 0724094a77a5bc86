/* SPDX-License-Identifier: BSD-3-Clause */

/* A hash table that grows with its members. Each member holds its own link. */

#ifndef SIM_COMMON_HASH_H
#define SIM_COMMON_HASH_H

#include "common/util.h"

struct hash_link {
	struct hash_link *next;
	uint64_t hash;
};

/* All zeros is an empty table, and an empty table holds no memory. */
struct hash_table {
	struct hash_link **buckets;
	size_t size;
	size_t count;
};

/* Folds one more word into a hash. Different words give different hashes. */
static inline uint64_t
hash_add(uint64_t hash, uint64_t word)
{
	hash ^= word;
	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	hash = (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return hash ^ hash >> 32;
}

/* Returns false when memory runs out. */
bool hash_insert(struct hash_table *table, struct hash_link *link, uint64_t hash);
void hash_remove(struct hash_table *table, struct hash_link *link);

/* The members with this hash, one after another, and then NULL. */
struct hash_link *hash_first(const struct hash_table *table, uint64_t hash);
struct hash_link *hash_next(const struct hash_link *link);

#endif
