/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "devx/edits.h"
#include "steering/root.h"
#include "uverbs/flow_action.h"
#include "uverbs/matcher.h"

/* Plain decapsulation is a bit in an entry. Each of the others is an object of firmware's. */
static void
count_command(struct object *object)
{
	if (((struct edit_object *)object)->edit.type != RULE_DECAP)
		object->context->nic->counters[FIRMWARE_COMMANDS]++;
}

static int
create_action(const struct request *request, uint16_t handle_id, const struct edit *edit)
{
	struct edit_object *action;

	if (request_attribute(request, handle_id) == NULL)
		return -EINVAL;
	action = object_create(request->context, OBJECT_FLOW_ACTION, sizeof(*action));
	if (action == NULL)
		return -ENOMEM;
	action->edit = *edit;
	action->object.release = count_command;
	count_command(&action->object);
	request_write_handle(request, handle_id, &action->object);
	return 0;
}

int
create_modify_header(const struct request *request)
{
	uint64_t table_type = request_number(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_FT_TYPE);
	size_t size;
	const uint8_t *actions =
		request_bytes(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM, &size);
	size_t count = size / MODIFY_ACTION_BYTES;
	enum rule_direction direction;
	struct message why;
	struct edit edit;
	int ret;

	if (!nic_has(request->nic, CAP_REWRITE) || count > REWRITE_STEPS_MAX)
		return -EOPNOTSUPP;
	if (count == 0 || size % MODIFY_ACTION_BYTES != 0)
		return -EINVAL;
	ret = direction_of_table_type(request->nic, table_type, &direction);
	if (ret != 0)
		return ret;
	if (edit_read_rewrite(request->nic, direction, actions, count, &edit, &why) != 0)
		return root_refuse(request->nic, "a modify-header action", &why);
	return create_action(request, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_HANDLE, &edit);
}

int
create_packet_reformat(const struct request *request)
{
	static const struct {
		uint8_t table_type;
		enum reformat_type type;
	} kinds[] = {
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2] =
			{
				.table_type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX,
			},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L2_TUNNEL] =
			{
				.table_type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX,
				.type = REFORMAT_L2_TO_L2_TUNNEL,
			},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L3_TUNNEL_TO_L2] =
			{
				.table_type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX,
				.type = REFORMAT_L3_TUNNEL_TO_L2,
			},
		[MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TO_L3_TUNNEL] =
			{
				.table_type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX,
				.type = REFORMAT_L2_TO_L3_TUNNEL,
			},
	};
	uint64_t table_type = request_number(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_FT_TYPE);
	uint64_t kind = request_number(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_TYPE);
	size_t size;
	const uint8_t *data =
		request_bytes(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF, &size);
	struct edit edit = {.type = RULE_DECAP};
	struct message why;

	if (!nic_has(request->nic, CAP_REFORMAT) || kind >= ARRAY_SIZE(kinds) ||
	    table_type != kinds[kind].table_type)
		return -EOPNOTSUPP;
	if (kind != MLX5_IB_UAPI_FLOW_ACTION_PACKET_REFORMAT_TYPE_L2_TUNNEL_TO_L2) {
		if (data == NULL)
			return -ENOENT;
		if (edit_read_reformat(request->nic, kinds[kind].type, data, size, &edit, &why) !=
		    0)
			return root_refuse(request->nic, "a packet-reformat action", &why);
	}
	return create_action(request, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_HANDLE, &edit);
}

int
destroy_flow_action(const struct request *request)
{
	return request_destroy(request, OBJECT_FLOW_ACTION, UVERBS_ATTR_DESTROY_FLOW_ACTION_HANDLE);
}

int
flow_action_add(const struct request *request, uint32_t handle, struct rule_actions *actions)
{
	struct edit_object *action = object_find(request->context, OBJECT_FLOW_ACTION, handle);

	if (action == NULL || rule_actions_find(actions->list, action->edit.type) != NULL)
		return -EINVAL;
	rule_add(actions, edit_action(action));
	return 0;
}
