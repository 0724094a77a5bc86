/* SPDX-License-Identifier: BSD-3-Clause */

/* The queue object that receives raw frames on a device with RSS: a WQ, for hash QPs to feed. */

#ifndef VERBS_OBJ_WQ_H
#define VERBS_OBJ_WQ_H

#include "obj/ibv_obj.h"

extern const struct verbs_obj_ops verbs_wq_ops;

/* Makes one without logging a failure. */
int verbs_wq_try_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
			struct verbs_queue_obj **obj);

#endif
