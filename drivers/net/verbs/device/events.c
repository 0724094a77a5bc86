/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>

#include <rte_interrupts.h>

#include "device/events.h"
#include "device/log.h"

/* The card's types of event, and where an entry of its event queue has that (Linux's device.h). */
#define EVENT_CQ_ERROR 0x04
#define EVENT_WQ_CATASTROPHE 0x05
#define EVENT_ENTRY_SIZE 64
#define EVENT_TYPE_AT 1

/* Keeps what a user must learn even if it was not listening at the time. */
static void
remember(struct verbs_events *events, enum ibv_event_type type)
{
	if (type == IBV_EVENT_DEVICE_FATAL)
		rte_atomic_store_explicit(&events->fatal, true, rte_memory_order_release);
	if (type == IBV_EVENT_GID_CHANGE || type == IBV_EVENT_LID_CHANGE ||
	    type == IBV_EVENT_CLIENT_REREGISTER)
		rte_atomic_fetch_add_explicit(&events->address_changes, 1,
					      rte_memory_order_relaxed);
}

static void
dispatch(struct verbs_events *events, const struct verbs_event *event)
{
	struct verbs_event_listener *listener;

	remember(events, event->type);
	pthread_mutex_lock(&events->lock);
	TAILQ_FOREACH(listener, &events->listeners, entry) {
		/* A listener takes its port's lock, whose holder may be adding another. */
		events->running = listener;
		pthread_mutex_unlock(&events->lock);
		listener->hear(listener, event);
		pthread_mutex_lock(&events->lock);
		events->running = NULL;
		pthread_cond_broadcast(&events->idle);
	}
	pthread_mutex_unlock(&events->lock);
}

static struct verbs_event
describe(const struct ibv_async_event *async)
{
	struct verbs_event event = {.type = async->event_type};

	switch (async->event_type) {
	case IBV_EVENT_CQ_ERR:
		event.object = async->element.cq;
		event.owner = async->element.cq->cq_context;
		break;
	case IBV_EVENT_WQ_FATAL:
		event.object = async->element.wq;
		event.owner = async->element.wq->wq_context;
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		event.object = async->element.qp;
		event.owner = async->element.qp->qp_context;
		break;
	case IBV_EVENT_SRQ_ERR:
		event.object = async->element.srq;
		event.owner = async->element.srq->srq_context;
		break;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
		event.port = async->element.port_num;
		break;
	default:
		break;
	}
	return event;
}

static void
read_events(void *argument)
{
	static const struct verbs_event fatal = {.type = IBV_EVENT_DEVICE_FATAL};
	struct verbs_events *events = argument;

	for (;;) {
		struct ibv_async_event async;
		struct verbs_event event;

		errno = 0;
		if (ibv_get_async_event(events->context, &async) != 0)
			break;
		event = describe(&async);
		/* Before any lock: its holder may be destroying an object, and wait for this. */
		ibv_ack_async_event(&async);
		dispatch(events, &event);
	}
	if (errno == EAGAIN || errno == EINTR)
		return;

	/* A descriptor that fails for good would wake this thread for ever. */
	dispatch(events, &fatal);
	rte_intr_callback_unregister_pending(events->handle, read_events, events, NULL);
}

static void
read_devx_events(void *argument)
{
	struct verbs_events *events = argument;
	union {
		struct mlx5dv_devx_async_event_hdr header;
		uint8_t room[sizeof(struct mlx5dv_devx_async_event_hdr) + EVENT_ENTRY_SIZE];
	} buffer;

	for (;;) {
		struct verbs_event event = {.type = IBV_EVENT_QP_FATAL};

		if (mlx5dv_devx_get_event(events->devx_channel, &buffer.header, sizeof(buffer)) < 0)
			break;
		event.object = (const void *)(uintptr_t)buffer.header.cookie;
		if (buffer.header.out_data[EVENT_TYPE_AT] == EVENT_CQ_ERROR)
			event.type = IBV_EVENT_CQ_ERR;
		dispatch(events, &event);
	}
	/* The other descriptor tells of a removal. */
	if (errno != EAGAIN && errno != EINTR && errno != EOVERFLOW)
		rte_intr_callback_unregister_pending(events->devx_handle, read_devx_events, events,
						     NULL);
}

/* Has the EAL's thread call `read` whenever the descriptor is readable. */
static int
start_reading(struct verbs_events *events, int fd, rte_intr_callback_fn read,
	      struct rte_intr_handle **handle)
{
	int ret;

