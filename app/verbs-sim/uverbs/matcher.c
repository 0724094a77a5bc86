/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "device/violation.h"
#include "devx/counters.h"
#include "devx/flow_table.h"
#include "devx/match.h"
#include "devx/transport.h"
#include "queues/qp.h"
#include "steering/root.h"
#include "uverbs/flow_action.h"
#include "uverbs/matcher.h"

#define FLOW_ACTIONS_MAX 2
#define FLAGS_KNOWN                                                                                \
	(MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DEFAULT_MISS | MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP)

/* The kernel only keeps it. Firmware sees its mask with the first rule. */
struct matcher {
	struct object object;
	enum rule_direction direction;
	struct raw_match mask;
	uint16_t priority;
	uint8_t criteria;
};

int
direction_of_table_type(const struct nic *nic, uint64_t type, enum rule_direction *direction)
{
	*direction = type == MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX ? DIRECTION_TX : DIRECTION_RX;
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_RDMA_TX)
		return -EINVAL;
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX)
		return not_simulated(nic, "steering in the embedded switch, or of RDMA");
	return 0;
}

/* The flag is the older way to ask for a table for sending. */
static int
read_direction(const struct request *request, enum rule_direction *direction)
{
	uint64_t type = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE);
	uint64_t flags = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS);

	if ((flags & ~IBV_FLOW_ATTR_FLAGS_EGRESS) != 0 ||
	    (request_attribute(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE) != NULL &&
	     request_attribute(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS) != NULL))
		return -EINVAL;
	if (flags != 0)
		type = MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX;
	return direction_of_table_type(request->nic, type, direction);
}

static bool
read_raw_match(const struct request *request, uint16_t id, struct raw_match *match)
{
	size_t length = request_read(request, id, match, sizeof(*match));

	return length != 0 && length <= sizeof(*match);
}

int
create_matcher(const struct request *request)
{
	struct ib_uverbs_attr *handle =
		request_attribute(request, MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE);
	enum rule_direction direction;
	struct matcher *matcher;
	struct raw_match mask;
	int ret;

	if (handle == NULL || !read_raw_match(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK, &mask))
		return -EINVAL;
	ret = read_direction(request, &direction);
	if (ret != 0)
		return ret;
	matcher = object_create(request->context, OBJECT_MATCHER, sizeof(*matcher));
	if (matcher == NULL)
		return -ENOMEM;
	matcher->direction = direction;
	matcher->mask = mask;
	matcher->priority = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	matcher->criteria = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	handle->data = matcher->object.handle;
	return 0;
}

int
destroy_matcher(const struct request *request)
{
	return request_destroy(request, OBJECT_MATCHER, MLX5_IB_ATTR_FLOW_MATCHER_DESTROY_HANDLE);
}

static int
add_destination(const struct request *request, struct rule *rule)
{
	const uint16_t devx = MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX;
	struct devx_flow_table *table = request_object(request, OBJECT_FLOW_TABLE, devx);
	struct object *tir = request_object(request, OBJECT_TIR, devx);
	struct qp *qp = request_object(request, OBJECT_QP, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP);

	if (table != NULL) {
		rule_add(&rule->actions, flow_table_action(table));
		return 0;
	}
	if (qp != NULL && tir_has_queues(&qp->tir))
		tir = &qp->object;
	if (tir == NULL || rule->direction == DIRECTION_TX)
		return -EINVAL;
	rule_add(&rule->actions, tir_action(tir));
	return 0;
}

