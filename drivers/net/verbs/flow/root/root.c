/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <netinet/in.h>

#include "device/log.h"
#include "flow/root/root.h"
#include "flow/verbs/installer.h"
#include "flow/verbs/specs.h"

/* A redirection pauses once it has made this many kernel flows, since a burst may be waiting. */
#define FLOWS_PER_REDIRECT 64

/* What the kernel has for one rule: a flow for each variant, narrowest first, or NULL. */
struct installation {
	struct verbs_kernel_flow *flows[VERBS_MAX_VARIANTS];
};

struct handle {
	struct verbs_flow_handle base;
	TAILQ_ENTRY(handle) entry;
	struct verbs_flow_rule rule;
	struct installation installed;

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
	struct verbs_ranks ranks[VERBS_FLOW_DIRECTIONS];
	struct verbs_kernel_flows flows;
	struct verbs_ibv_installer verbs;
	struct verbs_installer *matchers; /* NULL with steering=verbs */
	struct verbs_leftovers leftovers; /* other than flows */
	unsigned int flows_made;	  /* in this call of redirect() */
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

static struct verbs_kernel_flow **
flow_of(const struct verbs_ranked_variant *variant)
{
	struct handle *handle = container_of(variant->rule, struct handle, ranked);

	return &handle->installed.flows[variant - handle->ranked_variants];
}

static int
move_variant(struct verbs_ranks *ranks, struct verbs_ranked_variant *variant)
{
	struct verbs_kernel_flow **flow = flow_of(variant);
	int ret;

	if (*flow == NULL) {
		variant->rank = variant->planned_rank;
		return 0;
	}
	ret = replace_flow(ranks->owner, flow, variant->planned_rank);
	variant->rank = (*flow)->priority;
	return ret;
}

struct verbs_flow_context *
verbs_root_open(struct verbs_port *port, struct verbs_installer *matchers)
{
	struct context *context = calloc(1, sizeof(*context));

	if (context == NULL)
		return NULL;
	context->base.port = port;
	context->matchers = matchers;
	verbs_leftovers_init(&context->leftovers, port->name);
	verbs_kernel_edit_cache_init(&context->flows.edits, port, &context->leftovers);
	verbs_ibv_installer_init(&context->verbs, port, &context->leftovers);
	for (size_t direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++) {
		context->ranks[direction].move = move_variant;
		context->ranks[direction].owner = context;
	}
	for (size_t origin = 0; origin < VERBS_FLOW_ORIGINS; origin++)
		TAILQ_INIT(&context->handles[origin]);
	return &context->base;
}

struct verbs_hash_queues *
verbs_root_hash_queues(struct verbs_flow_context *base)
{
	return &context_of(base)->verbs.hash_queues;
}

static void
close_engine(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);

	verbs_kernel_flows_forget(&context->flows);
	verbs_hash_queues_forget(&context->verbs.hash_queues);
	verbs_leftovers_forget(&context->leftovers);
	free(context);
}

/* Only a flow takes frames, so no change has to wait for the other leftovers. */
static int
clear(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	const int ret = verbs_kernel_flows_clear(&context->flows);

	if (ret != 0)
		return ret;
	verbs_hash_queues_clear(&context->verbs.hash_queues);
	verbs_leftovers_clear(&context->leftovers);
	return 0;
}

static bool
ends_like_multicast(const struct verbs_flow_layer *layer, const struct verbs_flow_fields *fields)
{
	const size_t last_word =
		layer->l3 == VERBS_IPV4 ? 0 : sizeof(fields->dst_ip) - sizeof(rte_be32_t);

	return IN_MULTICAST((uint32_t)fields->dst_ip[last_word] << 24);
}

/* The kernel puts the same question to a matcher's mask as to the value (hw/mlx5/fs.c). */
bool
verbs_root_demotes(const struct verbs_flow_match *match)
{
	const struct verbs_flow_layer *layer = &match->outer;

	return rte_is_multicast_ether_addr(&layer->value.dst_mac) ||
	       (ends_like_multicast(layer, &layer->value) &&
		ends_like_multicast(layer, &layer->mask));
}

static struct verbs_installer *
installer_for(struct context *context, const struct verbs_flow_rule *rule)
{
	/* Nothing has to come after such a filter; see filters.c. */
	if (rule->origin == VERBS_FROM_MAC_FILTER && rule->actions.rss_may_change)
		return context->matchers;
	if (context->matchers == NULL || verbs_root_demotes(&rule->match))
		return &context->verbs.base;
	return context->matchers;
}

