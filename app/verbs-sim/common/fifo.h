/* SPDX-License-Identifier: BSD-3-Clause */

/* Copies of frames, kept in order. */

#ifndef SIM_COMMON_FIFO_H
#define SIM_COMMON_FIFO_H

#include "common/util.h"

#define FIFO_BYTES_MAX (UINT64_C(1) << 30)

struct fifo_frame {
	struct fifo_frame *next;
	uint32_t length;
	uint8_t data[];
};

struct fifo {
	struct fifo_frame *first, *last;
	uint64_t bytes;
};

/* Returns false when it is full. */
bool fifo_put(struct fifo *fifo, const uint8_t *data, uint32_t length);
void fifo_drop_first(struct fifo *fifo);
void fifo_clear(struct fifo *fifo);

#endif
