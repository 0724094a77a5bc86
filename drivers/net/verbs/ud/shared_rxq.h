/* SPDX-License-Identifier: BSD-3-Clause */

/* DPDK's shared Rx queue: queues of several ports, whose packets a burst on any of them gives. */

#ifndef VERBS_UD_SHARED_RXQ_H
#define VERBS_UD_SHARED_RXQ_H

#include "queue/path.h"

extern const struct verbs_path verbs_shared_rxq_path;

/* For a member that is not blocked. The ports' own bursts pass their members on to this. */
uint16_t verbs_shared_rxq_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);

#endif
