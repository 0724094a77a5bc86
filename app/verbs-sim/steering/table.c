/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "steering/table.h"

#define BUCKET_COUNT 4096

struct mask_set {
	TAILQ_ENTRY(mask_set) link;
	struct flow_table *table;
	unsigned int priority;
	unsigned int entry_count;
	union match mask;
	unsigned int word_count;
	uint8_t words[MATCH_WORDS]; /* those in which the mask has bits */
};

struct flow_table {
	LIST_ENTRY(flow_table) link;
	enum rule_direction direction;
	uint32_t group;
	TAILQ_HEAD(, mask_set) sets;		       /* in the order of the search */
	LIST_HEAD(, flow_entry) buckets[BUCKET_COUNT]; /* the entries of all the sets */
};

static unsigned int
bucket_of(const struct mask_set *set, const union match *key)
{
	uint64_t hash = set->priority;

	for (unsigned int i = 0; i < set->word_count; i++) {
		unsigned int word = set->words[i];

		hash ^= key->words[word] & set->mask.words[word];
		hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (hash >> 40) % BUCKET_COUNT;
}

static bool
entry_matches(const struct flow_entry *entry, const union match *key)
{
	const struct mask_set *set = entry->set;

	for (unsigned int i = 0; i < set->word_count; i++) {
		unsigned int word = set->words[i];

		if ((key->words[word] & set->mask.words[word]) != entry->value.words[word])
			return false;
	}
	return true;
}

static struct flow_entry *
find_entry(const struct mask_set *set, const union match *key)
{
	struct flow_entry *entry;

	LIST_FOREACH(entry, &set->table->buckets[bucket_of(set, key)], link)
		if (entry->set == set && entry_matches(entry, key))
			return entry;
	return NULL;
}

const struct flow_entry *
flow_table_search(const struct flow_table *table, const union match *key, unsigned int priority)
{
	const struct flow_entry *entry;
	const struct mask_set *set;

	TAILQ_FOREACH(set, &table->sets, link) {
		if (set->priority < priority)
			continue;
		entry = find_entry(set, key);
		if (entry != NULL)
			return entry;
	}
	return NULL;
}

struct flow_table *
flow_table_find(const struct nic *nic, enum rule_direction direction, uint32_t group)
{
	struct flow_table *table;

	LIST_FOREACH(table, &nic->flow_tables, link)
		if (table->direction == direction && table->group == group)
			return table;
	return NULL;
}

static struct flow_table *
get_table(struct nic *nic, const struct rule *rule)
{
	struct flow_table *table = flow_table_find(nic, rule->direction, rule->group);

	if (table != NULL)
		return table;
	table = calloc(1, sizeof(*table));
	if (table == NULL)
		return NULL;
	table->direction = rule->direction;
	table->group = rule->group;
	TAILQ_INIT(&table->sets);
	LIST_INSERT_HEAD(&nic->flow_tables, table, link);
	return table;
}

static void
put_table(struct flow_table *table)
{
	if (!TAILQ_EMPTY(&table->sets))
		return;
	LIST_REMOVE(table, link);
	free(table);
}

/* A card promises no order within a priority. Here the newest mask wins, which few expect. */
static void
insert_set(struct flow_table *table, struct mask_set *set)
{
	struct mask_set *other;

	TAILQ_FOREACH(other, &table->sets, link) {
		if (other->priority >= set->priority) {
			TAILQ_INSERT_BEFORE(other, set, link);
			return;
		}
	}
	TAILQ_INSERT_TAIL(&table->sets, set, link);
}

static struct mask_set *
get_set(struct flow_table *table, const struct rule *rule)
{
	struct mask_set *set;

	TAILQ_FOREACH(set, &table->sets, link)
		if (set->priority == rule->priority &&
		    memcmp(set->mask.words, rule->mask.words, sizeof(rule->mask.words)) == 0)
			return set;
	set = calloc(1, sizeof(*set));
	if (set == NULL)
		return NULL;
	set->table = table;
	set->priority = rule->priority;
	set->mask = rule->mask;
	for (unsigned int word = 0; word < MATCH_WORDS; word++)
		if (rule->mask.words[word] != 0)
			set->words[set->word_count++] = word;
	insert_set(table, set);
	return set;
}

static void
put_set(struct mask_set *set)
{
	struct flow_table *table = set->table;

	if (set->entry_count != 0)
		return;
	TAILQ_REMOVE(&table->sets, set, link);
	free(set);
	put_table(table);
}

struct flow_entry *
flow_entry_get(struct nic *nic, const struct rule *rule)
{
	struct flow_table *table = get_table(nic, rule);
	struct flow_entry *entry;
	struct mask_set *set;

	if (table == NULL)
		return NULL;
	set = get_set(table, rule);
	if (set == NULL) {
		put_table(table);
		return NULL;
	}
	entry = find_entry(set, &rule->value);
	if (entry != NULL)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (entry == NULL) {
		put_set(set);
		return NULL;
	}
	entry->set = set;
	entry->priority = rule->priority;
	entry->value = rule->value;
	set->entry_count++;
	LIST_INSERT_HEAD(&table->buckets[bucket_of(set, &rule->value)], entry, link);
	return entry;
}

void
flow_entry_put(struct flow_entry *entry)
{
	struct mask_set *set = entry->set;

	if (!LIST_EMPTY(&entry->flows))
		return;
	LIST_REMOVE(entry, link);
	free(entry);
	set->entry_count--;
	put_set(set);
}
