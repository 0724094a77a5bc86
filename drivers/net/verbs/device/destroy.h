/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Each of these destroys a verbs object, if there is one, and clears the pointer once the object
 * is gone. What the kernel keeps refusing to destroy goes when the context is closed.
 */

#ifndef VERBS_DEVICE_DESTROY_H
#define VERBS_DEVICE_DESTROY_H

#include <infiniband/verbs.h>

void verbs_destroy_ah(struct ibv_ah **ah);
void verbs_destroy_channel(struct ibv_comp_channel **channel);
void verbs_destroy_cq(struct ibv_cq **cq);
void verbs_destroy_ind_table(struct ibv_rwq_ind_table **table);
void verbs_destroy_mr(struct ibv_mr **mr);
void verbs_destroy_pd(struct ibv_pd **pd);
void verbs_destroy_qp(struct ibv_qp **qp);
void verbs_destroy_srq(struct ibv_srq **srq);
void verbs_destroy_wq(struct ibv_wq **wq);

/* A flow that stays goes on taking frames, so this also returns the negative errno. */
int verbs_destroy_flow(struct ibv_flow **flow);

/* For any other kind of object: a function that returns 0 or an errno of either sign. */
typedef int verbs_destructor(void *object);
/* NULL is allowed. Returns the negative errno if the object stays. */
int verbs_destroy(verbs_destructor *destroy, void *object);

/* Detaches a QP from a multicast group, with the same patience. 0 or a negative errno. */
int verbs_detach_from_group(struct ibv_qp *qp, const struct ibv_ah_attr *group);

#endif
