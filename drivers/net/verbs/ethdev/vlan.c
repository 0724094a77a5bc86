/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/vlan.h"
#include "device/log.h"
#include "ethdev/filters.h"
#include "flow/steering.h"
#include "queue/queue_set.h"

#define STRIP RTE_ETH_RX_OFFLOAD_VLAN_STRIP

int
verbs_vlan_filter_set(struct rte_eth_dev *dev, uint16_t vlan, int on)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	if (on)
		verbs_steering_note_vlan(port);
	if (on)
		filters.vlans[vlan / 64] |= RTE_BIT64(vlan % 64);
	else
		filters.vlans[vlan / 64] &= ~RTE_BIT64(vlan % 64);
	return verbs_filters_commit(port, &filters);
}

static bool
can_strip(const struct verbs_port *port)
{
	return (port->shared->caps.rx_offloads & STRIP) != 0;
}

static bool
strips(const struct verbs_queue *queue)
{
	return (queue->ctrl->offloads & STRIP) != 0;
}

/* A queue that is not running takes its offloads to the device when it starts. */
static bool
must_tell_device(const struct verbs_queue *queue, bool on)
{
	return verbs_queue_state(queue) == VERBS_RUNNING && strips(queue) != on;
}

static int
tell_device(const struct verbs_port *port, const struct verbs_queue *queue, bool on)
{
	struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);

	return obj->ops->set_vlan_strip(obj, on);
}

/* For a change that must not fail: if the device refuses, the next burst rebuilds the queue. */
static void
insist(const struct verbs_port *port, struct verbs_queue *queue, bool on)
{
	const int ret = tell_device(port, queue, on);

	if (ret == 0)
		return;
	verbs_log(VERBS_LOG_QUEUE, RTE_LOG_WARNING, port->name,
		  "cannot change VLAN stripping on Rx queue %u as it runs (%s); it will be rebuilt",
		  queue->index, strerror(-ret));
	verbs_queue_set_flags(queue, VERBS_QUEUE_DEAD);
}

/* Unless the queue is set `apart`, it follows the port from now on. */
static void
record_strip(const struct verbs_port *port, struct verbs_queue *queue, bool on, bool apart)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;

	ctrl->own_offloads &= ~STRIP;
	ctrl->denied_offloads &= ~STRIP;
	if (apart && on)
		ctrl->own_offloads |= STRIP;
	else if (apart)
		ctrl->denied_offloads |= STRIP;
	verbs_queue_update_offloads(port, queue);
}

/* ethdev tells its caller that this has worked, whatever happens. */
void
verbs_vlan_strip_queue_set(struct rte_eth_dev *dev, uint16_t index, int on)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue;

	pthread_mutex_lock(&port->lock);
	queue = verbs_queue_at(port, VERBS_RX, index);
	if (queue != NULL && can_strip(port)) {
		if (must_tell_device(queue, on != 0))
			insist(port, queue, on != 0);
		record_strip(port, queue, on != 0, true);
	}
	pthread_mutex_unlock(&port->lock);
}

/* Puts the queues before `end` back as they were. */
static void
undo_strip(const struct verbs_port *port, bool on, uint16_t end)
{
	struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		if (queue->index < end && must_tell_device(queue, on))
			insist(port, queue, !on);
	}
}

/* Changes every running queue in the device, or none. */
static int
change_strip(const struct verbs_port *port, bool on)
{
	const struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		int ret;

		if (!must_tell_device(queue, on))
			continue;
		ret = tell_device(port, queue, on);
		if (ret == 0)
			continue;
		undo_strip(port, on, queue->index);
		/* The kernel names the state that it knows, and firmware refuses a wrong one. */
		if (ret != -EINVAL)
			return verbs_cannot(VERBS_LOG_QUEUE, port->name, "change VLAN stripping",
					    ret);
		verbs_error(
			VERBS_LOG_QUEUE, port->name,
			"cannot change VLAN stripping, probably because Rx queue %u has failed; "
			"poll it, so that it recovers, and try again",
			queue->index);
		return ret;
	}
	return 0;
}

static int
set_filtering(struct verbs_port *port, bool on)
{
	struct verbs_filters filters = *port->link->get_filters(port);

	if (filters.by_vlan == on)
		return 0;
	filters.by_vlan = on;
	return port->link->set_filters(port, &filters);
}

/* Stripping comes first, since it can always be undone. */
static int
set_offloads(struct verbs_port *port, int changed)
{
	const uint64_t offloads = port->dev->data->dev_conf.rxmode.offloads;
	const bool strip_changes = (changed & RTE_ETH_VLAN_STRIP_MASK) != 0 && can_strip(port);
	const bool strip = (offloads & STRIP) != 0;
	struct verbs_queue *queue;
	int ret = 0;

	if (strip_changes)
		ret = change_strip(port, strip);
	if (ret != 0)
		return ret;
	if ((changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		ret = set_filtering(port, (offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0);
	if (!strip_changes)
		return ret;
	if (ret != 0) {
		undo_strip(port, strip, VERBS_MAX_QUEUES);
		return ret;
	}
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX)
		record_strip(port, queue, strip, false);
	return 0;
}

int
verbs_vlan_offload_set(struct rte_eth_dev *dev, int changed)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = set_offloads(port, changed);
	pthread_mutex_unlock(&port->lock);
	return ret;
}
