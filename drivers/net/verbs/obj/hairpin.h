/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The queue object of a hairpin queue: an RQ or an SQ whose buffers lie in the card. What the RQ
 * receives, the SQ that it is connected to sends. Neither has a CQ, and the host sees no frame.
 */

#ifndef VERBS_OBJ_HAIRPIN_H
#define VERBS_OBJ_HAIRPIN_H

#include "queue/obj.h"

/* A frame takes whole strides of the buffer. */
#define VERBS_HAIRPIN_LOG_STRIDE 6

/* It has only create(), destroy() and owns(). */
extern const struct verbs_obj_ops verbs_hairpin_obj_ops;

/* The size of the buffer that a port's hairpin queues ask for, as a power of two. */
uint32_t verbs_hairpin_log_bytes(const struct verbs_port *port);

/* These return a negative errno, and do not log. The first makes both ready, or neither. */
int verbs_hairpin_connect(struct verbs_queue_obj *rx, struct verbs_queue_obj *tx);
int verbs_hairpin_disconnect(struct verbs_queue_obj *rx, struct verbs_queue_obj *tx);

#endif
