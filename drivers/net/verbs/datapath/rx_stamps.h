/* SPDX-License-Identifier: BSD-3-Clause */

/* What becomes of a packet's timestamp once it is in the mbuf: real time, and PTP. */

#ifndef VERBS_DATAPATH_RX_STAMPS_H
#define VERBS_DATAPATH_RX_STAMPS_H

#include "queue/rxq.h"

static inline bool
verbs_rx_reworks_stamps(const struct verbs_rxq *rxq)
{
	return rte_atomic_load_explicit(&rxq->reworks_stamps, rte_memory_order_relaxed);
}

/* Turns real time into nanoseconds. Flags PTP messages, and notes the stamp of the last event. */
void verbs_rx_rework_stamps(const struct verbs_rxq *rxq, struct rte_mbuf **packets,
			    unsigned int count);

#endif
