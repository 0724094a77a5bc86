/* SPDX-License-Identifier: BSD-3-Clause */

/* What a port has for the template API, from rte_flow_configure() until it closes. */

#ifndef VERBS_FLOW_TEMPLATE_STATE_H
#define VERBS_FLOW_TEMPLATE_STATE_H

#include "device/compat.h"
#include "flow/steering.h"
#include "flow/template/rule_map.h"

/* Items or actions in one template, with its END. A rule is merged in arrays of this length. */
#define VERBS_TEMPLATE_LENGTH 64

#define VERBS_NO_AGEING_BY_QUEUE                                                                   \
	"aged rules are not listed by flow queue; configure one flow queue, or leave "             \
	"RTE_FLOW_PORT_FLAG_STRICT_QUEUE out"

struct verbs_templates {
	/* Where ethdev has a fast path for flow queues: our operations, and the earlier ones. */
	verbs_flow_fast_ops_t fast_ops;
	const verbs_flow_fast_ops_t *default_fast_ops;

	/* Only rte_flow_configure() changes these. A flow queue belongs to one thread. */
	struct verbs_flow_queue *queues;
	uint16_t queue_count;
	bool strict_queues;

	/* It guards the rest, and the counts in templates and tables. Take it before the port's. */
	pthread_mutex_t lock;
	LIST_HEAD(, rte_flow_pattern_template) patterns;
	LIST_HEAD(, rte_flow_actions_template) actions;
	LIST_HEAD(, rte_flow_template_table) tables;
	struct verbs_rule_map rules;
};

/* What both kinds of template have. */
struct verbs_template {
	const struct verbs_templates *owner;
	uint32_t tables; /* that use it */
	bool ingress;
	bool egress;
	bool transfer;
};

/* NULL before rte_flow_configure(). ethdev lets no template or table be made until then. */
static inline struct verbs_templates *
verbs_templates_of(struct rte_eth_dev *dev)
{
	return verbs_steering_of(verbs_port_of(dev))->templates;
}

/* Refuses a call for a cause that is no item or action, and returns the negative errno. */
static inline int
verbs_template_refuse(struct rte_flow_error *error, int code, const char *why)
{
	rte_flow_error_set(error, code, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL, why);
	return -code;
}

static inline int
verbs_template_no_memory(struct rte_flow_error *error)
{
	return verbs_template_refuse(error, ENOMEM, "out of memory");
}

static inline bool
verbs_is_zero(const void *memory, size_t size)
{
	const uint8_t *bytes = memory;

	for (size_t i = 0; i < size; i++) {
		if (bytes[i] != 0)
			return false;
	}
	return true;
}

/* state.c. Each returns zero, or else refuses the call. */
int verbs_template_check_direction(const struct verbs_template *template,
				   struct rte_flow_error *error);
int verbs_template_check_owner(const struct verbs_templates *templates,
			       const struct verbs_templates *owner, struct rte_flow_error *error);
int verbs_template_check_unused(const struct verbs_template *template,
				struct rte_flow_error *error);

#endif
