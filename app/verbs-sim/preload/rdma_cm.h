/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The libc calls through which librdmacm reaches /dev/infiniband/rdma_cm. Functions that stand for
 * a libc call fail as it does.
 */

#ifndef SIM_PRELOAD_RDMA_CM_H
#define SIM_PRELOAD_RDMA_CM_H

#include <sys/stat.h>

#include "cm/channel.h"

bool rdma_cm_is_node(const char *path);
int rdma_cm_open(int flags);
int rdma_cm_stat(struct stat *status);
struct cm_channel *rdma_cm_channel(int fd);
int rdma_cm_close(struct cm_channel *channel, int fd);

/* Makes the status of a channel's descriptor that of a character device. */
void rdma_cm_disguise(struct stat *status);

#endif
