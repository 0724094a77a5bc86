/* SPDX-License-Identifier: BSD-3-Clause */

/* Shared receive queues, sized as hw/mlx5/srq.c sizes them. */

#ifndef SIM_UVERBS_SRQ_H
#define SIM_UVERBS_SRQ_H

#include "uverbs/request.h"

int create_srq(const struct request *request);
int modify_srq(const struct request *request);
int query_srq(const struct request *request);
int destroy_srq(const struct request *request);

#endif
