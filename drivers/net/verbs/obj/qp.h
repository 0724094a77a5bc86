/* SPDX-License-Identifier: BSD-3-Clause */

/* The queue objects that are a QP, used in one direction: a raw-packet one, or a UD one. */

#ifndef VERBS_OBJ_QP_H
#define VERBS_OBJ_QP_H

#include "obj/ibv_obj.h"

/* The Q_Key of every UD QP: the one that librdmacm gives every multicast group. */
#define VERBS_UD_QKEY 0x01234567

/* Sends raw frames. On a device without RSS it also receives them. */
extern const struct verbs_obj_ops verbs_raw_qp_ops;
extern const struct verbs_obj_ops verbs_ud_qp_ops;

/* Makes a raw-packet one without logging a failure. */
int verbs_raw_qp_try_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
			    struct verbs_queue_obj **obj);

/* Whether the kernel gives a raw-packet QP the real-time clock, if its CQ asks for that. */
bool verbs_raw_qp_can_have_real_time(struct verbs_port *port);

/* A UD QP that receives from an SRQ, and whose events go to `owner`. NULL with errno set. */
struct ibv_qp *verbs_ud_qp_on_srq(struct ibv_srq *srq, struct ibv_cq *cq, void *owner);

/* Operations that an object with such a QP borrows. */
int verbs_ud_qp_ready(struct verbs_queue_obj *obj, uint64_t offloads);
int verbs_qp_flush(struct verbs_queue_obj *obj);
int verbs_qp_reset(struct verbs_queue_obj *obj, bool in_error);
bool verbs_qp_owns(const struct verbs_queue_obj *obj, const void *device_object);

#endif
