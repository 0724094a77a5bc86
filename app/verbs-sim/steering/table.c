/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "steering/table.h"

void
flow_group_attach(struct flow_group *group, struct flow_table *table, uint32_t rank,
		  const union match *mask)
{
	struct flow_group *other;

	group->table = table;
	group->rank = rank;
	group->mask = *mask;
	for (unsigned int word = 0; word < MATCH_WORDS; word++)
		if (mask->words[word] != 0)
			group->words[group->word_count++] = word;
	TAILQ_FOREACH_REVERSE(other, &table->groups, group_list, link) {
		if (other->rank < rank) {
			TAILQ_INSERT_AFTER(&table->groups, other, group, link);
			return;
		}
	}
	TAILQ_INSERT_HEAD(&table->groups, group, link);
}

void
flow_group_detach(struct flow_group *group)
{
	TAILQ_REMOVE(&group->table->groups, group, link);
}

/* Takes what the group looks at out of a key, and returns the hash of that. */
static uint64_t
extract(const struct flow_group *group, const union match *key, uint64_t *value)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; i < group->word_count; i++) {
		unsigned int word = group->words[i];

		value[i] = key->words[word] & group->mask.words[word];
		hash = hash_add(hash, value[i]);
	}
	return hash;
}

struct flow_entry *
flow_group_find(const struct flow_group *group, const union match *key)
{
	uint64_t value[MATCH_WORDS];
	uint64_t hash = extract(group, key, value);

	for (struct hash_link *link = hash_first(&group->entries, hash); link != NULL;
	     link = hash_next(link)) {
		struct flow_entry *entry = CONTAINER_OF(link, struct flow_entry, link);

		if (memcmp(entry->value, value, group->word_count * sizeof(value[0])) == 0)
			return entry;
	}
	return NULL;
}

struct flow_entry *
flow_entry_create(struct flow_group *group, const union match *value)
{
	struct flow_entry *entry =
		calloc(1, sizeof(*entry) + group->word_count * sizeof(entry->value[0]));

	if (entry == NULL)
		return NULL;
	entry->group = group;
	if (!hash_insert(&group->entries, &entry->link, extract(group, value, entry->value))) {
		free(entry);
		return NULL;
	}
	return entry;
}

void
flow_entry_destroy(struct flow_entry *entry)
{
	hash_remove(&entry->group->entries, &entry->link);
	free(entry);
}

const struct flow_entry *
flow_table_search(const struct flow_table *table, const union match *key, uint32_t rank)
{
	const struct flow_entry *entry;
	const struct flow_group *group;

	TAILQ_FOREACH(group, &table->groups, link) {
		if (group->rank < rank)
			continue;
		entry = flow_group_find(group, key);
		if (entry != NULL)
			return entry;
	}
	return NULL;
}
