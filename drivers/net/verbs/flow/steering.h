/* SPDX-License-Identifier: BSD-3-Clause */

/* What decides which frames reach which queue of an Ethernet port. It needs the port's lock. */

#ifndef VERBS_FLOW_STEERING_H
#define VERBS_FLOW_STEERING_H

#include "flow/age.h"
#include "flow/cache.h"
#include "flow/engine.h"
#include "flow/features.h"
#include "flow/queue_rules.h"
#include "queue/link.h"

/* The state of link=eth begins with this. */
struct verbs_steering {
	const struct verbs_flow_engine *engine;
	struct verbs_flow_context *context;
	struct verbs_engine_abilities abilities;
	/*
	 * What steering=devx could do here, or else on any card, and why it cannot be had or NULL.
	 */
	struct verbs_engine_abilities devx_abilities;
	const char *devx_obstacle;
	bool started;
	bool warned_of_vlans;
	bool warned_of_meta;
	struct verbs_rss_desc rss; /* the port's own, to which its filters send */

	/* flow.c keeps these. */
	TAILQ_HEAD(, rte_flow) flows;
	struct verbs_cache copies; /* of the edits and RSS descriptions that its rules have */
	struct verbs_ageing ageing;

	void *indirect_actions; /* indirect.c keeps this tree */

	/* queue_rules.c keeps these. */
	struct verbs_queue_rules queue_rules[VERBS_MAX_QUEUES];
	uint32_t marking_jumps;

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

/*
 * Those that return an int log a failure. `raw_qp` is any that sends, and is only asked a question.
 */
int verbs_steering_open(struct verbs_port *port, struct ibv_qp *raw_qp,
			struct verbs_steering *steering);
void verbs_steering_close(struct verbs_port *port);

/* The operations of struct verbs_link. */
int verbs_steering_start(struct verbs_port *port);
int verbs_steering_stop(struct verbs_port *port);
int verbs_steering_redirect(struct verbs_port *port, const struct verbs_queue_obj *old);

/* Warns, once, if the host may keep the frames of a VLAN that the application asks for. */
void verbs_steering_note_vlan(const struct verbs_port *port);

/* Warns, once, if the application may expect meta in its mbufs. */
void verbs_steering_note_meta(const struct verbs_port *port);

/* Makes this the port's RSS, or else changes nothing. */
int verbs_steering_set_rss(struct verbs_port *port, const struct verbs_rss_desc *rss);

#endif
