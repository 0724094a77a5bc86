/* SPDX-License-Identifier: BSD-3-Clause */

/* User access regions (UARs): the pages that hold the doorbell registers. */

#ifndef SIM_DEVICE_UAR_H
#define SIM_DEVICE_UAR_H

#include "device/object.h"

/* Another thread may be between its store to a record and its store to the UAR. */
#define UAR_PATIENCE_NS (500 * NS_PER_MS)
#define UAR_RETRY_NS (20 * NS_PER_US)

/* A page has two registers for send queues. Each half of a register is a slot. */
#define BLUEFLAME_REGISTER_SIZE 512
#define FIRST_REGISTER_AT 0x800
#define SLOTS_PER_REGISTER 2
#define SLOT_SIZE (BLUEFLAME_REGISTER_SIZE / SLOTS_PER_REGISTER)

struct uar {
	struct object object;
	uint32_t number;   /* by which commands name it */
	unsigned int page; /* of the context's descriptor */
};

/* NULL when the context has no page left. */
struct uar *uar_create(struct context *context, bool uncached);

/* The page of the UAR with this number, or NULL. */
uint8_t *uar_find(const struct context *context, uint32_t number);

/* Whether the kernel maps this page of the context uncached, and not write-combining. */
bool uar_is_uncached(const struct context *context, const uint8_t *page);

static inline uint64_t *
uar_slot(uint8_t *page, int slot)
{
	return (uint64_t *)(page + FIRST_REGISTER_AT + (size_t)slot * SLOT_SIZE);
}

#endif
