/* SPDX-License-Identifier: BSD-3-Clause */

/* DPDK's shared Rx queue: the QPs of several ports on one context, CQ and SRQ. */

#ifndef VERBS_UD_SHARE_H
#define VERBS_UD_SHARE_H

#include "ud_segment.h"

/* These stand in for the port's Rx rings, of either kind. */
extern const struct verbs_ring_ops verbs_share_ops;

/* Gives the packets of every member. */
uint16_t verbs_share_burst(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit);

#endif
