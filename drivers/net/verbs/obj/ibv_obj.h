/* SPDX-License-Identifier: BSD-3-Clause */

/* What the queue objects that are made through libibverbs have in common. */

#ifndef VERBS_OBJ_IBV_OBJ_H
#define VERBS_OBJ_IBV_OBJ_H

#include "queue/obj.h"

struct verbs_ibv_obj {
	struct verbs_queue_obj obj;
	struct ibv_cq *cq;
	uint64_t wc_flags;    /* as in struct verbs_cq_attr */
	uint8_t drop_counter; /* of a WQ */
	/* For a QP with a doorbell register of its own: a thread domain, and the PD that has it. */
	struct ibv_td *td;
	struct ibv_pd *td_pd;
	union {
		struct ibv_wq *wq; /* of verbs_wq_ops */
		struct ibv_qp *qp; /* of every other kind */
	};
};

static inline struct verbs_ibv_obj *
verbs_ibv_obj_of(const struct verbs_queue_obj *obj)
{
	return (struct verbs_ibv_obj *)obj;
}

/* Adds the WQ or QP to an object that has its CQ. Returns a negative errno, and does not log. */
typedef int verbs_ibv_queue_maker(struct verbs_ibv_obj *obj, const struct verbs_obj_attr *attr);

/* The body of a create operation. */
int verbs_ibv_obj_create(struct verbs_port *port, const struct verbs_obj_ops *ops,
			 verbs_ibv_queue_maker *make_queue, const struct verbs_obj_attr *attr,
			 struct verbs_queue_obj **created);

/* The same for a caller that explains a failure itself. */
int verbs_ibv_obj_try_create(struct verbs_port *port, const struct verbs_obj_ops *ops,
			     verbs_ibv_queue_maker *make_queue, const struct verbs_obj_attr *attr,
			     struct verbs_queue_obj **created);

/* Logs that an object's work queue cannot be made, and returns the negative errno. */
int verbs_ibv_obj_refused(const struct verbs_port *port, enum verbs_direction direction, int error);

/* Refuses a CQ from which anything was consumed: libmlx5 does not say where it stands. */
int verbs_ibv_map_cq(const char *port_name, struct ibv_cq *cq, struct verbs_ring_map *map);

#endif
