/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A UAR (user access region) is a page of the card's registers, in which doorbells are rung. The
 * primary process has its mappings from libmlx5, and a secondary maps the same pages itself. So a
 * queue holds no pointer to its doorbell, but an index that is good in every process.
 */

#ifndef VERBS_DEVICE_UAR_H
#define VERBS_DEVICE_UAR_H

#include <infiniband/verbs.h>

#include "device/compat.h"

#define VERBS_MAX_UARS 1024

/* Each half of a BlueFlame register, and so the longest WQE that can be copied to it. */
#define VERBS_BLUEFLAME_SIZE 256

/* What is known of a doorbell register, or how a queue uses its own. */
enum verbs_doorbell_kind {
	VERBS_DOORBELL_PLAIN, /* it may be write-combining, and other queues may share it */
	VERBS_DOORBELL_UNCACHED,
	VERBS_DOORBELL_BLUEFLAME, /* write-combining, with halves of VERBS_BLUEFLAME_SIZE */
};

struct verbs_port;

/* Where a port's doorbells lie in the command descriptor. The list only grows. */
struct verbs_uar_offsets {
	uint16_t count;
	uint64_t offsets[VERBS_MAX_UARS];
};

/* This process's addresses of the doorbells, by port and index. */
extern RTE_ATOMIC(uint64_t *) verbs_uars[RTE_MAX_ETHPORTS][VERBS_MAX_UARS];

/*
 * ibv_open_device() for a context whose queues get uncached doorbells. Not for two threads at once.
 */
struct ibv_context *verbs_uar_open_uncached(struct ibv_device *device);

/* From the offset of a register's page, and the size that mlx5dv gives for its halves. */
enum verbs_doorbell_kind verbs_uar_kind(uint64_t page_offset, uint32_t blueflame_size);

/* In the primary: gives an index to the doorbell whose page has this offset in the descriptor. */
int verbs_uar_add(struct verbs_port *port, uint64_t *doorbell, uint64_t page_offset,
		  uint16_t *index);

/* In a secondary: maps the doorbell. NULL if that fails. */
uint64_t *verbs_uar_map(uint16_t port_id, uint16_t index) __rte_cold;

void verbs_uar_forget_all(struct verbs_port *port);

/* NULL in a secondary process that has yet to map the doorbell. */
static inline uint64_t *
verbs_uar_if_mapped(uint16_t port_id, uint16_t index)
{
	return rte_atomic_load_explicit(&verbs_uars[port_id][index], rte_memory_order_acquire);
}

/* NULL only in a secondary process that cannot map the doorbell. */
static inline uint64_t *
verbs_uar_get(uint16_t port_id, uint16_t index)
{
	uint64_t *doorbell = verbs_uar_if_mapped(port_id, index);

	if (likely(doorbell != NULL))
		return doorbell;
	return verbs_uar_map(port_id, index);
}

#endif
