/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "flow/verbs/engine.h"
#include "flow/verbs/kernel_flow.h"
#include "flow/verbs/ranks.h"

#define KERNEL_PRIORITY_OF_VLAN_DROPS VERBS_RANKS
#define KERNEL_PRIORITY_OF_MAC_FILTERS (KERNEL_PRIORITY_OF_VLAN_DROPS + 1)

/* A redirection pauses once it has made this many kernel flows, since a burst may be waiting. */
#define FLOWS_PER_REDIRECT 64
#define LAST_READ_TRIES 3

/* What the kernel has for one rule: a flow for each variant, narrowest first, or NULL. */
struct installation {
	struct verbs_kernel_flow *flows[VERBS_MAX_VARIANTS];
};

struct handle {
	struct verbs_flow_handle base;
	TAILQ_ENTRY(handle) entry;
	struct installation installed;
	struct verbs_flow_counter *counter;
	struct verbs_flow_counts past_counts; /* before the last stop */

	/* Only for a MAC filter. */
	struct installation successor;
	bool aside;

	/* Only for a rule of rte_flow. */
	struct verbs_ranked_rule ranked;
	struct verbs_ranked_variant ranked_variants[];
};

struct context {
	struct verbs_flow_context base;
	bool started;
	TAILQ_HEAD(, handle) handles[VERBS_FLOW_ORIGINS];
	struct verbs_ranks ranks;
	struct verbs_kernel_flows flows;
	unsigned int flows_made; /* in this call of redirect() */
};

static struct context *
context_of(struct verbs_flow_context *base)
{
	return container_of(base, struct context, base);
}

static struct handle *
handle_of(struct verbs_flow_handle *base)
{
	return container_of(base, struct handle, base);
}

static int
make_flow(struct context *context, const struct verbs_kernel_flow *model,
	  struct verbs_kernel_flow **flow)
{
	context->flows_made++;
	return verbs_kernel_flow_create(&context->flows, model, flow);
}

/* Makes a flow like this one at that priority, and then destroys this one. */
static int
replace_flow(struct context *context, struct verbs_kernel_flow **flow, uint16_t priority)
{
	struct verbs_kernel_flow *old = *flow;
	struct verbs_kernel_flow model = *old;
	int ret;

	model.priority = priority;
	ret = make_flow(context, &model, flow);
	if (ret != 0)
		return ret;
	return verbs_kernel_flow_destroy(&context->flows, old);
}

static int
move_variant(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant)
{
	struct handle *handle = container_of(variant->rule, struct handle, ranked);
	struct verbs_kernel_flow **flow =
		&handle->installed.flows[variant - handle->ranked_variants];
	int ret;

	if (*flow == NULL) {
		variant->rank = variant->planned_rank;
		return 0;
	}
	ret = replace_flow(container_of(ranks, struct context, ranks), flow, variant->planned_rank);
	variant->rank = (*flow)->priority;
	return ret;
}

static struct verbs_flow_context *
open_engine(struct verbs_port *port)
{
	struct context *context = calloc(1, sizeof(*context));

	if (context == NULL)
		return NULL;
	context->base.port = port;
	context->flows.hash_queues.port = port;
	context->ranks.move = move_variant;
	for (size_t origin = 0; origin < VERBS_FLOW_ORIGINS; origin++)
		TAILQ_INIT(&context->handles[origin]);
	return &context->base;
}

static void
close_engine(struct verbs_flow_context *base)
{
	verbs_kernel_flows_forget(&context_of(base)->flows);
	free(context_of(base));
}

static int
clear(struct verbs_flow_context *base)
{
	return verbs_kernel_flows_clear(&context_of(base)->flows);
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
	if (rule->priority >= VERBS_FLOW_PRIORITIES)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY, cause,
					  "the priorities are 0, 1 and 2");
	return 0;
}

