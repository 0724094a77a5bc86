/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirect actions, as templates hold them and as flow queues change them. */

#include "flow/indirect.h"
#include "flow/template/actions.h"
#include "flow/template/queue.h"
#include "flow/template/template.h"

static bool
is_in_a_template(const struct verbs_templates *templates,
		 const struct rte_flow_action_handle *handle)
{
	const struct rte_flow_actions_template *template;

	LIST_FOREACH(template, &templates->actions, entry) {
		for (unsigned int i = 0; i < template->length; i++) {
			if (template->actions[i].constant && template->actions[i].conf == handle)
				return true;
		}
	}
	return false;
}

int
verbs_template_destroy_handle(struct rte_eth_dev *dev, struct rte_flow_action_handle *handle,
			      struct rte_flow_error *error)
{
	struct verbs_templates *templates = verbs_templates_of(dev);
	int ret;

	if (templates == NULL)
		return verbs_indirect_destroy(dev, handle, error);

	pthread_mutex_lock(&templates->lock);
	if (is_in_a_template(templates, handle))
		ret = rte_flow_error_set(error, EBUSY, RTE_FLOW_ERROR_TYPE_ACTION, handle,
					 "a template has this action; destroy the template first");
	else
		ret = verbs_indirect_destroy(dev, handle, error);
	pthread_mutex_unlock(&templates->lock);
	return ret;
}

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
	handle = verbs_indirect_create(dev, conf, action, error);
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
	ret = verbs_template_destroy_handle(dev, handle, error);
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
	ret = verbs_indirect_update(dev, handle, update, error);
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
	ret = verbs_indirect_query(dev, handle, data, error);
	if (ret == 0)
		verbs_flow_queue_report(queue, attr, user_data);
	return ret;
}
