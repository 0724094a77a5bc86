/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * rings=verbs: buffers move through ibv_post_send(), ibv_post_recv() and ibv_poll_cq(), so any
 * provider will do. Only the primary process has the objects that these calls need.
 *
 * A receive's wr_id is the count of WQEs before it. A send's is the count of packets, itself
 * included. Verbs has no NOP with which to ask for a completion afterwards, so the last send of
 * every post is signalled, and no other.
 */

#ifndef VERBS_DATAPATH_VERBS_COMPLETION_H
#define VERBS_DATAPATH_VERBS_COMPLETION_H

#include <infiniband/verbs.h>

#include "queue/report.h"

/* Work requests in one post, and completions in one poll. */
#define VERBS_BATCH 32
/* With a TSO header as well, this many buffers still fit in a ConnectX's WQE. */
#define VERBS_IBV_MAX_SGES 16
#define VERBS_BATCH_SGES (2 * VERBS_BATCH + VERBS_IBV_MAX_SGES)

/* No request has this id: libmlx5 returns one that it does not know without filling it in. */
#define VERBS_STALE_ID UINT64_MAX

/* Describes a completion that is not the success its queue expects. */
struct verbs_failure verbs_wc_failure(const struct ibv_wc *completion);

/* Polls up to `limit` completions. A poll that fails gives none, and fails the queue. */
static inline int
verbs_ibv_poll(struct verbs_queue *queue, struct ibv_cq *cq, int limit, struct ibv_wc *completions)
{
	int count = ibv_poll_cq(cq, limit, completions);

	if (likely(count >= 0))
		return count;
	verbs_report_call(queue, "poll", EIO);
	return 0;
}

#endif
