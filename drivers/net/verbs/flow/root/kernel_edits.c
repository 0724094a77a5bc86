/* SPDX-License-Identifier: BSD-3-Clause */

#include <infiniband/mlx5dv.h>

#include "device/log.h"
#include "flow/prm/encode.h"
#include "flow/root/kernel_edits.h"

static const enum mlx5dv_flow_action_packet_reformat_type reformat_types[] = {
	[VERBS_DECAP_L2] = MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2,
	[VERBS_DECAP_L3] = MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2,
	[VERBS_ENCAP_L2] = MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL,
	[VERBS_ENCAP_L3] = MLX5DV_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL,
};

static enum mlx5dv_flow_table_type
table_type_of(const struct verbs_edit_key *key)
{
	if (key->direction == VERBS_FLOW_EGRESS)
		return MLX5DV_FLOW_TABLE_TYPE_NIC_TX;
	return MLX5DV_FLOW_TABLE_TYPE_NIC_RX;
}

static int
create_reformat(void *owner, void *object)
{
	const struct verbs_kernel_edit_cache *cache = owner;
	const struct verbs_edit_key *key = verbs_cache_key(object);
	const struct verbs_reformat *reformat = key->edit;
	struct ibv_flow_action **action = object;

	*action = mlx5dv_create_flow_action_packet_reformat(
		cache->port->device->context, reformat->length,
		reformat->length != 0 ? (void *)reformat->header : NULL,
		reformat_types[reformat->kind], table_type_of(key));
	return *action != NULL ? 0 : verbs_errno();
}

static int
create_rewrites(void *owner, void *object)
{
	const struct verbs_kernel_edit_cache *cache = owner;
	const struct verbs_edit_key *key = verbs_cache_key(object);
	const struct verbs_rewrites *rewrites = key->edit;
	struct ibv_flow_action **action = object;
	uint64_t encoded[VERBS_MAX_REWRITES];

	verbs_prm_encode_rewrites(rewrites, encoded);
	*action = mlx5dv_create_flow_action_modify_header(cache->port->device->context,
							  rewrites->count * sizeof(encoded[0]),
							  encoded, table_type_of(key));
	return *action != NULL ? 0 : verbs_errno();
}

static int
destroy_action(void *action)
{
	return ibv_destroy_flow_action(action);
}

static void
destroy(void *owner, void *object)
{
	const struct verbs_kernel_edit_cache *cache = owner;
	struct ibv_flow_action **action = object;

	verbs_discard(cache->leftovers, destroy_action, *action);
}

static const struct verbs_cache_kind reformat_kind = {
	.size = sizeof(struct ibv_flow_action *),
	.create = create_reformat,
	.destroy = destroy,
};

static const struct verbs_cache_kind rewrites_kind = {
	.size = sizeof(struct ibv_flow_action *),
	.create = create_rewrites,
	.destroy = destroy,
};

void
verbs_kernel_edit_cache_init(struct verbs_kernel_edit_cache *cache, const struct verbs_port *port,
			     struct verbs_leftovers *leftovers)
{
	*cache = (struct verbs_kernel_edit_cache){
		.port = port,
		.leftovers = leftovers,
		.reformats = {.kind = &reformat_kind, .owner = cache},
		.rewrites = {.kind = &rewrites_kind, .owner = cache},
	};
}

static int
get(struct verbs_cache *cache, const void *edit, enum verbs_flow_direction direction,
    struct ibv_flow_action ***action)
{
	const struct verbs_edit_key key = {.edit = edit, .direction = direction};

	if (edit == NULL)
		return 0;
	*action = verbs_cache_get(cache, &key, sizeof(key));
	return *action != NULL ? 0 : verbs_errno();
}

int
verbs_kernel_edits_get(struct verbs_kernel_edit_cache *cache, const struct verbs_flow_rule *rule,
		       struct verbs_kernel_edits *edits)
{
	const int ret =
		get(&cache->reformats, rule->actions.reformat, rule->direction, &edits->reformat);

	if (ret != 0)
		return ret;
	return get(&cache->rewrites, rule->actions.rewrites, rule->direction, &edits->rewrites);
}

void
verbs_kernel_edits_put(const struct verbs_kernel_edits *edits)
{
	verbs_cache_put(edits->reformat);
	verbs_cache_put(edits->rewrites);
}
