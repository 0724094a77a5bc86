/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A transport interface for receiving (TIR) is where a rule sends its packets. It leads to one
 * queue, or hashes them over a table of queues.
 */

#ifndef SIM_QUEUES_TIR_H
#define SIM_QUEUES_TIR_H

#include "packet/rss.h"
#include "queues/wq.h"

struct tir {
	struct rq *rq; /* or else the table */
	const struct table *table;
	uint64_t hash_fields;
	bool tunnel_offloads;
	struct lro_limits lro;
	const void *domain;	/* as a send queue's */
	uint32_t self_loopback; /* which frames it takes from that domain */
	struct toeplitz toeplitz;
};

static inline bool
tir_has_queues(const struct tir *tir)
{
	return tir->rq != NULL || tir->table != NULL;
}

#endif
