/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/lifecycle.h"
#include "datapath/select.h"
#include "device/link_status.h"
#include "device/log.h"
#include "device/netdev.h"
#include "ethdev/interrupts.h"
#include "ethdev/queues.h"
#include "ethdev/rss.h"
#include "ethdev/secondary.h"
#include "ethdev/speeds.h"
#include "queue/link.h"
#include "queue/queue_set.h"
#include "queue/rx_conflicts.h"
#include "queue/rxq.h"

static int
configure(struct verbs_port *port)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	int ret = verbs_port_refuse_if_removed(port);

	if (ret != 0)
		return ret;
	if (conf->txmode.mq_mode != RTE_ETH_MQ_TX_NONE ||
	    (conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "DCB and VMDq are not offered; set mq_mode to NONE or RSS");
		return -ENOTSUP;
	}
	if (conf->lpbk_mode != 0 && !port->shared->caps.loopback) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "loopback is only for a ConnectX with link=eth; set lpbk_mode to 0");
		return -ENOTSUP;
	}
	/* Whatever can fail comes before anything is changed. */
	ret = verbs_rx_refuse_conflicts(port, conf->rxmode.offloads, false);
	if (ret == 0)
		ret = verbs_rss_check_configuration(port);
	if (ret == 0 && port->shared->args.link == VERBS_LINK_ETH)
		ret = verbs_speeds_check(port);
	if (ret != 0)
		return ret;
	ret = port->link->set_mtu(port, port->dev->data->mtu);
	if (ret != 0 || port->link->configure == NULL)
		return ret;
	return port->link->configure(port);
}

int
verbs_dev_configure(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = configure(port);
	if (ret == 0)
		verbs_datapath_configure(port);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
set_mtu(struct verbs_port *port, uint16_t mtu)
{
	const struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		const struct verbs_rxq *rxq = verbs_rxq_of(queue);
		const unsigned int frame = verbs_rxq_frame_size(rxq, mtu);
		const unsigned int room = verbs_rxq_frame_room(rxq);

		/* A stopped queue is fitted to the MTU when it starts, and may be new by then. */
		if (verbs_queue_state(queue) == VERBS_STOPPED || frame <= room)
			continue;
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "an MTU of %u needs %u bytes, but running Rx queue %u holds %u; stop "
			    "the port, then use larger mbufs or the SCATTER offload",
			    mtu, frame, queue->index, room);
		return -EBUSY;
	}
	return port->link->set_mtu(port, mtu);
}

int
verbs_mtu_set(struct rte_eth_dev *dev, uint16_t mtu)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = set_mtu(port, mtu);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

/* Returns whether the queue's objects are gone. */
static bool
tear_down_queue(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (!verbs_queue_obj_destroy(port, direction, index))
		return false;
	if (queue != NULL)
		verbs_queue_objects_gone(port, queue);
	return true;
}

/* Stops the port, however far a start got. Fails if the kernel keeps any of its rules or queues. */
static int
tear_down(struct verbs_port *port)
{
	bool all_gone;
	int ret;

	port->started = false;
	ret = port->link->stop(port);
	verbs_interrupts_stop(port);
	/* If the device refuses this, destroying a queue frees its buffers. */
	if (!verbs_port_removed(port))
		verbs_queue_stop_all(port);
	all_gone = verbs_queue_obj_destroy_refused(port);
	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; i < VERBS_MAX_QUEUES; i++) {
			if (!tear_down_queue(port, direction, i))
				all_gone = false;
		}
	}
	if (!all_gone)
		return -EBUSY;
	verbs_queue_free_orphans(port, true);
	return ret;
}

/* Leaves the port with no device object, or says why not. */
static int
clear(struct verbs_port *port)
{
	int ret = 0;

	if (!verbs_port_removed(port))
		ret = tear_down(port);
	if (ret == -EBUSY)
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the kernel will not destroy the port's queues; close the port, and "
			    "probe it again");
	if (ret != 0)
		return ret;
	return verbs_port_refuse_if_removed(port);
}

