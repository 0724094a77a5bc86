/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A steering rule, in a form that does not depend on how the program gave it. It says which
 * packets it matches, and what happens to those.
 */

#ifndef SIM_STEERING_RULE_H
#define SIM_STEERING_RULE_H

#include "device/limits.h"
#include "packet/reformat.h"
#include "packet/rewrite.h"
#include "queues/tir.h"
#include "steering/match.h"

#define TAG_MAX 0xffffff

enum rule_direction {
	DIRECTION_RX,
	DIRECTION_TX,
};

/*
 * The kernel lets a program choose among USER_PRIORITY_COUNT priorities in the root table, and
 * makes two of each (see rule_root_priority()). After those come three that it keeps for itself.
 */
enum {
	USER_PRIORITY_COUNT = 16,
	PRIORITY_MULTICAST = 2 * USER_PRIORITY_COUNT,
	PRIORITY_LEFTOVER_MULTICAST,
	PRIORITY_LEFTOVER,
	ROOT_PRIORITY_COUNT,
};

struct flow_counter {
	uint64_t packets;
	uint64_t bytes;
};

/* In the order in which a card executes them (core/steering/fs_dr.c). */
enum rule_action_type {
	RULE_END,
	RULE_COUNT,
	RULE_TAG, /* for the packet's CQEs, until a later rule sets another */
	/* These edit the packet. */
	RULE_DECAP,
	RULE_DECAP_IP,
	RULE_POP_VLAN,
	RULE_REWRITE,
	RULE_PUSH_VLAN,
	RULE_ENCAP,
	/* These say where it goes. Each of the first four takes a copy. */
	RULE_FORWARD,	/* to a TIR */
	RULE_JUMP,	/* to a table */
	RULE_PASS_ON,	/* to the next priority of the root table */
	RULE_TO_KERNEL, /* past all its priorities */
	RULE_ALLOW,	/* out of steering: to the wire, or nowhere for a received packet */
	RULE_DROP,
};

struct rule_action {
	enum rule_action_type type;
	uint32_t value; /* the tag or the VLAN tag, or the direction that a rewrite was made for */
	union {
		const void *subject; /* any of these, to compare */
		struct flow_counter *counter;
		const struct rewrite *rewrite;
		const struct reformat *reformat;
		const struct tir *tir;
		const struct flow_table *table;
	};
	struct object *object; /* that holds the subject, or NULL */
};

/* There is room for every type twice, beside the longest lists of a firmware entry. */
#define ACTIONS_MAX (2 * RULE_DROP + DESTINATIONS_MAX + ENTRY_COUNTERS_MAX)

/* All zeros is an empty list. A list is also passed by its first action, and ends at RULE_END. */
struct rule_actions {
	unsigned int count;
	struct rule_action list[ACTIONS_MAX + 1];
};

#define FOR_EACH_ACTION(action, list)                                                              \
	for (const struct rule_action *(action) = (list); (action)->type != RULE_END; (action)++)

/* A rule for a root table. */
struct rule {
	enum rule_direction direction;
	unsigned int priority; /* the lowest number comes first */
	union match value;
	union match mask;
	struct rule_actions actions;
};

/* Within one of the program's priorities, rules that pass a packet on come first. */
static inline unsigned int
rule_root_priority(unsigned int user_priority, bool passes_on)
{
	return 2 * user_priority + (passes_on ? 0 : 1);
}

static inline bool
rule_action_edits(const struct rule_action *action)
{
	return action->type >= RULE_DECAP && action->type <= RULE_ENCAP;
}

/* Puts the action in its place in the order, after any of its own type. */
void rule_add(struct rule_actions *actions, struct rule_action action);

/* The first action of this type, or NULL. */
const struct rule_action *rule_actions_find(const struct rule_action *list,
					    enum rule_action_type type);

/* Whether the list has an action that does just the same. */
bool rule_actions_include(const struct rule_action *list, const struct rule_action *wanted);

#endif
