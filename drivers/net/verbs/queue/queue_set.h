/* SPDX-License-Identifier: BSD-3-Clause */

/* The queues of a port: finding them, and making and freeing their memory. */

#ifndef VERBS_QUEUE_QUEUE_SET_H
#define VERBS_QUEUE_QUEUE_SET_H

#include "queue/drops.h"
#include "queue/path.h"

/* What one process keeps beside the queues, which ethdev lists. */
struct verbs_queue_set {
	const struct verbs_datapath *datapath;
	RTE_ATOMIC(bool) refused_a_burst; /* the log has said why this process may not burst */

	/* Only the primary process has these. */
	const struct verbs_obj_ops *obj_ops[VERBS_DIRECTIONS];
	struct verbs_queue_obj *objs[VERBS_DIRECTIONS][VERBS_MAX_QUEUES];
	/* An Rx queue's object before this one, while rules may still send frames there. */
	struct verbs_queue_obj *replaced[VERBS_MAX_QUEUES];
	struct verbs_channel channels[VERBS_MAX_QUEUES]; /* for Rx interrupts */
	struct verbs_drop_counters drop_counters;
	/* Objects that no queue has any more, and that the kernel would not destroy or might hang
	 * on. */
	SLIST_HEAD(, verbs_queue_obj) refused;
	uint8_t kept[VERBS_MAX_QUEUES]; /* how many of the latter each Rx queue has left there */
	/* Queues that were released while the device would not give up their mbufs. */
	SLIST_HEAD(, verbs_queue) orphans;
};

static inline uint16_t
verbs_queue_count(const struct verbs_port *port, enum verbs_direction direction)
{
	const struct rte_eth_dev_data *data = port->dev->data;

	return direction == VERBS_RX ? data->nb_rx_queues : data->nb_tx_queues;
}

/* NULL for a queue that is not set up. */
struct verbs_queue *verbs_queue_at(const struct verbs_port *port, enum verbs_direction direction,
				   unsigned int index);

/* The first queue from this index on that is set up, or NULL. */
struct verbs_queue *verbs_queue_from(const struct verbs_port *port, enum verbs_direction direction,
				     unsigned int index);

#define VERBS_FOREACH_QUEUE(queue, port, direction)                                                \
	for ((queue) = verbs_queue_from(port, direction, 0); (queue) != NULL;                      \
	     (queue) = verbs_queue_from(port, direction, (queue)->index + 1))

static inline const struct verbs_path *
verbs_queue_path(const struct verbs_port *port, const struct verbs_queue *queue)
{
	return port->queues->datapath->paths[queue->direction][queue->ctrl->path];
}

static inline bool
verbs_queue_is_hairpin(const struct verbs_port *port, const struct verbs_queue *queue)
{
	return queue != NULL && verbs_queue_path(port, queue)->kind == VERBS_HAIRPIN_QUEUE;
}

/* Whether the port has an Rx queue other than hairpin ones. */
bool verbs_port_receives(const struct verbs_port *port);

/* NULL while the queue has no device object. */
static inline struct verbs_queue_obj *
verbs_queue_obj_of(const struct verbs_port *port, const struct verbs_queue *queue)
{
	return port->queues->objs[queue->direction][queue->index];
}

/* Where ethdev keeps the queue's RTE_ETH_QUEUE_STATE_*. */
uint8_t *verbs_ethdev_queue_state(const struct verbs_queue *queue);

/* The name of the queue's burst mode. */
void verbs_queue_describe(const struct verbs_port *port, const struct verbs_queue *queue,
			  char *text, size_t size);

struct verbs_queue_request {
	enum verbs_direction direction;
	uint16_t index;
	uint16_t descriptors;
	int socket;
	unsigned int path;
};

/* A stopped queue, with an empty list of mbufs at *mbufs. NULL after a message. */
struct verbs_queue *verbs_queue_allocate(const struct verbs_port *port,
					 const struct verbs_queue_request *request,
					 struct rte_mbuf ***mbufs);

/* Frees a queue that holds no mbuf, and that ethdev does not list. */
void verbs_queue_free(const struct verbs_port *port, struct verbs_queue *queue);

/* Joins the queue's own offloads with those that the port has now. */
void verbs_queue_update_offloads(const struct verbs_port *port, struct verbs_queue *queue);

/* Takes a queue out of ethdev's list and frees it, or keeps it while the device has its mbufs. */
void verbs_queue_release(struct verbs_port *port, struct verbs_queue *queue);

/* Frees the queues and objects that were kept; mbufs only if the device is done with them. */
void verbs_queue_free_orphans(struct verbs_port *port, bool device_is_done);

#endif
