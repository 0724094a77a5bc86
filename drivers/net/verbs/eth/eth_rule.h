/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The plain rule that both MAC filters and rte_flow come down to, and its installation.
 *
 * The kernel has 16 priorities. A rule takes three in a row, one for each level of its variants:
 *
 *     0-2, 4-6, 8-10   rte_flow's priorities 0, 1 and 2
 *     11               frames that the VLAN filter drops
 *     12-14            MAC filters
 *
 * A second rule with the same match and priority would get a copy of every frame. So a rule is
 * changed by installing its successor one priority aside, which the gaps are for, and then
 * removing the old one. At every moment each frame meets exactly one of the two first.
 */

#ifndef VERBS_ETH_RULE_H
#define VERBS_ETH_RULE_H

#include "eth_target.h"

#define VERBS_FLOW_PRIORITIES 3
#define VERBS_PRIORITY_OF_FLOW(priority) ((priority) * (VERBS_LEVELS + 1))
#define VERBS_PRIORITY_OF_VLAN_DROPS 11
#define VERBS_PRIORITY_OF_FILTERS 12

struct verbs_installation {
	unsigned int count;
	bool aside;
	struct ibv_flow *flows[VERBS_MAX_VARIANTS];
	struct verbs_target *targets[VERBS_MAX_VARIANTS];
	struct ibv_counters *counters;
};

struct verbs_rule {
	struct verbs_match match;
	uint8_t priority;
	bool counts;
	uint32_t tag;
	const struct verbs_spread *spread; /* NULL drops the frames */

	struct verbs_installation installed;
	uint64_t past_counts[2]; /* packets and bytes under earlier installations */
};

unsigned int verbs_rule_variants(const struct verbs_rule *rule,
				 struct verbs_variant variants[VERBS_MAX_VARIANTS]);

/* These return a negative errno, and do not log. */
int verbs_rule_install(struct verbs_port *port, struct verbs_rule *rule);
void verbs_rule_uninstall(struct verbs_port *port, struct verbs_rule *rule);
int verbs_rule_read_counts(const struct verbs_rule *rule, uint64_t counts[2]);

/*
 * Installs the rules afresh, for queues that have new objects or with another spread.
 * Either all of them change, or none. With `spread` NULL each keeps its own.
 */
int verbs_rules_renew(struct verbs_port *port, struct verbs_rule *const *rules, size_t count,
		      const struct verbs_spread *spread);

bool verbs_rule_uses(const struct verbs_rule *rule, const struct verbs_slot *slot);

#endif
