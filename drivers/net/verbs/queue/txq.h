/* SPDX-License-Identifier: BSD-3-Clause */

/* A Tx queue's ring of mbufs, which every Tx path shares. */

#ifndef VERBS_QUEUE_TXQ_H
#define VERBS_QUEUE_TXQ_H

#include <assert.h>

#include "device/caps.h"
#include "queue/lkeys.h"
#include "queue/report.h"

/* With its tags, inserted or not. The FCS brings that to a card's 10,000 bytes. */
#define VERBS_MAX_FRAME (VERBS_MAX_MTU + VERBS_FRAME_OVERHEAD)
#define VERBS_MAX_TSO_HEADER 192
/* A usual burst, which is freed with no further thought. */
#define VERBS_TX_FREE_STEP 32

#define VERBS_TX_NOT_OWN_BUFFER (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)

/* The first member of each Tx path's own queue structure. */
struct verbs_txq {
	struct verbs_queue queue;

	/*
	 * These count packets, and index mbufs[], which holds the first mbuf of each.
	 * In order: freed <= completed <= signalled <= posted. Only packets that were copied into
	 * their WQE are freed before they complete.
	 */
	uint16_t freed;
	uint16_t completed;
	uint16_t signalled;
	uint16_t posted;
	uint16_t signal_every;

	/*
	 * A lone direct mbuf of `pool` that has one reference when it is sent is ours alone, so it
	 * can be *fast-freed*: put back unread. The oldest `slow_frees` packets need a look.
	 */
	uint16_t slow_frees;
	uint16_t max_frame;
	uint8_t kept_back; /* descriptors that the path needs for itself */
	struct rte_mempool *pool;
	struct rte_mbuf **mbufs;

	uint64_t honoured_flags; /* the ol_flags that the queue's offloads give a meaning */
	uint32_t max_tso;
	uint16_t max_segments;
	bool inner_offloads;  /* the device can be asked to work inside VXLAN and GRE */
	bool software_parser; /* and inside other tunnels, if a WQE says where their headers are */
	bool flush_seen;      /* from here on, completions are of packets that were not sent */

	struct verbs_lkeys lkeys;

	uint64_t timed_flag;  /* the ol_flag of a packet that is to leave at a given time, or 0 */
	int timestamp_offset; /* where it has that time */
} __rte_cache_aligned;

static inline struct verbs_txq *
verbs_txq_of(const struct verbs_queue *queue)
{
	return (struct verbs_txq *)queue;
}

/* The packets whose mbufs the queue holds. */
static inline uint16_t
verbs_txq_held(const struct verbs_txq *txq)
{
	return txq->posted - txq->freed;
}

/* The packets that the device has yet to complete. */
static inline uint16_t
verbs_txq_in_flight(const struct verbs_txq *txq)
{
	return txq->posted - txq->completed;
}

static inline uint16_t
verbs_txq_room(const struct verbs_txq *txq)
{
	return txq->queue.size - verbs_txq_held(txq);
}

/* The packets that have completed and are still held. */
static inline uint16_t
verbs_txq_freeable(const struct verbs_txq *txq)
{
	const uint16_t held = verbs_txq_held(txq);
	const uint16_t in_flight = verbs_txq_in_flight(txq);

	return held > in_flight ? held - in_flight : 0;
}

/*
 * How many of those a burst of `count` packets should free. After a stall there are more than the
 * core's mempool cache holds. While something draws on that cache, they are better fed to it as it
 * empties than sent through the shared ring, from which cold mbufs would come in their place. They
 * never keep a burst from finding room, nor fill more than half of the queue.
 */
