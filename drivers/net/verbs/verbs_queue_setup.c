/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "verbs_log.h"
#include "verbs_queue_setup.h"
#include "verbs_stats.h"

struct verbs_queue *
verbs_queue_allocate(struct verbs_port *port, const struct verbs_queue_request *request)
{
	uint32_t size = rte_align32pow2(request->descriptors);
	size_t per_descriptor = sizeof(struct rte_mbuf *) + request->extra_per_descriptor;
	struct verbs_queue *queue =
		rte_zmalloc_socket("net_verbs queue", request->fixed_size + size * per_descriptor,
				   RTE_CACHE_LINE_SIZE, (int)request->socket);

	if (queue == NULL) {
		VERBS_LOG(
			queue, ERR,
			"%s: no memory for %s queue %u on socket %d; give DPDK more there, or use "
			"fewer descriptors",
			port->name, verbs_direction_name(request->direction), request->index,
			(int)request->socket);
		return NULL;
	}
	*queue = (struct verbs_queue){
		.gate = VERBS_GATE_HALTED,
		.direction = request->direction,
		.port_id = port->dev->data->port_id,
		.index = request->index,
		.size = size,
		.record = RTE_PTR_ADD(queue, request->record_offset),
	};
	*queue->record = (struct verbs_queue_record){
		.state = VERBS_STOPPED,
		.socket = (int)request->socket,
		.own_offloads = request->offloads,
		.deferred_start = request->deferred_start,
		.in_reset = true,
	};
	return queue;
}

void
verbs_queue_free(struct verbs_queue *queue)
{
	rte_free(queue);
}

void
verbs_queue_take_offloads(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;

	queue->record->offloads =
		queue->record->own_offloads |
		(queue->direction == VERBS_RX ? conf->rxmode.offloads : conf->txmode.offloads);
	queue->record->offloads &= ~queue->record->denied_offloads;
}

void
verbs_queue_release(struct verbs_port *port, unsigned int direction, uint16_t index)
{
	struct rte_eth_dev_data *data = port->dev->data;
	struct verbs_queue *queue;

	VERBS_LOCK(&port->lock);
	queue = verbs_queue_at(port, direction, index);
	if (queue == NULL)
		return;
	verbs_stats_retire(port, queue);
	(direction == VERBS_RX ? data->rx_queues : data->tx_queues)[index] = NULL;
	(direction == VERBS_RX ? data->rx_queue_state : data->tx_queue_state)[index] =
		RTE_ETH_QUEUE_STATE_STOPPED;
	if (queue->record->in_reset) {
		verbs_queue_free(queue);
	} else {
		queue->record->next_orphan = port->orphans;
		port->orphans = queue;
	}
}

void
verbs_queue_free_orphans(struct verbs_port *port)
{
	while (port->orphans != NULL) {
		struct verbs_queue *queue = port->orphans;

		port->orphans = queue->record->next_orphan;
		verbs_ring_ops_of(port, queue)->reclaim(queue);
		verbs_queue_free(queue);
	}
}
