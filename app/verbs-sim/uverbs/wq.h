/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive work queues, and the indirection tables that spread packets over them. */

#ifndef SIM_UVERBS_WQ_H
#define SIM_UVERBS_WQ_H

#include "uverbs/request.h"

int create_wq(const struct request *request);
int modify_wq(const struct request *request);
int destroy_wq(const struct request *request);
int create_table(const struct request *request);
int destroy_table(const struct request *request);

#endif