	if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) != 0)
		return -errno;
	*handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (*handle == NULL)
		return -ENOMEM;
	rte_intr_type_set(*handle, RTE_INTR_HANDLE_EXT);
	rte_intr_fd_set(*handle, fd);
	ret = rte_intr_callback_register(*handle, read, events);
	if (ret != 0) {
		rte_intr_instance_free(*handle);
		*handle = NULL;
	}
	return ret;
}

static void
stop_reading(struct verbs_events *events, rte_intr_callback_fn read,
	     struct rte_intr_handle **handle)
{
	rte_intr_callback_unregister_sync(*handle, read, events);
	rte_intr_instance_free(*handle);
	*handle = NULL;
}

static int
open_devx_channel(struct verbs_events *events)
{
	int ret;

	if (events->devx_channel != NULL)
		return 0;
	events->devx_channel = mlx5dv_devx_create_event_channel(events->context, 0);
	if (events->devx_channel == NULL)
		return verbs_errno();
	ret = start_reading(events, events->devx_channel->fd, read_devx_events,
			    &events->devx_handle);
	if (ret != 0) {
		mlx5dv_devx_destroy_event_channel(events->devx_channel);
		events->devx_channel = NULL;
	}
	return ret;
}

static int
subscribe(struct verbs_events *events, struct mlx5dv_devx_obj *object, uint16_t type)
{
	const int ret = verbs_negative(mlx5dv_devx_subscribe_devx_event(
		events->devx_channel, object, sizeof(type), &type, (uintptr_t)object));

	/* The kernel allows only the types that firmware lists (devx.c, is_valid_events). */
	if (ret != -EINVAL)
		return ret;
	if (!events->devx_refused)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_NOTICE, NULL,
			  "%s: firmware does not report failures of DevX queues, so one that fails "
			  "without an error completion stays down until its port is restarted",
			  ibv_get_device_name(events->context->device));
	events->devx_refused = true;
	return 0;
}

static int
watch(struct verbs_events *events, struct mlx5dv_devx_obj *object, uint16_t type)
{
	int ret;

	pthread_mutex_lock(&events->lock);
	ret = open_devx_channel(events);
	if (ret == 0)
		ret = subscribe(events, object, type);
	pthread_mutex_unlock(&events->lock);
	return ret;
}

int
verbs_events_watch_cq(struct verbs_events *events, struct mlx5dv_devx_obj *cq)
{
	return watch(events, cq, EVENT_CQ_ERROR);
}

int
verbs_events_watch_queue(struct verbs_events *events, struct mlx5dv_devx_obj *queue)
{
	return watch(events, queue, EVENT_WQ_CATASTROPHE);
}

static void
release(struct verbs_events *events)
{
	pthread_cond_destroy(&events->idle);
	pthread_mutex_destroy(&events->lock);
}

int
verbs_events_open(struct verbs_events *events, struct ibv_context *context)
{
	int ret;

	events->context = context;
	pthread_mutex_init(&events->lock, NULL);
	pthread_cond_init(&events->idle, NULL);
	TAILQ_INIT(&events->listeners);
	ret = start_reading(events, context->async_fd, read_events, &events->handle);
	if (ret != 0)
		release(events);
	return ret;
}

void
verbs_events_close(struct verbs_events *events)
{
	if (events->handle == NULL)
		return;
	if (events->devx_channel != NULL) {
		stop_reading(events, read_devx_events, &events->devx_handle);
		mlx5dv_devx_destroy_event_channel(events->devx_channel);
	}
	stop_reading(events, read_events, &events->handle);
	release(events);
}

void
verbs_events_listen(struct verbs_events *events, struct verbs_event_listener *listener)
{
	pthread_mutex_lock(&events->lock);
	TAILQ_INSERT_TAIL(&events->listeners, listener, entry);
	listener->listening = true;
	pthread_mutex_unlock(&events->lock);
}

void
verbs_events_unlisten(struct verbs_events *events, struct verbs_event_listener *listener)
{
	if (!listener->listening)
		return;
	pthread_mutex_lock(&events->lock);
	while (events->running == listener)
		pthread_cond_wait(&events->idle, &events->lock);
	TAILQ_REMOVE(&events->listeners, listener, entry);
	listener->listening = false;
	pthread_mutex_unlock(&events->lock);
}
