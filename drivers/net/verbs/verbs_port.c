/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's life cycle between probe and close. */

#include "verbs_port.h"
#include "verbs_events.h"
#include "verbs_interrupts.h"
#include "verbs_log.h"
#include "verbs_netdev.h"
#include "verbs_queue_setup.h"
#include "verbs_rxq.h"
#include "verbs_slot.h"
#include "verbs_txq.h"

static int
refuse_if_removed(const struct verbs_port *port)
{
	if (!verbs_port_removed(port))
		return 0;
	return VERBS_FAIL(device, EIO, "%s: %s was removed; close the port, and probe it again",
			  port->name, port->shared->location.device);
}

/* The card takes its MTU from the kernel's interface. Close puts the old one back. */
int
verbs_port_set_interface_mtu(struct verbs_port *port, uint16_t mtu)
{
	const char *interface = port->shared->location.interface;
	int current = verbs_netdev_mtu(interface);
	int ret;

	if (current < 0 || current == mtu)
		return 0;
	ret = verbs_netdev_set_mtu(interface, mtu);
	if (ret == 0 && port->original_mtu == 0)
		port->original_mtu = current;
	if (ret == 0 || (ret == -EPERM && current > mtu))
		return 0;
	return VERBS_FAIL(
		device, -ret,
		"%s: cannot raise or lower the MTU of %s from %d to %u (%s); run `ip link "
		"set %s mtu %u` as root first, or grant CAP_NET_ADMIN",
		port->name, interface, current, mtu, strerror(-ret), interface, mtu);
}

int
verbs_port_check_modes(struct verbs_port *port)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;

	if (conf->lpbk_mode != 0 || (conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0 ||
	    conf->txmode.mq_mode != RTE_ETH_MQ_TX_NONE)
		return VERBS_FAIL(device, ENOTSUP,
				  "%s: loopback, DCB and VMDq are not offered; set lpbk_mode to 0, "
				  "and mq_mode to NONE or RSS",
				  port->name);
	return 0;
}

int
verbs_port_configure(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	VERBS_LOCK(&port->lock);
	ret = refuse_if_removed(port);
	if (ret == 0)
		ret = port->link->configure(port);
	if (ret == 0)
		ret = port->link->set_mtu(port, dev->data->mtu);
	return ret;
}

int
verbs_port_set_mtu(struct rte_eth_dev *dev, uint16_t mtu)
{
	struct verbs_port *port = verbs_port_of(dev);
	unsigned int frame = mtu + VERBS_FRAME_OVERHEAD;

	VERBS_LOCK(&port->lock);
	/* A stopped queue is fitted to the MTU when it starts, and may be set up anew by then. */
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++) {
		const struct verbs_rxq *rxq = (struct verbs_rxq *)verbs_queue_at(port, VERBS_RX, i);

		if (rxq != NULL && verbs_queue_state(&rxq->queue) != VERBS_STOPPED &&
		    frame > (unsigned int)rxq->room * rxq->segments)
			return VERBS_FAIL(
				queue, EBUSY,
				"%s: an MTU of %u needs %u bytes, but running Rx queue %u "
				"holds %u; stop the port, then use larger mbufs or the "
				"SCATTER offload",
				port->name, mtu, frame, i, rxq->room * rxq->segments);
	}
	return port->link->set_mtu(port, mtu);
}

static int
fit(struct verbs_port *port, struct verbs_queue *queue)
{
	if (verbs_queue_state(queue) != VERBS_STOPPED)
		return 0;
	if (queue->direction == VERBS_RX)
		return verbs_rxq_fit(port, (struct verbs_rxq *)queue);
	verbs_txq_fit(port, (struct verbs_txq *)queue);
	return 0;
}

/* Returns whether every object is gone. */
static bool
tear_down(struct verbs_port *port)
{
	bool all_gone = true;

	port->started = false;
	port->link->stop(port);
	verbs_interrupts_stop(port);
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; i < VERBS_MAX_QUEUES; i++) {
			struct verbs_queue *queue = verbs_queue_at(port, direction, i);

			/* If the device refuses this, destroying the queue frees its buffers. */
			if (queue != NULL && !verbs_port_removed(port))
				verbs_queue_stop(port, queue);
			if (!verbs_slot_destroy(&port->slots[direction][i]))
				all_gone = false;
			else if (queue != NULL)
				verbs_queue_destroyed(port, queue);
		}
	}
	if (all_gone)
		verbs_queue_free_orphans(port);
	return all_gone;
}

