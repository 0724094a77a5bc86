/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/devx/counters.h"
#include "flow/devx/destination.h"
#include "flow/devx/entry.h"
#include "flow/prm/encode.h"
#include "flow/rss_expand.h"

#define MAX_ENTRIES (8U << 20)
#define MAX_MATCHERS 16384
#define MAX_GROUPS 4096

#define MATCH_WORDS (PRM_MATCH_SIZE / sizeof(uint32_t))

/* An entry with only its match, which can be searched for or copied. */
union model {
	struct verbs_entry entry;
	uint8_t room[sizeof(struct verbs_entry) + PRM_MATCH_SIZE];
};

static bool
has_bits(const uint8_t *mask, size_t word)
{
	uint32_t bits;

	memcpy(&bits, &mask[word * sizeof(bits)], sizeof(bits));
	return bits != 0;
}

static void
describe(const struct verbs_devx *devx, const struct verbs_flow_rule *rule,
	 struct verbs_matcher_key *key, struct verbs_entry *entry)
{
	struct verbs_prm_match match;

	verbs_prm_encode_match(&devx->caps, rule->direction, &rule->match, &match);
	key->direction = rule->direction;
	key->group = rule->group;
	key->priority = rule->priority;
	key->weight = verbs_match_weight(&rule->match);
	memcpy(key->mask, match.mask, sizeof(key->mask));
	memset(entry, 0, sizeof(*entry));
	for (size_t i = 0; i < MATCH_WORDS; i++) {
		if (has_bits(match.mask, i))
			memcpy(&entry->words[entry->word_count++],
			       &match.value[i * sizeof(uint32_t)], sizeof(uint32_t));
	}
}

static void
unpack_value(const struct verbs_entry *entry, uint8_t value[PRM_MATCH_SIZE])
{
	const struct verbs_matcher_key *key = verbs_cache_key(entry->matcher);
	const uint32_t *word = entry->words;

	memset(value, 0, PRM_MATCH_SIZE);
	for (size_t i = 0; i < MATCH_WORDS; i++) {
		if (has_bits(key->mask, i))
			memcpy(&value[i * sizeof(*word)], word++, sizeof(*word));
	}
}

static uint32_t
hash_of(const struct verbs_entry *entry)
{
	return verbs_hash_of(entry->words, entry->word_count * sizeof(entry->words[0]),
			     (uintptr_t)entry->matcher);
}

static bool
has_twin(const struct verbs_devx *devx, const struct verbs_entry *entry)
{
	const uint32_t hash = hash_of(entry);
	const struct verbs_hash_link *link = verbs_hash_set_bucket(&devx->entries, hash);

	for (; link != NULL; link = link->next) {
		const struct verbs_entry *other =
			container_of(link, const struct verbs_entry, link);

		if (link->hash == hash && other->matcher == entry->matcher &&
		    memcmp(other->words, entry->words,
			   entry->word_count * sizeof(entry->words[0])) == 0)
			return true;
	}
	return false;
}

static int
refuse_for_room(const struct verbs_flow_causes *causes, const char *why,
		struct rte_flow_error *error)
{
	return rte_flow_error_set(error, ENOSPC, RTE_FLOW_ERROR_TYPE_ATTR, causes->attr, why);
}

static int
validate_matcher(const struct verbs_devx *devx, const struct verbs_matcher_key *key,
		 const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	if (devx->matcher_count >= MAX_MATCHERS)
		return refuse_for_room(causes,
				       "a port's rules can have 16,384 combinations of group, "
				       "priority and mask; use fewer priorities or masks",
				       error);
	if (!verbs_matcher_fits(devx, key))
		return refuse_for_room(
			causes,
			"this function's firmware keeps tables in a fixed order, so a "
			"group has room for only 4 to 15 combinations of priority and "
			"mask; use fewer, or a physical or a trusted function",
			error);
	return 0;
}

int
verbs_groups_validate(const struct verbs_devx *devx, const struct verbs_flow_rule *rule,
		      const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	uint32_t count = devx->group_count;

	if (verbs_group_find(devx, rule->direction, rule->group) == NULL)
		count++;
	if (rule->actions.fate == VERBS_FATE_JUMP &&
	    verbs_group_find(devx, rule->direction, rule->actions.next_group) == NULL)
		count++;
	if (count > MAX_GROUPS && count > devx->group_count)
		return refuse_for_room(causes, "a port can have 4,096 groups; use fewer", error);
	return 0;
}

int
verbs_entry_validate(const struct verbs_devx *devx, const struct verbs_flow_rule *rule,
		     const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	struct verbs_matcher_key key;
	union model model;

	if (devx->entries.count >= MAX_ENTRIES)
		return refuse_for_room(causes, "a port can have 8,388,608 rules; destroy some",
				       error);
	describe(devx, rule, &key, &model.entry);
	model.entry.matcher = verbs_cache_find(&devx->matchers, &key, sizeof(key));
	if (model.entry.matcher == NULL)
		return validate_matcher(devx, &key, causes, error);
	if (has_twin(devx, &model.entry))
		return rte_flow_error_set(error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
					  "a rule of this priority already takes these frames; "
					  "destroy it, or use another priority");
	if (verbs_matcher_is_full(model.entry.matcher))
		return refuse_for_room(causes,
				       "this function's firmware keeps tables in a fixed order, so "
				       "only 65,535 rules can share a priority and a mask; use "
				       "another priority, or a physical or a trusted function",
				       error);
	return 0;
}

