/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Receives on mapped rings.
 *
 * Every packet takes one WQE and one CQ slot, compressed or not. A session of n packets starts
 * with a title; its arrays of mini CQEs lie 1, 8, 16... slots after that, and the device leaves
 * the other slots as they were. Their stale owner bits would look new on the next lap, so each
 * slot of a session is marked empty as its packet is taken.
 */

#ifndef VERBS_DIRECT_RX_H
#define VERBS_DIRECT_RX_H

#include "direct_cq.h"

/* What a CQE's header bits mean for an mbuf. A checksum marked bad awaits verbs_rx_review(). */
struct verbs_rx_meaning {
	uint32_t packet_type, flags;
};

/* By the queue's checksum offloads, then by the header bits. */
extern struct verbs_rx_meaning verbs_rx_meanings[VERBS_CHECK_ALL + 1][VERBS_CQE_HEADER_BITS + 1];

void verbs_rx_meanings_init(void);

/* The type of a tunnelled packet, from that of its inner headers. */
uint32_t verbs_rx_tunnel_type(const struct verbs_rxq *rxq, uint8_t tunnel, uint32_t inner);

/* Whether the device can have meant a session of this many packets. */
#define VERBS_SESSION_FITS(packets, outstanding) ((packets) >= 2 && (packets) <= (outstanding))

/* Whether verbs_rx_review() is due, by the flags that any packet has and the lowest hash. */
#define VERBS_REVIEW_IS_DUE(rxq, flags, hash)                                                      \
	(((flags)&VERBS_RX_CHECKSUM_BAD) != 0 || (rxq)->exact_types ||                             \
	 ((hash) == 0 && ((flags)&RTE_MBUF_F_RX_RSS_HASH) != 0))

/* The CQ's slots go back first: it has room for one completion for each WQE, and no more. */
static inline void
verbs_rx_announce(const struct verbs_rxq *rxq)
{
	verbs_cq_release(&rxq->cq);
	verbs_record_store(rxq->rq.record, (uint16_t)rxq->posted);
}

void verbs_rx_refill(struct verbs_queue *queue);
bool verbs_rx_drain(struct verbs_queue *queue);

/* Consumes a completion that delivers nothing. Returns whether the queue can go on. */
bool verbs_rx_consume_failure(struct verbs_rxq *rxq, const struct verbs_cqe *cqe) __rte_cold;

/* Takes up to `limit` packets in plain C, with no refill. Handles every kind of completion. */
uint16_t verbs_rx_take(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit);

uint16_t verbs_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t limit);
uint16_t verbs_rx_burst_avx2(void *queue, struct rte_mbuf **packets, uint16_t limit);

/* The completions that wait, counted up to `limit`. */
uint32_t verbs_rx_waiting(const struct verbs_rxq *rxq, uint32_t limit);

#endif
