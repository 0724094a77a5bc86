/* SPDX-License-Identifier: BSD-3-Clause */

/* The table of ethdev operations, and the small ones that only pass a call on. */

#include "verbs_dump.h"
#include "verbs_events.h"
#include "verbs_info.h"
#include "verbs_interrupts.h"
#include "verbs_log.h"
#include "verbs_netdev.h"
#include "verbs_queue_setup.h"
#include "verbs_rxq.h"
#include "verbs_secondary.h"
#include "verbs_stats.h"
#include "verbs_txq.h"

const struct eth_dev_ops verbs_closed_ops;

static int
start_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return verbs_port_start_queue(dev, VERBS_RX, index);
}

static int
start_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return verbs_port_start_queue(dev, VERBS_TX, index);
}

static int
stop_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return verbs_port_stop_queue(dev, VERBS_RX, index);
}

static int
stop_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	return verbs_port_stop_queue(dev, VERBS_TX, index);
}

static void
release_rx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	verbs_queue_release(verbs_port_of(dev), VERBS_RX, index);
}

static void
release_tx_queue(struct rte_eth_dev *dev, uint16_t index)
{
	verbs_queue_release(verbs_port_of(dev), VERBS_TX, index);
}

static int
clean_up_tx(void *argument, uint32_t limit)
{
	struct verbs_queue *queue = argument;

	if (queue == NULL)
		return -EINVAL;
	return verbs_port_by_id(queue->port_id)->rings->tx_cleanup(queue, limit);
}

static int
set_link(struct rte_eth_dev *dev, bool up)
{
	struct verbs_port *port = verbs_port_of(dev);
	const char *interface = port->shared->location.interface;
	int ret = verbs_netdev_set_up(interface, up);

	if (ret == -ENOTSUP)
		return VERBS_FAIL(device, ENOTSUP,
				  "%s: the link is switched through the kernel's interface, and "
				  "there is none; move it into this network namespace",
				  port->name);
	if (ret != 0)
		return VERBS_FAIL(device, -ret,
				  "%s: cannot set %s %s (%s); this needs CAP_NET_ADMIN", port->name,
				  interface, up ? "up" : "down", strerror(-ret));
	VERBS_LOCK(&port->lock);
	verbs_link_refresh(port);
	return 0;
}

static int
set_link_up(struct rte_eth_dev *dev)
{
	return set_link(dev, true);
}

static int
set_link_down(struct rte_eth_dev *dev)
{
	return set_link(dev, false);
}

static int
read_clock(struct rte_eth_dev *dev, uint64_t *ticks)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
	int error = ibv_query_rt_values_ex(verbs_port_of(dev)->context, &values);

	if (error == 0)
		*ticks = values.raw_clock.tv_sec * NS_PER_S + values.raw_clock.tv_nsec;
	return -error;
}

static int
ask_promiscuous(struct rte_eth_dev *dev)
{
	return verbs_secondary_ask_promiscuous(verbs_port_of(dev), true);
}

static int
ask_not_promiscuous(struct rte_eth_dev *dev)
{
	return verbs_secondary_ask_promiscuous(verbs_port_of(dev), false);
}

VERBS_DEFINE_STATS_GET(get_stats, verbs_stats_get)

static const struct eth_dev_ops primary_ops = {
	.dev_configure = verbs_port_configure,
	.dev_start = verbs_port_start,
	.dev_stop = verbs_port_stop,
	.dev_reset = verbs_port_reset,
	.mtu_set = verbs_port_set_mtu,
	.dev_set_link_up = set_link_up,
	.dev_set_link_down = set_link_down,
	.rx_queue_setup = verbs_rxq_setup,
	.tx_queue_setup = verbs_txq_setup,
	.rx_queue_release = release_rx_queue,
	.tx_queue_release = release_tx_queue,
	.rx_queue_start = start_rx_queue,
	.tx_queue_start = start_tx_queue,
	.rx_queue_stop = stop_rx_queue,
	.tx_queue_stop = stop_tx_queue,
	.rx_queue_intr_enable = verbs_interrupts_enable,
	.rx_queue_intr_disable = verbs_interrupts_disable,
	.read_clock = read_clock,
};

static const struct eth_dev_ops secondary_ops = {
	.promiscuous_enable = ask_promiscuous,
	.promiscuous_disable = ask_not_promiscuous,
};

void
verbs_ops_install(struct verbs_port *port)
{
	struct eth_dev_ops *ops = &port->ops;

	*ops = port->primary ? primary_ops : secondary_ops;
	ops->dev_close = verbs_port_close;
	ops->tx_done_cleanup = clean_up_tx;
	ops->stats_get = get_stats;
	ops->stats_reset = verbs_stats_reset;
	ops->xstats_get = verbs_xstats_get;
	ops->xstats_get_names = verbs_xstats_names;
	ops->xstats_reset = verbs_xstats_reset;
	ops->eth_dev_priv_dump = verbs_dump;
	verbs_info_add_ops(ops);
	port->link->add_ops(port, ops);
	port->dev->dev_ops = ops;
}
