/* SPDX-License-Identifier: BSD-3-Clause */

/* User access regions (UARs): the pages that hold the doorbell registers. */

#ifndef SIM_DEVICE_UAR_H
#define SIM_DEVICE_UAR_H

#include "device/object.h"

/* Another thread may be between its store to a record and its store to the UAR. */
#define UAR_PATIENCE_NS (500 * NS_PER_MS)
#define UAR_RETRY_NS (20 * NS_PER_US)

#define BLUEFLAME_REGISTER_SIZE 512

struct uar {
	struct object object;
	uint32_t number;   /* by which commands name it */
	unsigned int page; /* of the context's descriptor */
};

/* NULL when the context has no page left. */
struct uar *uar_create(struct context *context);

/* The page of the UAR with this number, or NULL. */
uint8_t *uar_find(const struct context *context, uint32_t number);

#endif
