/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/installer.h"
#include "device/log.h"
#include "flow/devx/abilities.h"
#include "flow/devx/counters.h"
#include "flow/devx/edit_table.h"
#include "flow/prm/encode.h"

/* A reformat, a rewrite, a counter, a tag and a fate. */
#define MAX_ACTIONS 5

struct matcher_key {
	uint16_t direction;
	uint16_t priority;
	uint8_t mask[PRM_MATCH_SIZE];
};

/* A value or a mask as libmlx5 takes it. */
union parameters {
	struct mlx5dv_flow_match_parameters header;
	uint8_t room[sizeof(struct mlx5dv_flow_match_parameters) + PRM_MATCH_SIZE];
};

struct parts {
	struct mlx5dv_flow_matcher **matcher;
	struct verbs_destination *destination;
	const struct verbs_devx_object *counter;
};

struct action_list {
	size_t count;
	struct mlx5dv_flow_action_attr list[MAX_ACTIONS];
};

static struct verbs_devx_installer *
installer_of(struct verbs_installer *base)
{
	return container_of(base, struct verbs_devx_installer, base);
}

static struct parts *
parts_of(const struct verbs_kernel_flow *flow)
{
	return (struct parts *)flow->parts;
}

static void
fill_parameters(union parameters *parameters, const uint8_t bytes[PRM_MATCH_SIZE])
{
	parameters->header.match_sz = PRM_MATCH_SIZE;
	memcpy(parameters->header.match_buf, bytes, PRM_MATCH_SIZE);
}

static int
create_matcher(void *owner, void *object)
{
	const struct matcher_key *key = verbs_cache_key(object);
	const struct verbs_devx *devx = owner;
	struct mlx5dv_flow_matcher **matcher = object;
	union parameters mask;
	struct mlx5dv_flow_matcher_attr attr = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.flags = key->direction == VERBS_FLOW_EGRESS ? IBV_FLOW_ATTR_FLAGS_EGRESS : 0,
		.priority = key->priority,
		.match_criteria_enable = verbs_prm_sections_of(key->mask),
		.match_mask = &mask.header,
	};

	fill_parameters(&mask, key->mask);
	*matcher = mlx5dv_create_flow_matcher(devx->port->device->context, &attr);
	return *matcher != NULL ? 0 : verbs_errno();
}

static int
destroy_flow_matcher(void *matcher)
{
	return mlx5dv_destroy_flow_matcher(matcher);
}

static void
destroy_matcher(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct mlx5dv_flow_matcher **matcher = object;

	verbs_discard(&devx->leftovers, destroy_flow_matcher, *matcher);
}

static const struct verbs_cache_kind matcher_kind = {
	.size = sizeof(struct mlx5dv_flow_matcher *),
	.create = create_matcher,
	.destroy = destroy_matcher,
};

static int
get_matcher(struct verbs_devx_installer *installer, struct verbs_kernel_flow *flow)
{
	struct matcher_key key = {.direction = flow->rule->direction, .priority = flow->priority};
	struct verbs_prm_match match;

	verbs_prm_encode_match(&installer->devx->caps, flow->rule->direction, &flow->variant.match,
			       &match);
	memcpy(key.mask, match.mask, sizeof(key.mask));
	parts_of(flow)->matcher = verbs_cache_get(&installer->matchers, &key, sizeof(key));
	return parts_of(flow)->matcher != NULL ? 0 : verbs_errno();
}

static int
acquire(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	const struct verbs_route route = {
		.direction = flow->rule->direction,
		.actions = &flow->rule->actions,
		.hash_fields = flow->variant.hash_fields,
	};
	struct verbs_devx_installer *installer = installer_of(base);
	struct parts *parts = parts_of(flow);
	int ret = get_matcher(installer, flow);

	if (ret != 0)
		return ret;
	if (flow->counter != NULL) {
		parts->counter = verbs_devx_single_counter(installer->devx, flow->counter);
		if (parts->counter == NULL)
			return verbs_errno();
	}
	if (!verbs_root_can_do(flow->rule->features) && route.actions->fate != VERBS_FATE_DROP) {
		flow->edits_elsewhere = true;
		parts->destination = verbs_edit_table_get(installer->devx, &route);
		return parts->destination != NULL ? 0 : verbs_errno();
	}
	/* The root has an action of its own for that. */
	if (route.actions->fate == VERBS_FATE_KERNEL)
		return 0;
	return verbs_destination_get(installer->devx, &route, &parts->destination);
}

static void
release(struct verbs_installer *base __rte_unused, struct verbs_kernel_flow *flow)
{
	verbs_cache_put(parts_of(flow)->destination);
	verbs_cache_put(parts_of(flow)->matcher);
}

static struct mlx5dv_flow_action_attr *
append(struct action_list *actions, enum mlx5dv_flow_action_type type)
{
	struct mlx5dv_flow_action_attr *action = &actions->list[actions->count++];

	action->type = type;
	return action;
}

/* An egress flow with no fate lets its frames leave. */
static void
list_actions(const struct verbs_kernel_flow *flow, struct action_list *actions)
{
	const struct verbs_flow_actions *wanted = &flow->rule->actions;
	const struct parts *parts = parts_of(flow);

	if (flow->edits.reformat != NULL)
		append(actions, MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION)->action = *flow->edits.reformat;
	if (flow->edits.rewrites != NULL)
		append(actions, MLX5DV_FLOW_ACTION_IBV_FLOW_ACTION)->action = *flow->edits.rewrites;
	if (parts->counter != NULL)
		append(actions, MLX5DV_FLOW_ACTION_COUNTERS_DEVX)->obj = parts->counter->obj;
	if (wanted->tag != 0)
		append(actions, MLX5DV_FLOW_ACTION_TAG)->tag_value = wanted->tag;

	if (parts->destination != NULL)
		append(actions, MLX5DV_FLOW_ACTION_DEST_DEVX)->obj = parts->destination->object.obj;
	else if (wanted->fate == VERBS_FATE_DROP)
		append(actions, MLX5DV_FLOW_ACTION_DROP);
	else if (wanted->fate == VERBS_FATE_KERNEL)
		append(actions, MLX5DV_FLOW_ACTION_DEFAULT_MISS);
}

static int
put_in(struct verbs_installer *base, struct verbs_kernel_flow *flow)
{
	struct action_list actions = {0};
	struct verbs_prm_match match;
	union parameters value;

	verbs_prm_encode_match(&installer_of(base)->devx->caps, flow->rule->direction,
			       &flow->variant.match, &match);
	fill_parameters(&value, match.value);
	list_actions(flow, &actions);
	flow->flow = mlx5dv_create_flow(*parts_of(flow)->matcher, &value.header, actions.count,
					actions.list);
	return flow->flow != NULL ? 0 : verbs_errno();
}

static int
take_out(struct verbs_installer *base __rte_unused, struct verbs_kernel_flow *flow)
{
	return verbs_destroy_flow(&flow->flow);
}

void
verbs_devx_installer_init(struct verbs_devx_installer *installer, struct verbs_devx *devx)
{
	installer->base = (struct verbs_installer){
		.parts_size = sizeof(struct parts),
		.acquire = acquire,
		.release = release,
		.put_in = put_in,
		.take_out = take_out,
	};
	installer->devx = devx;
	installer->matchers = (struct verbs_cache){.kind = &matcher_kind, .owner = devx};
}
