/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What the members of a shared Rx queue have in common: one ring of WQEs, an RMP, and one CQ. Each
 * member has an RQ on those, and a CQE names its port. The ring, and not any member, owns the
 * mbufs. It lasts while some member has an object, and so until the last of their ports stops.
 */

#ifndef VERBS_DATAPATH_MLX5_SHARED_RING_H
#define VERBS_DATAPATH_MLX5_SHARED_RING_H

#include "datapath/mlx5/rxq.h"
#include "obj/devx_rq.h"

/* It lies in DPDK's memory, and the lock of its members' group guards it. */
struct verbs_shared_ring {
	/* WQEs complete in any order. One that has, behind one that has not, has no first mbuf. */
	struct verbs_mlx5_rxq ring;

	struct verbs_rxq *members[RTE_MAX_ETHPORTS]; /* by port, from start to reset */
	uint32_t posted_at_leave;		     /* when a member last left */
	RTE_ATOMIC(bool) broken; /* its members need a new ring, and the CQ is read no more */

	/* Only the primary process has these. */
	LIST_ENTRY(verbs_shared_ring) entry;
	const struct verbs_device *device;
	unsigned int references;
	struct verbs_devx_rings rings;

	struct verbs_queue_ctrl ctrl; /* the ring's own, with its share_group and share_qid */
	struct rte_mbuf *mbufs[];
};

static inline bool
verbs_shared_ring_is_broken(const struct verbs_shared_ring *shared)
{
	return rte_atomic_load_explicit(&shared->broken, rte_memory_order_relaxed);
}

static inline void
verbs_shared_ring_break(struct verbs_shared_ring *shared)
{
	rte_atomic_store_explicit(&shared->broken, true, rte_memory_order_relaxed);
}

/* A member's queue object. */
struct verbs_member_obj {
	struct verbs_devx_rq rq;
	struct verbs_shared_ring *shared;
};

extern const struct verbs_obj_ops verbs_member_obj_ops;

/* A member that has its object keeps the ring from its start until its reset. */
void verbs_shared_ring_hold(struct verbs_shared_ring *shared);
void verbs_shared_ring_let_go(struct verbs_shared_ring *shared);

#endif
