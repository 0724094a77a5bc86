/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirect actions through a flow queue. */

#include "flow/flow.h"
#include "flow/template/queue.h"
#include "flow/template/template.h"

struct rte_flow_action_handle *
verbs_async_handle_create(struct rte_eth_dev *dev, uint32_t queue_id,
			  const struct rte_flow_op_attr *attr,
			  const struct rte_flow_indir_action_conf *conf,
			  const struct rte_flow_action *action, void *user_data,
			  struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	struct rte_flow_action_handle *handle;

	if (queue == NULL)
		return NULL;
	handle = verbs_flow_ops.action_handle_create(dev, conf, action, error);
	if (handle != NULL)
		verbs_flow_queue_report(queue, attr, user_data);
	return handle;
}

int
verbs_async_handle_destroy(struct rte_eth_dev *dev, uint32_t queue_id,
			   const struct rte_flow_op_attr *attr,
			   struct rte_flow_action_handle *handle, void *user_data,
			   struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	int ret;

	if (queue == NULL)
		return -rte_errno;
	ret = verbs_flow_ops.action_handle_destroy(dev, handle, error);
	if (ret == 0)
		verbs_flow_queue_report(queue, attr, user_data);
	return ret;
}

int
verbs_async_handle_update(struct rte_eth_dev *dev, uint32_t queue_id,
			  const struct rte_flow_op_attr *attr,
			  struct rte_flow_action_handle *handle, const void *update,
			  void *user_data, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	int ret;

	if (queue == NULL)
		return -rte_errno;
	ret = verbs_flow_ops.action_handle_update(dev, handle, update, error);
	if (ret == 0)
		verbs_flow_queue_report(queue, attr, user_data);
	return ret;
}

int
verbs_async_handle_query(struct rte_eth_dev *dev, uint32_t queue_id,
			 const struct rte_flow_op_attr *attr,
			 const struct rte_flow_action_handle *handle, void *data, void *user_data,
			 struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = verbs_flow_queue_with_room(dev, queue_id, error);
	int ret;

	if (queue == NULL)
		return -rte_errno;
	ret = verbs_flow_ops.action_handle_query(dev, handle, data, error);
	if (ret == 0)
		verbs_flow_queue_report(queue, attr, user_data);
	return ret;
}
