/* SPDX-License-Identifier: BSD-3-Clause */

/* The software fix-up of received packets, for what a completion leaves open. */

#ifndef VERBS_DATAPATH_RX_FIXUP_H
#define VERBS_DATAPATH_RX_FIXUP_H

#include "datapath/rx_stamps.h"

#define VERBS_RX_CHECKSUM_BAD (RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_BAD)

/*
 * Confirms checksums that are marked bad, drops the hash flag where no hash was made, and for
 * ptype=exact reads the packet type from the headers. Takes a kept CRC off each packet's length,
 * and returns how many bytes that were. Also sees to real time and PTP.
 */
uint32_t verbs_rx_fixup(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count);

/* Whether a burst needs that, by the flags that any of its packets has and their lowest hash. */
static __rte_always_inline bool
verbs_rx_needs_fixup(const struct verbs_rxq *rxq, uint64_t any_flags, uint32_t lowest_hash)
{
	return (any_flags & VERBS_RX_CHECKSUM_BAD) != 0 ||
	       (rxq->exact_types | rxq->keeps_crc | verbs_rx_reworks_stamps(rxq)) ||
	       (lowest_hash == 0 && (any_flags & RTE_MBUF_F_RX_RSS_HASH) != 0);
}

/* What a burst in plain C gathers of its packets. */
struct verbs_rx_summary {
	uint64_t any_flags;
	uint32_t lowest_hash;
	uint32_t bytes;
};

static inline struct verbs_rx_summary
verbs_rx_summary_empty(void)
{
	return (struct verbs_rx_summary){.lowest_hash = UINT32_MAX};
}

static __rte_always_inline void
verbs_rx_summary_add(struct verbs_rx_summary *summary, const struct rte_mbuf *packet)
{
	summary->any_flags |= packet->ol_flags;
	summary->lowest_hash = RTE_MIN(summary->lowest_hash, packet->hash.rss);
	summary->bytes += packet->pkt_len;
}

/* Fixes the packets up if they need it, and counts them. */
static __rte_always_inline void
verbs_rx_finish(struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count,
		const struct verbs_rx_summary *summary)
{
	uint32_t bytes = summary->bytes;

	if (verbs_rx_needs_fixup(rxq, summary->any_flags, summary->lowest_hash))
		bytes -= verbs_rx_fixup(rxq, packets, count);
	verbs_count_traffic(&rxq->queue, count, bytes);
}

#endif
