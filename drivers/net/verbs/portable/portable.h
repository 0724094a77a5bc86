/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * rings=verbs: buffers move through ibv_post_send(), ibv_post_recv() and ibv_poll_cq(), so any
 * provider will do. Only the primary process has the objects that these calls need.
 *
 * A receive's wr_id is the count of WQEs before it. A send's is the count of packets, itself
 * included. Verbs has no NOP with which to ask for a completion afterwards, so the last send of
 * every post is signalled, and no other.
 */

#ifndef VERBS_PORTABLE_H
#define VERBS_PORTABLE_H

#include "verbs_rxq.h"
#include "verbs_txq.h"

/* Work requests in one post, and completions in one poll. */
#define VERBS_BATCH 32
/* With a TSO header as well, this many still fit in a ConnectX's WQE. */
#define VERBS_PORTABLE_SEGMENTS 16
#define VERBS_BATCH_SEGMENTS (2 * VERBS_BATCH + VERBS_PORTABLE_SEGMENTS)

/* No request has this id: libmlx5 returns one that it does not know without filling it in. */
#define VERBS_STALE_ID UINT64_MAX

/* portable_rings.c. The first few are operations of struct verbs_rings and verbs_ring_ops. */
int verbs_portable_open(struct verbs_port *port);
int verbs_portable_settle(struct verbs_port *port);
void verbs_portable_close(struct verbs_port *port);
int verbs_portable_arm(struct verbs_queue *queue, const struct verbs_slot *slot);
/* Sets these bursts in the primary, and in a secondary those that refuse. */
void verbs_portable_install(struct verbs_port *port, eth_rx_burst_t rx, eth_tx_burst_t tx);
uint16_t verbs_portable_refuse(void *argument, struct rte_mbuf **packets, uint16_t count);
extern const struct verbs_ring_ops verbs_portable_rx_ops;
extern const struct verbs_ring_ops verbs_portable_tx_ops;

/* The counter for a completion's status, which is not a success. */
enum verbs_counter verbs_portable_classify(const struct ibv_wc *completion);

/* A post or a poll failed with this errno. The queue fails, and will get new objects. */
void verbs_portable_broke(struct verbs_queue *queue, const char *call, int error) __rte_cold;

/* Polls up to `limit` completions. A poll that fails gives none, and fails the queue. */
static inline int
verbs_portable_poll(struct verbs_queue *queue, struct ibv_cq *cq, int limit,
		    struct ibv_wc *completions)
{
	int count = ibv_poll_cq(cq, limit, completions);

	if (likely(count >= 0))
		return count;
	verbs_portable_broke(queue, "poll", EIO);
	return 0;
}

/* portable_rx.c */
uint16_t verbs_portable_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);
/* Posts every WQE that is free, in whole batches of rxq->refill_batch. */
void verbs_portable_refill(struct verbs_queue *queue);
/* Consumes a completion that verbs_portable_is_packet() rejects. */
void verbs_portable_rx_failure(struct verbs_rxq *rxq, const struct ibv_wc *completion) __rte_cold;
/* Frames that follow a failure, or wait at a stop, are freed unread. */
void verbs_portable_rx_discard(struct verbs_rxq *rxq, struct ibv_wc *completions, int count);
bool verbs_portable_rx_drain(struct verbs_queue *queue);

/* Whether the completion is of a frame in the oldest WQE. */
static inline bool
verbs_portable_is_packet(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	return completion->wr_id == rxq->consumed && completion->status == IBV_WC_SUCCESS &&
	       completion->opcode == IBV_WC_RECV;
}

/* portable_tx.c */
uint16_t verbs_portable_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count);
/* Consumes the completions that wait, but frees only what was not sent. */
void verbs_portable_tx_poll(struct verbs_txq *txq);
/* Posts a chain whose packets are listed from txq->posted on. Returns a positive errno. */
int verbs_portable_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count);
bool verbs_portable_tx_drain(struct verbs_queue *queue);
int verbs_portable_tx_cleanup(struct verbs_queue *queue, uint32_t limit);

#endif
