/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_RXQ_H
#define VERBS_RXQ_H

#include "direct/direct_state.h"
#include "verbs_port.h"

/* Flow tags carry a mark plus one, since 0 means no tag. The highest stands for FLAG. */
#define VERBS_TAG_FLAG 0xffffff
#define VERBS_MAX_MARK (VERBS_TAG_FLAG - 2)

#define VERBS_RX_CHECKSUM_BAD (RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_BAD)

/* The 32 bytes of an mbuf that a receive writes, from data_off to hash.rss. */
struct verbs_rx_fields {
	uint16_t data_off, refcnt, nb_segs, port;
	uint64_t ol_flags;
	uint32_t packet_type, pkt_len;
	uint16_t data_len, vlan_tci;
	uint32_t rss;
};

#define VERBS_RX_FIELDS_OFFSET offsetof(struct rte_mbuf, data_off)
#define VERBS_RX_LIES_AT(ours, theirs)                                                             \
	(offsetof(struct verbs_rx_fields, ours) + VERBS_RX_FIELDS_OFFSET ==                        \
	 offsetof(struct rte_mbuf, theirs))
#define VERBS_RX_FITS(field) VERBS_RX_LIES_AT(field, field)

static_assert(VERBS_RX_FITS(refcnt) && VERBS_RX_FITS(nb_segs) && VERBS_RX_FITS(port) &&
		      VERBS_RX_FITS(ol_flags) && VERBS_RX_FITS(packet_type) &&
		      VERBS_RX_FITS(pkt_len) && VERBS_RX_FITS(data_len) &&
		      VERBS_RX_FITS(vlan_tci) && VERBS_RX_LIES_AT(rss, hash.rss),
	      "struct rte_mbuf has changed");

/* The compressed session being read, in copies, so that its CQ slots can be given back. */
struct verbs_rx_session {
	struct verbs_rx_fields fields; /* from the title */
	struct verbs_mini_cqe minis[VERBS_MINIS];
	uint32_t left; /* packets */
	uint32_t next; /* in minis[]; VERBS_MINIS when the next array is due */
	uint32_t mark;
};

struct verbs_rxq {
	struct verbs_queue queue;

	/*
	 * Both count WQEs since the last reset. The mbufs of those in between belong to the device.
	 * With several segments, a consumed WQE keeps the mbufs that its packet did not need.
	 */
	uint32_t posted, consumed;
	uint16_t wqes;
	uint16_t refill_batch;
	struct verbs_cq cq;
	struct verbs_rq rq;

	struct rte_mempool *pool;
	uint16_t segments; /* for each WQE; a power of two */
	uint16_t room;	   /* bytes that the device may write to one mbuf */
	/* From an mbuf to its data, if that is the same for all and one key opens them; else 0. */
	uint32_t data_distance;
	uint32_t lkey;
	uint8_t checksums; /* enum verbs_checksums */
	bool exact_types;
	bool starved;
	bool cq_in_doubt; /* after a completion that made no sense, until the queue is reset */
	struct verbs_rx_fields blank; /* what every packet starts from */
	struct verbs_rx_session session;

	int timestamp_offset; /* negative when timestamps are off */
	uint32_t tunnel_type; /* RTE_PTYPE_TUNNEL_*, if the rules for this queue agree on one */
	uint16_t wanted_batch;
	struct verbs_slot *slot;	  /* only in the primary */
	struct verbs_ud_segment *segment; /* for link=ud, like the next two */
	uint32_t lead;			  /* bytes that the device writes ahead of a frame */
	struct ibv_sge spill;		  /* what every WQE ends in, if this has a length */
	struct verbs_share *share;	  /* while a shared queue runs */
	struct verbs_key_cache keys;
	struct verbs_queue_record record;
	struct rte_mbuf *mbufs[] __rte_cache_aligned;
};

enum verbs_checksums {
	VERBS_CHECK_IPV4 = 1 << 0,
	VERBS_CHECK_TCP = 1 << 1,
	VERBS_CHECK_UDP = 1 << 2,
	VERBS_CHECK_ALL = 7,
};

#define VERBS_RXQ(queue) ((struct verbs_rxq *)(queue))

