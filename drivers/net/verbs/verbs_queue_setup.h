/* SPDX-License-Identifier: BSD-3-Clause */

/* Allocates and releases queues of either direction. */

#ifndef VERBS_QUEUE_SETUP_H
#define VERBS_QUEUE_SETUP_H

#include "verbs_port.h"

struct verbs_queue_request {
	unsigned int direction;
	uint16_t index;
	uint16_t descriptors;
	unsigned int socket;
	uint64_t offloads;
	bool deferred_start;
	size_t fixed_size;	     /* of the queue's struct, which the list of mbufs follows */
	size_t extra_per_descriptor; /* after that list */
	size_t record_offset;
};

/* A stopped queue, or NULL after a message. */
struct verbs_queue *verbs_queue_allocate(struct verbs_port *port,
					 const struct verbs_queue_request *request);
void verbs_queue_free(struct verbs_queue *queue);

/* Joins the queue's own offloads with those that the port has now. */
void verbs_queue_take_offloads(const struct verbs_port *port, struct verbs_queue *queue);

void verbs_queue_release(struct verbs_port *port, unsigned int direction, uint16_t index);

/* Frees the queues that were released while the device held their mbufs; it no longer does. */
void verbs_queue_free_orphans(struct verbs_port *port);

#endif
