/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "datapath/select.h"
#include "device/log.h"
#include "ethdev/hairpin.h"
#include "obj/hairpin.h"
#include "queue/rxq.h"

/* net_mlx5's. The number means nothing to the card, whose buffer has a size in bytes. */
#define MAX_DESCRIPTORS 8192

/* A hairpin queue of a started port. */
struct end {
	LIST_ENTRY(end) entry;
	struct verbs_queue_obj *obj;
	const struct verbs_queue *queue;
	struct end *bound_to;
};

/* A pair may span two ports, so this guards all ends. It is taken after a port's lock. */
static pthread_mutex_t ends_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, end) ends;

int
verbs_hairpin_cap_get(struct rte_eth_dev *dev, struct rte_eth_hairpin_cap *cap)
{
	const uint16_t queues = verbs_port_of(dev)->shared->caps.max_hairpin_queues;

	if (queues == 0)
		return -ENOTSUP;
	*cap = (struct rte_eth_hairpin_cap){
		.max_nb_queues = queues,
		.max_rx_2_tx = 1,
		.max_tx_2_rx = 1,
		.max_nb_desc = MAX_DESCRIPTORS,
	};
	return 0;
}

static int
set_up(struct verbs_port *port, enum verbs_direction direction, uint16_t index,
       const struct rte_eth_hairpin_conf *conf)
{
	const struct verbs_queue_request request = {
		.direction = direction,
		.index = index,
		.socket = port->dev->data->numa_node,
		.path = verbs_path_select(port, direction, VERBS_HAIRPIN_QUEUE),
	};
	struct verbs_queue *queue;
	struct rte_mbuf **mbufs;

	if (conf->peers[0].port != port->id && !conf->manual_bind) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "hairpin %s queue %u has its peer on another port, which may start "
			    "later; set manual_bind, and call rte_eth_hairpin_bind()",
			    verbs_direction_name(direction), index);
		return -EINVAL;
	}
	queue = verbs_queue_allocate(port, &request, &mbufs);
	if (queue == NULL)
		return -ENOMEM;
	queue->ctrl->peer_port = conf->peers[0].port;
	queue->ctrl->peer_queue = conf->peers[0].queue;
	queue->ctrl->manual_bind = conf->manual_bind;

	pthread_mutex_lock(&port->lock);
	if (direction == VERBS_RX) {
		verbs_rxq_of(queue)->segments = 1;
		port->dev->data->rx_queues[index] = queue;
	} else {
		port->dev->data->tx_queues[index] = queue;
	}
	pthread_mutex_unlock(&port->lock);
	return 0;
}

int
verbs_rx_hairpin_queue_setup(struct rte_eth_dev *dev, uint16_t index,
			     uint16_t descriptors __rte_unused,
			     const struct rte_eth_hairpin_conf *conf)
{
	return set_up(verbs_port_of(dev), VERBS_RX, index, conf);
}

int
verbs_tx_hairpin_queue_setup(struct rte_eth_dev *dev, uint16_t index,
			     uint16_t descriptors __rte_unused,
			     const struct rte_eth_hairpin_conf *conf)
{
	return set_up(verbs_port_of(dev), VERBS_TX, index, conf);
}

int
verbs_hairpin_get_peer_ports(struct rte_eth_dev *dev, uint16_t *ports, size_t room,
			     uint32_t of_tx_queues)
{
	const enum verbs_direction direction = of_tx_queues != 0 ? VERBS_TX : VERBS_RX;
	const struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_queue *queue;
	size_t count = 0;

	VERBS_FOREACH_QUEUE(queue, port, direction) {
		size_t i = 0;

		while (i < count && ports[i] != queue->ctrl->peer_port)
			i++;
		if (!verbs_queue_is_hairpin(port, queue) || i < count)
			continue;
		if (count == room)
			return -E2BIG;
		ports[count++] = queue->ctrl->peer_port;
	}
	return (int)count;
}

