/* SPDX-License-Identifier: BSD-3-Clause */

#include "ethdev/queues.h"
#include "datapath/mlx5/strided_rxq.h"
#include "datapath/select.h"
#include "device/log.h"
#include "ethdev/ethdev.h"
#include "ethdev/stats.h"
#include "queue/link.h"
#include "queue/rx_padding.h"
#include "queue/rx_split.h"
#include "queue/rxq.h"
#include "queue/txq.h"

#define DEFAULT_REFILL_BATCH 32
#define DEFAULT_SIGNAL_EVERY 32

static void
set_up_path(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;

	if (path->set_up != NULL)
		path->set_up(port, queue);
}

static void
take_rx_conf(struct verbs_rxq *rxq, const struct rte_eth_rxconf *conf)
{
	struct verbs_queue_ctrl *ctrl = rxq->queue.ctrl;

	ctrl->own_offloads = conf->offloads;
	ctrl->deferred_start = conf->rx_deferred_start != 0;
	if (conf->share_group != 0) {
		ctrl->share_group = conf->share_group;
		ctrl->share_qid = conf->share_qid;
	}
	rxq->wanted_batch = DEFAULT_REFILL_BATCH;
	if (conf->rx_free_thresh != 0)
		rxq->wanted_batch = rte_align32prevpow2(conf->rx_free_thresh);
}

/* ethdev gives either a pool or a split. */
static int
take_buffers(const struct verbs_port *port, struct verbs_rxq *rxq,
	     const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	if (pool == NULL)
		return verbs_rx_split_create(port, rxq, conf);
	rxq->pool = pool;
	rxq->room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	return verbs_rxq_leave_room_for_padding(port, rxq);
}

/*
 * net_mlx5 never flags a checksum bad, so a program that is set up for it may not cope. Suricata
 * takes such a packet for a sound one.
 */
static bool
never_flags_bad(const struct verbs_port_shared *shared)
{
	if (shared->args.wrong_checksum == VERBS_AUTO)
		return shared->claimed;
	return shared->args.wrong_checksum == VERBS_WRONG_CHECKSUM_UNKNOWN;
}

static int
set_up_rx(struct verbs_port *port, const struct verbs_queue_request *request,
	  const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct rte_mbuf **mbufs;
	struct verbs_queue *queue = verbs_queue_allocate(port, request, &mbufs);
	struct verbs_rxq *rxq = verbs_rxq_of(queue);
	int ret;

	if (queue == NULL)
		return -ENOMEM;
	take_rx_conf(rxq, conf);
	rxq->mbufs = mbufs;
	rxq->exact_types = verbs_wants_exact_types(port);
	rxq->never_flags_bad = never_flags_bad(port->shared);
	rxq->lkeys.device_generation = &port->device->shared->mr_generation;
	ret = take_buffers(port, rxq, conf, pool);
	if (ret == 0)
		ret = verbs_queue_reconfigure(port, queue);
	if (ret != 0) {
		verbs_queue_free(port, queue);
		return ret;
	}

	set_up_path(port, queue);
	if (port->link->add_rx_queue != NULL)
		port->link->add_rx_queue(port, queue);
	port->dev->data->rx_queues[queue->index] = rxq;
	return 0;
}

static enum verbs_queue_kind
choose_rx_kind(const struct verbs_port *port, const struct rte_eth_rxconf *conf)
{
	if (conf->share_group != 0)
		return VERBS_SHARED_QUEUE;
	if (verbs_wants_strides(port, conf->offloads | port->dev->data->dev_conf.rxmode.offloads))
		return VERBS_STRIDED_QUEUE;
	return VERBS_ORDINARY_QUEUE;
}

int
verbs_rx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
		     unsigned int socket, const struct rte_eth_rxconf *conf,
		     struct rte_mempool *pool)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_queue_request request = {
		.direction = VERBS_RX,
		.index = index,
		.descriptors = descriptors,
		.socket = (int)socket,
		.path = verbs_path_select(port, VERBS_RX, choose_rx_kind(port, conf)),
	};
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = set_up_rx(port, &request, conf, pool);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

