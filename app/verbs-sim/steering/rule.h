/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A steering rule, in a form that does not depend on how the program gave it. It says which table
 * it is in, which packets it matches, and what happens to those.
 */

#ifndef SIM_STEERING_RULE_H
#define SIM_STEERING_RULE_H

#include "queues/tir.h"
#include "steering/match.h"

#define ROOT_GROUP 0
#define TAG_MAX 0xffffff
#define ACTIONS_MAX 4

enum rule_direction {
	DIRECTION_RX,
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
};

struct flow_counter {
	uint64_t packets;
	uint64_t bytes;
};

enum rule_action_type {
	RULE_COUNT,
	RULE_TAG,     /* for the CQEs of the copies that later actions of the rule make */
	RULE_FORWARD, /* makes a copy for a TIR */
	RULE_DROP,
	RULE_PASS_ON, /* the search goes on at the next priority */
};

struct rule_action {
	enum rule_action_type type;
	union {
		struct flow_counter *counter;
		uint32_t tag;
		const struct tir *tir;
	};
};

/* They are executed in this order. */
struct rule_actions {
	unsigned int count;
	struct rule_action list[ACTIONS_MAX];
};

struct rule {
	enum rule_direction direction;
	uint32_t group;	       /* with the direction, it names a table */
	unsigned int priority; /* within the table; the lowest number comes first */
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

/* Each appends one action. The list has room for any rule that the device takes. */
void rule_add_count(struct rule_actions *actions, struct flow_counter *counter);
void rule_add_tag(struct rule_actions *actions, uint32_t tag);
void rule_add_forward(struct rule_actions *actions, const struct tir *tir);
void rule_add_drop(struct rule_actions *actions);
void rule_add_pass_on(struct rule_actions *actions);

/* The first action of this type, or NULL. */
const struct rule_action *rule_actions_find(const struct rule_actions *actions,
					    enum rule_action_type type);

#endif
