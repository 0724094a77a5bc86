/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives queues their device objects, and takes them away. */

#include <fcntl.h>
#include <stdlib.h>

#include "device/destroy.h"
#include "device/log.h"
#include "queue/link.h"
#include "queue/obj.h"
#include "queue/queue_set.h"

void
verbs_queue_obj_discard(struct verbs_queue_obj *obj)
{
	if (obj == NULL)
		return;
	obj->ops->destroy(obj);
	free(obj);
}

bool
verbs_queue_obj_destroy(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue_obj *obj = port->queues->objs[direction][index];

	if (obj != NULL && !obj->ops->destroy(obj))
		return false;
	free(obj);
	port->queues->objs[direction][index] = NULL;
	if (direction == VERBS_RX)
		verbs_destroy_channel(&port->queues->channels[index]);
	return true;
}

/* A channel outlasts a change of objects: the application may be waiting on its descriptor. */
static int
add_channel(struct verbs_port *port, uint16_t index)
{
	struct ibv_comp_channel **channel = &port->queues->channels[index];

	if (!port->dev->data->dev_conf.intr_conf.rxq || *channel != NULL)
		return 0;
	*channel = ibv_create_comp_channel(port->device->context);
	if (*channel == NULL || fcntl((*channel)->fd, F_SETFL, O_NONBLOCK) != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a completion channel",
				    verbs_errno());
	return 0;
}

static int
create(struct verbs_port *port, enum verbs_direction direction, uint16_t index,
       struct verbs_queue_obj **obj)
{
	const struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	const struct verbs_obj_ops *ops = port->queues->obj_ops[direction];
	struct verbs_obj_attr attr = {
		.direction = direction,
		.wqes = 1,
		.sges = 1,
		.cq.size = 1,
		.queue = queue,
	};
	int socket = port->dev->data->numa_node;

	if (direction == VERBS_RX) {
		int ret = add_channel(port, index);

		if (ret != 0)
			return ret;
		attr.cq.channel = port->queues->channels[index];
	}
	if (queue != NULL) {
		const struct verbs_path *path = verbs_queue_path(port, queue);

		if (path->ops->size_obj != NULL)
			path->ops->size_obj(port, queue, &attr);
		if (path->obj_ops != NULL)
			ops = path->obj_ops;
		socket = queue->ctrl->socket;
	}
	verbs_port_place_rings(port, socket);
	return ops->create(port, &attr, obj);
}

int
verbs_queue_obj_renew(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	struct verbs_queue_obj **current = &port->queues->objs[direction][index];
	struct verbs_queue_obj *old = *current;
	struct verbs_queue_obj *obj;
	int ret;

	ret = create(port, direction, index, &obj);
	if (ret != 0)
		return ret;
	if (queue != NULL) {
		queue->ctrl->attached = false;
		ret = verbs_queue_path(port, queue)->ops->attach(port, queue, obj);
		if (ret != 0)
			goto discard_new;
	}
	*current = obj;
	if (direction == VERBS_RX && old != NULL) {
		ret = port->link->redirect(port, old);
		if (ret != 0)
			goto restore_old;
	}

	verbs_queue_obj_discard(old);
	if (queue != NULL)
		queue->ctrl->attached = true;
	return 0;

restore_old:
	*current = old;
discard_new:
	verbs_queue_obj_discard(obj);
	return ret;
}
