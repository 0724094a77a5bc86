/* SPDX-License-Identifier: BSD-3-Clause */

/* A pattern template: the items and masks that its rules share. */

#ifndef VERBS_FLOW_TEMPLATE_PATTERN_H
#define VERBS_FLOW_TEMPLATE_PATTERN_H

#include "flow/template/state.h"

struct verbs_template_item {
	struct rte_flow_item *copy; /* one allocation, with its spec, last and mask */
	bool needs_spec;
	bool skipped; /* by relaxed matching */
};

struct rte_flow_pattern_template {
	struct verbs_template common;
	LIST_ENTRY(rte_flow_pattern_template) entry;
	unsigned int length;
	struct verbs_template_item items[];
};

/* Writes the rule's whole pattern. It points into the template and into `given`. */
int verbs_pattern_merge(const struct rte_flow_pattern_template *template,
			const struct rte_flow_item given[],
			struct rte_flow_item merged[VERBS_TEMPLATE_LENGTH],
			struct rte_flow_error *error);
/* Writes it again without what relaxed matching skips. Returns false if that is nothing. */
bool verbs_pattern_relax(const struct rte_flow_pattern_template *template,
			 const struct rte_flow_item merged[],
			 struct rte_flow_item relaxed[VERBS_TEMPLATE_LENGTH]);

#endif
