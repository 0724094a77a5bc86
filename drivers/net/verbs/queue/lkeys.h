/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The lkeys that a queue has used: its lock-free front to the device's MR cache. A burst compares
 * a buffer with the few recent ones in turn, and then searches all that the queue knows.
 */

#ifndef VERBS_QUEUE_LKEYS_H
#define VERBS_QUEUE_LKEYS_H

#include <infiniband/verbs.h>
#include <rte_mbuf.h>

#include "device/mr_range.h"
#include "queue/queue.h"

#define VERBS_RECENT_LKEYS 8

struct verbs_lkeys {
	const RTE_ATOMIC(uint32_t) *device_generation; /* advances whenever an lkey dies */
	uint32_t generation;
	struct verbs_mr_range ranges[VERBS_RECENT_LKEYS]; /* the one last looked for first */

	/*
	 * In DPDK's memory, by address. None lies within another, so their ends are in order too.
	 */
	struct verbs_mr_range *known;
	uint32_t known_count;
	uint32_t known_room;
};

/* The generation advances before memory is freed, and so before its addresses can come again. */
static inline uint32_t
verbs_lkeys_device_generation(const struct verbs_lkeys *lkeys)
{
	return rte_atomic_load_explicit(lkeys->device_generation, rte_memory_order_acquire);
}

/* Call once before a burst looks lkeys up. */
static inline void
verbs_lkeys_refresh(struct verbs_lkeys *lkeys)
{
	uint32_t generation = verbs_lkeys_device_generation(lkeys);

	if (unlikely(generation != lkeys->generation)) {
		lkeys->generation = generation;
		lkeys->known_count = 0;
		for (unsigned int i = 0; i < VERBS_RECENT_LKEYS; i++)
			lkeys->ranges[i].end = 0;
	}
}

/* The second half of verbs_lkeys_find(). What it finds becomes the first recent range. */
const struct verbs_mr_range *verbs_lkeys_search(struct verbs_lkeys *lkeys, uintptr_t address,
						size_t length);

/* The range that covers these bytes, until the next call, or NULL if the queue knows none. */
static inline const struct verbs_mr_range *
verbs_lkeys_find(struct verbs_lkeys *lkeys, uintptr_t address, size_t length)
{
	for (unsigned int i = 0; i < VERBS_RECENT_LKEYS; i++) {
		if (likely(verbs_mr_range_covers(&lkeys->ranges[i], address, length)))
			return &lkeys->ranges[i];
	}
	return verbs_lkeys_search(lkeys, address, length);
}

/* The fastest loops try only the first range, so a burst makes that the one of its first packet. */
static inline void
verbs_lkeys_put_first(struct verbs_lkeys *lkeys, const struct rte_mbuf *packet)
{
	const uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
	struct verbs_mr_range *ranges = lkeys->ranges;

	if (likely(verbs_mr_range_covers(&ranges[0], address, 1)))
		return;
	for (unsigned int i = 1; i < VERBS_RECENT_LKEYS; i++) {
		if (verbs_mr_range_covers(&ranges[i], address, 1)) {
			RTE_SWAP(ranges[0], ranges[i]);
			return;
		}
	}
}

/* Learns a range that verbs_lkeys_find() lacked, and puts it first. */
void verbs_lkeys_add(struct verbs_lkeys *lkeys, const struct verbs_mr_range *range);
void verbs_lkeys_free(struct verbs_lkeys *lkeys);

/* The cold half of verbs_lkeys_get(), which goes to the MR cache. */
int verbs_lkeys_miss(struct verbs_queue *queue, struct verbs_lkeys *lkeys, struct rte_mbuf *mbuf,
		     struct ibv_sge *buffer) __rte_cold;

/* Fills in the lkey for some bytes of this mbuf's buffer. Errors as verbs_mr_lookup(). */
static inline int
verbs_lkeys_get(struct verbs_queue *queue, struct verbs_lkeys *lkeys, struct rte_mbuf *mbuf,
		struct ibv_sge *buffer)
{
	const struct verbs_mr_range *range = verbs_lkeys_find(lkeys, buffer->addr, buffer->length);

	if (unlikely(range == NULL))
		return verbs_lkeys_miss(queue, lkeys, mbuf, buffer);
	buffer->lkey = range->lkey;
	return 0;
}

#endif
