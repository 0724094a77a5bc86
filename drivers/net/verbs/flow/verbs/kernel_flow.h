/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A kernel flow is what ibv_create_flow() makes for one variant of a rule. This keeps with it what
 * it needs, and keeps track of those that the kernel would not destroy, the *leftovers*.
 *
 * Those that return an int return a negative errno. They log only what cannot be undone.
 */

#ifndef VERBS_FLOW_VERBS_KERNEL_FLOW_H
#define VERBS_FLOW_VERBS_KERNEL_FLOW_H

#include "flow/engine.h"
#include "flow/rss_expand.h"
#include "flow/verbs/hash_queue.h"

/* What all the flows of one rule count in. */
struct verbs_flow_counter;

struct verbs_kernel_flow {
	struct verbs_hash_queue_user user;
	LIST_ENTRY(verbs_kernel_flow) leftover_entry;
	struct ibv_flow *flow; /* NULL while it is out of the device */
	struct verbs_flow_counter *counter;
	struct verbs_flow_handle *handle; /* NULL for a leftover */
	struct verbs_flow_variant variant;
	uint16_t priority; /* the kernel's */
};

struct verbs_kernel_flows {
	struct verbs_hash_queues hash_queues;
	LIST_HEAD(, verbs_kernel_flow) leftovers;
	SLIST_HEAD(, verbs_flow_counter) refused_counters;
};

int verbs_flow_counter_create(struct verbs_kernel_flows *all, struct verbs_flow_counter **created);
/* It goes when no flow has it any more. NULL is allowed. */
void verbs_flow_counter_put(struct verbs_kernel_flows *all, struct verbs_flow_counter *counter);
/* Adds what it has counted. That can be read only while one of its flows is in the device. */
int verbs_flow_counter_add_to(const struct verbs_flow_counter *counter,
			      struct verbs_flow_counts *counts);

/*
 * Makes one with the counter, handle, variant and priority of `model`, and puts it into the device.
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
