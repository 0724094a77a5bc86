/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A kernel flow is what the kernel makes for one variant of a rule. This keeps with it what it
 * needs, and keeps track of those that the kernel would not destroy, the *leftovers*.
 *
 * Those that return an int return a negative errno. They log only what cannot be undone.
 */

#ifndef VERBS_FLOW_ROOT_KERNEL_FLOW_H
#define VERBS_FLOW_ROOT_KERNEL_FLOW_H

#include "flow/root/kernel_edits.h"
#include "flow/rss_expand.h"

struct verbs_kernel_flow {
	LIST_ENTRY(verbs_kernel_flow) leftover_entry;
	struct verbs_installer *installer;
	const struct verbs_flow_rule *rule; /* NULL for a leftover */
	struct verbs_flow_variant variant;
	uint16_t priority; /* the kernel's */

	struct ibv_flow *flow; /* NULL while it is out of the device */
	struct verbs_flow_counter *counter;
	struct verbs_kernel_edits edits;
	bool edits_elsewhere; /* its installer sees to them */
	uint64_t parts[];     /* the installer's */
};

struct verbs_kernel_flows {
	struct verbs_kernel_edit_cache edits;
	LIST_HEAD(, verbs_kernel_flow) leftovers;
};

/*
 * Makes one with the installer, rule, variant and priority of `model`, and puts it into the device.
 * It sends to the objects that the queues have now.
 */
int verbs_kernel_flow_create(struct verbs_kernel_flows *all, const struct verbs_kernel_flow *model,
			     struct verbs_kernel_flow **created);
/* If the kernel refuses, it becomes a leftover. */
int verbs_kernel_flow_destroy(struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow);

/* These take it out of the device and put it back, unless that is so already. */
int verbs_kernel_flow_withdraw(struct verbs_kernel_flow *flow);
int verbs_kernel_flow_restore(const struct verbs_kernel_flows *all, struct verbs_kernel_flow *flow);

/* Tries again to destroy the leftovers. While one stands, a new flow might get its match. */
int verbs_kernel_flows_clear(struct verbs_kernel_flows *all);
/* Frees what is kept of them; they go with the device's context. */
void verbs_kernel_flows_forget(struct verbs_kernel_flows *all);

#endif
