/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>

#include "packet/steering.h"

_Static_assert(sizeof(union match) == MATCH_WORDS * sizeof(uint64_t), "words cover the fields");

struct steering_group {
	struct steering_group *next;
	unsigned int level;
	unsigned int entry_count;
	union match mask;
	unsigned int word_count;
	uint8_t words[MATCH_WORDS]; /* those in which the mask has bits */
};

static unsigned int
bucket_of(const struct steering_group *group, const union match *key)
{
	uint64_t hash = group->level;

	for (unsigned int i = 0; i < group->word_count; i++) {
		hash ^= key->words[group->words[i]] & group->mask.words[group->words[i]];
		hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (hash >> 40) % STEERING_BUCKETS;
}

static bool
entry_matches(const struct steering_entry *entry, const union match *key)
{
	const struct steering_group *group = entry->group;

	for (unsigned int i = 0; i < group->word_count; i++) {
		unsigned int word = group->words[i];

		if ((key->words[word] & group->mask.words[word]) != entry->spec.value.words[word])
			return false;
	}
	return true;
}

static struct steering_entry *
find_entry(const struct steering *steering, const struct steering_group *group,
	   const union match *key)
{
	struct steering_entry *entry;

	LIST_FOREACH(entry, &steering->buckets[bucket_of(group, key)], link)
		if (entry->group == group && entry_matches(entry, key))
			return entry;
	return NULL;
}

const struct steering_entry *
steering_find(const struct steering *steering, const union match *key, unsigned int level)
{
	for (const struct steering_group *group = steering->groups; group != NULL;
	     group = group->next) {
		const struct steering_entry *entry =
			group->level >= level ? find_entry(steering, group, key) : NULL;

		if (entry != NULL)
			return entry;
	}
	return NULL;
}

/* A card promises no order within a level. Here the newest mask wins, which few would rely on. */
static struct steering_group *
get_group(struct steering *steering, const struct rule_spec *spec)
{
	struct steering_group **place = &steering->groups;
	struct steering_group *group;

	while (*place != NULL && (*place)->level < spec->level)
		place = &(*place)->next;
	for (group = *place; group != NULL && group->level == spec->level; group = group->next)
		if (memcmp(group->mask.words, spec->mask.words, sizeof(spec->mask.words)) == 0)
			return group;
	group = calloc(1, sizeof(*group));
	if (group == NULL)
		return NULL;
	group->level = spec->level;
	group->mask = spec->mask;
	for (unsigned int word = 0; word < MATCH_WORDS; word++)
		if (spec->mask.words[word] != 0)
			group->words[group->word_count++] = word;
	group->next = *place;
	*place = group;
	return group;
}

static void
drop_group_if_empty(struct steering *steering, struct steering_group *group)
{
	struct steering_group **place = &steering->groups;

	if (group->entry_count != 0)
		return;
	while (*place != group)
		place = &(*place)->next;
	*place = group->next;
	free(group);
}

int
steering_add(struct steering *steering, const struct rule_spec *spec, struct rule *rule)
{
	struct steering_group *group = get_group(steering, spec);
	struct steering_entry *entry;
	struct rule *twin;

	if (group == NULL)
		return -ENOMEM;
	entry = find_entry(steering, group, &spec->value);
	if (entry != NULL && (entry->spec.drop != spec->drop || entry->spec.tag != spec->tag))
		return -EEXIST;
	if (entry == NULL) {
		entry = calloc(1, sizeof(*entry));
		if (entry == NULL) {
			drop_group_if_empty(steering, group);
			return -ENOMEM;
		}
		entry->group = group;
		entry->spec = *spec;
		group->entry_count++;
		LIST_INSERT_HEAD(&steering->buckets[bucket_of(group, &spec->value)], entry, link);
	}
	rule->entry = entry;
	LIST_FOREACH(twin, &entry->rules, link) {
		if (twin->target == rule->target) {
			LIST_INSERT_AFTER(twin, rule, link);
			return 0;
		}
	}
	LIST_INSERT_HEAD(&entry->rules, rule, link);
	return 0;
}

void
steering_remove(struct steering *steering, struct rule *rule)
{
	struct steering_entry *entry = rule->entry;

	LIST_REMOVE(rule, link);
	if (!LIST_EMPTY(&entry->rules))
		return;
	LIST_REMOVE(entry, link);
	entry->group->entry_count--;
	drop_group_if_empty(steering, entry->group);
	free(entry);
}

void
steering_count(const struct steering_entry *entry, uint32_t length)
{
	const struct rule *rule, *first;

	LIST_FOREACH(rule, &entry->rules, link) {
		if (rule->tally == NULL)
			continue;
		first = LIST_FIRST(&entry->rules);
		while (first->tally != rule->tally)
			first = LIST_NEXT(first, link);
		if (first == rule) {
			rule->tally->packets++;
			rule->tally->bytes += length;
		}
	}
}

static void
match_from_layer(struct match_layer *key, const uint8_t *frame, const struct layer *layer)
{
	const uint8_t *ip = frame + layer->l3;

	if (layer->has_ethernet)
		memcpy(key->macs, frame + layer->l2, sizeof(key->macs));
	key->ethertype = htobe16(layer->ethertype);
	key->tci = htobe16(layer->tci);
	key->has_cvlan = layer->has_cvlan;
	key->has_svlan = layer->has_svlan;
	key->fragment = layer->fragment;
	key->ip_version = layer->ip_version;
	key->protocol = layer->protocol;
	if (layer->ip_version == 4) {
		key->traffic_class = ip[1];
		key->ttl = ip[8];
		memcpy(key->source, ip + 12, 4);
		memcpy(key->destination, ip + 16, 4);
	} else if (layer->ip_version == 6) {
		key->traffic_class = (uint8_t)(load_be16(ip) >> 4);
		key->ttl = ip[7];
		key->flow_label = htobe32(load_be32(ip) & FLOW_LABEL_MASK);
		memcpy(key->source, ip + 8, 16);
		memcpy(key->destination, ip + 24, 16);
	}
	if (layer_has_ports(layer)) {
		key->has_ports = 1;
		memcpy(&key->source_port, frame + layer->l4, 2);
		memcpy(&key->destination_port, frame + layer->l4 + 2, 2);
	}
}

void
match_from_packet(union match *key, const struct packet *packet)
{
	memset(key, 0, sizeof(*key));
	match_from_layer(&key->outer, packet->data, &packet->outer);
	if (packet->tunnel != TUNNEL_NONE)
		match_from_layer(&key->inner, packet->data, &packet->inner);
	key->gre_protocol = htobe16(packet->gre_protocol);
	key->is_vxlan = packet->tunnel == TUNNEL_VXLAN;
	if (key->is_vxlan)
		key->vni = htobe32(packet->tunnel_id);
	else
		key->gre_key = htobe32(packet->tunnel_id);
}