static int
put_in(struct verbs_devx *devx, struct verbs_entry *entry)
{
	const struct verbs_entry_place place = {
		.direction = entry->matcher->group->chain.direction,
		.table = entry->table->destination.object.number,
		.flow_group = entry->table->rules.number,
		.index = entry->index,
	};
	struct verbs_entry_work work = {
		.actions = &entry->base.actions,
		.destination = entry->destination,
		.reformat = entry->edits.reformat,
		.rewrites = entry->edits.rewrites,
	};
	uint8_t value[PRM_MATCH_SIZE];

	if (work.actions->counter != NULL) {
		const int ret =
			verbs_devx_counter_number(devx, work.actions->counter, &work.counter);

		if (ret != 0)
			return ret;
	}
	unpack_value(entry, value);
	return verbs_entry_write(devx, &place, value, &work, &entry->obj);
}

/* The caller uninstalls what a failure leaves. */
static int
install(struct verbs_devx *devx, struct verbs_entry *entry)
{
	const struct verbs_route route = {
		.direction = entry->matcher->group->chain.direction,
		.actions = &entry->base.actions,
		.hash_fields = entry->hash_fields,
		.needs_rss_table = entry->needs_rss_table,
	};
	int ret;

	ret = verbs_destination_get(devx, &route, &entry->destination);
	if (ret != 0)
		return ret;
	ret = verbs_devx_edits_get(devx, route.direction, route.actions, &entry->edits);
	if (ret != 0)
		return ret;
	ret = verbs_matcher_take_place(entry->matcher, &entry->table, &entry->index);
	if (ret != 0)
		return ret;
	return put_in(devx, entry);
}

/* It leaves its place to the caller. */
static void
take_out(struct verbs_devx *devx, struct verbs_entry *entry)
{
	verbs_devx_discard(devx, &entry->obj);
	verbs_devx_edits_put(&entry->edits);
	verbs_cache_put(entry->destination);
	entry->destination = NULL;
}

int
verbs_entries_install(struct verbs_devx *devx, struct verbs_group *group)
{
	struct verbs_matcher *matcher;
	struct verbs_entry *entry;
	int ret = verbs_group_install(group);

	if (ret != 0)
		return ret;
	TAILQ_FOREACH(matcher, &group->matchers, entry) {
		LIST_FOREACH(entry, &matcher->entries, entry) {
			ret = install(devx, entry);
			if (ret != 0)
				return ret;
		}
	}
	return 0;
}

void
verbs_entries_uninstall(struct verbs_devx *devx, struct verbs_group *group)
{
	struct verbs_matcher *matcher;
	struct verbs_entry *entry;

	TAILQ_FOREACH(matcher, &group->matchers, entry) {
		LIST_FOREACH(entry, &matcher->entries, entry) {
			take_out(devx, entry);
			entry->table = NULL;
		}
	}
}

static void
choose_hashing(const struct verbs_flow_rule *rule, struct verbs_entry *entry)
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];

	if (rule->actions.rss == NULL || rule->actions.rss->types == 0)
		return;
	entry->needs_rss_table = verbs_rss_expand(rule, variants) > 1;
	entry->hash_fields = variants[0].hash_fields;
}

static int
add_to_matcher(struct verbs_devx *devx, const struct verbs_matcher_key *key,
	       struct verbs_entry *entry)
{
	entry->matcher = verbs_cache_get(&devx->matchers, key, sizeof(*key));
	if (entry->matcher == NULL)
		return verbs_errno();
	entry->link.hash = hash_of(entry);
	if (verbs_hash_set_add(&devx->entries, &entry->link) != 0) {
		verbs_cache_put(entry->matcher);
		return -ENOMEM;
	}
	LIST_INSERT_HEAD(&entry->matcher->entries, entry, entry);
	entry->matcher->entry_count++;
	return 0;
}

static void
destroy(struct verbs_devx *devx, struct verbs_entry *entry, bool keeps_spare)
{
	take_out(devx, entry);
	if (entry->table != NULL)
		verbs_matcher_return_place(entry->matcher, entry->table, entry->index, keeps_spare);
	verbs_hash_set_remove(&devx->entries, &entry->link);
	LIST_REMOVE(entry, entry);
	entry->matcher->entry_count--;
	verbs_cache_put(entry->matcher);
	free(entry);
}

int
verbs_entry_create(struct verbs_devx *devx, const struct verbs_flow_rule *rule,
		   struct verbs_entry **created)
{
	struct verbs_matcher_key key;
	struct verbs_entry *entry;
	union model model;
	size_t size;
	int ret;

	describe(devx, rule, &key, &model.entry);
	size = sizeof(*entry) + model.entry.word_count * sizeof(entry->words[0]);
	entry = malloc(size);
	if (entry == NULL)
		return -ENOMEM;
	memcpy(entry, &model, size);
	entry->base.actions = rule->actions;
	choose_hashing(rule, entry);
	ret = add_to_matcher(devx, &key, entry);
	if (ret != 0) {
		free(entry);
		return ret;
	}
	if (verbs_group_is_installed(entry->matcher->group))
		ret = install(devx, entry);
	if (ret != 0) {
		destroy(devx, entry, false);
		return ret;
	}
	*created = entry;
	return 0;
}

void
verbs_entry_destroy(struct verbs_devx *devx, struct verbs_entry *entry)
{
	destroy(devx, entry, true);
}

int
verbs_entry_withdraw(struct verbs_entry *entry)
{
	return verbs_devx_destroy(&entry->obj);
}

void
verbs_entry_restore(struct verbs_devx *devx, struct verbs_entry *entry)
{
	int ret;

	if (entry->table == NULL || entry->obj != NULL)
		return;
	ret = put_in(devx, entry);
	if (ret != 0)
		verbs_error(VERBS_LOG_FLOW, devx->port->name,
			    "a change failed, and a rule cannot be put back as it was (%s); repeat "
			    "the change, or stop and start the port",
			    strerror(-ret));
}
