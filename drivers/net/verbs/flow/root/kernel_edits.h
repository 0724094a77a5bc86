/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's objects for a rule's edits, which either installer takes. They need no DevX. */

#ifndef VERBS_FLOW_ROOT_KERNEL_EDITS_H
#define VERBS_FLOW_ROOT_KERNEL_EDITS_H

#include "device/port.h"
#include "flow/cache.h"
#include "flow/leftovers.h"
#include "flow/rule.h"

/* Each is NULL if the rule has no such edit. */
struct verbs_kernel_edits {
	struct ibv_flow_action **reformat;
	struct ibv_flow_action **rewrites;
};

struct verbs_kernel_edit_cache {
	const struct verbs_port *port;
	struct verbs_leftovers *leftovers;
	struct verbs_cache reformats;
	struct verbs_cache rewrites;
};

void verbs_kernel_edit_cache_init(struct verbs_kernel_edit_cache *cache,
				  const struct verbs_port *port, struct verbs_leftovers *leftovers);

/* For edits that are all NULL. The caller puts them, also after a failure. */
int verbs_kernel_edits_get(struct verbs_kernel_edit_cache *cache,
			   const struct verbs_flow_rule *rule, struct verbs_kernel_edits *edits);
void verbs_kernel_edits_put(const struct verbs_kernel_edits *edits);

#endif
