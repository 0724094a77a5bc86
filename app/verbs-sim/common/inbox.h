/* SPDX-License-Identifier: BSD-3-Clause */

/* Frames on their way to a NIC from another process. The board's lock guards it. */

#ifndef SIM_COMMON_INBOX_H
#define SIM_COMMON_INBOX_H

#include "common/util.h"

#define INBOX_BYTES (1U << 20)

struct inbox_frame {
	uint32_t length;
	uint32_t paced; /* waits for the receiver, as a replayed frame does */
	uint8_t data[];
};

struct inbox {
	uint64_t read, written; /* in bytes */
	uint64_t paced_delivered, paced_dropped;
	uint8_t bytes[INBOX_BYTES] __attribute__((aligned(8)));
};

/* Returns false when there is no room now. */
bool inbox_put(struct inbox *inbox, const uint8_t *data, uint32_t length, bool paced);

static inline uint64_t
inbox_used(const struct inbox *inbox)
{
	return inbox->written - inbox->read;
}

/* The oldest frame, or NULL. */
const struct inbox_frame *inbox_peek(struct inbox *inbox);

void inbox_pop(struct inbox *inbox, const struct inbox_frame *frame, bool delivered);

#endif