static int
validate(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
	 const struct rte_flow_item *cause, struct rte_flow_error *error)
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	const unsigned int count = verbs_rss_expand(rule, variants);
	struct verbs_ranked_variant room[VERBS_MAX_VARIANTS];
	struct verbs_ranked_rule ranked;
	int ret;

	verbs_ranked_rule_init(&ranked, rule, variants, count, room);
	ret = verbs_ranks_check(&context_of(base)->ranks, &ranked);
	if (ret == -EEXIST)
		return rte_flow_error_set(
			error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM, cause,
			"a rule of this priority, or its RSS, already takes these "
			"frames, and neither is narrower; use another priority");
	if (ret != 0)
		return rte_flow_error_set(
			error, ENOSPC, RTE_FLOW_ERROR_TYPE_ITEM, cause,
			"the kernel can keep only 10 ranks of rules in order, and "
			"each priority, each narrower rule and each layer of RSS "
			"takes one; nest fewer rules, or hash fewer types");
	return 0;
}

static int
install_variant(struct context *context, struct handle *handle,
		const struct verbs_flow_variant *variant, uint16_t priority,
		struct verbs_kernel_flow **flow)
{
	struct verbs_kernel_flow model = {
		.handle = &handle->base,
		.variant = *variant,
		.priority = priority,
	};

	if (handle->counter == NULL &&
	    verbs_flow_find_action(handle->base.rule, VERBS_ACTION_COUNT) != NULL) {
		int ret = verbs_flow_counter_create(&context->flows, &handle->counter);

		if (ret != 0)
			return ret;
	}
	model.counter = handle->counter;
	return make_flow(context, &model, flow);
}

static uint16_t
kernel_priority(const struct handle *handle, const struct verbs_flow_variant *variants,
		unsigned int index, bool aside)
{
	const enum verbs_flow_origin origin = handle->base.rule->origin;

	/* These name no queue, so they never have a successor. */
	if (origin == VERBS_FROM_VLAN_FILTER)
		return KERNEL_PRIORITY_OF_VLAN_DROPS;
	if (origin == VERBS_FROM_MAC_FILTER)
		return KERNEL_PRIORITY_OF_MAC_FILTERS + variants[index].level + aside;
	return handle->ranked_variants[index].rank;
}

/* The caller uninstalls what a failure leaves. */
static int
install(struct context *context, struct handle *handle, struct installation *installation,
	bool aside)
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	const unsigned int count = verbs_rss_expand(handle->base.rule, variants);

	for (unsigned int i = 0; i < count; i++) {
		int ret = install_variant(context, handle, &variants[i],
					  kernel_priority(handle, variants, i, aside),
					  &installation->flows[i]);

		if (ret != 0)
			return ret;
	}
	return 0;
}

/* Here and in withdraw() the widest variant goes first, so that no frame falls to it. */
static void
uninstall(struct context *context, struct installation *installation)
{
	for (unsigned int i = VERBS_MAX_VARIANTS; i-- > 0;) {
		if (installation->flows[i] != NULL)
			verbs_kernel_flow_destroy(&context->flows, installation->flows[i]);
		installation->flows[i] = NULL;
	}
}

static int
withdraw(struct verbs_flow_context *base, struct verbs_flow_handle *handle)
{
	struct verbs_kernel_flow **flows = handle_of(handle)->installed.flows;
	int ret = clear(base);

	for (unsigned int i = VERBS_MAX_VARIANTS; i-- > 0 && ret == 0;) {
		if (flows[i] != NULL)
			ret = verbs_kernel_flow_withdraw(flows[i]);
	}
	return ret;
}

/* No variant goes back without the narrower ones, whose frames it would take. */
static void
restore(struct verbs_flow_context *base, struct verbs_flow_handle *handle)
{
	struct verbs_kernel_flow **flows = handle_of(handle)->installed.flows;

	for (unsigned int i = 0; i < VERBS_MAX_VARIANTS && flows[i] != NULL; i++) {
		if (verbs_kernel_flow_restore(&context_of(base)->flows, flows[i]) != 0)
			break;
	}
}

