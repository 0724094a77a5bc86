/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_RXQ_H
#define VERBS_RXQ_H

#include <rte_ethdev.h>
#include <rte_mbuf.h>

#include "direct/direct_state.h"
#include "verbs_keys.h"
#include "verbs_queue.h"

/* Flow tags carry a mark plus one, since 0 means no tag. The highest stands for FLAG. */
#define VERBS_TAG_FLAG 0xffffff
#define VERBS_MAX_MARK (VERBS_TAG_FLAG - 2)

#define VERBS_RX_CHECKSUM_BAD (RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_BAD)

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
#define VERBS_ASSERT_RX_FIELD(ours, theirs)                                                        \
	static_assert(offsetof(struct verbs_rx_fields, ours) + VERBS_RX_FIELDS_OFFSET ==           \
			      offsetof(struct rte_mbuf, theirs),                                   \
		      "struct rte_mbuf has moved " #theirs)

VERBS_ASSERT_RX_FIELD(refcnt, refcnt);
VERBS_ASSERT_RX_FIELD(nb_segs, nb_segs);
VERBS_ASSERT_RX_FIELD(port, port);
VERBS_ASSERT_RX_FIELD(ol_flags, ol_flags);
VERBS_ASSERT_RX_FIELD(packet_type, packet_type);
VERBS_ASSERT_RX_FIELD(pkt_len, pkt_len);
VERBS_ASSERT_RX_FIELD(data_len, data_len);
VERBS_ASSERT_RX_FIELD(vlan_tci, vlan_tci);
VERBS_ASSERT_RX_FIELD(rss, hash.rss);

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
	uint32_t posted;
	uint32_t consumed;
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
	const struct verbs_slot *slot;	  /* for rings=verbs, in the primary */
	struct verbs_ud_segment *segment; /* for link=ud */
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

static inline void
verbs_rx_store(struct rte_mbuf *mbuf, const struct verbs_rx_fields *fields)
{
	memcpy((char *)mbuf + VERBS_RX_FIELDS_OFFSET, fields, sizeof(*fields));
}

/* The flags that a flow tag sets; the mark is the tag minus one. */
static inline uint64_t
verbs_tag_flags(uint32_t tag)
{
	if (tag == 0)
		return 0;
	return RTE_MBUF_F_RX_FDIR | (tag != VERBS_TAG_FLAG ? RTE_MBUF_F_RX_FDIR_ID : 0);
}

int verbs_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors,
		    unsigned int socket, const struct rte_eth_rxconf *conf,
		    struct rte_mempool *pool);

/* Fits a stopped queue to the port's MTU and offloads, which may have changed since its setup. */
int verbs_rxq_fit(struct verbs_port *port, struct verbs_rxq *rxq);

/* Tells the queue whether rules mark its frames, and which kind of tunnel they match. */
void verbs_rxq_expect(struct verbs_rxq *rxq, bool marks, uint32_t tunnel_type);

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

/*
 * Settles what a completion leaves open: confirms checksums that are marked bad, drops the hash
 * flag where no hash was made, and for ptype=exact reads the headers.
 */
void verbs_rx_review(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count);

#endif
