/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_TXQ_H
#define VERBS_TXQ_H

#include "direct/direct_state.h"
#include "verbs_port.h"

/* Two tags on the largest frame. */
#define VERBS_MAX_FRAME (VERBS_MAX_MTU + VERBS_FRAME_OVERHEAD + RTE_VLAN_HLEN)
#define VERBS_MAX_TSO_HEADER 192

/* mbufs[] has this many places after its end, where a run of packets may be listed first. */
#define VERBS_TX_SPARE_PLACES 32

#define VERBS_TX_NOT_OWN_BUFFER (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)

struct verbs_txq {
	struct verbs_queue queue;

	/*
	 * These count packets, and index mbufs[], which holds the first mbuf of each.
	 * In order: freed <= completed <= signalled <= posted. Only packets that were copied into
	 * their WQE are freed before they complete.
	 */
	uint16_t freed, completed, signalled, posted;
	uint16_t signal_every;
	uint16_t held_from; /* the later of `signalled` and `freed` */

	/*
	 * A lone direct mbuf that has one reference when it is sent is ours alone, so it can go
	 * back to its pool unread. That holds for every packet but the oldest `unplain`.
	 */
	uint16_t unplain;
	struct rte_mempool *pool;
	uint64_t honoured_flags; /* the ol_flags that the queue's offloads give a meaning */

	struct verbs_cq cq;
	struct verbs_sq sq;
	struct verbs_key_cache keys;

	uint32_t max_tso;
	uint16_t max_frame, max_segments;
	uint16_t inline_header, inline_limit;
	bool flush_seen; /* from here on, completions are of packets that were not sent */
	const struct verbs_slot *slot;	  /* only in the primary */
	struct verbs_ud_segment *segment; /* for link=ud */
	struct verbs_queue_record record;
	struct rte_mbuf *mbufs[] __rte_cache_aligned;
};

#define VERBS_TXQ(queue) ((struct verbs_txq *)(queue))

static inline uint16_t
verbs_txq_room(const struct verbs_txq *txq)
{
	return txq->queue.size - (uint16_t)(txq->posted - txq->freed);
}

/* The packets that have completed and are still listed. */
static inline uint16_t
verbs_txq_freeable(const struct verbs_txq *txq)
{
	uint16_t listed = txq->posted - txq->freed;
	uint16_t in_flight = txq->posted - txq->completed;

	return listed > in_flight ? listed - in_flight : 0;
}

/* One reference and one segment, read in one go. Other holders only ever lower the count. */
static inline bool
verbs_tx_is_lone(const struct rte_mbuf *mbuf)
{
	static_assert(offsetof(struct rte_mbuf, nb_segs) - offsetof(struct rte_mbuf, refcnt) == 2,
		      "");
	uint32_t both;

	memcpy(&both, (const char *)mbuf + offsetof(struct rte_mbuf, refcnt), sizeof(both));
	return both == 0x00010001;
}

static inline bool
verbs_tx_is_plain(const struct verbs_txq *txq, const struct rte_mbuf *mbuf)
{
	return mbuf->pool == txq->pool && verbs_tx_is_lone(mbuf) &&
	       (mbuf->ol_flags & VERBS_TX_NOT_OWN_BUFFER) == 0;
}

/* Notes that the packets just posted, of which this is the last, need a look when freed. */
static inline void
verbs_txq_note_unplain(struct verbs_txq *txq, const struct rte_mbuf *last)
{
	txq->unplain = txq->posted - txq->freed;
	txq->pool = last->pool;
}

/* Frees packets of any kind. */
void verbs_tx_free_any(struct rte_mbuf **packets, size_t count);

static __rte_always_inline void
verbs_txq_free(struct verbs_txq *txq, uint16_t count)
{
	while (count != 0) {
		uint16_t first = txq->freed & (txq->queue.size - 1);
		uint16_t run = RTE_MIN(count, txq->queue.size - first);

		if (likely(txq->unplain == 0)) {
			rte_mempool_put_bulk(txq->pool, (void **)&txq->mbufs[first], run);
		} else {
			run = RTE_MIN(run, txq->unplain);
			txq->unplain -= run;
			verbs_tx_free_any(&txq->mbufs[first], run);
		}
		txq->freed += run;
		count -= run;
	}
}

/* Fits a stopped queue to the port's offloads, which may have changed since its setup. */
int verbs_txq_fit(struct verbs_port *port, struct verbs_txq *txq);

/* Operations of struct verbs_ring_ops and of ethdev, for any rings. */
bool verbs_txq_drain(struct verbs_queue *queue);
void verbs_txq_reclaim(struct verbs_queue *queue);
int verbs_txq_cleanup(void *queue, uint32_t limit);
int verbs_txq_status(void *queue, uint16_t offset);
uint16_t verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count);

/* Accounts for a completion that is not a success, and fails the queue unless it was expected. */
void verbs_txq_failure(struct verbs_txq *txq, enum verbs_counter kind, uint32_t vendor_syndrome,
		       const void *completion, size_t size) __rte_cold;

/* Frees the packets up to `end`; those from `start` on were in a WQE that completed in error. */
void verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end);

/* Like the fast paths, go by data_len alone when there is one mbuf. */
static inline uint32_t
verbs_tx_length(const struct rte_mbuf *packet)
{
	return packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
}

/* The bytes of headers that TSO repeats in each segment; 0 if there is nothing to segment. */
uint32_t verbs_tso_header(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/* The bytes that leave for the packet, with inserted tags and repeated headers. */
uint32_t verbs_tx_wire_bytes(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/* Why this queue cannot send the packet, with the remedy; NULL if it can. */
const char *verbs_tx_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/* Points at the packet from `skip` bytes on. Returns the count of buffers, or a negative errno. */
int verbs_tx_gather(struct verbs_txq *txq, struct rte_mbuf *packet, uint32_t skip,
		    struct ibv_sge *buffers);

/*
 * Posts any one packet, and advances txq->posted. -EAGAIN: no room now. -EINVAL: the provider
 * refuses it. -EXDEV and -EFAULT: as verbs_memory_key().
 */
typedef int verbs_tx_poster(struct verbs_txq *txq, struct rte_mbuf *packet);

/* Posts, lists and counts the packet or a copy of it, or drops it. False if there is no room. */
bool verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post);

#endif
