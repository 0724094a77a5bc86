/* SPDX-License-Identifier: BSD-3-Clause */

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "device/violation.h"
#include "devx/counters.h"
#include "devx/match.h"
#include "devx/transport.h"
#include "queues/qp.h"
#include "queues/tir.h"
#include "steering/flow.h"
#include "steering/rule.h"
#include "uverbs/matcher.h"

struct matcher {
	struct object object;
	struct raw_match mask;
	uint16_t priority;
	uint8_t criteria;
};

/* The objects that the actions of a rule name. Each may be NULL. */
struct named_objects {
	struct devx_flow_counter *counter;
	struct object *target;
};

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
	uint64_t table_type = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE);
	uint64_t flags = request_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS);
	struct matcher *matcher;
	struct raw_match mask;

	if (handle == NULL || !read_raw_match(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK, &mask))
		return -EINVAL;
	if (table_type != MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX || flags != 0)
		return not_simulated(request->nic, "a flow matcher for anything but receiving");
	matcher = object_create(request->context, OBJECT_MATCHER, sizeof(*matcher));
	if (matcher == NULL)
		return -ENOMEM;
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

/* Returns the DevX TIR or the QP that a rule names, or NULL. */
static struct object *
find_target(const struct request *request, const struct tir **tir)
{
	struct devx_tir *devx_tir =
		request_object(request, OBJECT_TIR, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX);
	struct qp *qp = request_object(request, OBJECT_QP, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP);

	if (devx_tir != NULL) {
		*tir = &devx_tir->tir;
		return &devx_tir->base.object;
	}
	if (qp != NULL && tir_has_queues(&qp->tir)) {
		*tir = &qp->tir;
		return &qp->object;
	}
	return NULL;
}

/* Counters come singly, so the only offset into them is 0. */
static int
find_counter(const struct request *request, struct devx_flow_counter **counter)
{
	uint32_t handle, offset;

	*counter = NULL;
	if (request_read(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX, &handle,
			 sizeof(handle)) == 0)
		return 0;
	offset = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET);
	*counter = object_find(request->context, OBJECT_DEVX_COUNTER, handle);
	if (*counter == NULL || offset != 0)
		return -EINVAL;
	return 0;
}

/* Lists the actions in the order in which a card applies them. */
static int
read_actions(const struct request *request, struct rule_actions *actions,
	     struct named_objects *named)
{
	uint32_t flags = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);
	uint32_t tag = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_TAG);
	bool drop = flags == MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP;
	const struct tir *tir = NULL;
	int ret;

	if ((flags != 0 && !drop) ||
	    request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS) != NULL)
		return not_simulated(request->nic, "a rule that changes a packet or passes it on");
	if (tag > TAG_MAX)
		return -EINVAL;
	ret = find_counter(request, &named->counter);
	if (ret != 0)
		return ret;
	/* A rule either drops or has a target. */
	named->target = find_target(request, &tir);
	if (drop == (named->target != NULL))
		return -EINVAL;

	if (named->counter != NULL)
		rule_add_count(actions, &named->counter->counter);
	if (tag != 0)
		rule_add_tag(actions, tag);
	if (drop)
		rule_add_drop(actions);
	else
		rule_add_forward(actions, tir);
	return 0;
}

int
create_matcher_flow(const struct request *request)
{
	struct ib_uverbs_attr *handle = request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE);
	struct matcher *matcher =
		request_object(request, OBJECT_MATCHER, MLX5_IB_ATTR_CREATE_FLOW_MATCHER);
	struct rule rule = {.direction = DIRECTION_RX, .group = ROOT_GROUP};
	struct named_objects named = {0};
	struct raw_match value;
	struct flow *flow;
	int ret;

	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	if (handle == NULL || matcher == NULL ||
	    !read_raw_match(request, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE, &value))
		return -EINVAL;
	ret = read_actions(request, &rule.actions, &named);
	if (ret != 0)
		return ret;
	ret = raw_match_read(request->nic, matcher->mask, value, matcher->criteria,
			     matcher->priority, &rule);
	if (ret != 0)
		return ret;
	ret = flow_create(request->context, &rule, &flow);
	if (ret != 0)
		return ret;
	object_use(&flow->object, &matcher->object);
	object_use(&flow->object, named.target);
	if (named.counter != NULL)
		object_use(&flow->object, &named.counter->base.object);
	handle->data = flow->object.handle;
	return 0;
}