static int
start_queues(struct verbs_port *port, unsigned int direction)
{
	for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++) {
		struct verbs_queue *queue = verbs_queue_at(port, direction, i);
		int ret = queue != NULL ? fit(port, queue) : 0;

		if (ret == 0 && queue != NULL && !queue->record->deferred_start)
			ret = verbs_queue_start(port, queue);
		/* RSS needs a place for every queue; one that is not ready drops its frames. */
		else if (ret == 0 && direction == VERBS_RX)
			ret = verbs_slot_build(port, direction, i);
		if (ret != 0)
			return ret;
	}
	return 0;
}

static void
raise_interface(const struct verbs_port *port)
{
	const char *interface = port->shared->location.interface;

	if (interface[0] != '\0' && verbs_netdev_set_up(interface, true) != 0)
		VERBS_LOG(device, WARNING, "%s: %s is down; run `ip link set %s up` as root",
			  port->name, interface, interface);
}

static int
refuse_if_stuck(struct verbs_port *port)
{
	if (tear_down(port))
		return 0;
	return VERBS_FAIL(device, EBUSY,
			  "%s: the kernel will not destroy the port's queues; close the port, and "
			  "probe it again",
			  port->name);
}

int
verbs_port_start(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	VERBS_LOCK(&port->lock);
	ret = refuse_if_removed(port);
	if (ret == 0)
		ret = refuse_if_stuck(port);
	if (ret != 0)
		return ret;
	ret = start_queues(port, VERBS_TX);
	if (ret == 0)
		ret = start_queues(port, VERBS_RX);
	if (ret == 0)
		ret = verbs_interrupts_start(port);
	if (ret == 0)
		ret = port->link->start(port);
	if (ret != 0) {
		tear_down(port);
		return ret;
	}
	port->started = true;
	raise_interface(port);
	verbs_link_refresh(port);
	return 0;
}

int
verbs_port_stop(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);

	VERBS_LOCK(&port->lock);
	/* An error would keep ethdev from closing the port, which is the one way left. */
	if (!tear_down(port))
		VERBS_LOG(device, ERR,
			  "%s: a queue could not be destroyed and may hold mbufs; keep its pool "
			  "until "
			  "the port is closed",
			  port->name);
	return 0;
}

/* ethdev has stopped the port, which destroyed every queue of the device; a start makes new ones.
 */
int
verbs_port_reset(struct rte_eth_dev *dev)
{
	struct verbs_port *port = verbs_port_of(dev);
	int ret;

	VERBS_LOCK(&port->lock);
	ret = refuse_if_removed(port);
	return ret != 0 ? ret : refuse_if_stuck(port);
}

int
verbs_port_start_queue(struct rte_eth_dev *dev, unsigned int direction, uint16_t index)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	int ret;

	VERBS_LOCK(&port->lock);
	ret = refuse_if_removed(port);
	if (ret == 0)
		ret = fit(port, queue);
	return ret != 0 ? ret : verbs_queue_start(port, queue);
}

int
verbs_port_stop_queue(struct rte_eth_dev *dev, unsigned int direction, uint16_t index)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	VERBS_LOCK(&port->lock);
	return verbs_queue_stop(port, queue);
}

void
verbs_port_dismantle(struct verbs_port *port)
{
	pthread_mutex_lock(&port->lock);
	tear_down(port);
	pthread_mutex_unlock(&port->lock);
	for (unsigned int direction = 0; direction < VERBS_DIRECTIONS; direction++) {
		for (uint16_t i = 0; i < verbs_queue_count(port, direction); i++)
			verbs_queue_release(port, direction, i);
	}
	if (port->original_mtu != 0)
		verbs_netdev_set_mtu(port->shared->location.interface, port->original_mtu);
}
