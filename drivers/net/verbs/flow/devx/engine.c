/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "device/log.h"
#include "flow/devx/abilities.h"
#include "flow/devx/anchor.h"
#include "flow/devx/edit_table.h"
#include "flow/devx/engine.h"
#include "flow/devx/entry.h"
#include "flow/devx/installer.h"
#include "flow/devx/levels.h"
#include "flow/devx/lift.h"
#include "flow/devx/rss_table.h"
#include "flow/devx/tir.h"
#include "flow/devx/vxlan_ports.h"
#include "flow/root/root.h"
#include "flow/verbs/abilities.h"
#include "flow/verbs/hash_queue.h"
#include "queue/queue_set.h"

/* The kernel's tables have 65,536 entries, and it cannot use them all for one mask. */
#define MAX_ROOT_RULES 32768

struct context {
	struct verbs_flow_context base;
	struct verbs_devx devx;
	struct verbs_devx_installer installer;
	struct verbs_flow_context *root;
	uint32_t rules_in_group_0[VERBS_FLOW_DIRECTIONS];
	struct verbs_hash_queue_user loopback;
	bool tables_work;
	bool warned_of_multicast;
};

static const struct verbs_flow_engine *const root = &verbs_root_engine;

static struct context *
context_of(struct verbs_flow_context *base)
{
	return container_of(base, struct context, base);
}

static struct verbs_entry *
entry_of(struct verbs_flow_handle *base)
{
	return container_of(base, struct verbs_entry, base);
}

static void
lower_if_empty(struct context *context)
{
	if (context->rules_in_group_0[VERBS_FLOW_INGRESS] == 0)
		verbs_lower(&context->devx, context->root);
}

static int
clear(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	int ret;

	ret = root->clear(context->root);
	if (ret != 0)
		return ret;
	lower_if_empty(context);
	ret = verbs_groups_clear(&context->devx);
	if (ret != 0)
		return ret;
	return verbs_leftovers_clear(&context->devx.leftovers);
}

/* Such a rule has an entry from the start, though it may be installed in the root. */
static bool
may_be_in_a_table(const struct context *context, const struct verbs_flow_rule *rule)
{
	return rule->origin == VERBS_FROM_RTE_FLOW &&
	       (rule->group != 0 || verbs_devx_can_lift(&context->devx.caps, rule->direction));
}

static bool
is_for_the_root(const struct context *context, const struct verbs_flow_rule *rule)
{
	return rule->origin != VERBS_FROM_RTE_FLOW ||
	       (rule->group == 0 &&
		(rule->direction == VERBS_FLOW_EGRESS || context->devx.gate == NULL));
}

static bool
sends_to_devx(const struct verbs_port *port, const struct verbs_flow_rule *rule)
{
	const struct verbs_rss_desc *rss = rule->actions.rss;

	return rss != NULL &&
	       (port->shared->caps.devx_rx ||
		verbs_queue_is_hairpin(port, verbs_queue_at(port, VERBS_RX, rss->queues[0])));
}

/* -ENOSPC and -ENOTSUP say that only a lift would do. */
static int
validate_in_root(struct context *context, const struct verbs_flow_rule *rule,
		 const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	if (verbs_root_demotes(&rule->match) &&
	    (!verbs_ibv_can_express(rule->features) || sends_to_devx(context->base.port, rule)))
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
					  "the kernel would put this rule last because it "
					  "names a multicast address; jump to another group with a "
					  "wider rule, and match the address there");
	if (context->rules_in_group_0[rule->direction] >= MAX_ROOT_RULES)
		return rte_flow_error_set(error, ENOSPC, RTE_FLOW_ERROR_TYPE_ATTR_GROUP,
					  causes->attr,
					  "here group 0 can have 32,768 rules; use another "
					  "group");
	return root->validate(context->root, rule, causes, error);
}

static bool
calls_for_a_lift(const struct context *context, const struct verbs_flow_rule *rule, int refusal)
{
	return (refusal == -ENOSPC || refusal == -ENOTSUP) && may_be_in_a_table(context, rule);
}

