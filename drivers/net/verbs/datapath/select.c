/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/select.h"
#include "datapath/tx_check.h"
#include "device/log.h"
#include "queue/queue_set.h"

static bool
is_usable(const struct verbs_path *path, const struct verbs_port_shared *shared,
	  enum verbs_queue_kind kind)
{
	if (path->kind != kind || path->simd_width > shared->caps.simd_width)
		return false;
	return path->suits == NULL || path->suits(shared);
}

unsigned int
verbs_path_select(const struct verbs_port *port, enum verbs_direction direction,
		  enum verbs_queue_kind kind)
{
	const struct verbs_path *const *paths = port->queues->datapath->paths[direction];
	unsigned int i = 0;

	/* Each list has a path for any port, and one for each other kind that is offered. */
	while (paths[i] != NULL && !is_usable(paths[i], port->shared, kind))
		i++;
	RTE_VERIFY(paths[i] != NULL);
	return i;
}

static const struct verbs_path *
path_of_port(const struct verbs_port *port, enum verbs_direction direction)
{
	return port->queues->datapath
		->paths[direction][verbs_path_select(port, direction, VERBS_ORDINARY_QUEUE)];
}

int
verbs_datapath_settle(struct verbs_port *port)
{
	struct verbs_caps *caps = &port->shared->caps;
	int ret = port->queues->datapath->settle_caps(port);

	if (ret != 0)
		return ret;
	caps->rx_offloads &= path_of_port(port, VERBS_RX)->offloads;
	caps->tx_offloads &= path_of_port(port, VERBS_TX)->offloads;
	return 0;
}

uint16_t
verbs_refuse_burst(void *queue, struct rte_mbuf **packets __rte_unused, uint16_t count __rte_unused)
{
	const struct verbs_port *port = verbs_port_by_id(((struct verbs_queue *)queue)->port_id);

	if (!rte_atomic_exchange_explicit(&port->queues->refused_a_burst, true,
					  rte_memory_order_relaxed))
		verbs_error(
			VERBS_LOG_QUEUE, port->name,
			"with rings=verbs or a shared queue of link=ud only the primary process "
			"can receive and send; do that there, or use rings=direct on a ConnectX");
	return 0;
}

/* ethdev's own stub says 0 in DPDK 26.07, and a program would take the queue for empty. */
static verbs_queue_count_t
refuse_to_count(void *queue __rte_unused)
{
	return (verbs_queue_count_t)-ENOTSUP;
}

/* What else a path lacks stays as ethdev made it. Since DPDK 25.11, NULL would be a crash. */
static void
install_rx(const struct verbs_port *port, const struct verbs_path *path)
{
	struct rte_eth_dev *dev = port->dev;

	if (path->primary_only && !port->primary)
		dev->rx_pkt_burst = verbs_refuse_burst;
	else
		dev->rx_pkt_burst = path->burst;
	if (path->ops->rx_queue_count != NULL)
		dev->rx_queue_count = path->ops->rx_queue_count;
	else
		dev->rx_queue_count = refuse_to_count;
	if (path->ops->rx_descriptor_status != NULL)
		dev->rx_descriptor_status = path->ops->rx_descriptor_status;
}

static void
install_tx(const struct verbs_port *port, const struct verbs_path *path)
{
	struct rte_eth_dev *dev = port->dev;

	dev->tx_pkt_prepare = verbs_tx_prepare;
	if (path->primary_only && !port->primary) {
		dev->tx_pkt_burst = verbs_refuse_burst;
		return;
	}
	dev->tx_pkt_burst = path->burst;
	dev->tx_descriptor_status = verbs_txq_descriptor_status;
}

void
verbs_datapath_install(struct verbs_port *port)
{
	if (port->queues->datapath->init != NULL)
		port->queues->datapath->init();
	install_rx(port, path_of_port(port, VERBS_RX));
	install_tx(port, path_of_port(port, VERBS_TX));
}

void
verbs_datapath_configure(struct verbs_port *port)
{
	const struct verbs_path *path;
	struct verbs_queue *queue;

	if (port->queues->datapath->configure == NULL)
		return;
	port->queues->datapath->configure(port);
	path = path_of_port(port, VERBS_TX);
	VERBS_FOREACH_QUEUE(queue, port, VERBS_TX) {
		if (verbs_queue_is_hairpin(port, queue))
			continue;
		queue->ctrl->path = verbs_path_select(port, VERBS_TX, VERBS_ORDINARY_QUEUE);
		path->ops->set_up(port, queue);
	}
	install_tx(port, path);
}
