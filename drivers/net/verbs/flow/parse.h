/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns rte_flow's pattern and actions into the neutral rule, or says which part cannot be had. */

#ifndef VERBS_FLOW_PARSE_H
#define VERBS_FLOW_PARSE_H

#include <rte_flow.h>

#include "device/port.h"
#include "flow/rule.h"

/* items.c */
int verbs_flow_parse_pattern(const struct verbs_caps *caps, const struct rte_flow_item *pattern,
			     struct verbs_flow_match *match, struct rte_flow_error *error);

/*
 * actions.c, for a rule that has its match. If the rule receives, it points to `rss`, and that
 * points into `actions`.
 */
int verbs_flow_parse_actions(const struct verbs_port *port, const struct rte_flow_action *actions,
			     struct verbs_flow_rule *rule, struct verbs_rss_desc *rss,
			     struct rte_flow_error *error);

#endif
