/* SPDX-License-Identifier: BSD-3-Clause */

/* An Rx queue's ring of mbufs, which every Rx path shares. */

#ifndef VERBS_QUEUE_RXQ_H
#define VERBS_QUEUE_RXQ_H

#include <assert.h>

#include <rte_mbuf_dyn.h>

#include "device/caps.h"
#include "queue/lkeys.h"
#include "queue/report.h"

/* Flow tags carry a mark plus one, since 0 means no tag. The highest stands for FLAG. */
#define VERBS_TAG_MASK 0xffffff
#define VERBS_TAG_FLAG 0xffffff
#define VERBS_MAX_MARK (VERBS_TAG_FLAG - 2)

/* The checksums that a queue reports. */
enum verbs_rx_checksum {
	VERBS_CHECK_IPV4 = 1 << 0,
	VERBS_CHECK_TCP = 1 << 1,
	VERBS_CHECK_UDP = 1 << 2,
	VERBS_CHECK_ALL = VERBS_CHECK_IPV4 | VERBS_CHECK_TCP | VERBS_CHECK_UDP,
};

/* The 32 bytes of an mbuf that a receive writes, from data_off to hash.rss. */
struct verbs_rx_fields {
	uint16_t data_off;
	uint16_t refcnt;
	uint16_t nb_segs;
	uint16_t port;
	uint64_t ol_flags;
	uint32_t packet_type;
	uint32_t pkt_len;
	uint16_t data_len;
	uint16_t vlan_tci;
	uint32_t rss;
};

#define VERBS_RX_FIELDS_OFFSET offsetof(struct rte_mbuf, data_off)
#define VERBS_ASSERT_RX_FIELD(ours, mbufs)                                                         \
	static_assert(VERBS_RX_FIELDS_OFFSET + offsetof(struct verbs_rx_fields, ours) ==           \
			      offsetof(struct rte_mbuf, mbufs),                                    \
		      "struct rte_mbuf has changed")

VERBS_ASSERT_RX_FIELD(refcnt, refcnt);
VERBS_ASSERT_RX_FIELD(nb_segs, nb_segs);
VERBS_ASSERT_RX_FIELD(port, port);
VERBS_ASSERT_RX_FIELD(ol_flags, ol_flags);
VERBS_ASSERT_RX_FIELD(packet_type, packet_type);
VERBS_ASSERT_RX_FIELD(pkt_len, pkt_len);
VERBS_ASSERT_RX_FIELD(data_len, data_len);
VERBS_ASSERT_RX_FIELD(vlan_tci, vlan_tci);
VERBS_ASSERT_RX_FIELD(rss, hash.rss);

/* The first member of each Rx path's own queue structure. */
struct verbs_rxq {
	struct verbs_queue queue;

	/*
	 * Both count WQEs since the last reset. The mbufs of those in between belong to the device.
	 * With several segments, a consumed WQE keeps the mbufs that its packet did not need.
	 */
	uint32_t posted;
	uint32_t consumed;
	uint16_t wqes;
	uint16_t refill_batch;
	uint16_t segments; /* mbufs in each WQE; a power of two */
	uint16_t room;	   /* bytes of a frame that one mbuf holds */
	struct rte_mbuf **mbufs;
	struct rte_mempool *pool;

