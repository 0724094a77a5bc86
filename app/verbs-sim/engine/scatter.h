/* SPDX-License-Identifier: BSD-3-Clause */

/* The buffers that a receive WQE names. */

#ifndef SIM_ENGINE_SCATTER_H
#define SIM_ENGINE_SCATTER_H

#include <sys/uio.h>

#include "engine/rq.h"

#define SCATTER_MAX 32
/* Stands in the bytes that a card leaves undefined: GRH space, and end padding. */
#define UNDEFINED_BYTE 0xa5

struct scatter {
	struct iovec buffers[SCATTER_MAX];
	uint32_t count;
	uint64_t room;
};

/* Reads the first WQE of the queue. Returns false after a violation. */
bool scatter_read(const struct rq *rq, struct scatter *scatter);

/* The offset counts through all the buffers. */
void scatter_write(const struct scatter *scatter, uint32_t offset, const uint8_t *data,
		   uint32_t length);

/* Writes from this offset to the end of its cache line. */
void scatter_pad(const struct rq *rq, const struct scatter *scatter, uint32_t length);

#endif
