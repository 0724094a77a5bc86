/* SPDX-License-Identifier: BSD-3-Clause */

#include <search.h>
#include <stdlib.h>

#include "device/destroy.h"
#include "device/log.h"
#include "flow/rss_expand.h"
#include "flow/verbs/engine.h"
#include "flow/verbs/hash_queue.h"
#include "flow/verbs/specs.h"

#define RTE_FLOW_PRIORITIES 3
#define KERNEL_PRIORITIES_PER_RULE 4
#define KERNEL_PRIORITY_OF_VLAN_DROPS 11
#define KERNEL_PRIORITY_OF_MAC_FILTERS 12

enum counter_index {
	COUNTER_PACKETS,
	COUNTER_BYTES,
	COUNTER_INDICES
};

/* What the kernel has for one rule: a flow for each variant. */
struct installation {
	unsigned int count;
	bool aside;
	struct ibv_flow *flows[VERBS_MAX_VARIANTS];
	struct verbs_hash_queue *hash_queues[VERBS_MAX_VARIANTS];
	struct ibv_counters *counters;
};

/* A match that a rule of rte_flow has taken at its priority. */
struct claim {
	struct verbs_flow_match match;
	uint32_t priority;
};

struct handle {
	struct verbs_flow_handle base;
	TAILQ_ENTRY(handle) entry;
	struct installation installed;
	struct installation successor;
	struct verbs_flow_counts past_counts; /* under earlier installations */
	unsigned int claim_count;
	struct claim claims[];
};

struct context {
	struct verbs_flow_context base;
	bool started;
	TAILQ_HEAD(, handle) handles;
	void *claims; /* a tree */
	struct verbs_hash_queues hash_queues;
};

static struct context *
context_of(struct verbs_flow_context *base)
{
	return container_of(base, struct context, base);
}

static struct verbs_flow_context *
open_engine(struct verbs_port *port)
{
	struct context *context = calloc(1, sizeof(*context));

	if (context == NULL)
		return NULL;
	context->base.port = port;
	context->hash_queues.port = port;
	TAILQ_INIT(&context->handles);
	return &context->base;
}

static void
close_engine(struct verbs_flow_context *base)
{
	free(context_of(base));
}

static int
validate_attr(const struct verbs_flow_rule *rule, const struct rte_flow_attr *cause,
	      struct rte_flow_error *error)
{
	if (rule->direction == VERBS_FLOW_TRANSFER)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER, cause,
					  "there are only ingress rules");
	if (rule->direction == VERBS_FLOW_EGRESS)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS, cause,
					  "there are only ingress rules");
	if (rule->group != 0)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_GROUP, cause,
					  "there is only group 0");
	if (rule->priority >= RTE_FLOW_PRIORITIES)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY, cause,
					  "the priorities are 0, 1 and 2");
	return 0;
}

static int
compare_claims(const void *one, const void *other)
{
	return memcmp(one, other, sizeof(struct claim));
}

/* Returns how many. The filters see to it themselves that none of their rules stands twice. */
static unsigned int
list_claims(const struct verbs_flow_rule *rule, struct claim claims[VERBS_MAX_VARIANTS])
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	unsigned int count;

	if (rule->origin != VERBS_FROM_RTE_FLOW)
		return 0;
	count = verbs_rss_expand(rule, variants);
	for (unsigned int i = 0; i < count; i++) {
		claims[i].match = variants[i].match;
		claims[i].priority = rule->priority;
	}
	return count;
}

static int
validate(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
	 const struct rte_flow_item *cause, struct rte_flow_error *error)
{
	struct claim claims[VERBS_MAX_VARIANTS];
	const unsigned int count = list_claims(rule, claims);

	for (unsigned int i = 0; i < count; i++) {
		if (tfind(&claims[i], &context_of(base)->claims, compare_claims) != NULL)
			return rte_flow_error_set(error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM, cause,
						  "a rule of this priority, or its RSS, already "
						  "takes these frames; use another priority");
	}
	return 0;
}

