/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives queues their device objects, and takes them away. */

#include <stdlib.h>

#include "device/log.h"
#include "queue/drops.h"
#include "queue/link.h"
#include "queue/obj.h"
#include "queue/queue_set.h"

void
verbs_queue_obj_discard(struct verbs_queue_obj *obj)
{
	if (obj == NULL)
		return;
	if (obj->ops->destroy(obj))
		free(obj);
	else
		SLIST_INSERT_HEAD(&obj->port->queues->refused, obj, refused_entry);
}

bool
verbs_queue_obj_destroy_refused(struct verbs_port *port)
{
	struct verbs_queue_obj *obj = SLIST_FIRST(&port->queues->refused);

	SLIST_INIT(&port->queues->refused);
	memset(port->queues->kept, 0, sizeof(port->queues->kept));
	while (obj != NULL) {
		struct verbs_queue_obj *next = SLIST_NEXT(obj, refused_entry);

		verbs_queue_obj_discard(obj);
		obj = next;
	}
	return SLIST_EMPTY(&port->queues->refused);
}

static bool
destroy(struct verbs_queue_obj **obj)
{
	if (*obj != NULL && !(*obj)->ops->destroy(*obj))
		return false;
	free(*obj);
	*obj = NULL;
	return true;
}

bool
verbs_queue_obj_destroy(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	if (direction == VERBS_RX && !destroy(&port->queues->replaced[index]))
		return false;
	if (!destroy(&port->queues->objs[direction][index]))
		return false;
	if (direction == VERBS_RX)
		verbs_channel_close(&port->queues->channels[index]);
	return true;
}

/* A channel outlasts a change of objects: the application may be waiting on its descriptor. */
static int
add_channel(struct verbs_port *port, uint16_t index, struct verbs_obj_attr *attr)
{
	struct verbs_channel *channel = &port->queues->channels[index];
	int ret = 0;

	if (!port->dev->data->dev_conf.intr_conf.rxq)
		return 0;
	if (!verbs_channel_is_open(channel))
		ret = verbs_channel_open(channel, port->device->context,
					 port->shared->caps.devx_rx);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "create a completion channel",
				    ret);
	attr->channel = channel;
	attr->cq.channel = channel->ibv;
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
		.cq.real_time = port->shared->caps.real_time,
		.socket = port->dev->data->numa_node,
		.queue = queue,
	};

	if (direction == VERBS_RX) {
		int ret = add_channel(port, index, &attr);

		if (ret != 0)
			return ret;
		attr.drop_counter = verbs_drops_counter(port, index);
	}
	if (queue != NULL) {
		const struct verbs_path *path = verbs_queue_path(port, queue);

		if (path->ops->size_obj != NULL)
			path->ops->size_obj(port, queue, &attr);
		if (path->obj_ops != NULL)
			ops = path->obj_ops;
		attr.socket = queue->ctrl->socket;
	}
	verbs_port_place_rings(port, attr.socket);
	return ops->create(port, &attr, obj);
}

/* A burst must not hang, so such an object waits in RESET, without mbufs, until the port stops. */
static bool
must_keep(const struct verbs_queue_obj *obj)
{
	return obj->failed && obj->ops->destroy_may_hang;
}

static int
check_room_to_keep(const struct verbs_port *port, const struct verbs_queue_obj *obj, uint16_t index)
{
	if (obj == NULL || !must_keep(obj) || port->queues->kept[index] < VERBS_MAX_KEPT_OBJS)
		return 0;
	verbs_error(VERBS_LOG_QUEUE, port->name,
		    "Rx queue %u has been rebuilt %u times, and the old queues are freed only when "
		    "the port stops; stop and start it",
		    index, VERBS_MAX_KEPT_OBJS);
	return -ENOSPC;
}

/* After a failure the old object stays, but the queue is not attached to it. */
static int
renew(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	struct verbs_queue_obj **current = &port->queues->objs[direction][index];
	struct verbs_queue_obj *obj;
	int ret;

	/* A burst can learn of a failure before the event comes. */
	if (*current != NULL && queue != NULL && verbs_queue_state(queue) == VERBS_FAILED)
		(*current)->failed = true;
	ret = check_room_to_keep(port, *current, index);
	if (ret != 0)
		return ret;
	ret = create(port, direction, index, &obj);
	if (ret != 0)
		return ret;
	if (queue != NULL && !verbs_queue_is_hairpin(port, queue)) {
		ret = verbs_queue_path(port, queue)->ops->attach(port, queue, obj);
		if (ret != 0) {
			verbs_queue_obj_discard(obj);
			return ret;
		}
		queue->ctrl->attached = true;
	}
	if (direction == VERBS_RX)
		port->queues->replaced[index] = *current;
	else
		verbs_queue_obj_discard(*current);
	*current = obj;
	return 0;
}

static int
retire_replaced(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue_obj **replaced = &port->queues->replaced[index];
	int ret;

	if (direction != VERBS_RX || *replaced == NULL)
		return 0;
	ret = port->link->redirect(port, *replaced);
	if (ret != 0)
		return ret;
	if (must_keep(*replaced)) {
		SLIST_INSERT_HEAD(&port->queues->refused, *replaced, refused_entry);
		port->queues->kept[index]++;
	} else {
		verbs_queue_obj_discard(*replaced);
	}
	*replaced = NULL;
	return 0;
}

int
verbs_queue_obj_provide(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	const struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	int ret = retire_replaced(port, direction, index);

	if (ret != 0 || (queue != NULL && queue->ctrl->attached))
		return ret;
	ret = renew(port, direction, index);
	if (ret != 0)
		return ret;
	return retire_replaced(port, direction, index);
}
