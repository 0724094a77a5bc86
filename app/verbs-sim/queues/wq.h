/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive work queues (WQs), and the indirection tables that spread packets over them. */

#ifndef SIM_QUEUES_WQ_H
#define SIM_QUEUES_WQ_H

#include "engine/rq.h"

struct wq {
	struct object object;
	struct rq rq;
};

struct table {
	struct object object;
	uint32_t size, room;
	struct wq *wqs[];
};

/* The release of an OBJECT_WQ or OBJECT_RQ. */
void wq_release(struct object *object);

/* States are enum ibv_wq_state. */
int wq_modify(struct wq *wq, uint32_t current_state, uint32_t state);

/* An empty OBJECT_TABLE or OBJECT_RQT with room for this many WQs, or NULL. */
struct table *table_create(struct context *context, enum object_type type, uint32_t room);
void table_append(struct table *table, struct wq *wq);
void table_clear(struct table *table);

#endif