static bool
names(const struct end *end, const struct end *peer)
{
	return peer->queue->direction != end->queue->direction &&
	       peer->queue->port_id == end->queue->ctrl->peer_port &&
	       peer->queue->index == end->queue->ctrl->peer_queue;
}

static struct end *
find_peer(const struct end *end)
{
	struct end *peer;

	LIST_FOREACH(peer, &ends, entry) {
		if (names(end, peer))
			return peer;
	}
	return NULL;
}

static uint64_t
card_of(const struct end *end)
{
	return end->obj->port->device->attr.orig_attr.sys_image_guid;
}

/* Why the two cannot be a pair, or NULL. */
static const char *
find_objection(const struct end *end, const struct end *peer)
{
	if (peer == NULL)
		return "that is no hairpin queue of a started net_verbs port; set it up so, and "
		       "start its port";
	if (!names(peer, end))
		return "that has another peer; make each name the other";
	if (peer->queue->ctrl->manual_bind != end->queue->ctrl->manual_bind)
		return "only one of them has manual_bind; give it to both or to neither";
	if (card_of(end) != card_of(peer))
		return "that is on another card; forward between cards in software";
	if (verbs_hairpin_log_bytes(end->obj->port) != verbs_hairpin_log_bytes(peer->obj->port))
		return "its port has another hp_buf_log_sz; give both the same";
	return NULL;
}

static int
connect_ends(const struct end *one, const struct end *other)
{
	if (one->obj->direction == VERBS_RX)
		return verbs_hairpin_connect(one->obj, other->obj);
	return verbs_hairpin_connect(other->obj, one->obj);
}

static int
bind_end(struct end *end)
{
	const char *port_name = end->obj->port->name;
	const struct verbs_queue *queue = end->queue;
	struct end *peer = find_peer(end);
	const char *objection = find_objection(end, peer);
	int ret;

	if (objection != NULL) {
		verbs_error(VERBS_LOG_QUEUE, port_name,
			    "cannot bind hairpin %s queue %u to queue %u of port %u: %s",
			    verbs_direction_name(queue->direction), queue->index,
			    queue->ctrl->peer_queue, queue->ctrl->peer_port, objection);
		return -EINVAL;
	}
	ret = connect_ends(end, peer);
	if (ret != 0)
		return verbs_cannot(VERBS_LOG_QUEUE, port_name, "bind two hairpin queues", ret);
	end->bound_to = peer;
	peer->bound_to = end;
	return 0;
}

/* They are unbound even if firmware refuses. The next bind, or their destruction, sees to that. */
static int
unbind_end(struct end *end)
{
	struct end *peer = end->bound_to;

	end->bound_to = NULL;
	peer->bound_to = NULL;
	if (end->obj->direction == VERBS_RX)
		return verbs_hairpin_disconnect(end->obj, peer->obj);
	return verbs_hairpin_disconnect(peer->obj, end->obj);
}

static int
add_ends(struct verbs_port *port, enum verbs_direction direction)
{
	const struct verbs_queue *queue;

	VERBS_FOREACH_QUEUE(queue, port, direction) {
		struct end *end;

		if (!verbs_queue_is_hairpin(port, queue))
			continue;
		end = calloc(1, sizeof(*end));
		if (end == NULL)
			return verbs_cannot(VERBS_LOG_QUEUE, port->name, "allocate a queue",
					    -ENOMEM);
		end->obj = verbs_queue_obj_of(port, queue);
		end->queue = queue;
		LIST_INSERT_HEAD(&ends, end, entry);
	}
	return 0;
}

static int
bind_at_start(const struct verbs_port *port)
{
	struct end *end;

	LIST_FOREACH(end, &ends, entry) {
		int ret;

		if (end->obj->port != port || end->queue->ctrl->manual_bind ||
		    end->bound_to != NULL)
			continue;
		ret = bind_end(end);
		if (ret != 0)
			return ret;
	}
	return 0;
}