/* Only trying shows whether the kernel has anchors. */
static int
try_anchor(struct context *context, uint16_t priority)
{
	struct verbs_destination *anchor = verbs_anchor_get(&context->devx, priority);

	if (anchor == NULL)
		return verbs_errno();
	verbs_cache_put(anchor);
	return 0;
}

/* No capability says whether firmware lets this program make tables, so the first rule tries. */
static int
try_table(struct context *context)
{
	struct verbs_devx_object table;
	int ret;

	if (context->tables_work)
		return 0;
	ret = verbs_table_create(&context->devx, VERBS_FLOW_INGRESS, VERBS_FIRST_LEVEL, 0, &table);
	verbs_devx_discard(&context->devx, &table.obj);
	context->tables_work = ret == 0;
	return ret;
}

bool
verbs_devx_has_tables(struct verbs_flow_context *base)
{
	return try_table(context_of(base)) == 0;
}

static int
validate_tables(struct context *context, const struct verbs_flow_rule *rule,
		const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	const uint64_t in_tables = VERBS_FEATURE_BIT(VERBS_FEATURE_GROUPS) |
				   VERBS_FEATURE_BIT(VERBS_FEATURE_SHARED_RSS);
	int ret = 0;

	if ((rule->features & in_tables) != 0 || !verbs_root_can_do(rule->features))
		ret = try_table(context);
	if (ret == -EREMOTEIO)
		return rte_flow_error_set(
			error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR, causes->attr,
			"this rule needs a flow table, and firmware refuses this program any; try "
			"as root, or on a physical or a trusted function");
	if (ret != 0)
		return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_ATTR, causes->attr,
					  verbs_explain(ret));
	return verbs_groups_validate(&context->devx, rule, causes, error);
}

static int
validate_in_group_0(struct context *context, const struct verbs_flow_rule *rule,
		    const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	struct rte_flow_error refusal;
	const int ret = validate_in_root(context, rule, causes, &refusal);

	if (ret == 0)
		return 0;
	if (calls_for_a_lift(context, rule, ret) && try_table(context) == 0 &&
	    try_anchor(context, VERBS_PRIORITY_OF_FILTERS) == 0)
		return 0;
	return rte_flow_error_set(error, -ret, refusal.type, refusal.cause, refusal.message);
}

static int
validate_way_to_kernel(struct context *context, const struct verbs_flow_causes *causes,
		       struct rte_flow_error *error)
{
	const char *why =
		"firmware keeps this function's tables in a fixed order, so only a rule in group 0 "
		"that pops no tag and copies no field can hand frames to the kernel";
	int ret = -ENOTSUP;

	if (verbs_ignores_levels(&context->devx.caps, VERBS_FLOW_INGRESS)) {
		ret = try_anchor(context, VERBS_LAST_KERNEL_PRIORITY);
		why = "before Linux 6.0 and rdma-core 42, only a rule in group 0 that pops no tag "
		      "and copies no field can hand frames to the kernel";
	}
	if (ret == 0)
		return 0;
	return rte_flow_error_set(error, -ret, RTE_FLOW_ERROR_TYPE_ACTION, causes->fate,
				  ret == -ENOTSUP ? why : verbs_explain(ret));
}

/* The way from a table to the kernel passes the last priority, where such a port has its filters.
 */
static void
warn_of_multicast(struct context *context)
{
	const struct verbs_port *port = context->base.port;

	if (!port->shared->caps.devx_rx || context->warned_of_multicast)
		return;
	context->warned_of_multicast = true;
	verbs_log(VERBS_LOG_FLOW, RTE_LOG_WARNING, port->name,
		  "with DevX queues, the port's filters may take the multicast frames of a "
		  "send_to_kernel; isolate the port, or do without compress=enhanced, mini_cqe and "
		  "share_rx");
}