static int
create_counters(const struct verbs_port *port, struct ibv_counters **counters)
{
	struct ibv_counter_attach_attr packets = {
		.counter_desc = IBV_COUNTER_PACKETS,
		.index = COUNTER_PACKETS,
	};
	struct ibv_counter_attach_attr bytes = {
		.counter_desc = IBV_COUNTER_BYTES,
		.index = COUNTER_BYTES,
	};
	struct ibv_counters_init_attr attr = {0};
	int ret;

	*counters = ibv_create_counters(port->device->context, &attr);
	if (*counters == NULL)
		return verbs_errno();
	ret = ibv_attach_counters_point_flow(*counters, &packets, NULL);
	if (ret == 0)
		ret = ibv_attach_counters_point_flow(*counters, &bytes, NULL);
	return verbs_negative(ret);
}

/* Adds what an installation has counted. Counters can be read only while a flow uses them. */
static int
add_counts(const struct installation *installation, struct verbs_flow_counts *counts)
{
	uint64_t values[COUNTER_INDICES] = {0};
	int ret;

	if (installation->counters == NULL || installation->count == 0)
		return 0;
	ret = ibv_read_counters(installation->counters, values, RTE_DIM(values), 0);
	if (ret != 0)
		return verbs_negative(ret);
	counts->packets += values[COUNTER_PACKETS];
	counts->bytes += values[COUNTER_BYTES];
	return 0;
}

/* The widest variant goes first, so that no frame falls from a narrow one to it. */
static void
uninstall(struct context *context, struct handle *handle, struct installation *installation)
{
	add_counts(installation, &handle->past_counts);
	for (unsigned int i = installation->count; i-- > 0;) {
		verbs_destroy_flow(&installation->flows[i]);
		verbs_hash_queue_put(&context->hash_queues, installation->hash_queues[i]);
	}
	verbs_destroy_counters(&installation->counters);
	memset(installation, 0, sizeof(*installation));
}

static uint16_t
kernel_priority(const struct verbs_flow_rule *rule, const struct verbs_flow_variant *variant,
		bool aside)
{
	/* These name no queue, so they never have a successor. */
	if (rule->origin == VERBS_FROM_VLAN_FILTER)
		return KERNEL_PRIORITY_OF_VLAN_DROPS;
	if (rule->origin == VERBS_FROM_MAC_FILTER)
		return KERNEL_PRIORITY_OF_MAC_FILTERS + variant->level + aside;
	return rule->priority * KERNEL_PRIORITIES_PER_RULE + variant->level + aside;
}

static int
install_variant(struct context *context, const struct verbs_flow_rule *rule,
		const struct verbs_flow_variant *variant, struct installation *installation)
{
	struct verbs_hash_queue *hash_queue;
	struct verbs_flow_request request;
	struct ibv_flow *flow;
	int ret;

	ret = verbs_hash_queue_get(&context->hash_queues, verbs_flow_rss_of(rule),
				   variant->hash_fields,
				   rule->match.outer.tunnel != VERBS_NO_TUNNEL, &hash_queue);
	if (ret != 0)
		return ret;
	verbs_flow_write_specs(&request, rule, &variant->match, installation->counters);
	request.attr.priority = kernel_priority(rule, variant, installation->aside);
	request.attr.port = context->base.port->shared->location.port;
	flow = ibv_create_flow(verbs_hash_queue_qp(hash_queue), &request.attr);
	if (flow == NULL) {
		ret = verbs_errno();
		verbs_hash_queue_put(&context->hash_queues, hash_queue);
		return ret;
	}
	installation->flows[installation->count] = flow;
	installation->hash_queues[installation->count] = hash_queue;
	installation->count++;
	return 0;
}

static int
install(struct context *context, struct handle *handle, struct installation *installation)
{
	const struct verbs_flow_rule *rule = handle->base.rule;
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	const unsigned int count = verbs_rss_expand(rule, variants);
	int ret;

	if (verbs_flow_find_action(rule, VERBS_ACTION_COUNT) != NULL) {
		ret = create_counters(context->base.port, &installation->counters);
		if (ret != 0)
			goto uninstall;
	}
	for (unsigned int i = 0; i < count; i++) {
		ret = install_variant(context, rule, &variants[i], installation);
		if (ret != 0)
			goto uninstall;
	}
	return 0;

uninstall:
	uninstall(context, handle, installation);
	return ret;
}

static void
destroy(struct verbs_flow_context *base, struct verbs_flow_handle *handle_base)
{
	struct handle *handle = container_of(handle_base, struct handle, base);
	struct context *context = context_of(base);

	uninstall(context, handle, &handle->installed);
	for (unsigned int i = 0; i < handle->claim_count; i++)
		tdelete(&handle->claims[i], &context->claims, compare_claims);
	TAILQ_REMOVE(&context->handles, handle, entry);
	free(handle);
}