/* Without DevX, trying is the only way to learn which edits the card can make. */
static int
try_edits(struct context *context, const struct verbs_flow_rule *rule,
	  const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	struct verbs_kernel_edits edits = {0};
	const int ret = verbs_kernel_edits_get(&context->flows.edits, rule, &edits);
	const bool has_reformat = rule->actions.reformat == NULL || edits.reformat != NULL;

	verbs_kernel_edits_put(&edits);
	if (ret == 0)
		return 0;
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_ACTION,
				  has_reformat ? causes->rewrite : causes->reformat,
				  verbs_explain(ret));
}

static int
validate(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
	 const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	struct context *context = context_of(base);
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	const unsigned int count = verbs_rss_expand(rule, variants);
	struct verbs_ranked_variant room[VERBS_MAX_VARIANTS];
	struct verbs_ranked_rule ranked;
	int ret;

	for (unsigned int i = 0; i < count; i++) {
		if (installer_for(context, rule) == &context->verbs.base &&
		    !verbs_flow_fits_specs(rule, &variants[i]))
			return rte_flow_error_set(
				error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
				"a verbs rule has room for 10 headers and actions; match fewer "
				"headers, or leave out the mark or the count");
	}
	verbs_ranked_rule_init(&ranked, rule, variants, count, room);
	ret = verbs_ranks_check(&context->ranks[rule->direction], &ranked);
	if (ret == -EEXIST)
		return rte_flow_error_set(
			error, EEXIST, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
			"a rule of this priority, or its RSS, already takes these "
			"frames, and neither is narrower; use another priority");
	if (ret != 0)
		return rte_flow_error_set(
			error, ENOSPC, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
			"the kernel can keep only 10 ranks of rules in order, and "
			"each priority, each narrower rule and each layer of RSS "
			"takes one; nest fewer rules, or hash fewer types");
	if (context->matchers == NULL)
		return try_edits(context, rule, causes, error);
	return 0;
}

static int
install_variant(struct context *context, const struct handle *handle,
		const struct verbs_flow_variant *variant, uint16_t priority,
		struct verbs_kernel_flow **flow)
{
	const struct verbs_kernel_flow model = {
		.installer = installer_for(context, &handle->rule),
		.rule = &handle->rule,
		.variant = *variant,
		.priority = priority,
	};

	return make_flow(context, &model, flow);
}

static uint16_t
kernel_priority(const struct handle *handle, const struct verbs_flow_variant *variants,
		unsigned int index, bool aside)
{
	const enum verbs_flow_origin origin = handle->rule.origin;

	/* These name no queue, so they never have a successor. */
	if (origin == VERBS_FROM_ENGINE)
		return VERBS_SPARE_RANK;
	if (origin == VERBS_FROM_VLAN_FILTER)
		return VERBS_PRIORITY_OF_FILTERS;
	if (origin == VERBS_FROM_MAC_FILTER)
		return VERBS_PRIORITY_OF_FILTERS + 1 + variants[index].level + aside;
	return handle->ranked_variants[index].rank;
}

