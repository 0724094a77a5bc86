/* SPDX-License-Identifier: BSD-3-Clause */

/* Shared receive queues. */

#ifndef SIM_QUEUES_SRQ_H
#define SIM_QUEUES_SRQ_H

#include "engine/rq.h"

struct srq {
	struct object object;
	struct rq rq;
	uint32_t segments;
};

#endif
