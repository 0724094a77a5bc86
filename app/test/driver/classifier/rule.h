/* SPDX-License-Identifier: BSD-3-Clause */

/* A rule as rte_flow gets it, with all that it points to, and the set of rules of a port. */

#ifndef CLASSIFIER_RULE_H
#define CLASSIFIER_RULE_H

#include "items.h"
#include "match.h"

#define QUEUES 4
#define RSS_KEY_SIZE 40
#define MAX_ITEMS 24
#define MAX_ACTIONS 24
#define MAX_RULES 32
#define GROUPS 5
#define SHARED_ACTIONS 6

struct item_data {
	union item_value spec;
	union item_value last;
	union item_value mask;
};

struct action_data {
	union {
		uint8_t bytes[16];
		struct rte_flow_action_age age;
		struct rte_flow_action_jump jump;
		struct rte_flow_action_mark mark;
		struct rte_flow_action_modify_field modify;
		struct rte_flow_action_nvgre_encap nvgre_encap;
		struct rte_flow_action_queue queue;
		struct rte_flow_action_raw_decap raw_decap;
		struct rte_flow_action_raw_encap raw_encap;
		struct rte_flow_action_rss rss;
		struct rte_flow_action_set_meta set_meta;
		struct rte_flow_action_set_tag set_tag;
		struct rte_flow_action_vxlan_encap vxlan_encap;
	};
	/* An RSS key, raw headers, or a value. */
	uint8_t buffer[128] __rte_aligned(8);
	uint16_t queues[QUEUES];
};

/* What a counter said when it was last read, and how much of that was new. */
struct tally {
	struct rte_flow_query_count total;
	uint64_t new_hits;
	uint64_t new_bytes;
};

/* An indirect action. */
struct shared {
	struct rte_flow_action_handle *handle; /* NULL if the engine has refused it */
	bool egress;
	struct rte_flow_action action;
	struct action_data data;
	struct tally tally;
};

/* What the contract says of a rule by itself. */
enum standing {
	PLAIN,	    /* both engines take it */
	DEVX_RULE,  /* steering=devx takes it, and steering=verbs may */
	CARDS_SAY,  /* it pops on egress or pushes on ingress, which a card may lack */
	MISORDERED, /* it is either refused, or its edits are made in the order given */
	FORBIDDEN,
};

struct rule {
	struct rte_flow *flow; /* NULL while the port does not have it */
	enum standing standing;
	struct rte_flow_attr attributes;
	struct rte_flow_item items[MAX_ITEMS];
	struct rte_flow_action actions[MAX_ACTIONS];
	int item_count;
	int action_count;
	/* What each action stands for. It differs only for an indirect one. */
	const struct rte_flow_action *meanings[MAX_ACTIONS];
	struct match match;
	struct tally *tally; /* its own, a shared one, or NULL */
	struct tally own_tally;
	struct item_data item_data[MAX_ITEMS];
	struct action_data action_data[MAX_ACTIONS];
	struct rte_flow_item definition[6];
	union item_value definition_data[6];
};

struct rule_set {
	struct rule rules[MAX_RULES];
	struct shared shared[SHARED_ACTIONS];
	bool promiscuous;
	bool isolated;
	struct rte_ether_addr address;
	/* The port's own RSS, which also lends its key to rules that have none. */
	struct rte_flow_action_rss rss;
};

#endif
