/* SPDX-License-Identifier: BSD-3-Clause */

/* The ioctl methods of DevX and of flow matchers: as much as net_mlx5 uses by default. */

#ifndef SIM_DEVX_H
#define SIM_DEVX_H

#include <rdma/mlx5_user_ioctl_cmds.h>

#include "uverbs/uverbs.h"

/* Refuses what a kernel offers only on a card with DevX, and to a context that asked for it. */
command_handler admit_devx;

command_handler devx_general, devx_create, devx_modify, devx_query, devx_destroy;
command_handler devx_query_eq, alloc_devx_event_fd, devx_subscribe;
command_handler alloc_devx_command_fd, devx_query_later;
command_handler reg_umem, dereg_umem;
command_handler create_matcher, destroy_matcher, create_matcher_flow;

#endif
