/* SPDX-License-Identifier: BSD-3-Clause */

/* What the targets that build a driver's queue by hand share: a pool, and a completion queue. */

#ifndef TEST_DRIVER_RIG_H
#define TEST_DRIVER_RIG_H

#include <rte_mbuf.h>

#include "datapath/mlx5/cq.h"
#include "fuzz.h"
#include "queue/lkeys.h"

#define RING 64
#define POOL_SIZE 160
#define ROOM 256
#define LKEY 0x1234

extern struct rte_mempool *pool;

/* A running queue with RING mbufs. Its bytes are zero, and come from the heap for ASan's sake. */
struct verbs_queue *rig_queue(size_t size, enum verbs_direction direction,
			      struct rte_mbuf ***mbufs);
void rig_free_queue(struct verbs_queue *queue, struct rte_mbuf **mbufs);

/* One lkey covers all memory. */
void rig_lkeys(struct verbs_lkeys *lkeys);

/* An empty CQ, somewhere near a wrap of its index. */
struct verbs_cq rig_cq(struct input *input, uint32_t size);
void rig_free_cq(const struct verbs_cq *cq);

/* Writes a completion as a device does: with this lap's owner bit. */
void rig_complete(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *cqe);

/* Every mbuf is in the pool exactly once, and in the state that the pool promises. */
void rig_check_pool(void);

#endif