static int
validate(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
	 const struct verbs_flow_causes *causes, struct rte_flow_error *error)
{
	struct context *context = context_of(base);
	int ret = validate_tables(context, rule, causes, error);

	if (ret == 0 && may_be_in_a_table(context, rule))
		ret = verbs_entry_validate(&context->devx, rule, causes, error);
	if (ret != 0)
		return ret;
	if (!verbs_vxlan_port_fits(&context->devx, rule))
		return rte_flow_error_set(
			error, ENOSPC, RTE_FLOW_ERROR_TYPE_ITEM, causes->pattern,
			"the card knows as many VXLAN ports as it can; destroy the "
			"rules for another");
	if (rule->actions.fate == VERBS_FATE_KERNEL &&
	    (rule->group != 0 || !verbs_root_can_do(rule->features)))
		ret = validate_way_to_kernel(context, causes, error);
	if (ret == 0 && is_for_the_root(context, rule))
		ret = validate_in_group_0(context, rule, causes, error);
	if (ret == 0 && rule->actions.fate == VERBS_FATE_KERNEL &&
	    rule->origin == VERBS_FROM_RTE_FLOW)
		warn_of_multicast(context);
	return ret;
}

static void
destroy(struct verbs_flow_context *base, struct verbs_flow_handle *handle)
{
	struct context *context = context_of(base);
	struct verbs_entry *entry = entry_of(handle);
	struct verbs_devx_object *vxlan_port = entry->vxlan_port;

	if (entry->in_root != NULL)
		root->destroy(context->root, entry->in_root);
	if (entry->in_group_0) {
		context->rules_in_group_0[entry->direction]--;
		lower_if_empty(context);
	}
	if (entry->matcher != NULL)
		verbs_entry_destroy(&context->devx, entry);
	else
		free(entry);
	verbs_cache_put(vxlan_port);
}

static int
create_entry(struct context *context, const struct verbs_flow_rule *rule,
	     struct verbs_entry **entry)
{
	if (may_be_in_a_table(context, rule))
		return verbs_entry_create(&context->devx, rule, entry);
	*entry = calloc(1, sizeof(**entry));
	if (*entry == NULL)
		return -ENOMEM;
	(*entry)->base.actions = rule->actions;
	return 0;
}

static int
put_in_root_or_lift(struct context *context, const struct verbs_flow_rule *rule,
		    struct verbs_entry *entry)
{
	static const struct verbs_flow_causes no_causes;
	int ret = 0;

	if (entry->matcher != NULL)
		ret = validate_in_root(context, rule, &no_causes, NULL);
	/* The kernel's table may be full too, since all programs share it. */
	if (ret == 0)
		ret = root->create(context->root, rule, &entry->in_root);
	if (calls_for_a_lift(context, rule, ret))
		return verbs_lift(&context->devx, context->root, entry->matcher->group);
	return ret;
}

static int
create(struct verbs_flow_context *base, const struct verbs_flow_rule *rule,
       struct verbs_flow_handle **created)
{
	struct context *context = context_of(base);
	struct verbs_devx_object *vxlan_port;
	struct verbs_entry *entry;
	int ret;

	ret = clear(base);
	if (ret != 0)
		return ret;
	ret = verbs_vxlan_port_get(&context->devx, rule, &vxlan_port);
	if (ret != 0)
		return ret;
	ret = create_entry(context, rule, &entry);
	if (ret != 0) {
		verbs_cache_put(vxlan_port);
		return ret;
	}
	entry->vxlan_port = vxlan_port;
	entry->direction = rule->direction;
	if (is_for_the_root(context, rule))
		ret = put_in_root_or_lift(context, rule, entry);
	if (ret != 0) {
		destroy(base, &entry->base);
		return ret;
	}
	entry->in_group_0 = rule->origin == VERBS_FROM_RTE_FLOW && rule->group == 0;
	context->rules_in_group_0[rule->direction] += entry->in_group_0;
	*created = &entry->base;
	return 0;
}

static int
withdraw(struct verbs_flow_context *base, struct verbs_flow_handle *handle)
{
	struct verbs_entry *entry = entry_of(handle);
	const int ret = clear(base);

	if (ret != 0)
		return ret;
	if (entry->in_root != NULL)
		return root->withdraw(context_of(base)->root, entry->in_root);
	return verbs_entry_withdraw(entry);
}

static void
restore(struct verbs_flow_context *base, struct verbs_flow_handle *handle)
{
	struct context *context = context_of(base);
	struct verbs_entry *entry = entry_of(handle);

	if (entry->in_root != NULL)
		root->restore(context->root, entry->in_root);
	else
		verbs_entry_restore(&context->devx, entry);
}

