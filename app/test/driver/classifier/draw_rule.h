/* SPDX-License-Identifier: BSD-3-Clause */

/* Random rules. Each is modelled on a frame, so that it hits that frame and its relatives. */

#ifndef CLASSIFIER_DRAW_RULE_H
#define CLASSIFIER_DRAW_RULE_H

#include "rule.h"

/* What a pattern's items name of the outer or the inner headers. What they do not name is 0. */
struct named_headers {
	bool ethernet;
	int tags;
	uint16_t type;
	uint8_t protocol;
	bool icmp6_in_ip; /* the IP item's fields may name it */
};

struct named {
	struct named_headers outer;
	enum rte_flow_item_type tunnel;
	struct named_headers inner;
};

/* In rising order. */
extern const uint32_t groups[GROUPS];

/* draw_pattern.c. These two keep to what both engines take if the rule's standing is PLAIN. */
struct named draw_pattern(struct rule *rule, const struct packet *model);
/* draw_actions.c */
void draw_actions(struct rule *rule, struct rule_set *set, struct named named);
void draw_shared_actions(struct rule_set *set);
/* Returns the new action's configuration, which is zero. */
struct action_data *add_action(struct rule *rule, enum rte_flow_action_type type);

/* draw_rewrite.c. Adds an action that writes a field of these headers, or a register. */
void draw_rewrite(struct rule *rule, const struct named_headers *named);

/* draw_rule.c. The rule's direction and group must be set, and the rest zero. */
void draw_rule(struct rule *rule, struct rule_set *set, const struct packet *model, bool plain);

#endif
