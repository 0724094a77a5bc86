/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "devx/flow_table.h"
#include "devx/objects.h"
#include "steering/features.h"
#include "uverbs/anchor.h"
#include "uverbs/matcher.h"

#define ANCHOR_LEVEL 1

/* A table, and in it two groups with an entry each (hw/mlx5/fs.c). */
#define COMMANDS_FOR_ANCHOR 5

int
admit_anchor(const struct request *request)
{
	if (!nic_has(request->nic, CAP_STEERING_ANCHOR))
		return -EPROTONOSUPPORT;
	return 0;
}

int
create_anchor(const struct request *request)
{
	uint64_t table_type = request_number(request, MLX5_IB_ATTR_STEERING_ANCHOR_FT_TYPE);
	uint16_t priority = request_number(request, MLX5_IB_ATTR_STEERING_ANCHOR_PRIORITY);
	struct devx_flow_table *anchor;
	enum rule_direction direction;
	int ret;

	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	ret = direction_of_table_type(request->nic, table_type, &direction);
	if (ret != 0)
		return ret;
	if (priority >= USER_PRIORITY_COUNT ||
	    request_attribute(request, MLX5_IB_ATTR_STEERING_ANCHOR_CREATE_HANDLE) == NULL)
		return -EINVAL;
	/* Its entry ignores levels, which Linux 6.1 allows only for receiving (core/fs_core.c). */
	if (direction != DIRECTION_RX || !nic_ignores_flow_level(request->nic))
		return -EINVAL;
	anchor = object_create(request->context, OBJECT_ANCHOR, sizeof(*anchor));
	if (anchor == NULL)
		return -ENOMEM;
	if (!firmware_assign_number(&anchor->object)) {
		object_destroy(&anchor->object);
		return -ENOMEM;
	}
	anchor->table = (struct flow_table){
		.traits = {.direction = direction, .level = ANCHOR_LEVEL},
		.is_anchor = true,
		.anchor_priority = rule_root_priority(priority, false),
	};
	TAILQ_INIT(&anchor->table.groups);
	request->nic->counters[FIRMWARE_COMMANDS] += COMMANDS_FOR_ANCHOR;
	request_write_handle(request, MLX5_IB_ATTR_STEERING_ANCHOR_CREATE_HANDLE, &anchor->object);
	request_write_u32(request, MLX5_IB_ATTR_STEERING_ANCHOR_FT_ID, anchor->object.number);
	return 0;
}

int
destroy_anchor(const struct request *request)
{
	return request_destroy(request, OBJECT_ANCHOR, MLX5_IB_ATTR_STEERING_ANCHOR_DESTROY_HANDLE);
}
