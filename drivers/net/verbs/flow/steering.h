/* SPDX-License-Identifier: BSD-3-Clause */

/* What decides which frames reach which queue of an Ethernet port. It needs the port's lock. */

#ifndef VERBS_FLOW_STEERING_H
#define VERBS_FLOW_STEERING_H

#include "flow/engine.h"
#include "queue/link.h"

/* How many of rte_flow's rules send to one Rx queue. */
struct verbs_queue_rules {
	uint32_t marking;
	uint32_t by_tunnel[VERBS_TUNNEL_KINDS];
};

/* The state of link=eth begins with this. */
struct verbs_steering {
	const struct verbs_flow_engine *engine;
	struct verbs_flow_context *context;
	bool started;
	bool warned_of_vlans;
	struct verbs_rss_desc rss; /* the port's own, to which its filters send */

	/* flow.c keeps these. */
	TAILQ_HEAD(, rte_flow) flows;
	struct verbs_queue_rules queue_rules[VERBS_MAX_QUEUES];

	/* filters.c keeps these. */
	struct verbs_filters filters;
	TAILQ_HEAD(, verbs_filter_rule) filter_rules;
	void *filter_tree; /* the same rules, by their match */
	int memberships;   /* see memberships.h */

	struct verbs_templates *templates; /* see template/state.h */
};

static inline struct verbs_steering *
verbs_steering_of(const struct verbs_port *port)
{
	return port->link_state;
}

/* Those that return an int log a failure. */
int verbs_steering_open(struct verbs_port *port, struct verbs_steering *steering);
void verbs_steering_close(struct verbs_port *port);

/* The operations of struct verbs_link. */
int verbs_steering_start(struct verbs_port *port);
int verbs_steering_stop(struct verbs_port *port);
int verbs_steering_redirect(struct verbs_port *port, const struct verbs_queue_obj *old);

/* Warns, once, if the host may keep the frames of a VLAN that the application asks for. */
void verbs_steering_note_vlan(const struct verbs_port *port);

/* Makes this the port's RSS, or else changes nothing. Its list of queues must stay in place. */
int verbs_steering_set_rss(struct verbs_port *port, const struct verbs_rss_desc *rss);

#endif
