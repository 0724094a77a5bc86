/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "common/hash.h"

#define FIRST_SIZE 4

static struct hash_link **
bucket_of(const struct hash_table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->size - 1)];
}

static void
push(struct hash_table *table, struct hash_link *link)
{
	struct hash_link **bucket = bucket_of(table, link->hash);

	link->next = *bucket;
	*bucket = link;
}

static bool
grow(struct hash_table *table)
{
	struct hash_table grown = {.size = MAX(2 * table->size, FIRST_SIZE), .count = table->count};

	grown.buckets = calloc(grown.size, sizeof(struct hash_link *));
	if (grown.buckets == NULL)
		return false;
	for (size_t i = 0; i < table->size; i++) {
		struct hash_link *next;

		for (struct hash_link *link = table->buckets[i]; link != NULL; link = next) {
			next = link->next;
			push(&grown, link);
		}
	}
	free(table->buckets);
	*table = grown;
	return true;
}

bool
hash_insert(struct hash_table *table, struct hash_link *link, uint64_t hash)
{
	if (table->count == table->size && !grow(table))
		return false;
	link->hash = hash;
	push(table, link);
	table->count++;
	return true;
}

void
hash_remove(struct hash_table *table, struct hash_link *link)
{
	struct hash_link **place = bucket_of(table, link->hash);

	while (*place != link)
		place = &(*place)->next;
	*place = link->next;
	if (--table->count != 0)
		return;
	free(table->buckets);
	*table = (struct hash_table){0};
}

static struct hash_link *
skip_others(struct hash_link *link, uint64_t hash)
{
	while (link != NULL && link->hash != hash)
		link = link->next;
	return link;
}

struct hash_link *
hash_first(const struct hash_table *table, uint64_t hash)
{
	if (table->count == 0)
		return NULL;
	return skip_others(*bucket_of(table, hash), hash);
}

struct hash_link *
hash_next(const struct hash_link *link)
{
	return skip_others(link->next, link->hash);
}
