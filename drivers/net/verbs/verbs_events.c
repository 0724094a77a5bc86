/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>

#include <rte_alarm.h>
#include <rte_interrupts.h>

#include "verbs_events.h"
#include "verbs_log.h"
#include "verbs_netdev.h"

/* An application may close the port from its callback, so these touch nothing afterwards. */
static void
tell_link(void *dev)
{
	rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_INTR_LSC, NULL);
}

static void
tell_removal(void *dev)
{
	rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_INTR_RMV, NULL);
}

static void
tell_reset(void *dev)
{
	rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_INTR_RESET, NULL);
}

static const rte_eal_alarm_callback tellers[RTE_ETH_EVENT_MAX] = {
	[RTE_ETH_EVENT_INTR_LSC] = tell_link,
	[RTE_ETH_EVENT_INTR_RMV] = tell_removal,
	[RTE_ETH_EVENT_INTR_RESET] = tell_reset,
};

void
verbs_events_raise(struct verbs_port *port, enum rte_eth_event_type event)
{
	if (rte_eal_alarm_set(1, tellers[event], port->dev) != 0)
		VERBS_LOG(device, ERR, "%s: no memory to tell the application of event %d",
			  port->name, event);
}

/* In Mb/s, from the InfiniBand terms in which verbs describes every link. */
static uint32_t
speed_of(const struct ibv_port_attr *attributes)
{
	static const uint32_t lane_speeds[] = {2500,  5000,  10000, 10000,
					       14000, 25000, 50000, 100000};
	static const uint32_t lane_counts[] = {1, 4, 8, 12, 2};
	unsigned int speed = __builtin_ffs(attributes->active_speed) - 1;
	unsigned int width = __builtin_ffs(attributes->active_width) - 1;

	if (speed >= RTE_DIM(lane_speeds) || width >= RTE_DIM(lane_counts))
		return RTE_ETH_SPEED_NUM_UNKNOWN;
	return lane_speeds[speed] * lane_counts[width];
}

bool
verbs_link_refresh(struct verbs_port *port)
{
	const struct verbs_location *location = &port->shared->location;
	struct rte_eth_link link = {
		.link_duplex = RTE_ETH_LINK_FULL_DUPLEX,
		.link_autoneg = RTE_ETH_LINK_AUTONEG,
	};
	struct ibv_port_attr attributes;
	uint32_t supported = 0;
	uint32_t speed = 0;

	if (!verbs_port_removed(port)) {
		if (ibv_query_port(port->context, location->port, &attributes) != 0)
			return false;
		verbs_netdev_speeds(location->interface, &speed, &supported);
		if (speed == 0)
			speed = speed_of(&attributes);
		if (port->shared->caps.speeds == 0)
			port->shared->caps.speeds =
				supported | rte_eth_speed_bitflag(speed, RTE_ETH_LINK_FULL_DUPLEX);
		if (attributes.state == IBV_PORT_ACTIVE &&
		    verbs_netdev_is_up(location->interface)) {
			link.link_status = RTE_ETH_LINK_UP;
			link.link_speed = speed;
		}
		if (port->link->observe != NULL)
			port->link->observe(port, &attributes, link.link_status == RTE_ETH_LINK_UP);
	}
	return rte_eth_linkstatus_set(port->dev, &link) == 0;
}

/* Flags the queue of this slot, or with NULL every queue. Its owner does the rest. */
static void
flag_queues(struct verbs_port *port, const struct verbs_slot *slot)
{
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; port->started && i < verbs_queue_count(port, direction); i++) {
			struct verbs_queue *queue = verbs_queue_at(port, direction, i);

			if (queue != NULL && (slot == NULL || slot == &port->slots[direction][i]))
				verbs_gate_set(queue, VERBS_GATE_EVENT, true);
		}
	}
}

static void
on_removal(struct verbs_port *port)
{
	if (__atomic_exchange_n(&port->shared->removed, true, __ATOMIC_ACQ_REL))
		return;
	VERBS_LOG(device, ERR, "%s: %s has failed or was removed; close the port", port->name,
		  port->shared->location.device);
	flag_queues(port, NULL);
	verbs_link_refresh(port);
	verbs_events_raise(port, RTE_ETH_EVENT_INTR_RMV);
}

/* Every queue object has its slot as its context. */
static const struct verbs_slot *
slot_of(const struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		return event->element.cq->cq_context;
	case IBV_EVENT_WQ_FATAL:
		return event->element.wq->wq_context;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		return event->element.qp->qp_context;
	default:
		return NULL;
	}
}

static void
handle(struct verbs_port *port, enum ibv_event_type type, const struct verbs_slot *slot)
{
	VERBS_LOCK(&port->lock);
	verbs_log(verbs_log_device, slot != NULL ? RTE_LOG_ERR : RTE_LOG_DEBUG,
		  "%s: the device reports: %s", port->name, ibv_event_type_str(type));
	if (slot != NULL) {
		flag_queues(port, slot);
	} else if (type == IBV_EVENT_DEVICE_FATAL) {
		on_removal(port);
	} else if (type == IBV_EVENT_GID_CHANGE || type == IBV_EVENT_LID_CHANGE ||
		   type == IBV_EVENT_CLIENT_REREGISTER) {
		port->readdressed = true;
	} else if (type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_PORT_ERR) {
		verbs_link_refresh(port);
		/* The application may have polled the new state already, and still wants to hear.
		 */
		if (port->started && port->dev->data->dev_conf.intr_conf.lsc)
			verbs_events_raise(port, RTE_ETH_EVENT_INTR_LSC);
	}
}

static void
read_events(void *argument)
{
	struct verbs_port *port = argument;
	struct ibv_async_event event;

	errno = 0;
	while (ibv_get_async_event(port->context, &event) == 0) {
		const struct verbs_slot *slot = slot_of(&event);

		/* Before taking the lock: its holder may be destroying an object, and wait for
		 * this. */
		ibv_ack_async_event(&event);
		handle(port, event.event_type, slot);
		errno = 0;
	}
	/* A descriptor that fails for good would wake this thread for ever. */
	if (errno != EAGAIN && errno != EINTR) {
		handle(port, IBV_EVENT_DEVICE_FATAL, NULL);
		rte_intr_callback_unregister_pending(port->events, read_events, port, NULL);
	}
}

int
verbs_events_open(struct verbs_port *port)
{
	int fd = port->context->async_fd;
	int ret;

	verbs_link_refresh(port);
	port->events = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (port->events == NULL)
		return verbs_refused(verbs_log_device, port->name, "watch the device", ENOMEM);
	rte_intr_type_set(port->events, RTE_INTR_HANDLE_EXT);
	rte_intr_fd_set(port->events, fd);
	ret = fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) != 0
		      ? -errno
		      : rte_intr_callback_register(port->events, read_events, port);
	return ret == 0 ? 0 : verbs_refused(verbs_log_device, port->name, "watch the device", -ret);
}

void
verbs_events_close(struct verbs_port *port)
{
	if (port->events == NULL)
		return;
	rte_intr_callback_unregister_sync(port->events, read_events, port);
	rte_intr_instance_free(port->events);
	for (size_t event = 0; event < RTE_DIM(tellers); event++) {
		if (tellers[event] != NULL)
			rte_eal_alarm_cancel(tellers[event], port->dev);
	}
}
