/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A TIR is DevX's hash queue. It hashes frames over an RQT, a table of the Rx queues' WQs. Unlike
 * a verbs table an RQT can be changed in place, so no rule is touched when a queue gets a new WQ.
 */

#ifndef VERBS_FLOW_DEVX_TIR_H
#define VERBS_FLOW_DEVX_TIR_H

#include "flow/devx/devx.h"

/* This also learns the transport domain, from a QP that sends raw frames. */
int verbs_tirs_open(struct verbs_devx *devx, struct ibv_qp *raw_qp);

struct verbs_destination *verbs_tir_get(struct verbs_devx *devx, const struct verbs_rss_desc *rss,
					uint64_t hash_fields, bool tunnel);

/* As the engine's operation. */
int verbs_tirs_redirect(struct verbs_devx *devx, const struct verbs_queue_obj *old);

#endif