/* The kernel lets a card loop frames back only while a verbs QP asks for it (hw/mlx5/main.c). */
static int
turn_loopback_on(struct context *context)
{
	int ret;

	if (context->base.port->dev->data->dev_conf.lpbk_mode == 0)
		return 0;
	ret = verbs_hash_queue_get(verbs_root_hash_queues(context->root), NULL, 0, false,
				   &context->loopback);
	if (ret != 0)
		context->loopback.hash_queue = NULL;
	return ret;
}

/* The root comes last, since no frame reaches a table before that. */
static int
start(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	struct verbs_group *group;
	int ret = clear(base);

	if (ret != 0)
		return ret;
	ret = turn_loopback_on(context);
	if (ret != 0)
		return ret;
	context->devx.started = true;
	LIST_FOREACH(group, &context->devx.all_groups, entry) {
		ret = group->active ? verbs_entries_install(&context->devx, group) : 0;
		if (ret != 0)
			return ret;
	}
	return root->start(context->root);
}

/* Every entry goes before any table, since a jump keeps its table from being destroyed. */
static int
stop(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);
	const int ret = root->stop(context->root);
	struct verbs_group *group;

	context->devx.started = false;
	LIST_FOREACH(group, &context->devx.all_groups, entry)
		verbs_entries_uninstall(&context->devx, group);
	LIST_FOREACH(group, &context->devx.all_groups, entry)
		verbs_group_uninstall(group);
	if (context->loopback.hash_queue != NULL)
		verbs_hash_queue_put(verbs_root_hash_queues(context->root), &context->loopback);
	context->loopback.hash_queue = NULL;
	return ret;
}

static int
redirect(struct verbs_flow_context *base, const struct verbs_queue_obj *old)
{
	struct context *context = context_of(base);
	int ret = clear(base);

	if (ret != 0)
		return ret;
	ret = verbs_tirs_redirect(&context->devx, old);
	if (ret != 0)
		return ret;
	return root->redirect(context->root, old);
}

/* A change of the tables can be undone, so the root's filters come second. */
static int
update_rss(struct verbs_flow_context *base, const struct verbs_rss_desc *rss)
{
	struct context *context = context_of(base);
	int ret = clear(base);

	if (ret != 0)
		return ret;
	ret = verbs_rss_tables_begin_update(&context->devx, rss);
	if (ret == 0)
		ret = root->update_rss(context->root, rss);
	verbs_rss_tables_end_update(&context->devx, rss, ret == 0);
	return ret;
}

static void
close_engine(struct verbs_flow_context *base)
{
	struct context *context = context_of(base);

	if (context->devx.gate != NULL)
		root->destroy(context->root, context->devx.gate);
	root->close(context->root);
	verbs_leftovers_forget(&context->devx.leftovers);
	free(context);
}

int
verbs_devx_open(struct verbs_port *port, struct ibv_qp *raw_qp, const struct verbs_prm_caps *caps,
		struct verbs_flow_context **opened)
{
	struct context *context = calloc(1, sizeof(*context));
	struct verbs_devx *devx;
	int ret;

	if (context == NULL)
		return -ENOMEM;
	context->base.port = port;
	devx = &context->devx;
	devx->port = port;
	devx->caps = *caps;
	verbs_leftovers_init(&devx->leftovers, port->name);
	verbs_anchors_open(devx);
	verbs_devx_edits_open(devx);
	verbs_edit_tables_open(devx);
	verbs_groups_open(devx);
	verbs_rss_tables_open(devx);
	verbs_vxlan_ports_open(devx);
	verbs_devx_installer_init(&context->installer, devx);
	ret = verbs_tirs_open(devx, raw_qp);
	if (ret == 0)
		context->root = verbs_root_open(port, &context->installer.base);
	if (context->root == NULL) {
		free(context);
		return ret != 0 ? ret : -ENOMEM;
	}
	*opened = &context->base;
	return 0;
}

const struct verbs_flow_engine verbs_devx_engine = {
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
