/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The device's side of a shared Rx queue: an SRQ with its CQ and its mbufs, on which each member
 * has a QP. It holds a reference to the device, so its ports can close in any order. An SRQ is
 * never flushed: its mbufs go back to their pool when its last reference is dropped.
 */

#ifndef VERBS_UD_SRQ_H
#define VERBS_UD_SRQ_H

#include <rte_spinlock.h>

#include "queue/rxq.h"
#include "ud/tables.h"

struct verbs_srq {
	LIST_ENTRY(verbs_srq) entry;
	unsigned int references;
	uint16_t share_group;
	uint16_t share_qid;

	struct verbs_device *device;
	struct verbs_event_listener listener;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_mr *overflow_mr;
	struct rte_mempool *pool;
	RTE_ATOMIC(bool) broken; /* it is of no more use, and its members need another */

	/* Guards all that follows. A burst only tries it, since a start or a stop may hold it. */
	rte_spinlock_recursive_t lock;
	struct verbs_lkeys lkeys;

	/* The queues that are between their start and their reset. shared_rxq.c keeps these. */
	struct verbs_shared_rxq *members[RTE_MAX_ETHPORTS];
	unsigned int member_count;
	bool member_failed;

	uint32_t size;
	uint32_t idle_count;
	uint16_t idle[VERBS_MAX_RING];		/* the wr_ids that have no mbuf */
	struct rte_mbuf *mbufs[VERBS_MAX_RING]; /* by wr_id */
	uint8_t overflow[VERBS_UD_OVERFLOW_SIZE];

	/* Completions that were polled and wait to be consumed, with room for one of each WQE. */
	uint32_t head;
	uint32_t tail;
	struct ibv_wc backlog[];
};

/* Takes a reference to the SRQ that this queue is to share, and makes it if need be. Logs. */
int verbs_srq_get(const struct verbs_port *port, const struct verbs_rxq *rxq,
		  struct verbs_srq **srq);
void verbs_srq_hold(struct verbs_srq *srq);
void verbs_srq_put(struct verbs_srq *srq);

static inline bool
verbs_srq_is_broken(const struct verbs_srq *srq)
{
	return rte_atomic_load_explicit(&srq->broken, rte_memory_order_relaxed);
}

/* These three need the SRQ's lock. */

/* Posts new mbufs. A drought is counted for this member. */
void verbs_srq_refill(struct verbs_srq *srq, struct verbs_rxq *member);
/* Adds up to `limit` completions to the backlog. */
void verbs_srq_poll(struct verbs_srq *srq, uint32_t limit);
/* Takes out the mbuf that a completion names. NULL if it names none, which breaks the SRQ. */
struct rte_mbuf *verbs_srq_take(struct verbs_srq *srq, struct ibv_wc *completion);

#endif