	struct verbs_rx_fields mbuf_init; /* what every packet starts from */
	/* From an mbuf to its data, if that is the same for all and `lkey` covers them; else 0. */
	uint32_t data_offset;
	uint32_t prefetch_offset; /* the same if frames are prefetched; else 0 */
	uint32_t lkey;
	uint8_t checksums; /* enum verbs_rx_checksum */
	bool exact_types;
	bool keeps_crc; /* the device writes it and counts it, but packets' lengths leave it out */
	RTE_ATOMIC(bool) reworks_stamps; /* for one of the two reasons below */
	bool starved;			 /* the pool was empty at the last refill */
	bool survives_bad_frames;
	int timestamp_offset; /* negative when timestamps are off */
	/* RTE_PTYPE_TUNNEL_*, if the rules for this queue agree on one. */
	RTE_ATOMIC(uint32_t) tunnel_type;
	uint16_t wanted_batch;
	bool end_padding;
	bool never_flags_bad; /* a wrong checksum is flagged unknown */
	bool real_time;	      /* the device's stamps must be turned into nanoseconds */
	RTE_ATOMIC(struct verbs_ptp_stamp *)
	ptp_stamp;	   /* NULL unless PTP messages are looked for */
	uint32_t wqe_room; /* bytes of a frame that all the buffers of a WQE hold */
	struct verbs_rx_split
		*split; /* or NULL. `pool` and `room` are then those of its first part. */

	struct verbs_lkeys lkeys;
} __rte_cache_aligned;

static inline struct verbs_rxq *
verbs_rxq_of(const struct verbs_queue *queue)
{
	return (struct verbs_rxq *)queue;
}

/* The WQEs whose mbufs the device has. */
static inline uint32_t
verbs_rxq_outstanding(const struct verbs_rxq *rxq)
{
	return rxq->posted - rxq->consumed;
}

static inline void
verbs_rx_store(struct rte_mbuf *mbuf, const struct verbs_rx_fields *fields)
{
	memcpy((char *)mbuf + VERBS_RX_FIELDS_OFFSET, fields, sizeof(*fields));
}

/* The flags that a flow tag sets. The mark is the tag minus one. */
static inline uint64_t
verbs_rx_tag_flags(uint32_t tag)
{
	if (tag == 0)
		return 0;
	if (tag == VERBS_TAG_FLAG)
		return RTE_MBUF_F_RX_FDIR;
	return RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;
}

static inline void
verbs_rx_stamp(const struct verbs_rxq *rxq, struct rte_mbuf *packet, uint64_t ticks)
{
	if (rxq->timestamp_offset >= 0)
		*RTE_MBUF_DYNFIELD(packet, rxq->timestamp_offset, rte_mbuf_timestamp_t *) = ticks;
}