/* The caller uninstalls what a failure leaves. */
static int
install(struct context *context, struct handle *handle, struct installation *installation,
	bool aside)
{
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];
	const unsigned int count = verbs_rss_expand(&handle->rule, variants);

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
	struct handle *handle = handle_of(handle_base);
	const enum verbs_flow_origin origin = handle->rule.origin;
	struct context *context = context_of(base);

	uninstall(context, &handle->installed);
	if (origin == VERBS_FROM_RTE_FLOW)
		verbs_ranks_remove(&context->ranks[handle->rule.direction], &handle->ranked);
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
	handle->base.actions = rule->actions;
	handle->rule = *rule;
	if (rule->origin == VERBS_FROM_RTE_FLOW) {
		int ret;

		verbs_ranked_rule_init(&handle->ranked, &handle->rule, variants, ranked_count,
				       handle->ranked_variants);
		ret = verbs_ranks_add(&context->ranks[rule->direction], &handle->ranked);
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
	if (ret == 0 && rule->origin == VERBS_FROM_ENGINE)
		ret = verbs_ranks_free_spare(&context->ranks[rule->direction]);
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
install_ranked(struct context *context, const struct verbs_ranked_variant *variant)
{
	struct handle *handle = container_of(variant->rule, struct handle, ranked);
	const size_t index = variant - handle->ranked_variants;
	struct verbs_flow_variant variants[VERBS_MAX_VARIANTS];

	verbs_rss_expand(&handle->rule, variants);
	return install_variant(context, handle, &variants[index], variant->rank,
			       &handle->installed.flows[index]);
}

/* By rank, so that no rule takes another's frames for a moment. */
static int
install_ranks(struct context *context, const struct verbs_ranks *ranks)
{
	for (unsigned int priority = 0; priority < VERBS_FLOW_PRIORITIES; priority++) {
		for (unsigned int rank = 0; rank < VERBS_RANKS; rank++) {
			const struct verbs_ranked_variant *variant;

			LIST_FOREACH(variant, &ranks->at[priority][rank], entry) {
				int ret = install_ranked(context, variant);

				if (ret != 0)
					return ret;
			}
		}
	}
	return 0;
}

void
verbs_root_uninstall_ranks(struct verbs_flow_context *base, enum verbs_flow_direction direction)
{
	struct context *context = context_of(base);

	for (unsigned int priority = VERBS_FLOW_PRIORITIES; priority-- > 0;) {
		for (unsigned int rank = VERBS_RANKS; rank-- > 0;) {
			const struct verbs_ranked_variant *variant;

			LIST_FOREACH(variant, &context->ranks[direction].at[priority][rank],
				     entry) {
				struct verbs_kernel_flow **flow = flow_of(variant);

				if (*flow != NULL)
					verbs_kernel_flow_destroy(&context->flows, *flow);
				*flow = NULL;
			}
		}
	}
}

/* There are no filters yet. */
static int
start(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct handle *handle;
	int ret;

	context->started = true;
	for (size_t direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++) {
		ret = install_ranks(context, &context->ranks[direction]);
		if (ret != 0)
			return ret;
	}
	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_ENGINE], entry) {
		ret = install(context, handle, &handle->installed, false);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
stop(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct handle *handle;

	context->started = false;
	context->verbs.counts_lost = 0;
	for (size_t direction = 0; direction < VERBS_FLOW_DIRECTIONS; direction++)
		verbs_root_uninstall_ranks(base, direction);
	TAILQ_FOREACH(handle, &context->handles[VERBS_FROM_ENGINE], entry)
		uninstall(context, &handle->installed);
	return context->verbs.counts_lost;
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
	struct handle *handle = container_of(flow->rule, struct handle, rule);
	size_t index = 0;

	if (handle->rule.origin != VERBS_FROM_RTE_FLOW)
		return reinstall_filters(context, is_same, handle);
	while (handle->installed.flows[index] != flow)
		index++;
	if (verbs_ibv_flow_spreads(flow) || flow->counter != NULL || flow->edits.rewrites != NULL ||
	    flow->edits.reformat != NULL)
		return verbs_ranks_step_aside(&context->ranks[VERBS_FLOW_INGRESS],
					      &handle->ranked_variants[index]);
	/* The two may share a priority: the copy for the old object is dropped, and not counted. */
	return replace_flow(context, &handle->installed.flows[index], flow->priority);
}

static int
redirect(struct verbs_flow_context *base, const struct verbs_queue_obj *old)
{
	struct context *context = context_of(base);

	context->flows_made = 0;
	for (;;) {
		struct verbs_kernel_flow *flow;
		int ret = clear(base);

		if (ret != 0)
			return ret;
		flow = verbs_ibv_find_flow(&context->verbs, old);
		if (flow == NULL)
			return 0;
		if (context->flows_made >= FLOWS_PER_REDIRECT)
			return -EINPROGRESS;
		ret = redirect_flow(context, flow);
		if (ret != 0)
			return ret;
	}
}

static bool
uses_rss(const struct handle *handle, const void *rss)
{
	return handle->rule.actions.rss == rss && !handle->rule.actions.rss_may_change;
}

static int
update_rss(struct verbs_flow_context *base, const struct verbs_rss_desc *rss)
{
	if (!context_of(base)->started)
		return 0;
	return reinstall_filters(context_of(base), uses_rss, rss);
}

const struct verbs_flow_engine verbs_root_engine = {
	.close = close_engine,
	.validate = validate,
	.create = create,
	.withdraw = withdraw,
	.restore = restore,
	.destroy = destroy,
	.clear = clear,
	.start = start,
	.stop = stop,
	.redirect = redirect,
	.update_rss = update_rss,
};
