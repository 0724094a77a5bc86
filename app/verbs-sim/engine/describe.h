/* SPDX-License-Identifier: BSD-3-Clause */

/* What a CQE says of a received frame or datagram. */

#ifndef SIM_ENGINE_DESCRIBE_H
#define SIM_ENGINE_DESCRIBE_H

#include "engine/rq.h"

static inline bool
rq_strips_tag(const struct rq *rq, const struct packet *packet)
{
	return rq->strip_vlan && packet->outer.has_cvlan;
}

/* Fills in the hash, the flow tag, the types, the verdicts and a stripped VLAN tag. */
void describe_frame(struct cqe *cqe, const struct delivery *delivery, const struct packet *packet);

/* Adds what LRO says of the segments in a frame. */
void describe_merging(struct cqe *cqe, const struct lro *lro);

/* The word of a datagram's CQE that has the source QP. */
uint32_t describe_sender(const struct datagram *datagram);

#endif
