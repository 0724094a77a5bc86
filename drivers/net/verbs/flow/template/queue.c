/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow/template/queue.h"
#include "flow/template/template.h"

static struct verbs_flow_queue *
find_queue(struct rte_eth_dev *dev, uint32_t queue_id, struct rte_flow_error *error)
{
	const struct verbs_templates *templates = verbs_templates_of(dev);

	if (templates != NULL && queue_id < templates->queue_count)
		return &templates->queues[queue_id];
	verbs_template_refuse(error, EINVAL,
			      "there is no such flow queue; ask rte_flow_configure() for it");
	return NULL;
}

struct verbs_flow_queue *
verbs_flow_queue_with_room(struct rte_eth_dev *dev, uint32_t queue_id, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = find_queue(dev, queue_id, error);

	if (queue == NULL || queue->count < queue->size)
		return queue;
	verbs_template_refuse(error, EAGAIN,
			      "the flow queue is full; push it, pull its results and try again");
	return NULL;
}

void
verbs_flow_queue_report(struct verbs_flow_queue *queue, const struct rte_flow_op_attr *attr,
			void *user_data)
{
	queue->user_data[(queue->oldest + queue->count) % queue->size] = user_data;
	queue->count++;
	/* A queue keeps its order, so this one takes the postponed ones along. */
	if (attr == NULL || !attr->postpone)
		queue->pushed = queue->count;
}

int
verbs_async_push(struct rte_eth_dev *dev, uint32_t queue_id, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = find_queue(dev, queue_id, error);

	if (queue == NULL)
		return -rte_errno;
	queue->pushed = queue->count;
	return 0;
}

int
verbs_async_pull(struct rte_eth_dev *dev, uint32_t queue_id, struct rte_flow_op_result results[],
		 uint16_t count, struct rte_flow_error *error)
{
	struct verbs_flow_queue *queue = find_queue(dev, queue_id, error);
	uint32_t pulled;

	if (queue == NULL)
		return -rte_errno;
	pulled = RTE_MIN(queue->pushed, (uint32_t)count);
	for (uint32_t i = 0; i < pulled; i++) {
		results[i].status = RTE_FLOW_OP_SUCCESS;
		results[i].user_data = queue->user_data[queue->oldest];
		queue->oldest = (queue->oldest + 1) % queue->size;
	}
	queue->pushed -= pulled;
	queue->count -= pulled;
	return (int)pulled;
}