static int
take_claims(struct context *context, struct handle *handle, const struct claim *claims,
	    unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		handle->claims[i] = claims[i];
		if (tsearch(&handle->claims[i], &context->claims, compare_claims) == NULL)
			return -ENOMEM;
		handle->claim_count++;
	}
	return 0;
}

static int
create(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
       struct verbs_flow_handle **created)
{
	struct context *context = context_of(base);
	struct claim claims[VERBS_MAX_VARIANTS];
	const unsigned int claim_count = list_claims(rule, claims);
	struct handle *handle = calloc(1, sizeof(*handle) + claim_count * sizeof(claims[0]));
	int ret;

	if (handle == NULL)
		return -ENOMEM;
	handle->base.rule = rule;
	TAILQ_INSERT_TAIL(&context->handles, handle, entry);
	ret = take_claims(context, handle, claims, claim_count);
	if (ret == 0 && context->started)
		ret = install(context, handle, &handle->installed);
	if (ret != 0) {
		destroy(base, &handle->base);
		return ret;
	}
	*created = &handle->base;
	return 0;
}

static int
query(const struct verbs_flow_handle *base, struct verbs_flow_counts *counts)
{
	const struct handle *handle = container_of(base, const struct handle, base);

	*counts = handle->past_counts;
	return add_counts(&handle->installed, counts);
}

static int
start(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct handle *handle;

	context->started = true;
	TAILQ_FOREACH(handle, &context->handles, entry) {
		int ret = install(context, handle, &handle->installed);

		if (ret != 0)
			return ret;
	}
	return 0;
}

static void
stop(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct handle *handle;

	context->started = false;
	TAILQ_FOREACH(handle, &context->handles, entry)
		uninstall(context, handle, &handle->installed);
}

/* Whether a rule is one of those that are to be installed afresh. */
typedef bool rule_chooser(const struct handle *handle, const void *argument);

static int
install_successors(struct context *context, rule_chooser *is_chosen, const void *argument)
{
	struct handle *handle;

	TAILQ_FOREACH(handle, &context->handles, entry) {
		int ret;

		if (!is_chosen(handle, argument))
			continue;
		handle->successor.aside = !handle->installed.aside;
		ret = install(context, handle, &handle->successor);
		if (ret != 0)
			return ret;
	}
	return 0;
}

/* Either all of the chosen rules change, or none. */
static int
reinstall(struct context *context, rule_chooser *is_chosen, const void *argument)
{
	const int ret = install_successors(context, is_chosen, argument);
	struct handle *handle;

	TAILQ_FOREACH(handle, &context->handles, entry) {
		if (handle->successor.count == 0)
			continue;
		if (ret == 0)
			RTE_SWAP(handle->installed, handle->successor);
		uninstall(context, handle, &handle->successor);
	}
	return ret;
}

static bool
sends_to_obj(const struct handle *handle, const void *obj)
{
	for (unsigned int i = 0; i < handle->installed.count; i++) {
		if (verbs_hash_queue_feeds(handle->installed.hash_queues[i], obj))
			return true;
	}
	return false;
}

static bool
stands_aside(const struct handle *handle, const void *argument __rte_unused)
{
	return handle->base.rule->origin == VERBS_FROM_RTE_FLOW && handle->installed.aside;
}

static bool
uses_rss(const struct handle *handle, const void *rss)
{
	return handle->installed.count != 0 && verbs_flow_rss_of(handle->base.rule) == rss;
}

static int
redirect(struct verbs_flow_context *base, const struct verbs_queue_obj *old)
{
	int ret = reinstall(context_of(base), sends_to_obj, old);

	if (ret != 0)
		return ret;
	/* Back from aside, where their order among rules differs; if that fails they still work. */
	reinstall(context_of(base), stands_aside, NULL);
	return 0;
}

static int
update_rss(struct verbs_flow_context *base, const struct verbs_rss_desc *rss)
{
	return reinstall(context_of(base), uses_rss, rss);
}

const struct verbs_flow_engine verbs_ibv_flow_engine = {
	.open = open_engine,
	.close = close_engine,
	.validate_attr = validate_attr,
	.validate = validate,
	.create = create,
	.destroy = destroy,
	.query = query,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.update_rss = update_rss,
};
