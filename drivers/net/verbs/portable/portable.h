/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * rings=verbs: buffers move through ibv_post_send(), ibv_post_recv() and ibv_poll_cq(), so any
 * provider will do. Only the primary process has the objects that these calls need.
 *
 * A receive's wr_id is the count of WQEs before it. A send's is the count of packets, itself
 * included. Verbs has no NOP with which to ask for a completion afterwards, so the last send of
 * every post is signalled, and no other. The inline functions here serve both links.
 */

#ifndef VERBS_PORTABLE_H
#define VERBS_PORTABLE_H

#include "verbs_control.h"

/* Work requests in one post, and completions in one poll. */
#define VERBS_BATCH 32
/* With a TSO header as well, this many still fit in a ConnectX's WQE. */
#define VERBS_PORTABLE_SEGMENTS 16
#define VERBS_BATCH_SEGMENTS (2 * VERBS_BATCH + VERBS_PORTABLE_SEGMENTS)

/* No request has this id: libmlx5 returns one that it does not know without filling it in. */
#define VERBS_STALE_ID UINT64_MAX

/* portable_rings.c. In a secondary process, every burst is this one. */
uint16_t verbs_portable_refuse(void *argument, struct rte_mbuf **packets, uint16_t count);
const char *verbs_portable_mode(const struct verbs_port *port, const struct verbs_queue *queue);
/* Names a completion that is not the success its queue expects. */
enum verbs_counter verbs_portable_classify(const struct ibv_wc *completion);

/* Polls up to `limit` completions. A poll that fails gives none, and fails the queue. */
static inline int
verbs_portable_poll(struct verbs_queue *queue, struct ibv_cq *cq, int limit,
		    struct ibv_wc *completions)
{
	int count = ibv_poll_cq(cq, limit, completions);

	if (likely(count >= 0))
		return count;
	verbs_report_call(queue, "poll", EIO);
	return 0;
}

/* portable_rx.c */
uint16_t verbs_portable_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);
void verbs_portable_refill(struct verbs_queue *queue);
bool verbs_portable_rx_drain(struct verbs_queue *queue);
/* Consumes a completion unread, and unless the queue runs on, all up to `end`. Returns the last. */
struct ibv_wc *verbs_portable_skip(struct verbs_rxq *rxq, struct ibv_wc *one,
				   const struct ibv_wc *end) __rte_cold;

/* Whether the completion is of a frame in the oldest WQE. */
static inline bool
verbs_portable_is_packet(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	return completion->wr_id == rxq->consumed && completion->status == IBV_WC_SUCCESS &&
	       completion->opcode == IBV_WC_RECV && rxq->consumed != rxq->posted;
}

/* portable_tx.c */
uint16_t verbs_portable_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count);
void verbs_portable_tx_poll(struct verbs_txq *txq);
/* Frees what has been sent. Returns whether a burst may go on. */
bool verbs_portable_reap(struct verbs_txq *txq);
/*
 * Posts a chain, and advances txq->posted by what went. Errors as verbs_tx_poster. A refusal fails
 * the queue, unless it is the `tolerated` errno.
 */
int verbs_portable_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count,
			int tolerated);

/* Posts the leading packets that need nothing special, as one chain. Returns how many. */
typedef uint16_t verbs_tx_chainer(struct verbs_txq *txq, struct rte_mbuf **packets,
				  unsigned int limit);

static __rte_always_inline uint16_t
verbs_portable_send(struct verbs_txq *txq, struct rte_mbuf **packets, uint16_t count,
		    verbs_tx_chainer *post_chain, verbs_tx_poster *post_alone)
{
	uint16_t taken = 0;

	verbs_keys_refresh(&txq->keys);
	count = RTE_MIN(count, verbs_txq_room(txq));
	for (uint16_t posted; taken != count && verbs_gate(&txq->queue) == 0; taken += posted) {
		posted = post_chain(txq, &packets[taken], RTE_MIN(count - taken, VERBS_BATCH));
		if (unlikely(posted == 0) && verbs_gate(&txq->queue) == 0)
			posted = verbs_tx_post_or_drop(txq, packets[taken], post_alone);
	}
	return taken;
}

#endif
