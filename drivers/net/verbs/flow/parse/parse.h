/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns a request of rte_flow into the neutral rule, or says which part cannot be had. */

#ifndef VERBS_FLOW_PARSE_PARSE_H
#define VERBS_FLOW_PARSE_PARSE_H

#include <rte_flow.h>

#include "device/port.h"
#include "flow/engine.h"
#include "flow/features.h"

struct verbs_flow_request {
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *actions;
};

/* A rule with nothing made for it yet. Its actions point in here, or into indirect actions. */
struct verbs_flow_draft {
	struct verbs_flow_rule rule;
	struct verbs_flow_causes causes;
	bool counts;			       /* in a counter of its own */
	const struct rte_flow_action_age *age; /* of such a counter; it points into the request */
	struct verbs_rss_desc rss;
	struct verbs_rewrites rewrites;
	struct verbs_reformat reformat;
};

int verbs_flow_parse(const struct verbs_port *port, const struct verbs_engine_abilities *abilities,
		     const struct verbs_flow_request *request, struct verbs_flow_draft *draft,
		     struct rte_flow_error *error);

/* The configuration of an RSS action. `cause` is what a refusal points at. */
int verbs_flow_parse_rss(const struct verbs_port *port, const struct rte_flow_action_rss *conf,
			 struct verbs_rss_desc *rss, const struct rte_flow_action *cause,
			 struct rte_flow_error *error);

#endif
