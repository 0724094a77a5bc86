/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/anchor.h"
#include "device/log.h"

struct anchor {
	struct verbs_destination destination;
	struct mlx5dv_steering_anchor *anchor;
};

#ifdef VERBS_HAVE_STEERING_ANCHOR
static int
create(void *owner, void *object)
{
	const struct verbs_devx *devx = owner;
	const uint16_t *priority = verbs_cache_key(object);
	struct mlx5dv_steering_anchor_attr attr = {
		.ft_type = MLX5DV_FLOW_TABLE_TYPE_NIC_RX,
		.priority = *priority,
	};
	struct anchor *anchor = object;

	anchor->anchor = mlx5dv_create_steering_anchor(devx->port->device->context, &attr);
	if (anchor->anchor == NULL)
		return errno == EPROTONOSUPPORT ? -EOPNOTSUPP : verbs_errno();
	anchor->destination.type = PRM_DESTINATION_TABLE;
	anchor->destination.object.number = anchor->anchor->id;
	return 0;
}

static int
destroy_anchor(void *anchor)
{
	return mlx5dv_destroy_steering_anchor(anchor);
}

static void
destroy(void *owner, void *object)
{
	struct verbs_devx *devx = owner;
	struct anchor *anchor = object;

	verbs_discard(&devx->leftovers, destroy_anchor, anchor->anchor);
}

static const struct verbs_cache_kind anchor_kind = {
	.size = sizeof(struct anchor),
	.create = create,
	.destroy = destroy,
};
#else
static int
refuse(void *owner __rte_unused, void *object __rte_unused)
{
	return -EOPNOTSUPP;
}

static const struct verbs_cache_kind anchor_kind = {.size = sizeof(struct anchor),
						    .create = refuse};
#endif

void
verbs_anchors_open(struct verbs_devx *devx)
{
	devx->anchors = (struct verbs_cache){.kind = &anchor_kind, .owner = devx};
}

struct verbs_destination *
verbs_anchor_get(struct verbs_devx *devx, uint16_t priority)
{
	return verbs_cache_get(&devx->anchors, &priority, sizeof(priority));
}
