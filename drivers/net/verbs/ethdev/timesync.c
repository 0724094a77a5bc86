/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/timesync.h"
#include "device/log.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"

int
verbs_read_clock(struct rte_eth_dev *dev, uint64_t *stamp)
{
	return verbs_clock_read(verbs_port_of(dev), stamp);
}

static int
check_offered(const struct verbs_port *port)
{
	if (port->shared->caps.timesync)
		return verbs_port_refuse_if_removed(port);
	verbs_error(VERBS_LOG_DEVICE, port->name,
		    "timesync needs a card with timestamps, rings=direct on link=eth, and "
		    "real_time=1 if the card's real-time clock is on");
	return -ENOTSUP;
}

/* The PTP device stays open from its first use until the port is closed. */
static int
need_clock(struct verbs_port *port)
{
	const int ret = check_offered(port);
	const char *obstacle;

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&port->lock);
	obstacle = verbs_clock_open(port);
	pthread_mutex_unlock(&port->lock);
	if (obstacle == NULL)
		return 0;
	verbs_error(VERBS_LOG_DEVICE, port->name, "cannot reach the card's clock: %s", obstacle);
	return -ENODEV;
}

static void
synchronise(struct verbs_port *port, bool on)
{
	struct verbs_queue *queue;
	bool warned = false;

	pthread_mutex_lock(&port->lock);
	port->clock.synchronising = on;
	rte_atomic_store_explicit(&port->shared->rx_ptp_stamp.stamp, 0, rte_memory_order_relaxed);
	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		verbs_rxq_follow_timesync(port, verbs_rxq_of(queue));
		if (!on || warned || verbs_queue_is_hairpin(port, queue) ||
		    (queue->ctrl->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
			continue;
		verbs_log(VERBS_LOG_QUEUE, RTE_LOG_WARNING, port->name,
			  "Rx queue %u will not flag or stamp PTP messages; if it should, turn on "
			  "its TIMESTAMP offload",
			  queue->index);
		warned = true;
	}
	pthread_mutex_unlock(&port->lock);
}

int
verbs_timesync_enable(struct rte_eth_dev *dev)
{
	const int ret = check_offered(verbs_port_of(dev));

	if (ret == 0)
		synchronise(verbs_port_of(dev), true);
	return ret;
}

int
verbs_timesync_disable(struct rte_eth_dev *dev)
{
	if (!verbs_port_of(dev)->shared->caps.timesync)
		return -ENOTSUP;
	synchronise(verbs_port_of(dev), false);
	return 0;
}

/* Programs poll these two, and other drivers say -EINVAL while there is no new stamp. */
int
verbs_timesync_read_rx_timestamp(struct rte_eth_dev *dev, struct timespec *time,
				 uint32_t flags __rte_unused)
{
	const struct verbs_port *port = verbs_port_of(dev);
	const uint64_t stamp = rte_atomic_exchange_explicit(&port->shared->rx_ptp_stamp.stamp, 0,
							    rte_memory_order_relaxed);

	if (!port->shared->caps.timesync)
		return -ENOTSUP;
	if (stamp == 0)
		return -EINVAL;
	return verbs_clock_stamp_to_time(port, stamp, time);
}

int
verbs_timesync_read_tx_timestamp(struct rte_eth_dev *dev, struct timespec *time)
{
	struct verbs_port *port = verbs_port_of(dev);
	struct verbs_queue *queue;
	uint64_t stamp;

	if (!port->shared->caps.timesync)
		return -ENOTSUP;
	pthread_mutex_lock(&port->lock);
	VERBS_FOREACH_QUEUE(queue, port, VERBS_TX) {
		const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;

		if (path->take_stamp != NULL && path->take_stamp(queue, &stamp))
			break;
	}
	pthread_mutex_unlock(&port->lock);
	if (queue == NULL)
		return -EINVAL;
	return verbs_clock_stamp_to_time(port, stamp, time);
}

int
verbs_timesync_read_time(struct rte_eth_dev *dev, struct timespec *time)
{
	const int ret = need_clock(verbs_port_of(dev));

	return ret != 0 ? ret : verbs_clock_get_time(verbs_port_of(dev), time);
}

int
verbs_timesync_write_time(struct rte_eth_dev *dev, const struct timespec *time)
{
	const int ret = need_clock(verbs_port_of(dev));

	return ret != 0 ? ret : verbs_clock_set_time(verbs_port_of(dev), time);
}

int
verbs_timesync_adjust_time(struct rte_eth_dev *dev, int64_t ns)
{
	const int ret = need_clock(verbs_port_of(dev));

	return ret != 0 ? ret : verbs_clock_step(verbs_port_of(dev), ns);
}

int
verbs_timesync_adjust_freq(struct rte_eth_dev *dev, int64_t scaled_ppm)
{
	const int ret = need_clock(verbs_port_of(dev));

	return ret != 0 ? ret : verbs_clock_set_frequency(verbs_port_of(dev), scaled_ppm);
}
