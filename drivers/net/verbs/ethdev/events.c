/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/events.h"
#include "device/link_status.h"
#include "device/log.h"
#include "ethdev/hairpin.h"

static void
note_failure(struct verbs_port *port, struct verbs_queue *queue, const struct verbs_event *event)
{
	struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);

	/* Every port hears of a DevX object, so only now is it known whose that is. */
	if (event->owner == NULL)
		verbs_error(VERBS_LOG_DEVICE, port->name, "the device reports: %s",
			    ibv_event_type_str(event->type));
	if (verbs_queue_is_hairpin(port, queue)) {
		verbs_hairpin_recover(queue, obj);
		return;
	}
	obj->failed = true;
	if (obj->ops->note_event != NULL)
		obj->ops->note_event(obj, event->object);
	verbs_queue_set_flags(queue, VERBS_QUEUE_DEAD);
}

/* Flags the queue with the event's object, or with none every queue. Its owner does the rest. */
static void
flag_dead_queues(struct verbs_port *port, const struct verbs_event *event)
{
	/* While the port is stopped, ethdev may free its lists of queues without our lock. */
	if (!port->started)
		return;
	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		struct verbs_queue *queue;

		VERBS_FOREACH_QUEUE(queue, port, direction) {
			const struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);

			if (event->object == NULL)
				verbs_queue_set_flags(queue, VERBS_QUEUE_DEAD);
			else if (obj != NULL && obj->ops->owns(obj, event->object))
				note_failure(port, queue, event);
		}
	}
}

static void
note_removal(struct verbs_port *port, const struct verbs_event *event)
{
	if (verbs_port_removed(port))
		return;
	rte_atomic_store_explicit(&port->shared->removed, true, rte_memory_order_release);
	flag_dead_queues(port, event);
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "%s has failed or was removed, which making or undoing a bond also does; close "
		    "the port",
		    port->shared->location.device);
	verbs_link_status_refresh(port);
	verbs_port_raise(port, RTE_ETH_EVENT_INTR_RMV);
}

static void
note_link_change(struct verbs_port *port)
{
	verbs_link_status_refresh(port);
	/* The application may have polled the new status, and still wants to hear. */
	if (port->started && port->dev->data->dev_conf.intr_conf.lsc)
		verbs_port_raise(port, RTE_ETH_EVENT_INTR_LSC);
}

static void
handle(struct verbs_port *port, const struct verbs_event *event)
{
	verbs_log(VERBS_LOG_DEVICE, event->owner != NULL ? RTE_LOG_ERR : RTE_LOG_DEBUG, port->name,
		  "the device reports: %s", ibv_event_type_str(event->type));
	switch (event->type) {
	case IBV_EVENT_DEVICE_FATAL:
		note_removal(port, event);
		break;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
		note_link_change(port);
		break;
	case IBV_EVENT_WQ_FATAL:
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "stopping the port will now hang on a kernel that lacks the fix "
			  "\"RDMA/mlx5: "
			  "Fix RQ resource reference leak in mlx5_ib_wq_event()\", such as Linux "
			  "6.1.188 to 6.1.192, or 6.3 and later from before September 2026");
		flag_dead_queues(port, event);
		break;
	default:
		if (event->object != NULL)
			flag_dead_queues(port, event);
		break;
	}
}

static void
hear(struct verbs_event_listener *listener, const struct verbs_event *event)
{
	struct verbs_port *port = container_of(listener, struct verbs_port, listener);

	/* Another port of the device has made that object. */
	if (event->owner != NULL && event->owner != port)
		return;
	if (event->port != 0 && event->port != port->shared->location.port)
		return;
	pthread_mutex_lock(&port->lock);
	handle(port, event);
	pthread_mutex_unlock(&port->lock);
}

int
verbs_port_listen(struct verbs_port *port)
{
	struct verbs_events *events = &port->device->events;

	/* In this order, no change falls between the reading and the listening. */
	port->listener.hear = hear;
	verbs_events_listen(events, &port->listener);
	if (verbs_events_were_fatal(events))
		return verbs_cannot(VERBS_LOG_DEVICE, port->name, "watch the device", -EIO);
	pthread_mutex_lock(&port->lock);
	verbs_link_status_refresh(port);
	pthread_mutex_unlock(&port->lock);
	return 0;
}