static int
set_up_tx(struct verbs_port *port, const struct verbs_queue_request *request,
	  const struct rte_eth_txconf *conf)
{
	const uint16_t signal_every =
		conf->tx_rs_thresh != 0 ? conf->tx_rs_thresh : DEFAULT_SIGNAL_EVERY;
	struct rte_mbuf **mbufs;
	struct verbs_queue *queue = verbs_queue_allocate(port, request, &mbufs);
	struct verbs_txq *txq = verbs_txq_of(queue);
	int ret;

	if (queue == NULL)
		return -ENOMEM;
	queue->ctrl->own_offloads = conf->offloads;
	queue->ctrl->deferred_start = conf->tx_deferred_start != 0;
	txq->mbufs = mbufs;
	txq->signal_every = RTE_MIN(signal_every, queue->size / 2);
	txq->max_tso = port->shared->caps.max_tso;
	txq->max_frame = VERBS_MAX_FRAME;
	txq->max_segments = port->shared->caps.max_tx_segments;
	txq->lkeys.device_generation = &port->device->shared->mr_generation;
	ret = verbs_queue_reconfigure(port, queue);
	if (ret != 0) {
		verbs_queue_free(port, queue);
		return ret;
	}

	set_up_path(port, queue);
	port->dev->data->tx_queues[queue->index] = txq;
	return 0;
}

int
verbs_tx_queue_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
		     unsigned int socket, const struct rte_eth_txconf *conf)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_queue_request request = {
		.direction = VERBS_TX,
		.index = index,
		.descriptors = descriptors,
		.socket = (int)socket,
		.path = verbs_path_select(port, VERBS_TX, VERBS_ORDINARY_QUEUE),
	};
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = set_up_tx(port, &request, conf);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_queue_reconfigure(struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;
	int ret;

	if (verbs_queue_state(queue) != VERBS_STOPPED)
		return 0;
	if (queue->direction == VERBS_RX)
		ret = verbs_rxq_configure(port, verbs_rxq_of(queue));
	else
		ret = verbs_txq_configure(port, verbs_txq_of(queue));
	if (ret != 0 || path->configure == NULL)
		return ret;
	return path->configure(port, queue);
}

void
verbs_queue_retire(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);

	if (queue == NULL)
		return;
	verbs_stats_keep_totals(port, queue);
	verbs_queue_release(port, queue);
}

static void
release(struct verbs_port *port, enum verbs_direction direction, uint16_t index)
{
	pthread_mutex_lock(&port->lock);
	verbs_queue_retire(port, direction, index);
	pthread_mutex_unlock(&port->lock);
}

void
verbs_rx_queue_release(struct rte_eth_dev *dev, uint16_t index)
{
	release(verbs_port_of(dev), VERBS_RX, index);
}

void
verbs_tx_queue_release(struct rte_eth_dev *dev, uint16_t index)
{
	release(verbs_port_of(dev), VERBS_TX, index);
}

static bool
is_short_of_mbufs(const struct verbs_queue *queue)
{
	return verbs_queue_state(queue) == VERBS_RUNNING && verbs_rxq_of(queue)->starved;
}

/* Other queues may be in a burst, so this reads none of their rings. */
static void
warn_of_short_pool(const struct verbs_port *port, const struct verbs_queue *first_short)
{
	const struct rte_mempool *pool = verbs_rxq_of(first_short)->pool;
	const struct verbs_queue *queue;
	unsigned int queues = 0;
	unsigned int needed = 0;

	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		if (verbs_rxq_of(queue)->pool != pool || verbs_queue_state(queue) == VERBS_STOPPED)
			continue;
		queues++;
		needed += queue->size;
	}
	verbs_log(
		VERBS_LOG_QUEUE, RTE_LOG_WARNING, port->name,
		"mempool %s ran out at Rx queue %u, and a queue without buffers drops its frames; "
		"the port's %u queues on it need %u mbufs, and it has %u for them and all other "
		"uses; enlarge it (in testpmd, --total-num-mbufs), or use fewer descriptors",
		pool->name, first_short->index, queues, needed, pool->populated_size);
}

