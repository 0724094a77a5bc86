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
	struct verbs_flow_actions actions;
};

/* The parts of an application's request that a refusal can point at. */
struct verbs_flow_causes {
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *fate;    /* or else the end of the list */
	const struct rte_flow_action *rewrite; /* the first */
	const struct rte_flow_action *reformat;
};

/*
 * Between probe and close, all need the port's lock. Those that return an int return a negative
 * errno, and log only what they cannot undo, and what firmware says of a refusal.
 */
struct verbs_flow_engine {
	/* At close the engine has no rule left. */
	void (*close)(struct verbs_flow_context *context);

	/* For a rule within the engine's abilities: refuses one that cannot stand beside the
	 * others. */
	int (*validate)(struct verbs_flow_context *context, const struct verbs_flow_rule *rule,
			const struct verbs_flow_causes *causes, struct rte_flow_error *error);
	/* Takes a valid rule. What it points to must outlive the handle. A started engine installs
	 * it. */
	int (*create)(struct verbs_flow_context *context, const struct verbs_flow_rule *rule,
		      struct verbs_flow_handle **handle);
	/* Takes a rule out of the device, or on failure a part of it. restore() undoes both. */
	int (*withdraw)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	void (*restore)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	/* Unless the rule was withdrawn first, the device may refuse, and keep a *leftover*. */
	void (*destroy)(struct verbs_flow_context *context, struct verbs_flow_handle *handle);
	/* Tries again to remove the leftovers. Every change starts with this, and fails with it. */
	int (*clear)(struct verbs_flow_context *context);

	/* Installs every rule, once each Rx queue has its object. stop() also undoes a failure. */
	int (*start)(struct verbs_flow_context *context);
	/* It stops in any case. An error says that some rule's latest counts are lost. */
	int (*stop)(struct verbs_flow_context *context);

	/*
	 * An Rx queue has a new object in place of `old`, which receives no more. Leads some of the
	 * rules there, and returns -EINPROGRESS if more remain. No other queue loses a frame.
	 */
	int (*redirect)(struct verbs_flow_context *context, const struct verbs_queue_obj *old);
	/*
	 * This description, the port's or an indirect action's, has changed. All follow, or none.
	 */
	int (*update_rss)(struct verbs_flow_context *context, const struct verbs_rss_desc *rss);
};

#endif
