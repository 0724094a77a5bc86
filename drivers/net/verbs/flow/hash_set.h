/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A hash table that grows, so that a rule is made in the same time however many there are. Its
 * members carry their own links, and it is their owner who compares them. DPDK's rte_hash has a
 * fixed size, and keys of one length.
 */

#ifndef VERBS_FLOW_HASH_SET_H
#define VERBS_FLOW_HASH_SET_H

#include <stddef.h>
#include <stdint.h>

struct verbs_hash_link {
	struct verbs_hash_link *next;
	uint32_t hash;
};

/* All zero is an empty one, and an empty one holds no memory. */
struct verbs_hash_set {
	struct verbs_hash_link **buckets;
	uint32_t bucket_count; /* a power of two */
	uint32_t count;
};

uint32_t verbs_hash_of(const void *key, size_t size, uint64_t seed);

/* The first of a list, through `next`, in which are all the members with this hash. Or NULL. */
struct verbs_hash_link *verbs_hash_set_bucket(const struct verbs_hash_set *set, uint32_t hash);

/* The link has its hash. Returns 0 or -ENOMEM. */
int verbs_hash_set_add(struct verbs_hash_set *set, struct verbs_hash_link *link);
void verbs_hash_set_remove(struct verbs_hash_set *set, const struct verbs_hash_link *link);

#endif
