/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes a neutral match and its actions as the kernel's flow specs. */

#ifndef VERBS_FLOW_VERBS_SPECS_H
#define VERBS_FLOW_VERBS_SPECS_H

#include <infiniband/verbs.h>

#include "flow/rule.h"

/* Two Ethernet specs and two more for each level, a tunnel, and three actions. */
#define VERBS_FLOW_MAX_SPECS 12

/* What ibv_create_flow() takes: the attributes, and right behind them the specs. */
struct verbs_flow_request {
	struct ibv_flow_attr attr;
	uint8_t specs[VERBS_FLOW_MAX_SPECS * sizeof(struct ibv_flow_spec)];
};

/* For one variant of a rule. The priority and the port are left to the caller. */
void verbs_flow_write_specs(struct verbs_flow_request *request, const struct verbs_flow_rule *rule,
			    const struct verbs_flow_match *match, struct ibv_counters *counters);

#endif
