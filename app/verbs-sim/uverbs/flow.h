/* SPDX-License-Identifier: BSD-3-Clause */

/* Turns flow specifications into steering rules, and refuses what hw/mlx5/fs.c refuses. */

#ifndef SIM_UVERBS_FLOW_H
#define SIM_UVERBS_FLOW_H

#include "uverbs/request.h"

int create_flow(const struct request *request);
int destroy_flow(const struct request *request);

#endif
