/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes a neutral match and its actions as the kernel's flow specs. */

#ifndef VERBS_FLOW_VERBS_SPECS_H
#define VERBS_FLOW_VERBS_SPECS_H

#include <infiniband/verbs.h>

#include "flow/root/kernel_flow.h"

/* Two Ethernet specs and two more for each level, a tunnel, a label, and four actions. */
#define VERBS_FLOW_MAX_SPECS 13

/* What ibv_create_flow() takes: the attributes, and right behind them the specs. */
struct verbs_ibv_request {
	struct ibv_flow_attr attr;
	uint8_t specs[VERBS_FLOW_MAX_SPECS * sizeof(struct ibv_flow_spec)];
};

/* The port is left to the caller. */
void verbs_flow_write_specs(struct verbs_ibv_request *request, const struct verbs_kernel_flow *flow,
			    struct ibv_counters *counters);

/* Whether the kernel takes as many specs as this variant of the rule needs. */
bool verbs_flow_fits_specs(const struct verbs_flow_rule *rule,
			   const struct verbs_flow_variant *variant);

#endif
