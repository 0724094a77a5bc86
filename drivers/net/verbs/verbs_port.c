/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's life cycle between probe and close. */

#include "verbs_control.h"

static int
refuse_if_removed(const struct verbs_port *port)
{
	if (!verbs_port_removed(port))
		return 0;
	return VERBS_FAIL(port, device, EIO, "%s was removed; close the port, and probe it again",
			  port->shared->location.device);
}

/* The card takes its MTU from the kernel's interface. Close puts the old one back. */
int
verbs_port_set_interface_mtu(struct verbs_port *port, uint16_t mtu)
{
	const char *interface = port->shared->location.interface;
	int current = verbs_netdev_mtu(interface);
	int ret = current < 0 ? 0 : verbs_netdev_set_mtu(interface, mtu);

	if (ret == 0 && current > 0 && current != mtu && port->original_mtu == 0)
		port->original_mtu = current;
	if (ret == 0 || (ret == -EPERM && current > mtu))
		return 0;
	return VERBS_FAIL(port, device, -ret,
			  "cannot raise or lower the MTU of %s from %d to %u (%s); run `ip link "
			  "set %s mtu %u` as root first, or grant CAP_NET_ADMIN",
			  interface, current, mtu, strerror(-ret), interface, mtu);
}

static int
configure(struct rte_eth_dev *dev)
{
	VERBS_LOCK_PORT(port, dev);
	const struct rte_eth_conf *conf = &dev->data->dev_conf;
	int ret = refuse_if_removed(port);

	if (ret == 0 && (conf->lpbk_mode != 0 || conf->txmode.mq_mode != RTE_ETH_MQ_TX_NONE ||
			 (conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG) != 0))
		return VERBS_FAIL(port, device, ENOTSUP,
				  "loopback, DCB and VMDq are not offered; set lpbk_mode to 0, and "
				  "mq_mode to NONE or RSS");
	if (ret == 0 && port->link->configure != NULL)
		ret = port->link->configure(port);
	return ret ?: port->link->set_mtu(port, dev->data->mtu);
}

static int
set_mtu(struct rte_eth_dev *dev, uint16_t mtu)
{
	VERBS_LOCK_PORT(port, dev);
	/* A stopped queue is fitted to the MTU when it starts, and may be set up anew by then. */
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		int room = VERBS_RXQ(queue)->room * VERBS_RXQ(queue)->segments;

		if (VERBS_STATE(queue) != VERBS_STOPPED && mtu + VERBS_FRAME_OVERHEAD > room)
			return VERBS_FAIL(
				port, queue, EBUSY,
				"an MTU of %u needs %u bytes, but running Rx queue %u holds %d; "
				"stop the port, then use larger mbufs or the SCATTER offload",
				mtu, mtu + VERBS_FRAME_OVERHEAD, queue->index, room);
	}
	return port->link->set_mtu(port, mtu);
}

static int
fit(struct verbs_port *port, struct verbs_queue *queue)
{
	if (queue == NULL || VERBS_STATE(queue) != VERBS_STOPPED)
		return 0;
	return queue->direction == VERBS_RX ? verbs_rxq_fit(port, VERBS_RXQ(queue))
					    : verbs_txq_fit(port, VERBS_TXQ(queue));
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
	int ret = 0;

	for (uint16_t i = 0; ret == 0 && i < verbs_queue_count(port, direction); i++) {
		struct verbs_queue *queue = verbs_queue_at(port, direction, i);

		ret = fit(port, queue);
		if (ret == 0 && queue != NULL && !queue->record->deferred_start)
			ret = verbs_queue_start(port, queue);
		/* RSS needs a place for every queue; one that is not ready drops its frames. */
		else if (ret == 0 && direction == VERBS_RX)
			ret = verbs_slot_build(port, direction, i);
	}
	return ret;
}

/* A stop has destroyed every queue of the device, if the kernel let it; a start makes new ones. */
static int
clear(struct verbs_port *port)
{
	if (verbs_port_removed(port) || tear_down(port))
		return refuse_if_removed(port);
	return VERBS_FAIL(port, device, EBUSY,
			  "the kernel will not destroy the port's queues; close the port, and "
			  "probe it again");
}

