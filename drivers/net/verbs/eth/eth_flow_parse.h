/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads an rte_flow rule. Each returns a negative errno, with `error` pointing at the cause. */

#ifndef VERBS_ETH_FLOW_PARSE_H
#define VERBS_ETH_FLOW_PARSE_H

#include "eth_rule.h"

int verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			     struct verbs_match *match, struct rte_flow_error *error);

/* Needs the rule's match. The caller frees rule->spread, also after a failure. */
int verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *actions,
			     struct verbs_rule *rule, struct rte_flow_error *error);

#endif