static inline void
verbs_rx_store(struct rte_mbuf *mbuf, const struct verbs_rx_fields *fields)
{
	memcpy((char *)mbuf + VERBS_RX_FIELDS_OFFSET, fields, sizeof(*fields));
}

/* The flags that a flow tag sets; the mark is the tag minus one. */
static inline uint64_t
verbs_tag_flags(uint32_t tag)
{
	return tag == 0 ? 0
			: RTE_MBUF_F_RX_FDIR | (tag != VERBS_TAG_FLAG ? RTE_MBUF_F_RX_FDIR_ID : 0);
}

static inline void
verbs_rx_stamp(const struct verbs_rxq *rxq, struct rte_mbuf *packet, uint64_t ticks)
{
	if (rxq->timestamp_offset >= 0)
		*RTE_MBUF_DYNFIELD(packet, rxq->timestamp_offset, rte_mbuf_timestamp_t *) = ticks;
}

/* Fits a stopped queue to the port's MTU and offloads, which may have changed since its setup. */
int verbs_rxq_fit(struct verbs_port *port, struct verbs_rxq *rxq);

/* Frees the mbufs of the oldest WQE, or of all. */
void verbs_rxq_discard(struct verbs_rxq *rxq);
void verbs_rxq_reclaim(struct verbs_queue *queue);

/* Takes the mbufs that the frame in mbufs[0] fills out of its WQE, and leaves the others there. */
void verbs_rxq_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs);

/* Accounts for a completion that delivers nothing. Returns whether the queue can go on. */
bool verbs_rxq_failure(struct verbs_rxq *rxq, enum verbs_counter kind, uint32_t vendor_syndrome,
		       const void *completion, size_t size) __rte_cold;

/* Takes up to `count` mbufs from the pool, and counts it when that runs dry. */
unsigned int verbs_rxq_allocate(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int count);
/* Replaces the mbufs that packets took out of WQEs of several. Returns how many WQEs are whole. */
unsigned int verbs_rxq_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int wqes);

/* Where the device is to write. False if no key opens that. */
static inline bool
verbs_rx_buffer(struct verbs_rxq *rxq, struct rte_mbuf *mbuf, struct ibv_sge *buffer)
{
	buffer->addr = (uintptr_t)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM - rxq->lead;
	buffer->length = rxq->room + rxq->lead;
	return verbs_keys_get(&rxq->queue, &rxq->keys, mbuf, buffer) == 0;
}

/* How many WQEs to post now: whole batches, or none. */
static inline uint32_t
verbs_rx_refill_due(const struct verbs_rxq *rxq)
{
	return (rxq->wqes - (rxq->posted - rxq->consumed)) & -(uint32_t)rxq->refill_batch;
}

/* Posts the WQEs from rxq->posted on, which have these mbufs. Returns how many went. */
typedef uint32_t verbs_rx_poster(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes);

/* The one body of every refill: posts what is due, `most` WQEs at a time. False if none went. */
static __rte_always_inline bool
verbs_rx_fill(struct verbs_rxq *rxq, uint32_t most, verbs_rx_poster *post)
{
	const uint32_t before = rxq->posted;

	for (uint32_t wqes, due = verbs_rx_refill_due(rxq); due != 0; due -= wqes) {
		uint32_t first = rxq->posted & (rxq->wqes - 1), filled, posted;
		struct rte_mbuf **mbufs = &rxq->mbufs[first * rxq->segments];

		if (unlikely(rxq->data_distance == 0))
			verbs_keys_refresh(&rxq->keys);
		wqes = RTE_MIN(RTE_MIN(due, most), rxq->wqes - first);
		filled = rxq->segments == 1 ? verbs_rxq_allocate(rxq, mbufs, wqes)
					    : verbs_rxq_fill_gaps(rxq, mbufs, wqes);
		posted = likely(filled != 0) ? post(rxq, mbufs, filled) : 0;
		rxq->posted += posted;
		if (likely(posted == wqes))
			continue;
		if (posted < filled && rxq->segments == 1)
			rte_mempool_put_bulk(rxq->pool, (void **)&mbufs[posted], filled - posted);
		break;
	}
	return rxq->posted != before;
}

/*
 * Settles what a completion leaves open: confirms checksums that are marked bad, drops the hash
 * flag where no hash was made, and for ptype=exact reads the headers.
 */
void verbs_rx_review(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count);

#endif
