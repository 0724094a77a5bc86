/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_TXQ_H
#define VERBS_TXQ_H

#include <rte_ethdev.h>
#include <rte_mbuf.h>

#include "direct/direct_state.h"
#include "verbs_keys.h"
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
	uint16_t freed;
	uint16_t completed;
	uint16_t signalled;
	uint16_t posted;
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
	uint16_t max_frame;
	uint16_t max_segments;
	uint16_t inline_header;
	uint16_t inline_limit;
	bool flush_seen; /* from here on, completions are of packets that were not sent */
	const struct verbs_slot *slot;	  /* for rings=verbs, in the primary */
	struct verbs_ud_segment *segment; /* for link=ud */
	struct verbs_queue_record record;
	struct rte_mbuf *mbufs[] __rte_cache_aligned;
};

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
	static_assert(offsetof(struct rte_mbuf, nb_segs) == offsetof(struct rte_mbuf, refcnt) + 2,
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

/* Frees packets of any kind.  */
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

int verbs_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
		    unsigned int socket, const struct rte_eth_txconf *conf);

/* Fits a stopped queue to the port's offloads, which may have changed since its setup. */
void verbs_txq_fit(struct verbs_port *port, struct verbs_txq *txq);

/* Frees the packets up to `end`. They were sent, or else are counted as flushed or lost. */
void verbs_txq_retire(struct verbs_txq *txq, uint16_t end, bool sent);
void verbs_txq_reclaim(struct verbs_queue *queue);

/* Accounts for a completion that is not a success, and fails the queue unless it was expected. */
void verbs_txq_failure(struct verbs_txq *txq, enum verbs_counter kind, uint32_t vendor_syndrome,
		       const void *completion, size_t size) __rte_cold;

/* Frees the packets up to `end`; those from `start` on were in a WQE that completed in error. */
void verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end);

/* The answer to rte_eth_tx_descriptor_status(), once completions have been polled. */
int verbs_txq_status(const struct verbs_txq *txq, uint16_t offset);

/* The bytes of headers that TSO repeats in each segment. */
static inline uint32_t
verbs_tso_header_length(const struct rte_mbuf *packet)
{
	bool tunnelled = (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0;

	return (tunnelled ? packet->outer_l2_len + packet->outer_l3_len : 0) + packet->l2_len +
	       packet->l3_len + packet->l4_len;
}

/* Why this queue cannot send the packet, with the remedy; NULL if it can. */
const char *verbs_tx_objection(const struct verbs_txq *txq, const struct rte_mbuf *packet);

/* Frees a packet that cannot be sent, and counts it. */
void verbs_tx_drop(struct verbs_txq *txq, struct rte_mbuf *packet, enum verbs_counter kind,
		   const char *why) __rte_cold;

/* A copy of the packet in the EAL's own memory, or NULL. */
struct rte_mbuf *verbs_tx_copy(const struct rte_mbuf *packet) __rte_cold;

/* Points at the packet from `skip` bytes on. Returns the count of buffers, or a negative errno. */
int verbs_tx_gather(struct verbs_txq *txq, struct rte_mbuf *packet, uint32_t skip,
		    struct ibv_sge *buffers);

/* -EAGAIN: no room now. -EINVAL: the provider refuses it. -EXDEV, -EFAULT: verbs_memory_key(). */
typedef int verbs_tx_poster(struct verbs_txq *txq, struct rte_mbuf *packet);

/* Posts the packet or a copy of it, or drops it. False if there is no room for it now. */
bool verbs_tx_post_or_drop(struct verbs_txq *txq, struct rte_mbuf *packet, verbs_tx_poster *post);

uint16_t verbs_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
