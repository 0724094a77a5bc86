/* SPDX-License-Identifier: BSD-3-Clause */

/* Completion queues, and the channels that bring their events. */

#ifndef SIM_UVERBS_CQ_H
#define SIM_UVERBS_CQ_H

#include "uverbs/request.h"

int create_channel(const struct request *request);
int create_cq(const struct request *request);
int resize_cq(const struct request *request);
int destroy_cq(const struct request *request);

#endif
