/* SPDX-License-Identifier: BSD-3-Clause */

/* An actions template: the actions that its rules share, and those values that are constant. */

#ifndef VERBS_FLOW_TEMPLATE_ACTIONS_H
#define VERBS_FLOW_TEMPLATE_ACTIONS_H

#include "flow/template/action_conf.h"
#include "flow/template/state.h"

struct rte_flow_actions_template {
	struct verbs_template common;
	LIST_ENTRY(rte_flow_actions_template) entry;
	unsigned int length;
	struct verbs_template_action actions[];
};

struct verbs_merged_actions {
	struct rte_flow_action list[VERBS_TEMPLATE_LENGTH];
	union verbs_action_conf confs[VERBS_TEMPLATE_LENGTH];
};

/* Writes the rule's whole actions. They point into the template and into `given`. */
int verbs_actions_merge(const struct rte_flow_actions_template *template,
			const struct rte_flow_action given[], struct verbs_merged_actions *merged,
			struct rte_flow_error *error);

#endif
