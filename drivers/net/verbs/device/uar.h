/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A UAR (user access region) is a page of the card's registers, in which doorbells are rung. The
 * primary process has its mappings from libmlx5, and a secondary maps the same pages itself. So a
 * queue holds no pointer to its doorbell, but an index that is good in every process.
 */

#ifndef VERBS_DEVICE_UAR_H
#define VERBS_DEVICE_UAR_H

#include "device/compat.h"

#define VERBS_MAX_UARS 1024

struct verbs_port;

/* Where a port's doorbells lie in the command descriptor. The list only grows. */
struct verbs_uar_offsets {
	uint16_t count;
	uint64_t offsets[VERBS_MAX_UARS];
};

/* This process's addresses of the doorbells, by port and index. */
extern RTE_ATOMIC(uint64_t *) verbs_uars[RTE_MAX_ETHPORTS][VERBS_MAX_UARS];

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