static int
start_queue(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (verbs_queue_is_hairpin(port, queue))
		return verbs_queue_obj_provide(port, direction, index);
	if (queue != NULL) {
		int ret = verbs_queue_reconfigure(port, queue);

		if (ret != 0)
			return ret;
		if (!queue->ctrl->deferred_start)
			return verbs_queue_start(port, queue);
	}
	/* RSS needs a place for every Rx queue; one that is not ready drops its frames. */
	if (direction == VERBS_RX)
		return verbs_queue_obj_provide(port, direction, index);
	return 0;
}

static int
start_queues(struct verbs_port *port, enum verbs_direction direction)
{
	for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
		int ret = start_queue(port, direction, i);

		if (ret != 0)
			return ret;
	}
	return 0;
}

static int
start(struct verbs_port *port)
{
	char name[IF_NAMESIZE];
	const char *interface = verbs_port_interface(port, name);
	int ret;

	ret = clear(port);
	if (ret != 0)
		return ret;
	ret = start_queues(port, VERBS_TX);
	if (ret != 0)
		goto tear_down;
	ret = start_queues(port, VERBS_RX);
	if (ret != 0)
		goto tear_down;
	ret = verbs_interrupts_start(port);
	if (ret != 0)
		goto tear_down;
	ret = port->link->start(port);
	if (ret != 0)
		goto tear_down;

	port->started = true;
	verbs_queues_warn_of_short_pools(port);
	if (interface[0] != '\0' && verbs_netdev_set_up(interface, true) != 0)
		verbs_log(VERBS_LOG_DEVICE, RTE_LOG_WARNING, port->name,
			  "%s is down; run `ip link set %s up` as root", interface, interface);
	verbs_link_status_refresh(port);
	return 0;

tear_down:
	tear_down(port);
	return ret;
}

int
verbs_dev_start(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = start(port);
	pthread_mutex_unlock(&port->lock);
	if (ret == 0)
		verbs_secondary_announce_start(port);
	return ret;
}

int
verbs_dev_stop(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = tear_down(port);
	if (ret == -EBUSY)
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "a queue could not be destroyed and may hold mbufs; keep its pool "
			    "until the port is closed, and any other of the same device");
	/* After an error ethdev would call the port started, and neither start nor close it. */
	dev->data->dev_started = 0;
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_dev_reset(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = clear(port);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
set_link(struct verbs_port *port, bool up)
{
	char name[IF_NAMESIZE];
	const char *interface = verbs_port_interface(port, name);
	int ret = verbs_netdev_set_up(interface, up);

	if (ret == -ENOTSUP) {
		verbs_error(VERBS_LOG_DEVICE, port->name,
			    "the link is switched through the kernel's interface, and there is "
			    "none; move it into this network namespace");
		return ret;
	}
	if (ret != 0) {
		verbs_error(VERBS_LOG_DEVICE, port->name, "cannot set %s %s (%s); %s", interface,
			    up ? "up" : "down", strerror(-ret),
			    ret == -EPERM ? "this needs CAP_NET_ADMIN" : verbs_explain(ret));
		return ret;
	}
	pthread_mutex_lock(&port->lock);
	verbs_link_status_refresh(port);
	pthread_mutex_unlock(&port->lock);
	return 0;
}

int
verbs_dev_set_link_up(struct rte_eth_dev *dev)
{
	return set_link(verbs_port_of(dev), true);
}

int
verbs_dev_set_link_down(struct rte_eth_dev *dev)
{
	return set_link(verbs_port_of(dev), false);
}

void
verbs_port_dismantle(struct verbs_port *port)
{
	pthread_mutex_lock(&port->lock);
	tear_down(port);
	for (enum verbs_direction direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; i < VERBS_MAX_QUEUES; i++) {
			verbs_queue_retire(port, direction, i);
			verbs_queue_obj_discard(port->queues->objs[direction][i]);
			port->queues->objs[direction][i] = NULL;
		}
	}
	for (uint16_t i = 0; i < VERBS_MAX_QUEUES; i++) {
		verbs_queue_obj_discard(port->queues->replaced[i]);
		port->queues->replaced[i] = NULL;
	}
	pthread_mutex_unlock(&port->lock);
}
