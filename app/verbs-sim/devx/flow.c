/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow matchers and their rules, on the root table for receiving. These need no DevX context. */

#include <rdma/mlx5_user_ioctl_verbs.h>

#include "devx/firmware.h"
#include "devx/match.h"

struct matcher {
	struct object object;
	struct raw_match mask;
	uint16_t priority;
	uint8_t criteria;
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

/* Returns the TIR or the QP that a rule names, or NULL. */
static struct object *
find_target(const struct request *request, struct tir **tir)
{
	struct devx_tir *own =
		request_object(request, OBJECT_TIR, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX);
	struct qp *qp = request_object(request, OBJECT_QP, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP);

	*tir = own != NULL ? &own->tir : qp != NULL ? &qp->tir : NULL;
	if (*tir == NULL || ((*tir)->rq == NULL && (*tir)->table == NULL))
		return NULL;
	return own != NULL ? &own->base.object : &qp->object;
}

static int
read_actions(const struct request *request, struct rule_spec *spec)
{
	uint32_t flags = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);

	spec->tag = request_number(request, MLX5_IB_ATTR_CREATE_FLOW_TAG);
	spec->drop = flags == MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP;
	if ((flags != 0 && !spec->drop) ||
	    request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS) != NULL)
		return not_simulated(request->nic, "a rule that changes a packet or passes it on");
	return spec->tag > TAG_MAX ? -EINVAL : 0;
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
	return *counter != NULL && offset == 0 ? 0 : -EINVAL;
}

int
create_matcher_flow(const struct request *request)
{
	struct ib_uverbs_attr *handle = request_attribute(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE);
	struct matcher *matcher =
		request_object(request, OBJECT_MATCHER, MLX5_IB_ATTR_CREATE_FLOW_MATCHER);
	struct devx_flow_counter *counter;
	struct object *target, *flow;
	struct rule_spec spec;
	struct raw_match value;
	struct tir *tir;
	int ret;

	if (!nic_has(request->nic, CAP_RAW_ACCESS))
		return -EPERM;
	if (handle == NULL || matcher == NULL ||
	    !read_raw_match(request, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE, &value))
		return -EINVAL;
	memset(&spec, 0, sizeof(spec));
	ret = read_actions(request, &spec);
	if (ret == 0)
		ret = find_counter(request, &counter);
	if (ret != 0)
		return ret;
	target = find_target(request, &tir);
	if (spec.drop == (target != NULL))
		return -EINVAL;
	ret = raw_match_read(request->nic, matcher->mask, value, matcher->criteria,
			     matcher->priority, &spec);
	if (ret == 0)
		ret = flow_install(request->context, &spec, tir,
				   counter != NULL ? &counter->tally : NULL, &flow);
	if (ret != 0)
		return ret;
	object_use(flow, &matcher->object);
	object_use(flow, target);
	if (counter != NULL)
		object_use(flow, &counter->base.object);
	handle->data = flow->handle;
	return 0;
}
