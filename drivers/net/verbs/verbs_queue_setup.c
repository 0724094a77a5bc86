/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets up and releases queues of either direction. */

#include <rte_malloc.h>

#include "verbs_control.h"

#define DEFAULT_REFILL_BATCH 32
#define DEFAULT_SIGNAL_EVERY 32

/* A stopped queue, or NULL after a message. */
static void *
allocate(const struct verbs_port *port, unsigned int direction, uint16_t index,
	 uint16_t descriptors, int socket)
{
	const uint32_t size = rte_align32pow2(descriptors);
	const struct verbs_queue model = {
		.gate = VERBS_GATE_HALTED, direction, port->id, index, size};
	/* After a Tx queue's list of mbufs come its spare places, and then verbs_sq's ends[]. */
	const size_t tx_rest = VERBS_TX_SPARE_PLACES * sizeof(void *) +
			       sizeof(uint16_t) * size * VERBS_SQ_MAX_BLOCKS_PER_PACKET;
	size_t rest = direction == VERBS_RX ? sizeof(struct verbs_rxq)
					    : sizeof(struct verbs_txq) + tx_rest;
	struct verbs_queue *queue =
		rte_zmalloc_socket("net_verbs queue", size * sizeof(void *) + rest, 0, socket);

	if (queue == NULL) {
		VERBS_LOG(port, queue, ERR,
			  "no memory for %s queue %u on socket %d; give DPDK more there, or use "
			  "fewer descriptors",
			  VERBS_QUEUE_NAME(&model), socket);
		return NULL;
	}
	*queue = model;
	queue->record =
		direction == VERBS_RX ? &VERBS_RXQ(queue)->record : &VERBS_TXQ(queue)->record;
	*queue->record = (struct verbs_queue_record){.socket = socket, .in_reset = true};
	return queue;
}

static int
set_up_rx(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
	  const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_rxq *rxq = allocate(port, VERBS_RX, index, descriptors, (int)socket);
	int ret;

	if (rxq == NULL)
		return -ENOMEM;
	rxq->record.own_offloads = conf->offloads;
	rxq->record.deferred_start = conf->rx_deferred_start != 0;
	if (conf->share_group != 0)
		rxq->record.share = (uint32_t)conf->share_group << 16 | conf->share_qid;
	rxq->pool = pool;
	rxq->room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	rxq->wanted_batch = rte_align32prevpow2(conf->rx_free_thresh ?: DEFAULT_REFILL_BATCH);
	rxq->exact_types = VERBS_READS_TYPES(port->shared);
	rxq->slot = &port->slots[VERBS_RX][index];
	rxq->keys.port_generation = &port->shared->key_generation;
	ret = verbs_rxq_fit(port, rxq);
	if (ret != 0) {
		rte_free(rxq);
		return ret;
	}
	port->link->brief(port, &rxq->queue);
	dev->data->rx_queues[index] = rxq;
	return 0;
}

static int
set_up_tx(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
	  const struct rte_eth_txconf *conf)
{
	VERBS_LOCK_PORT(port, dev);
	struct verbs_txq *txq = allocate(port, VERBS_TX, index, descriptors, (int)socket);

	if (txq == NULL)
		return -ENOMEM;
	txq->record.own_offloads = conf->offloads;
	txq->record.deferred_start = conf->tx_deferred_start != 0;
	txq->signal_every =
		RTE_MIN(conf->tx_rs_thresh ?: DEFAULT_SIGNAL_EVERY, txq->queue.size / 2);
	txq->max_tso = port->shared->caps.max_tso;
	txq->max_frame = VERBS_MAX_FRAME;
	txq->max_segments = port->shared->caps.max_tx_segments;
	txq->inline_header = port->shared->caps.inline_header;
	txq->inline_limit = port->shared->args.tx_inline;
	txq->slot = &port->slots[VERBS_TX][index];
	txq->keys.port_generation = &port->shared->key_generation;
	port->link->brief(port, &txq->queue);
	dev->data->tx_queues[index] = txq;
	return verbs_txq_fit(port, txq);
}

bool
verbs_next_queue(const struct verbs_port *port, unsigned int direction, struct verbs_queue **queue)
{
	unsigned int at = *queue != NULL ? (*queue)->direction : direction % VERBS_DIRECTIONS;
	unsigned int index = *queue != NULL ? (*queue)->index + 1 : 0;

	for (; at <= direction && at < VERBS_DIRECTIONS; at++, index = 0) {
		for (; index < verbs_queue_count(port, at); index++) {
			*queue = verbs_queue_at(port, at, index);
			if (*queue != NULL)
				return true;
		}
	}
	return false;
}

void
verbs_queue_take_offloads(const struct verbs_port *port, struct verbs_queue *queue)
{
	uint64_t ports =
		VERBS_ETHDEV(&port->dev->data->dev_conf, queue->direction, , mode.offloads);
	struct verbs_queue_record *record = queue->record;

	record->offloads = (record->own_offloads | ports) & ~record->denied_offloads;
}

void
verbs_queue_release(struct verbs_port *port, unsigned int direction, uint16_t index)
{
	VERBS_LOCK(&port->lock);
	struct verbs_queue *queue = verbs_queue_at(port, direction, index);
	struct rte_eth_dev_data *data = port->dev->data;

	if (queue == NULL)
		return;
	verbs_stats_retire(port, queue);
	VERBS_ETHDEV(data, direction, , _queues)[index] = NULL;
	VERBS_ETHDEV(data, direction, , _queue_state)[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	queue->record->next_orphan = port->orphans;
	if (queue->record->in_reset)
		rte_free(queue);
	else
		port->orphans = queue;
}

void
verbs_queue_free_orphans(struct verbs_port *port)
{
	for (struct verbs_queue *queue; (queue = port->orphans) != NULL; rte_free(queue)) {
		port->orphans = queue->record->next_orphan;
		verbs_ring_ops_of(port, queue)->reclaim(queue);
	}
}

VERBS_OP(void, release_rx, verbs_queue_release(dev->process_private, VERBS_RX, i), uint16_t i)
VERBS_OP(void, release_tx, verbs_queue_release(dev->process_private, VERBS_TX, i), uint16_t i)

void
verbs_queue_add_ops(struct eth_dev_ops *ops)
{
	ops->rx_queue_setup = set_up_rx;
	ops->tx_queue_setup = set_up_tx;
	ops->rx_queue_release = release_rx;
	ops->tx_queue_release = release_tx;
}
