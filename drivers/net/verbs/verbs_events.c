/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's asynchronous events, and the ethdev events that follow from them. */

#include <fcntl.h>

#include <rte_alarm.h>

#include "verbs_control.h"

/* An application may close the port from its callback, so this touches nothing afterwards. */
static void
tell(void *argument)
{
	struct verbs_port **alarm = argument;

	rte_eth_dev_callback_process((*alarm)->dev, alarm - (*alarm)->alarms, NULL);
}

void
verbs_events_raise(struct verbs_port *port, enum rte_eth_event_type event)
{
	if (rte_eal_alarm_set(1, tell, &port->alarms[event]) != 0)
		VERBS_LOG(port, device, ERR, "no memory to tell the application of event %d",
			  event);
}

static void
hear(void *owner, enum ibv_event_type type, const struct verbs_slot *slot)
{
	struct verbs_port *port = owner;

	VERBS_LOCK(&port->lock);
	const bool removal = type == IBV_EVENT_DEVICE_FATAL && !verbs_port_removed(port);

	verbs_log(verbs_log_device, slot != NULL ? RTE_LOG_ERR : RTE_LOG_DEBUG,
		  "%s: the device reports: %s", port->name, ibv_event_type_str(type));
	if (removal)
		VERBS_WRITE(port->shared->removed, true);
	/* While the port is stopped, ethdev may free its lists of queues without our lock. */
	if (port->started) {
		/* A queue is only flagged. Its owner does the rest. */
		VERBS_FOREACH_QUEUE(queue, port, VERBS_DIRECTIONS) {
			if (removal || slot == &port->slots[queue->direction][queue->index])
				verbs_gate_set(queue, VERBS_GATE_EVENT, true);
		}
	}
	if (removal) {
		VERBS_LOG(port, device, ERR, "%s has failed or was removed; close the port",
			  port->shared->location.device);
		verbs_link_refresh(port);
		verbs_events_raise(port, RTE_ETH_EVENT_INTR_RMV);
	} else if (type == IBV_EVENT_GID_CHANGE || type == IBV_EVENT_LID_CHANGE ||
		   type == IBV_EVENT_CLIENT_REREGISTER) {
		port->readdressed = true;
	} else if (type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_PORT_ERR) {
		verbs_link_refresh(port);
		/* The application may have polled the new state, and still wants to hear. */
		if (port->started && port->dev->data->dev_conf.intr_conf.lsc)
			verbs_events_raise(port, RTE_ETH_EVENT_INTR_LSC);
	}
}

static void
read_events(void *argument)
{
	struct verbs_watch *watch = argument;
	struct ibv_async_event event;

	for (errno = 0; ibv_get_async_event(watch->context, &event) == 0; errno = 0) {
		enum ibv_event_type type = event.event_type;
		const struct verbs_slot *slot = NULL; /* every queue object's context */

		if (type == IBV_EVENT_CQ_ERR)
			slot = event.element.cq->cq_context;
		if (type == IBV_EVENT_WQ_FATAL)
			slot = event.element.wq->wq_context;
		if (type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR ||
		    type == IBV_EVENT_QP_ACCESS_ERR)
			slot = event.element.qp->qp_context;
		/* Before any lock: its holder may be destroying an object, and wait for this. */
		ibv_ack_async_event(&event);
		watch->hear(watch->owner, type, slot);
	}
	/* A descriptor that fails for good would wake this thread for ever. */
	if (errno != EAGAIN && errno != EINTR) {
		watch->hear(watch->owner, IBV_EVENT_DEVICE_FATAL, NULL);
		rte_intr_callback_unregister_pending(watch->handle, read_events, watch, NULL);
	}
}

int
verbs_watch_open(struct verbs_watch *watch)
{
	int fd = watch->context->async_fd;

	watch->handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (watch->handle == NULL)
		return -ENOMEM;
	rte_intr_type_set(watch->handle, RTE_INTR_HANDLE_EXT);
	rte_intr_fd_set(watch->handle, fd);
	if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) != 0)
		return -errno;
	return rte_intr_callback_register(watch->handle, read_events, watch);
}

void
verbs_watch_close(struct verbs_watch *watch)
{
	if (watch->handle != NULL)
		rte_intr_callback_unregister_sync(watch->handle, read_events, watch);
	rte_intr_instance_free(watch->handle);
}

int
verbs_events_open(struct verbs_port *port)
{
	for (size_t event = 0; event < RTE_DIM(port->alarms); event++)
		port->alarms[event] = port;
	verbs_link_refresh(port);
	port->watch = (struct verbs_watch){port->context, hear, port, NULL};
	return VERBS_TRY(port, device, "watch the device", verbs_watch_open(&port->watch));
}

void
verbs_events_close(struct verbs_port *port)
{
	verbs_watch_close(&port->watch);
	for (size_t event = 0; event < RTE_DIM(port->alarms); event++)
		rte_eal_alarm_cancel(tell, &port->alarms[event]);
}
