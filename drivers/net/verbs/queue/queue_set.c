/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "device/log.h"
#include "queue/queue_set.h"
#include "queue/rxq.h"
#include "queue/txq.h"

static void **
ethdev_queues(const struct verbs_port *port, enum verbs_direction direction)
{
	const struct rte_eth_dev_data *data = port->dev->data;

	return direction == VERBS_RX ? data->rx_queues : data->tx_queues;
}

struct verbs_queue *
verbs_queue_at(const struct verbs_port *port, enum verbs_direction direction, unsigned int index)
{
	void **queues = ethdev_queues(port, direction);

	if (queues == NULL || index >= verbs_queue_count(port, direction))
		return NULL;
	return queues[index];
}

struct verbs_queue *
verbs_queue_from(const struct verbs_port *port, enum verbs_direction direction, unsigned int index)
{
	for (; index < verbs_queue_count(port, direction); index++) {
		struct verbs_queue *queue = verbs_queue_at(port, direction, index);

		if (queue != NULL)
			return queue;
	}
	return NULL;
}

bool
verbs_port_receives(const struct verbs_port *port)
{
	for (uint16_t i = 0; i < verbs_queue_count(port, VERBS_RX); i++) {
		if (!verbs_queue_is_hairpin(port, verbs_queue_at(port, VERBS_RX, i)))
			return true;
	}
	return false;
}

uint8_t *
verbs_ethdev_queue_state(const struct verbs_queue *queue)
{
	struct rte_eth_dev_data *data = rte_eth_devices[queue->port_id].data;

	if (queue->direction == VERBS_RX)
		return &data->rx_queue_state[queue->index];
	return &data->tx_queue_state[queue->index];
}

void
verbs_queue_describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
		     size_t size)
{
	const struct verbs_path *path = verbs_queue_path(port, queue);

	if (path->ops->describe != NULL)
		path->ops->describe(port, queue, text, size);
	else
		rte_strlcpy(text, path->name, size);
}

/* One allocation holds the path's queue structure, the list of mbufs and the control part. */
struct verbs_queue *
verbs_queue_allocate(const struct verbs_port *port, const struct verbs_queue_request *request,
		     struct rte_mbuf ***mbufs)
{
	const struct verbs_path *path =
		port->queues->datapath->paths[request->direction][request->path];
	const size_t size =
		RTE_MAX(rte_align32pow2(request->descriptors), (uint32_t)VERBS_MIN_RING);
	const size_t mbufs_at =
		RTE_CACHE_LINE_ROUNDUP(path->queue_size + size * path->bytes_per_descriptor);
	const size_t ctrl_at = mbufs_at + (size + path->spare_mbufs) * sizeof(struct rte_mbuf *);
	struct verbs_queue *queue = rte_zmalloc_socket(
		"net_verbs queue", ctrl_at + sizeof(struct verbs_queue_ctrl), 0, request->socket);

	if (queue == NULL) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "no memory for %s queue %u on socket %d; give DPDK more there, or use "
			    "fewer descriptors",
			    verbs_direction_name(request->direction), request->index,
			    request->socket);
		return NULL;
	}
	verbs_queue_set_flags(queue, VERBS_QUEUE_HALTED);
	queue->direction = request->direction;
	queue->port_id = port->id;
	queue->index = request->index;
	queue->size = size;
	queue->ctrl = RTE_PTR_ADD(queue, ctrl_at);
	queue->ctrl->path = request->path;
	queue->ctrl->socket = request->socket;
	queue->ctrl->in_reset = true;
	*mbufs = RTE_PTR_ADD(queue, mbufs_at);
	return queue;
}

void
verbs_queue_update_offloads(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct rte_eth_conf *conf = &port->dev->data->dev_conf;
	struct verbs_queue_ctrl *ctrl = queue->ctrl;
	uint64_t offloads = ctrl->own_offloads;

	if (queue->direction == VERBS_RX)
		offloads |= conf->rxmode.offloads;
	else
		offloads |= conf->txmode.offloads;
	ctrl->offloads = offloads & ~ctrl->denied_offloads;
}

void
verbs_queue_free(const struct verbs_port *port, struct verbs_queue *queue)
{
	const struct verbs_path_ops *path = verbs_queue_path(port, queue)->ops;

	if (path->release != NULL)
		path->release(queue);
	if (queue->direction == VERBS_RX) {
		verbs_lkeys_free(&verbs_rxq_of(queue)->lkeys);
		rte_free(verbs_rxq_of(queue)->split);
	} else {
		verbs_lkeys_free(&verbs_txq_of(queue)->lkeys);
	}
	rte_free(queue);
}

void
verbs_queue_release(struct verbs_port *port, struct verbs_queue *queue)
{
	ethdev_queues(port, queue->direction)[queue->index] = NULL;
	*verbs_ethdev_queue_state(queue) = RTE_ETH_QUEUE_STATE_STOPPED;
	if (queue->ctrl->in_reset)
		verbs_queue_free(port, queue);
	else
		SLIST_INSERT_HEAD(&port->queues->orphans, queue, ctrl->orphan_entry);
}

void
verbs_queue_free_orphans(struct verbs_port *port, bool device_is_done)
{
	/* What the kernel has of these goes with the context. */
	while (!SLIST_EMPTY(&port->queues->refused)) {
		struct verbs_queue_obj *obj = SLIST_FIRST(&port->queues->refused);

		SLIST_REMOVE_HEAD(&port->queues->refused, refused_entry);
		free(obj);
	}
	while (!SLIST_EMPTY(&port->queues->orphans)) {
		struct verbs_queue *queue = SLIST_FIRST(&port->queues->orphans);
		const struct verbs_path *path = verbs_queue_path(port, queue);

		SLIST_REMOVE_HEAD(&port->queues->orphans, ctrl->orphan_entry);
		if (device_is_done || path->kind == VERBS_SHARED_QUEUE)
			path->ops->reclaim(queue);
		else
			verbs_error(
				VERBS_LOG_QUEUE, port->name,
				"the device may still use the mbufs of %s queue %u, so they stay "
				"out of their pool; keep it until every port of %s is closed",
				verbs_direction_name(queue->direction), queue->index,
				port->shared->location.device);
		verbs_queue_free(port, queue);
	}
}
