/* SPDX-License-Identifier: BSD-3-Clause */

/* The software fix-up of received packets, for what a completion leaves open. */

#ifndef VERBS_DATAPATH_RX_FIXUP_H
#define VERBS_DATAPATH_RX_FIXUP_H

#include "queue/rxq.h"

#define VERBS_RX_CHECKSUM_BAD (RTE_MBUF_F_RX_IP_CKSUM_BAD | RTE_MBUF_F_RX_L4_CKSUM_BAD)

/*
 * Confirms checksums that are marked bad, drops the hash flag where no hash was made, and for
 * ptype=exact reads the packet type from the headers. Takes a kept CRC off each packet's length,
 * and returns how many bytes that were.
 */
uint32_t verbs_rx_fixup(const struct verbs_rxq *rxq, struct rte_mbuf **packets, unsigned int count);

/* Whether a burst needs that, by the flags that any of its packets has and their lowest hash. */
static __rte_always_inline bool
verbs_rx_needs_fixup(const struct verbs_rxq *rxq, uint64_t any_flags, uint32_t lowest_hash)
{
	return (any_flags & VERBS_RX_CHECKSUM_BAD) != 0 || (rxq->exact_types | rxq->keeps_crc) ||
	       (lowest_hash == 0 && (any_flags & RTE_MBUF_F_RX_RSS_HASH) != 0);
}

#endif
