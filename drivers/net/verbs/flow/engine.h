/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A flow engine puts neutral rules into the device. It keeps each rule that it was given apart
 * from what it has installed for it, so a start, a recovery and a change of RSS are all a replay.
 */

#ifndef VERBS_FLOW_ENGINE_H
#define VERBS_FLOW_ENGINE_H

#include <rte_flow.h>

#include "flow/rule.h"
#include "queue/obj.h"

/* An engine's state for one port begins with this. */
struct verbs_flow_context {
	struct verbs_port *port;
};

/* An engine's record of one rule begins with this. */
struct verbs_flow_handle {
	const struct verbs_flow_rule *rule;
};

struct verbs_flow_counts {
	uint64_t packets;
	uint64_t bytes;
};

/*
 * Between probe and close, all need the port's lock. Those that return an int return a negative
 * errno, and log only what they cannot undo.
 */
struct verbs_flow_engine {
	/* NULL if there is no memory. At close the engine has no rule left. */
	struct verbs_flow_context *(*open)(struct verbs_port *port);
	void (*close)(struct verbs_flow_context *context);

	/* Refuses the rule's direction, group or priority. The rest need not be filled in yet. */
	int (*validate_attr)(const struct verbs_flow_rule *rule, const struct rte_flow_attr *cause,
			     struct rte_flow_error *error);
	/* Refuses a rule of rte_flow that cannot stand beside the others. */
	int (*validate)(struct verbs_flow_context *context, const struct verbs_flow_rule *rule,
			const struct rte_flow_item *cause, struct rte_flow_error *error);
	/* Takes a valid rule, which must outlive its handle. A started engine installs it. */
	int (*create)(struct verbs_flow_context *context, const struct verbs_flow_rule *rule,
		      struct verbs_flow_handle **handle);
	/* Takes a rule out of the device, or after a failure a part of it. restore() undoes both.
	 */
	int (*withdraw)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	void (*restore)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	/* Unless the rule was withdrawn first, the device may refuse, and keep a *leftover*. */
	void (*destroy)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	/* Tries again to remove the leftovers. Every change starts with this, and fails with it. */
	int (*clear)(struct verbs_flow_context *context);
	/* What a rule with a count action has counted since it was created. */
	int (*query)(const struct verbs_flow_handle *handle, struct verbs_flow_counts *counts);

	/* Installs every rule, once each Rx queue has its object. stop() also undoes a failure. */
	int (*start)(struct verbs_flow_context *context);
	/* It stops in any case. An error says that some rule's latest counts are lost. */
	int (*stop)(struct verbs_flow_context *context);

	/*
	 * An Rx queue has a new object in place of `old`, which receives no more. Leads some of the
	 * rules there, and returns -EINPROGRESS if more remain. No other queue loses a frame.
	 */
	int (*redirect)(struct verbs_flow_context *context, const struct verbs_queue_obj *old);
	/* This description, which filters point to, has changed. All of them follow, or none. */
	int (*update_rss)(struct verbs_flow_context *context, const struct verbs_rss_desc *rss);
};

#endif