static inline uint16_t
verbs_txq_to_free_now(const struct verbs_txq *txq, uint16_t count)
{
	const int freeable = verbs_txq_freeable(txq);
	const struct rte_mempool_cache *cache;
	int cache_room;
	int needed;

	if (likely(freeable <= VERBS_TX_FREE_STEP))
		return freeable;
	cache = rte_mempool_default_cache(txq->pool, rte_lcore_id());
	cache_room = cache != NULL ? (int)(cache->flushthresh - cache->len) : 0;
	needed = RTE_MAX((int)count, txq->queue.size / 2) - verbs_txq_room(txq);
	if (cache_room < VERBS_TX_FREE_STEP || cache_room < needed)
		return freeable;
	return RTE_MIN(freeable, cache_room);
}

static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, refcnt) + 2,
	      "struct rte_mbuf has changed");

/* One reference and one segment, read in one go. Other holders only ever lower the count. */
static inline bool
verbs_tx_is_lone(const struct rte_mbuf *mbuf)
{
	uint32_t both;

	memcpy(&both, (const char *)mbuf + offsetof(struct rte_mbuf, refcnt), sizeof(both));
	return both == 0x00010001;
}

static inline bool
verbs_tx_can_fast_free(const struct verbs_txq *txq, const struct rte_mbuf *mbuf)
{
	return mbuf->pool == txq->pool && verbs_tx_is_lone(mbuf) &&
	       (mbuf->ol_flags & VERBS_TX_NOT_OWN_BUFFER) == 0;
}

/* Notes that the packets just posted, of which this is the last, cannot all be fast-freed. */
static inline void
verbs_txq_note_slow_free(struct verbs_txq *txq, const struct rte_mbuf *last)
{
	txq->slow_frees = verbs_txq_held(txq);
	txq->pool = last->pool;
}

/* Requests that concern what lies inside a tunnel. */
#define VERBS_TX_INNER_FLAGS                                                                       \
	(RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG)

/* Whether these flags name a tunnel other than the two that every card finds by itself. */
static inline bool
verbs_tx_in_other_tunnel(uint64_t flags)
{
	static_assert(RTE_MBUF_F_TX_TUNNEL_VXLAN < RTE_MBUF_F_TX_TUNNEL_GRE, "they come first");
	return (flags & RTE_MBUF_F_TX_TUNNEL_MASK) > RTE_MBUF_F_TX_TUNNEL_GRE;
}

/* Like the fast paths, go by data_len alone when there is one mbuf. */
static inline uint32_t
verbs_tx_length(const struct rte_mbuf *packet)
{
	return packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
}

/* Frees packets of any kind, and overwrites the list. */
void verbs_tx_free_slowly(struct rte_mbuf **packets, size_t count);

/* Frees the oldest packets. */
static __rte_always_inline void
verbs_txq_free(struct verbs_txq *txq, uint16_t count)
{
	while (count != 0) {
		const uint16_t first = txq->freed & (txq->queue.size - 1);
		uint16_t run = RTE_MIN(count, txq->queue.size - first);

		if (likely(txq->slow_frees == 0)) {
			rte_mempool_put_bulk(txq->pool, (void **)&txq->mbufs[first], run);
		} else {
			run = RTE_MIN(run, txq->slow_frees);
			txq->slow_frees -= run;
			verbs_tx_free_slowly(&txq->mbufs[first], run);
		}
		txq->freed += run;
		count -= run;
	}
}

/* Fits a stopped queue to the port's offloads, which may have changed since its setup. */
int verbs_txq_configure(const struct verbs_port *port, struct verbs_txq *txq);

/* The drain and reclaim operations of every Tx path. */
bool verbs_txq_drain(struct verbs_queue *queue);
void verbs_txq_reclaim(struct verbs_queue *queue);

/* ethdev's tx_done_cleanup and tx_descriptor_status. */
int verbs_txq_cleanup(void *queue, uint32_t limit);
int verbs_txq_descriptor_status(void *queue, uint16_t offset);

/* Accounts for a completion that is not a success, and fails the queue unless it was expected. */
void verbs_txq_note_failure(struct verbs_txq *txq, const struct verbs_failure *failure) __rte_cold;

/* Frees the packets up to `end`; those from `start` on were in a WQE that completed in error. */
void verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end);

#endif