static bool
is_first_short_of_its_pool(const struct verbs_port *port, const struct verbs_queue *queue)
{
	const struct verbs_queue *other;

	VERBS_FOREACH_QUEUE(other, port, VERBS_RX) {
		if (is_short_of_mbufs(other) &&
		    verbs_rxq_of(other)->pool == verbs_rxq_of(queue)->pool)
			break;
	}
	return other == queue;
}

void
verbs_queues_warn_of_short_pools(const struct verbs_port *port)
{
	const struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, VERBS_RX) {
		if (is_short_of_mbufs(queue) && is_first_short_of_its_pool(port, queue))
			warn_of_short_pool(port, queue);
	}
}

static int
start(struct verbs_port *port, struct verbs_queue *queue)
{
	int ret = verbs_port_refuse_if_removed(port);

	if (ret != 0)
		return ret;
	pthread_mutex_lock(&port->lock);
	ret = verbs_queue_reconfigure(port, queue);
	if (ret == 0)
		ret = verbs_queue_start(port, queue);
	if (ret == 0 && queue->direction == VERBS_RX && is_short_of_mbufs(queue))
		warn_of_short_pool(port, queue);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_rx_queue_start(struct rte_eth_dev *dev, uint16_t index)
{
	return start(verbs_port_of(dev), dev->data->rx_queues[index]);
}

int
verbs_tx_queue_start(struct rte_eth_dev *dev, uint16_t index)
{
	return start(verbs_port_of(dev), dev->data->tx_queues[index]);
}

static int
stop(struct verbs_port *port, struct verbs_queue *queue)
{
	int ret;

	pthread_mutex_lock(&port->lock);
	ret = verbs_queue_stop(port, queue);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_rx_queue_stop(struct rte_eth_dev *dev, uint16_t index)
{
	return stop(verbs_port_of(dev), dev->data->rx_queues[index]);
}

int
verbs_tx_queue_stop(struct rte_eth_dev *dev, uint16_t index)
{
	return stop(verbs_port_of(dev), dev->data->tx_queues[index]);
}

static int
check_rate(const struct verbs_port *port, uint16_t index, uint64_t kbps)
{
	const struct verbs_caps *caps = &port->shared->caps;

	if (verbs_queue_at(port, VERBS_TX, index) == NULL) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "there is no Tx queue %u to limit; set it up first", index);
		return -EINVAL;
	}
	if (verbs_queue_is_hairpin(port, verbs_queue_at(port, VERBS_TX, index))) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "Tx queue %u is a hairpin queue, which has no rate limit; forward that "
			    "traffic in software",
			    index);
		return -ENOTSUP;
	}
	if (kbps != 0 && (kbps < caps->min_rate_limit || kbps > caps->max_rate_limit)) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "the device cannot limit a queue to %" PRIu64
			    " kb/s; give %u to %u kb/s, "
			    "or 0 for no limit",
			    kbps, caps->min_rate_limit, caps->max_rate_limit);
		return -EINVAL;
	}
	return 0;
}

int
verbs_set_queue_rate_limit(struct rte_eth_dev *dev, uint16_t index, uint32_t mbps)
{
	struct verbs_port *port = verbs_port_of(dev);
	const uint64_t kbps = (uint64_t)mbps * 1000;
	int ret;

	if (port->shared->caps.max_rate_limit == 0)
		return -ENOTSUP;
	pthread_mutex_lock(&port->lock);
	ret = check_rate(port, index, kbps);
	if (ret == 0)
		ret = verbs_queue_limit_rate(port, verbs_queue_at(port, VERBS_TX, index), kbps);
	pthread_mutex_unlock(&port->lock);
	return ret;
}

int
verbs_get_monitor_addr(void *rxq, struct rte_power_monitor_cond *condition)
{
	struct verbs_queue *queue = rxq;
	const struct verbs_path_ops *path;

	if (queue == NULL)
		return -EINVAL;
	path = verbs_queue_path(verbs_port_by_id(queue->port_id), queue)->ops;
	if (path->monitor == NULL)
		return -ENOTSUP;
	return path->monitor(queue, condition);
}
