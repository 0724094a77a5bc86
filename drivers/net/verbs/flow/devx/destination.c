/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/devx/destination.h"
#include "device/log.h"
#include "flow/devx/anchor.h"
#include "flow/devx/group.h"
#include "flow/devx/rss_table.h"
#include "flow/devx/tir.h"
#include "flow/root/root.h"

static struct verbs_destination *
get_receiver(struct verbs_devx *devx, const struct verbs_route *route)
{
	const struct verbs_flow_actions *actions = route->actions;
	const bool tunnel = actions->tunnel_type != 0;

	if (route->needs_rss_table || actions->rss_may_change)
		return verbs_rss_table_get(devx, actions->rss, tunnel);
	return verbs_tir_get(devx, actions->rss, route->hash_fields, tunnel);
}

/* At a start, a jump may be installed before the group's own rules are. */
static struct verbs_destination *
get_head(struct verbs_devx *devx, const struct verbs_route *route)
{
	struct verbs_group *group =
		verbs_group_get(devx, route->direction, route->actions->next_group);
	int ret;

	if (group == NULL)
		return NULL;
	ret = verbs_group_install(group);
	if (ret != 0) {
		verbs_cache_put(group);
		errno = -ret;
		return NULL;
	}
	return &group->head;
}

int
verbs_destination_get(struct verbs_devx *devx, const struct verbs_route *route,
		      struct verbs_destination **destination)
{
	switch (route->actions->fate) {
	case VERBS_FATE_RECEIVE:
		*destination = get_receiver(devx, route);
		break;
	case VERBS_FATE_JUMP:
		*destination = get_head(devx, route);
		break;
	case VERBS_FATE_KERNEL:
		/* A filter stands there only in the middle of a change. */
		*destination = verbs_anchor_get(devx, VERBS_LAST_KERNEL_PRIORITY);
		break;
	default:
		*destination = NULL;
		return 0;
	}
	return *destination != NULL ? 0 : verbs_errno();
}