static void
destroy(struct verbs_flow_context *base, struct verbs_flow_handle *handle_base)
{
	const enum verbs_flow_origin origin = handle_base->rule->origin;
	struct handle *handle = handle_of(handle_base);
	struct context *context = context_of(base);

	uninstall(context, &handle->installed);
	verbs_flow_counter_put(&context->flows, handle->counter);
	if (origin == VERBS_FROM_RTE_FLOW)
		verbs_ranks_remove(&context->ranks, &handle->ranked);
	TAILQ_REMOVE(&context->handles[origin], handle, entry);
	free(handle);
}

/* The filters have priorities of their own, and see to it that none of their rules stands twice. */
static int
add_handle(struct context *context, const struct verbs_flow_rule *rule, struct handle **added)
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	unsigned int ranked_count = 0;
	struct handle *handle;

	if (rule->origin == VERBS_FROM_RTE_FLOW)
		ranked_count = verbs_rss_expand(rule, variants);
	handle = calloc(1, sizeof(*handle) + ranked_count * sizeof(handle->ranked_variants[0]));
	if (handle == NULL)
		return -ENOMEM;
	handle->base.rule = rule;
	if (rule->origin == VERBS_FROM_RTE_FLOW) {
		int ret;

		verbs_ranked_rule_init(&handle->ranked, rule, variants, ranked_count,
				       handle->ranked_variants);
		ret = verbs_ranks_add(&context->ranks, &handle->ranked);
		if (ret != 0) {
			free(handle);
			return ret;
		}
	}
	TAILQ_INSERT_TAIL(&context->handles[rule->origin], handle, entry);
	*added = handle;
	return 0;
}

static int
create(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
       struct verbs_flow_handle **created)
{
	struct context *context = context_of(base);
	struct handle *handle;
	int ret;

	ret = clear(base);
	if (ret != 0)
		return ret;
	ret = add_handle(context, rule, &handle);
	if (ret != 0)
		return ret;
	if (context->started)
		ret = install(context, handle, &handle->installed, false);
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
	if (handle->counter == NULL)
		return 0;
	return verbs_flow_counter_add_to(handle->counter, counts);
}

static int
install_ranked(struct context *context, const struct verbs_ranked_variant *variant)
{
	struct handle *handle = container_of(variant->rule, struct handle, ranked);
	const size_t index = variant - handle->ranked_variants;
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];

	verbs_rss_expand(handle->base.rule, variants);
	return install_variant(context, handle, &variants[index], variant->rank,
			       &handle->installed.flows[index]);
}

/* By rank, so that no rule takes another's frames for a moment. There are no filters yet. */
static int
start(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);

	context->started = true;
	for (unsigned int priority = 0; priority < VERBS_FLOW_PRIORITIES; priority++) {
		for (unsigned int rank = 0; rank < VERBS_RANKS; rank++) {
			const struct verbs_ranked_variant *variant;

			LIST_FOREACH(variant, &context->ranks.at[priority][rank], entry) {
				int ret = install_ranked(context, variant);

				if (ret != 0)
					return ret;
			}
		}
	}
	return 0;
}

/* It is the last chance to read them. */
static int
keep_counts(struct handle *handle)
{
	int ret = 0;

	if (handle->counter == NULL || handle->installed.flows[0] == NULL)
		return 0;
	for (int i = 0; i < LAST_READ_TRIES; i++) {
		ret = verbs_flow_counter_add_to(handle->counter, &handle->past_counts);
		if (ret == 0)
			break;
	}
	return ret;
}

static int
stop(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct handle *handle;
	int result = 0;

	context->started = false;
	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_RTE_FLOW], entry) {
		const int ret = keep_counts(handle);

		if (ret != 0)
			result = ret;
		uninstall(context, &handle->installed);
		verbs_flow_counter_put(&context->flows, handle->counter);
		handle->counter = NULL;
	}
	return result;
}

/* Whether a MAC filter is one of those that are to be installed afresh. */
typedef bool filter_chooser(const struct handle *handle, const void *argument);

