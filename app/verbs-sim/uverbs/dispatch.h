/* SPDX-License-Identifier: BSD-3-Clause */

/* The entry to the kernel's side of the uverbs ioctl ABI. */

#ifndef SIM_UVERBS_DISPATCH_H
#define SIM_UVERBS_DISPATCH_H

#include <rdma/rdma_user_ioctl_cmds.h>

#include "device/context.h"

/* Serves one RDMA_VERBS_IOCTL under device_lock(). Returns 0 or a negative errno. */
int uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

#endif
