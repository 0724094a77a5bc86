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

/* A reference to a hash queue. */
struct verbs_hash_queue_user {
	LIST_ENTRY(verbs_hash_queue_user) entry;
	struct verbs_hash_queue *hash_queue;
};

struct verbs_hash_queues {
	struct verbs_port *port;
	void *tree;
	LIST_HEAD(, verbs_hash_queue) in_use;  /* the same as in the tree */
	LIST_HEAD(, verbs_hash_queue) refused; /* the kernel would not destroy them */
};

/* How many entries its table has. */
uint32_t verbs_hash_table_size(const struct verbs_port *port, const struct verbs_rss_desc *rss,
			       uint64_t hash_fields);

/* With no `rss` it is the one for rules that receive nothing. Returns a negative errno, and does
 * not log. */
int verbs_hash_queue_get(struct verbs_hash_queues *all, const struct verbs_rss_desc *rss,
			 uint64_t hash_fields, bool tunnel, struct verbs_hash_queue_user *user);
void verbs_hash_queue_put(struct verbs_hash_queues *all, struct verbs_hash_queue_user *user);

/* Tries again to destroy those that were refused, which keep their WQs from being destroyed. */
void verbs_hash_queues_clear(struct verbs_hash_queues *all);
void verbs_hash_queues_forget(struct verbs_hash_queues *all);

struct ibv_qp *verbs_hash_queue_qp(const struct verbs_hash_queue *hash_queue);
/* Whether its table has more than one entry. */
bool verbs_hash_queue_spreads(const struct verbs_hash_queue *hash_queue);

/* A user of any hash queue that sends frames to this object, or NULL. */
struct verbs_hash_queue_user *verbs_hash_queues_find_user(struct verbs_hash_queues *all,
							  const struct verbs_queue_obj *obj);

#endif
