/* SPDX-License-Identifier: BSD-3-Clause */

/* A device's asynchronous events, which the EAL's interrupt thread hands to its listeners. */

#ifndef VERBS_DEVICE_EVENTS_H
#define VERBS_DEVICE_EVENTS_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include <infiniband/mlx5dv.h>

#include "device/compat.h"

struct verbs_event {
	enum ibv_event_type type;
	uint32_t port; /* whose link has changed, or else 0 */
	/*
	 * If a CQ, WQ, QP or SRQ has failed: that object, and the context pointer that its creator
	 * gave it. Otherwise NULL. Either may be gone by now, so they are only to be compared. A
	 * DevX object has no such pointer.
	 */
	const void *object;
	const void *owner;
};

/* Every listener of a device hears every event of it. */
struct verbs_event_listener {
	TAILQ_ENTRY(verbs_event_listener) entry;
	void (*hear)(struct verbs_event_listener *listener, const struct verbs_event *event);
	bool listening;
};

struct verbs_events {
	struct ibv_context *context;
	struct rte_intr_handle *handle;
	RTE_ATOMIC(bool) fatal;		      /* the device has failed, or was removed */
	RTE_ATOMIC(uint32_t) address_changes; /* a new GID, LID or subnet manager is one */

	pthread_mutex_t lock; /* guards what follows, and is not held while a listener runs */
	pthread_cond_t idle;
	TAILQ_HEAD(, verbs_event_listener) listeners;
	struct verbs_event_listener *running;
	/* The kernel tells of DevX objects only here. Both are NULL until one is watched. */
	struct mlx5dv_devx_event_channel *devx_channel;
	struct rte_intr_handle *devx_handle;
	bool devx_refused; /* a subscription was, and that has been logged */
};

/* Returns a negative errno, and does not log. */
int verbs_events_open(struct verbs_events *events, struct ibv_context *context);
/* Does nothing unless the events are open. They must have no listener left. */
void verbs_events_close(struct verbs_events *events);

/* Has the failure of a DevX CQ reported as IBV_EVENT_CQ_ERR, and of a queue as a QP's. */
int verbs_events_watch_cq(struct verbs_events *events, struct mlx5dv_devx_obj *cq);
int verbs_events_watch_queue(struct verbs_events *events, struct mlx5dv_devx_obj *queue);

void verbs_events_listen(struct verbs_events *events, struct verbs_event_listener *listener);
/* Waits if this listener is running, so the caller must hold no lock that the listener takes. */
void verbs_events_unlisten(struct verbs_events *events, struct verbs_event_listener *listener);

static inline uint32_t
verbs_events_address_changes(const struct verbs_events *events)
{
	return rte_atomic_load_explicit(&events->address_changes, rte_memory_order_relaxed);
}

static inline bool
verbs_events_were_fatal(const struct verbs_events *events)
{
	return rte_atomic_load_explicit(&events->fatal, rte_memory_order_acquire);
}

#endif
