/* SPDX-License-Identifier: BSD-3-Clause */

/* What the targets that build a driver's queue by hand share: a pool, and a completion queue. */

#ifndef TEST_DRIVER_RIG_H
#define TEST_DRIVER_RIG_H

#include <rte_mbuf.h>

#include "datapath/mlx5/rxq.h"
#include "fuzz.h"
#include "queue/lkeys.h"

#define RING 64
#define POOL_SIZE 160
#define ROOM 256
#define LKEY 0x1234
#define RIG_PORTS 3

extern struct rte_mempool *pool;

/* A running queue with RING mbufs. Its bytes are zero, and come from the heap for ASan's sake. */
struct verbs_queue *rig_queue(size_t size, enum verbs_direction direction,
			      struct rte_mbuf ***mbufs);
void rig_free_queue(struct verbs_queue *queue, struct rte_mbuf **mbufs);

/* One lkey covers all memory. */
void rig_lkeys(struct verbs_lkeys *lkeys);

/* Gives an Rx queue the pool, WQEs of so many mbufs, and no offload. */
void rig_rx_defaults(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint16_t segments);
/* Once it has its CQ: a byte of input chooses the layout and the mini CQEs, or else LRO. */
void rig_rx_style(struct verbs_mlx5_rxq *rxq, uint8_t choice);

/* An empty CQ, somewhere near a wrap of its index. */
struct verbs_cq rig_cq(struct input *input, uint32_t size);
void rig_free_cq(const struct verbs_cq *cq);

/* The slots that a device may still write, when it has come so far. */
uint32_t rig_cq_room(const struct verbs_cq *cq, uint32_t produced);

void rig_make_error(struct verbs_cqe *cqe, uint8_t syndrome);

/* Writes a completion as a device does: with this lap's owner bit, or its number. */
void rig_complete(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *cqe);
/* The same for two or more packets. Like a card, it leaves the slots between the arrays alone. */
void rig_complete_session(const struct verbs_cq *cq, uint32_t index, const struct verbs_cqe *title,
			  const struct verbs_mini_cqe *minis, uint32_t count);

/* Every mbuf is in the pool exactly once, and in the state that the pool promises. */
void rig_check_pool(void);

#endif
