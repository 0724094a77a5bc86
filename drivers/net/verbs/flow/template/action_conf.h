/* SPDX-License-Identifier: BSD-3-Clause */

/* One action of a template. Its mask makes some members of its configuration constant. */

#ifndef VERBS_FLOW_TEMPLATE_ACTION_CONF_H
#define VERBS_FLOW_TEMPLATE_ACTION_CONF_H

#include <rte_flow.h>

/* The configurations that have several members. Any other is constant as a whole, or not at all. */
union verbs_action_conf {
	struct rte_flow_action_age age;
	struct rte_flow_action_modify_field modify_field;
	struct rte_flow_action_raw_decap raw_decap;
	struct rte_flow_action_raw_encap raw_encap;
	struct rte_flow_action_rss rss;
	struct rte_flow_action_set_meta set_meta;
	struct rte_flow_action_set_tag set_tag;
};

struct verbs_template_action {
	enum rte_flow_action_type type;
	const void *conf; /* the template's; NULL if the action or its mask had none */
	bool constant;	  /* a rule's configuration is not read */
	/* If it has several members: the size of the configuration, and its constant bytes. */
	size_t size;
	bool constant_bytes[sizeof(union verbs_action_conf)];

	/* The allocations behind `conf`: by rte_flow_conv(), and for what that leaves out. */
	struct rte_flow_action *copy;
	void *data;
	void *preserve;
};

/* `action` starts as zeros. It needs verbs_template_action_free() even after a failure. */
int verbs_template_action_init(struct verbs_template_action *action,
			       const struct rte_flow_action *given,
			       const struct rte_flow_action *mask, struct rte_flow_error *error);
void verbs_template_action_free(struct verbs_template_action *action);
/* The configuration of a rule that gives this one. It may be written to `room`. */
const void *verbs_template_action_conf(const struct verbs_template_action *action,
				       const void *given, union verbs_action_conf *room);

#endif