/* The ol_flags that every mbuf of this pool has. */
static inline uint64_t
verbs_rx_buffer_flags(struct rte_mempool *pool)
{
	if ((rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		return RTE_MBUF_F_EXTERNAL;
	return 0;
}

/* The most bytes that the device writes for a frame of this MTU. */
static inline uint32_t
verbs_rxq_frame_size(const struct verbs_rxq *rxq, uint16_t mtu)
{
	const bool crc = (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0;

	return mtu + VERBS_FRAME_OVERHEAD + (crc ? RTE_ETHER_CRC_LEN : 0);
}

/* The largest such size that a running queue takes, and with which it would start again. */
uint32_t verbs_rxq_frame_room(const struct verbs_rxq *rxq);

/* Fits a stopped queue to the port's MTU and offloads, which may have changed since its setup. */
int verbs_rxq_configure(struct verbs_port *port, struct verbs_rxq *rxq);

/* Has the queue look for PTP messages, or not, as the port now wants. It may be in a burst. */
void verbs_rxq_follow_timesync(const struct verbs_port *port, struct verbs_rxq *rxq);

/* Frees those mbufs that the WQE at this place in the ring still has. */
void verbs_rxq_free_wqe(struct verbs_rxq *rxq, uint32_t wqe);
/* Frees the mbufs of the oldest WQE. */
void verbs_rxq_discard(struct verbs_rxq *rxq);
/* Frees all mbufs: the reclaim operation of a path. */
void verbs_rxq_reclaim(struct verbs_queue *queue);

/* Takes the mbufs that the frame in mbufs[0] fills out of its WQE, and leaves the others there. */
void verbs_rxq_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs);

/* Whether the device goes on receiving after a completion of this kind. */
bool verbs_rxq_survives(const struct verbs_rxq *rxq, enum verbs_counter kind);

/* Accounts for a completion that delivers nothing. Returns whether the queue can go on. */
bool verbs_rxq_note_failure(struct verbs_rxq *rxq, const struct verbs_failure *failure) __rte_cold;
/* The same for a path that has seen to the buffer itself, if the completion took one. */
bool verbs_rxq_count_failure(struct verbs_rxq *rxq, const struct verbs_failure *failure,
			     bool took_buffer) __rte_cold;

/* Whether a completion of this kind, which delivers nothing, stands for a buffer. */
static inline bool
verbs_rx_failure_takes_buffer(enum verbs_counter kind)
{
	return verbs_is_error_status(kind) || kind == VERBS_OPCODE_RESP_WR_IMM;
}

/* Takes up to `count` mbufs from a pool of the queue's, and counts it when that runs dry. */
unsigned int verbs_rxq_allocate_from(struct verbs_rxq *rxq, struct rte_mempool *pool,
				     struct rte_mbuf **mbufs, unsigned int count);

static inline unsigned int
verbs_rxq_allocate(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int count)
{
	return verbs_rxq_allocate_from(rxq, rxq->pool, mbufs, count);
}

/* Replaces the mbufs that packets took out of WQEs of several. Returns how many WQEs are whole. */
unsigned int verbs_rxq_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int wqes);

/*
 * Where the device is to write, if it puts `prefix` bytes of its own ahead of the frame. False if
 * no lkey covers that.
 */
static inline bool
verbs_rxq_buffer(struct verbs_rxq *rxq, struct rte_mbuf *mbuf, uint32_t prefix,
		 struct ibv_sge *buffer)
{
	buffer->addr = (uintptr_t)mbuf->buf_addr + RTE_PKTMBUF_HEADROOM - prefix;
	buffer->length = rxq->room + prefix;
	if (unlikely(rxq->split != NULL)) {
		buffer->addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		buffer->length = mbuf->data_len;
	}
	return verbs_lkeys_get(&rxq->queue, &rxq->lkeys, mbuf, buffer) == 0;
}

/* How many WQEs to post now: whole batches, or none. */
static inline uint32_t
verbs_rxq_refill_due(const struct verbs_rxq *rxq)
{
	return RTE_ALIGN_FLOOR(rxq->wqes - verbs_rxq_outstanding(rxq), (uint32_t)rxq->refill_batch);
}

/* Posts the WQEs from rxq->posted on, which have these mbufs. Returns how many went. */
typedef uint32_t verbs_rx_poster(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes);

/* The one body of every refill: posts what is due, `most` WQEs at a time. False if none went. */
static __rte_always_inline bool
verbs_rxq_refill(struct verbs_rxq *rxq, uint32_t most, verbs_rx_poster *post)
{
	const uint32_t posted_before = rxq->posted;
	uint32_t due = verbs_rxq_refill_due(rxq);

	while (due != 0) {
		const uint32_t first = rxq->posted & (rxq->wqes - 1);
		const uint32_t wqes = RTE_MIN(RTE_MIN(due, most), rxq->wqes - first);
		struct rte_mbuf **mbufs = &rxq->mbufs[first * rxq->segments];
		uint32_t posted = 0;
		uint32_t filled;

		if (unlikely(rxq->data_offset == 0))
			verbs_lkeys_refresh(&rxq->lkeys);
		if (rxq->segments == 1)
			filled = verbs_rxq_allocate(rxq, mbufs, wqes);
		else
			filled = verbs_rxq_fill_gaps(rxq, mbufs, wqes);
		if (likely(filled != 0))
			posted = post(rxq, mbufs, filled);
		rxq->posted += posted;

		if (unlikely(posted != wqes)) {
			/* A WQE of several segments keeps its mbufs for the next try. */
			if (posted < filled && rxq->segments == 1)
				rte_mempool_put_bulk(rxq->pool, (void **)&mbufs[posted],
						     filled - posted);
			break;
		}
		due -= wqes;
	}
	return rxq->posted != posted_before;
}

#endif
