/* SPDX-License-Identifier: BSD-3-Clause */

/* Protection domains and memory regions. */

#ifndef SIM_UVERBS_MR_H
#define SIM_UVERBS_MR_H

#include "uverbs/request.h"

int alloc_pd(const struct request *request);
int dealloc_pd(const struct request *request);
int reg_mr(const struct request *request);
int query_mr(const struct request *request);
int dereg_mr(const struct request *request);

#endif