static int
start(struct rte_eth_dev *dev)
{
	VERBS_LOCK_PORT(port, dev);
	const char *interface = port->shared->location.interface;
	int ret = clear(port);

	if (ret != 0)
		return ret;
	ret = start_queues(port, VERBS_TX) ?: start_queues(port, VERBS_RX);
	ret = ret ?: verbs_interrupts_start(port) ?: port->link->start(port);
	if (ret != 0) {
		tear_down(port);
		return ret;
	}
	port->started = true;
	if (interface[0] != '\0' && verbs_netdev_set_up(interface, true) != 0)
		VERBS_LOG(port, device, WARNING, "%s is down; run `ip link set %s up` as root",
			  interface, interface);
	verbs_link_refresh(port);
	return 0;
}

static int
stop(struct rte_eth_dev *dev)
{
	VERBS_LOCK_PORT(port, dev);
	/* An error would keep ethdev from closing the port, which is the one way left. */
	if (!tear_down(port))
		VERBS_LOG(port, device, ERR,
			  "a queue could not be destroyed and may hold mbufs; keep its pool until "
			  "the port is closed");
	return 0;
}

static int
reset(struct rte_eth_dev *dev)
{
	VERBS_LOCK_PORT(port, dev);
	return clear(port);
}

static int
switch_queue(struct rte_eth_dev *dev, unsigned int direction, uint16_t index, bool on)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (!on)
		return verbs_queue_stop(port, queue);
	return refuse_if_removed(port) ?: fit(port, queue) ?: verbs_queue_start(port, queue);
}

static int
switch_link(struct rte_eth_dev *dev, bool up)
{
	VERBS_LOCK_PORT(port, dev);
	const char *interface = port->shared->location.interface;
	int ret = verbs_netdev_set_up(interface, up);

	if (ret == -ENOTSUP)
		return VERBS_FAIL(port, device, ENOTSUP,
				  "the link is switched through the kernel's interface, and there "
				  "is none; move it into this network namespace");
	if (ret != 0)
		return VERBS_FAIL(port, device, -ret,
				  "cannot set %s %s (%s); this needs CAP_NET_ADMIN", interface,
				  up ? "up" : "down", strerror(-ret));
	verbs_link_refresh(port);
	return 0;
}

VERBS_OP(int, start_rx_queue, switch_queue(dev, VERBS_RX, index, true), uint16_t index)
VERBS_OP(int, start_tx_queue, switch_queue(dev, VERBS_TX, index, true), uint16_t index)
VERBS_OP(int, stop_rx_queue, switch_queue(dev, VERBS_RX, index, false), uint16_t index)
VERBS_OP(int, stop_tx_queue, switch_queue(dev, VERBS_TX, index, false), uint16_t index)
VERBS_OP(int, set_link_up, switch_link(dev, true))
VERBS_OP(int, set_link_down, switch_link(dev, false))

static int
read_clock(struct rte_eth_dev *dev, uint64_t *ticks)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
	int error = ibv_query_rt_values_ex(verbs_port_by_id(dev->data->port_id)->context, &values);

	if (error == 0)
		*ticks = values.raw_clock.tv_sec * NS_PER_S + values.raw_clock.tv_nsec;
	return -error;
}

void
verbs_port_add_ops(struct eth_dev_ops *ops)
{
	ops->dev_configure = configure;
	ops->dev_start = start;
	ops->dev_stop = stop;
	ops->dev_reset = reset;
	ops->mtu_set = set_mtu;
	ops->dev_set_link_up = set_link_up;
	ops->dev_set_link_down = set_link_down;
	ops->rx_queue_start = start_rx_queue;
	ops->tx_queue_start = start_tx_queue;
	ops->rx_queue_stop = stop_rx_queue;
	ops->tx_queue_stop = stop_tx_queue;
	ops->read_clock = read_clock;
}

void
verbs_port_dismantle(struct verbs_port *port)
{
	pthread_mutex_lock(&port->lock);
	tear_down(port);
	pthread_mutex_unlock(&port->lock);
	for (unsigned int i = 0; i < VERBS_DIRECTIONS * VERBS_MAX_QUEUES; i++)
		verbs_queue_release(port, i / VERBS_MAX_QUEUES, i % VERBS_MAX_QUEUES);
	if (port->original_mtu != 0)
		verbs_netdev_set_mtu(port->shared->location.interface, port->original_mtu);
}