int
verbs_hairpins_start(struct verbs_port *port)
{
	int ret;

	pthread_mutex_lock(&ends_lock);
	ret = add_ends(port, VERBS_RX);
	if (ret == 0)
		ret = add_ends(port, VERBS_TX);
	if (ret == 0)
		ret = bind_at_start(port);
	pthread_mutex_unlock(&ends_lock);
	return ret;
}

void
verbs_hairpins_stop(struct verbs_port *port)
{
	struct end *next;

	pthread_mutex_lock(&ends_lock);
	for (struct end *end = LIST_FIRST(&ends); end != NULL; end = next) {
		next = LIST_NEXT(end, entry);
		if (end->obj->port != port)
			continue;
		if (end->bound_to != NULL)
			unbind_end(end);
		LIST_REMOVE(end, entry);
		free(end);
	}
	pthread_mutex_unlock(&ends_lock);
}

/* No burst owns such a queue, so its counters are those of whoever holds the port's lock. */
void
verbs_hairpin_recover(struct verbs_queue *queue, const struct verbs_queue_obj *obj)
{
	struct end *end;

	pthread_mutex_lock(&ends_lock);
	LIST_FOREACH(end, &ends, entry) {
		int ret;

		if (end->obj != obj || end->bound_to == NULL)
			continue;
		ret = connect_ends(end, end->bound_to);
		verbs_count(queue, ret == 0 ? VERBS_RECOVERIES : VERBS_RECOVERY_FAILURES, 1);
		if (ret == 0)
			continue;
		verbs_log_cannot(VERBS_LOG_QUEUE, obj->port->name, "recover a hairpin queue", ret);
		verbs_port_raise(obj->port, RTE_ETH_EVENT_INTR_RESET);
	}
	pthread_mutex_unlock(&ends_lock);
}

bool
verbs_hairpin_is_bound(const struct verbs_queue *queue)
{
	const struct end *end;
	bool bound = false;

	pthread_mutex_lock(&ends_lock);
	LIST_FOREACH(end, &ends, entry) {
		if (end->queue == queue)
			bound = end->bound_to != NULL;
	}
	pthread_mutex_unlock(&ends_lock);
	return bound;
}

/* Whether rte_eth_hairpin_bind() or its opposite means this end. */
static bool
is_meant(const struct end *end, const struct verbs_port *tx_port, uint16_t rx_port)
{
	const struct verbs_queue_ctrl *ctrl = end->queue->ctrl;

	return end->obj->port == tx_port && end->obj->direction == VERBS_TX && ctrl->manual_bind &&
	       (rx_port == RTE_MAX_ETHPORTS || rx_port == ctrl->peer_port);
}

static int
unbind_all(const struct verbs_port *port, uint16_t rx_port)
{
	struct end *end;
	int result = 0;

	LIST_FOREACH(end, &ends, entry) {
		int ret;

		if (!is_meant(end, port, rx_port) || end->bound_to == NULL)
			continue;
		ret = unbind_end(end);
		if (ret != 0)
			result = verbs_cannot(VERBS_LOG_QUEUE, port->name,
					      "unbind two hairpin queues", ret);
	}
	return result;
}

/* After a failure, none of the pairs that it means is bound. */
int
verbs_hairpin_bind(struct rte_eth_dev *dev, uint16_t rx_port)
{
	const struct verbs_port *port = verbs_port_of(dev);
	struct end *end;
	int ret = 0;

	pthread_mutex_lock(&ends_lock);
	LIST_FOREACH(end, &ends, entry) {
		if (ret == 0 && is_meant(end, port, rx_port) && end->bound_to == NULL)
			ret = bind_end(end);
	}
	if (ret != 0)
		unbind_all(port, rx_port);
	pthread_mutex_unlock(&ends_lock);
	return ret;
}

int
verbs_hairpin_unbind(struct rte_eth_dev *dev, uint16_t rx_port)
{
	int ret;

	pthread_mutex_lock(&ends_lock);
	ret = unbind_all(verbs_port_of(dev), rx_port);
	pthread_mutex_unlock(&ends_lock);
	return ret;
}