/* Leaves the chosen filters withdrawn, and their successors in force. */
static int
hand_over(struct context *context, filter_chooser *is_chosen, const void *argument)
{
	struct handle *handle;
	int ret;

	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_MAC_FILTER], entry) {
		if (!is_chosen(handle, argument))
			continue;
		ret = install(context, handle, &handle->successor, !handle->aside);
		if (ret != 0)
			return ret;
	}
	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_MAC_FILTER], entry) {
		if (!is_chosen(handle, argument))
			continue;
		ret = withdraw(&context->base, &handle->base);
		if (ret != 0)
			return ret;
	}
	return 0;
}

/* Either all of the chosen filters change, or none. */
static int
replace_filters(struct context *context, filter_chooser *is_chosen, const void *argument)
{
	struct handle *handle;
	int ret = clear(&context->base);

	if (ret != 0)
		return ret;
	ret = hand_over(context, is_chosen, argument);
	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_MAC_FILTER], entry) {
		if (!is_chosen(handle, argument))
			continue;
		if (ret == 0) {
			RTE_SWAP(handle->installed, handle->successor);
			handle->aside = !handle->aside;
		} else {
			restore(&context->base, &handle->base);
		}
		uninstall(context, &handle->successor);
	}
	return ret;
}

static bool
stands_aside(const struct handle *handle, const void *argument __rte_unused)
{
	return handle->aside;
}

static int
reinstall_filters(struct context *context, filter_chooser *is_chosen, const void *argument)
{
	int ret = replace_filters(context, is_chosen, argument);

	if (ret != 0)
		return ret;
	/*
	 * Back from aside, so that the next successor is behind them, and takes no frame unless it
	 * comes into force. If that fails they still work.
	 */
	replace_filters(context, stands_aside, NULL);
	return 0;
}

static bool
is_same(const struct handle *handle, const void *other)
{
	return handle == other;
}

static int
redirect_flow(struct context *context, struct verbs_kernel_flow *flow)
{
	struct handle *handle = handle_of(flow->handle);
	size_t index = 0;

	if (handle->base.rule->origin != VERBS_FROM_RTE_FLOW)
		return reinstall_filters(context, is_same, handle);
	while (handle->installed.flows[index] != flow)
		index++;
	if (verbs_hash_queue_spreads(flow->user.hash_queue) || handle->counter != NULL)
		return verbs_ranks_step_aside(&context->ranks, &handle->ranked_variants[index]);
	/* The two may share a priority: the copy for the old object is dropped, and not counted. */
	return replace_flow(context, &handle->installed.flows[index], flow->priority);
}

static int
redirect(struct verbs_flow_context *base, const struct verbs_queue_obj *old)
{
	struct context *context = context_of(base);

	context->flows_made = 0;
	for (;;) {
		struct verbs_hash_queue_user *user;
		int ret = clear(base);

		if (ret != 0)
			return ret;
		user = verbs_hash_queues_find_user(&context->flows.hash_queues, old);
		if (user == NULL)
			return 0;
		if (context->flows_made >= FLOWS_PER_REDIRECT)
			return -EINPROGRESS;
		ret = redirect_flow(context, container_of(user, struct verbs_kernel_flow, user));
		if (ret != 0)
			return ret;
	}
}

static bool
uses_rss(const struct handle *handle, const void *rss)
{
	return verbs_flow_rss_of(handle->base.rule) == rss;
}

static int
update_rss(struct verbs_flow_context *base, const struct verbs_rss_desc *rss)
{
	if (!context_of(base)->started)
		return 0;
	return reinstall_filters(context_of(base), uses_rss, rss);
}

const struct verbs_flow_engine verbs_ibv_flow_engine = {
	.open = open_engine,
	.close = close_engine,
	.validate_attr = validate_attr,
	.validate = validate,
	.create = create,
	.withdraw = withdraw,
	.restore = restore,
	.destroy = destroy,
	.clear = clear,
	.query = query,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.update_rss = update_rss,
};
