/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/vlan.h"
#include "device/log.h"
#include "ethdev/filters.h"
#include "queue/queue_set.h"

#define STRIP RTE_ETH_RX_OFFLOAD_VLAN_STRIP

int
verbs_vlan_filter_set(struct rte_eth_dev *dev, uint16_t vlan, int on)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	if (on)
		filters.vlans[vlan / 64] |= RTE_BIT64(vlan % 64);
	else
		filters.vlans[vlan / 64] &= ~RTE_BIT64(vlan % 64);
	return verbs_filters_commit(port, &filters);
}

/* Unless the queue is set `apart`, it follows the port from now on. */
static int
set_queue_strip(struct verbs_port *port, struct verbs_queue *queue, bool on, bool apart)
{
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	const bool strips = (ctrl->offloads & STRIP) != 0;

	if ((port->shared->caps.rx_offloads & STRIP) == 0)
		return 0;
	if (verbs_queue_state(queue) == VERBS_RUNNING && strips != on) {
		struct verbs_queue_obj *obj = verbs_queue_obj_of(port, queue);
		int ret = obj->ops->set_vlan_strip(obj, on);

		if (ret != 0)
			return verbs_cannot(VERBS_LOG_QUEUE, port->name, "change VLAN stripping",
					    ret);
	}

	ctrl->own_offloads &= ~STRIP;
	ctrl->denied_offloads &= ~STRIP;
	if (apart && on)
		ctrl->own_offloads |= STRIP;
	else if (apart)
		ctrl->denied_offloads |= STRIP;
	verbs_queue_update_offloads(port, queue);
	return 0;
}

void
verbs_vlan_strip_queue_set(struct rte_eth_dev *dev, uint16_t index, int on)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue;

	pthread_mutex_lock(&port->lock);
	queue = verbs_queue_at(port, VERBS_RX, index);
	if (queue != NULL)
		set_queue_strip(port, queue, on != 0, true);
	pthread_mutex_unlock(&port->lock);
}

static int
set_port_strip(struct verbs_port *port, bool on)
{
	struct verbs_queue *queue;
	int ret = 0;

	pthread_mutex_lock(&port->lock);
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		ret = set_queue_strip(port, queue, on, false);
		if (ret != 0)
			break;
	}
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
set_port_filtering(struct verbs_port *port, bool on)
{
	struct verbs_filters filters;

	verbs_filters_begin(port, &filters);
	filters.by_vlan = on;
	return verbs_filters_commit(port, &filters);
}

int
verbs_vlan_offload_set(struct rte_eth_dev *dev, int changed)
{
	const uint64_t offloads = dev->data->dev_conf.rxmode.offloads;
	struct verbs_port *port = verbs_port_of(dev);

	if ((changed & RTE_ETH_VLAN_STRIP_MASK) != 0) {
		int ret = set_port_strip(port, (offloads & STRIP) != 0);

		if (ret != 0)
			return ret;
	}
	if ((changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		return set_port_filtering(port, (offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER) != 0);
	return 0;
}
