/* SPDX-License-Identifier: BSD-3-Clause */

/* From where a program has put a queue to the engine's view of it, for verbs and DevX alike. */

#ifndef SIM_LAYOUT_H
#define SIM_LAYOUT_H

#include "engine/engine.h"

struct ring_layout {
	uint64_t wqes, record;
	uint32_t count;
	uint32_t log_stride; /* of a receive ring; that of a send ring is always one block */
	uint32_t user_index;
};

/* Each returns 0, or the negative errno with which the kernel refuses. */
int rq_check_layout(const struct ring_layout *layout);
int sq_check_layout(const struct ring_layout *layout);

/* The device serves a ring from its attaching to its detaching. */
void rq_attach(struct rq *rq, const struct ring_layout *layout, struct object *pd,
	       struct object *cq);
void sq_attach(struct sq *sq, const struct ring_layout *layout, uint8_t *uar, struct object *pd,
	       struct object *cq);
void rq_detach(struct rq *rq);
void sq_detach(struct sq *sq);

struct cq_layout {
	uint64_t entries, record;
	uint32_t count, entry_size;
	uint8_t *uar; /* through which it is armed */
	bool ignore_overrun, compress;
};

bool cq_can_compress(const struct nic *nic, uint32_t entry_size);

/* An OBJECT_CQ or OBJECT_DEVX_CQ, or NULL. The caller has checked the layout. */
struct cq *cq_create(struct context *context, enum object_type type,
		     const struct cq_layout *layout);

#endif
