/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Flow steering, shaped as the card's: levels are searched in order, a level has one group
 * for each mask, a group one entry for each value, and an entry one rule or more.
 */

#ifndef SIM_STEERING_H
#define SIM_STEERING_H

#include <sys/queue.h>

#include "packet/packet.h"

#define STEERING_BUCKETS 4096
#define TAG_MAX 0xffffff

/* Fields of more than a byte are in network order. */
struct match_layer {
	uint8_t macs[MAC_PAIR_SIZE];
	uint16_t ethertype;
	uint16_t tci;
	uint8_t source[16];
	uint8_t destination[16];
	uint32_t flow_label;
	uint16_t source_port;
	uint16_t destination_port;
	uint8_t has_cvlan;
	uint8_t has_ports;
	uint8_t ip_version;
	uint8_t protocol;
	uint8_t traffic_class;
	uint8_t has_svlan;
	uint8_t fragment;
	uint8_t ttl;
};

#define MATCH_WORDS 18

union match {
	struct {
		struct match_layer outer, inner;
		uint32_t vni;
		uint32_t gre_key;
		uint16_t gre_protocol;
		uint8_t is_vxlan;
		uint8_t padding[5];
	};
	uint64_t words[MATCH_WORDS];
};

/* Each priority has two levels: rules that pass a packet on, then those that keep it. */
enum {
	PRIORITY_COUNT = 16,
	LEVEL_MULTICAST = 2 * PRIORITY_COUNT,
	LEVEL_LEFTOVER_MULTICAST,
	LEVEL_LEFTOVER,
};

struct rule_spec {
	union match mask, value;
	unsigned int level;
	uint32_t tag;
	uint32_t counters; /* a handle, if `count` */
	bool count;
	bool drop;
	bool pass_on;
};

struct flow_tally {
	uint64_t packets, bytes;
};

struct rule {
	LIST_ENTRY(rule) link;
	struct steering_entry *entry;
	void *target;
	struct flow_tally *tally; /* or NULL */
};

struct steering_entry {
	LIST_ENTRY(steering_entry) link;
	struct steering_group *group;
	struct rule_spec spec;
	LIST_HEAD(, rule) rules; /* those with one target are neighbours */
};

struct steering {
	struct steering_group *groups;
	LIST_HEAD(, steering_entry) buckets[STEERING_BUCKETS];
};

/* Fails with -EEXIST when the same match has another action, or with -ENOMEM. */
int steering_add(struct steering *steering, const struct rule_spec *spec, struct rule *rule);
void steering_remove(struct steering *steering, struct rule *rule);

/* The first entry that matches, at this level or a later one. */
const struct steering_entry *steering_find(const struct steering *steering, const union match *key,
					   unsigned int level);

/* Counts a packet that matched the entry, once in each tally that its rules name. */
void steering_count(const struct steering_entry *entry, uint32_t length);

void match_from_packet(union match *key, const struct packet *packet);

#endif
