/* SPDX-License-Identifier: BSD-3-Clause */

/* A template table. It is no object of the device: its rules go to the group that it names. */

#ifndef VERBS_FLOW_TEMPLATE_TABLE_H
#define VERBS_FLOW_TEMPLATE_TABLE_H

#include "flow/template/actions.h"
#include "flow/template/pattern.h"

struct rte_flow_template_table {
	LIST_ENTRY(rte_flow_template_table) entry;
	const struct verbs_templates *owner;
	struct rte_flow_attr attr;
	uint32_t capacity;
	uint32_t rules;
	bool resizable;
	bool resizing;
	uint8_t pattern_count;
	uint8_t actions_count;
	/* As many as the larger count. The two columns have nothing to do with each other. */
	struct {
		struct rte_flow_pattern_template *pattern;
		struct rte_flow_actions_template *actions;
	} templates[];
};

#endif
