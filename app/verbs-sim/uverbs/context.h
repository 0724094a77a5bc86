/* SPDX-License-Identifier: BSD-3-Clause */

/* Opening a device: the context, its event descriptor and its doorbell pages. */

#ifndef SIM_UVERBS_CONTEXT_H
#define SIM_UVERBS_CONTEXT_H

#include "uverbs/request.h"

/* Refuses, before it counts as a call, the kinds of context that libmlx5 merely tries for. */
int admit_context(const struct request *request);

int get_context(const struct request *request);
int query_context(const struct request *request);
int alloc_async_fd(const struct request *request);
int alloc_uar(const struct request *request);
int destroy_uar(const struct request *request);

#endif
