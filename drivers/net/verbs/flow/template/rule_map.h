/* SPDX-License-Identifier: BSD-3-Clause */

/* Which template table each rule belongs to. It takes at most 43 bytes for a rule. */

#ifndef VERBS_FLOW_TEMPLATE_RULE_MAP_H
#define VERBS_FLOW_TEMPLATE_RULE_MAP_H

#include <rte_flow.h>

/* All zeros are an empty map. */
struct verbs_rule_map {
	struct verbs_rule_entry *entries;
	size_t size; /* zero or a power of two */
	size_t count;
};

/* Makes room for one more rule, so that adding it cannot fail. */
int verbs_rule_map_reserve(struct verbs_rule_map *map);
void verbs_rule_map_add(struct verbs_rule_map *map, const struct rte_flow *flow,
			struct rte_flow_template_table *table);
/* Forgets the rule and returns its table, or NULL if it had none. It does not read the rule. */
struct rte_flow_template_table *verbs_rule_map_take(struct verbs_rule_map *map,
						    const struct rte_flow *flow);
void verbs_rule_map_clear(struct verbs_rule_map *map);

#endif