/* A rule has a destination or a flag. One for sending may have neither, and lets its frames go. */
static int
add_fate(const struct request *request, struct rule *rule)
{
	uint64_t flags = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);
	int destinations =
		(request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX) != NULL) +
		(request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP) != NULL);
	struct rule_action action = {.type = RULE_ALLOW};

	if ((flags & ~FLAGS_KNOWN) != 0 || destinations + __builtin_popcountll(flags) > 1)
		return -EINVAL;
	if (destinations != 0)
		return add_destination(request, rule);
	if (flags == MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP)
		action.type = RULE_DROP;
	else if (flags != 0 && rule->direction == DIRECTION_RX)
		action.type = RULE_TO_KERNEL;
	else if (flags != 0)
		return -EOPNOTSUPP;
	else if (rule->direction == DIRECTION_RX)
		return -EINVAL;
	rule_add(&rule->actions, action);
	return 0;
}

static int
add_counter(const struct request *request, struct rule_actions *actions)
{
	uint32_t offset =
		request_number(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET);
	struct devx_flow_counters *counters;
	uint32_t handle;
	size_t size = request_read(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX, &handle,
				   sizeof(handle));

	if (size == 0)
		return 0;
	counters = object_find(request->context, OBJECT_DEVX_COUNTER, handle);
	if (size != sizeof(handle) || counters == NULL || offset >= counters->count)
		return -EINVAL;
	rule_add(actions, flow_counters_action(counters, offset));
	return 0;
}

static int
add_edits(const struct request *request, struct rule_actions *actions)
{
	uint32_t handles[FLOW_ACTIONS_MAX];
	size_t size = request_read(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS, handles,
				   sizeof(handles));

	if (size > sizeof(handles) || size % sizeof(handles[0]) != 0)
		return -EINVAL;
	for (size_t i = 0; i < size / sizeof(handles[0]); i++) {
		int ret = flow_action_add(request, handles[i], actions);

		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
read_actions(const struct request *request, struct rule *rule)
{
	uint32_t tag = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_TAG);
	int ret;

	if (tag > TAG_MAX)
		return -EINVAL;
	if (tag != 0)
		rule_add(&rule->actions, (struct rule_action){.type = RULE_TAG, .value = tag});
	ret = add_counter(request, &rule->actions);
	if (ret != 0)
		return ret;
	ret = add_edits(request, &rule->actions);
	if (ret != 0)
		return ret;
	return add_fate(request, rule);
}

static int
read_match(const struct nic *nic, const struct matcher *matcher, const struct raw_match *value,
	   struct rule *rule)
{
	struct group_mask mask;
	struct message why;
	int ret;

	if (matcher->priority >= USER_PRIORITY_COUNT)
		return -ENOMEM;
	if (!raw_match_fits(&matcher->mask, value))
		return -EINVAL;
	ret = group_mask_read(nic, &matcher->mask, matcher->criteria, &mask, &why);
	if (ret == -EOPNOTSUPP)
		return not_simulated(nic, why.text);
	if (ret != 0 || raw_value_read(&mask, value, &rule->value, &why) != 0)
		return root_refuse(nic, "a rule", &why);
	rule->mask = mask.fields;
	if (raw_match_names_multicast(&matcher->mask, value))
		rule->priority = PRIORITY_MULTICAST;
	else
		rule->priority = rule_root_priority(matcher->priority, false);
	return 0;
}

int
create_matcher_flow(const struct request *request)
{
	struct ib_uverbs_attr *handle = request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE);
	struct matcher *matcher =
		request_object(request, OBJECT_MATCHER, MLX5_IB_ATTR_CREATE_FLOW_MATCHER);
	struct rule rule = {0};
	struct raw_match value;
	struct flow *flow;
	int ret;

	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	if (handle == NULL || matcher == NULL ||
	    !read_raw_match(request, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE, &value))
		return -EINVAL;
	rule.direction = matcher->direction;
	ret = read_actions(request, &rule);
	if (ret != 0)
		return ret;
	ret = read_match(request->nic, matcher, &value, &rule);
	if (ret != 0)
		return ret;
	ret = root_add_rule(request->context, &rule, &flow);
	if (ret != 0)
		return ret;
	object_use(&flow->object, &matcher->object);
	handle->data = flow->object.handle;
	return 0;
}
