/* SPDX-License-Identifier: BSD-3-Clause */

/* The ioctl methods of DevX, as hw/mlx5/devx.c serves them: as many as net_mlx5 uses by default. */

#ifndef SIM_UVERBS_DEVX_H
#define SIM_UVERBS_DEVX_H

#include "uverbs/request.h"

/* Refuses what a kernel offers only on a card with DevX, and to a context that asked for it. */
int admit_devx(const struct request *request);

int devx_general(const struct request *request);
int devx_create(const struct request *request);
int devx_modify(const struct request *request);
int devx_query(const struct request *request);
int devx_destroy(const struct request *request);
int alloc_devx_command_fd(const struct request *request);
int devx_query_later(const struct request *request);
int devx_query_eq(const struct request *request);
int alloc_devx_event_fd(const struct request *request);
int devx_subscribe(const struct request *request);
int reg_umem(const struct request *request);
int dereg_umem(const struct request *request);

#endif
