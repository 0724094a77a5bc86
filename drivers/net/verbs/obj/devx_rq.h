/* SPDX-License-Identifier: BSD-3-Clause */

/* The queue object that receives raw frames where verbs cannot ask for what it needs: a DevX RQ. */

#ifndef VERBS_OBJ_DEVX_RQ_H
#define VERBS_OBJ_DEVX_RQ_H

#include "obj/devx_rings.h"

struct verbs_devx_rq {
	struct verbs_queue_obj obj;
	struct mlx5dv_devx_obj *rq;
	const struct verbs_devx_rings *rings;
	bool strips_vlan;
};

/* One with rings of its own. */
extern const struct verbs_obj_ops verbs_devx_rq_ops;

/*
 * For another kind of object: makes the RQ for one that has its `ops`, `port` and `rings`. Its
 * completions carry the port's number. Returns a negative errno, and may then leave an `rq`.
 */
int verbs_devx_rq_create(struct verbs_devx_rq *rq, const struct verbs_obj_attr *attr);

/* Operations that such an object borrows. */
int verbs_devx_rq_ready(struct verbs_queue_obj *obj, uint64_t offloads);
int verbs_devx_rq_reset(struct verbs_queue_obj *obj, bool in_error);
int verbs_devx_rq_set_vlan_strip(struct verbs_queue_obj *obj, bool strip);
bool verbs_devx_rq_owns(const struct verbs_queue_obj *obj, const void *device_object);

/* The value of PRM_QUEUE_CLOCK for a port's RQs. */
uint32_t verbs_devx_rq_clock(const struct verbs_port *port);

#endif
