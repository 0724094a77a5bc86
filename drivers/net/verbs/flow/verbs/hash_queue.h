/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A hash queue is what a kernel flow sends its frames to: a QP that hashes them over a table of
 * receive WQs. Rules that hash alike share one. A device without RSS receives on QPs, which serve
 * as they are.
 */

#ifndef VERBS_FLOW_VERBS_HASH_QUEUE_H
#define VERBS_FLOW_VERBS_HASH_QUEUE_H

#include "flow/rule.h"
#include "queue/obj.h"

struct verbs_hash_queue;

struct verbs_hash_queues {
	struct verbs_port *port;
	void *tree;
};

/* With no `rss` it is the one for rules that drop. Returns a negative errno, and does not log. */
int verbs_hash_queue_get(struct verbs_hash_queues *all, const struct verbs_rss_desc *rss,
			 uint64_t hash_fields, bool tunnel, struct verbs_hash_queue **hash_queue);
void verbs_hash_queue_put(struct verbs_hash_queues *all, struct verbs_hash_queue *hash_queue);

struct ibv_qp *verbs_hash_queue_qp(const struct verbs_hash_queue *hash_queue);
bool verbs_hash_queue_feeds(const struct verbs_hash_queue *hash_queue,
			    const struct verbs_queue_obj *obj);

#endif
