/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The kernel's RDMA netlink (core/nldev.c), as far as it lists devices, their nodes, their ports
 * and the ports' interfaces.
 */

#ifndef SIM_UVERBS_NLDEV_H
#define SIM_UVERBS_NLDEV_H

#include "device/device.h"

/*
 * Whether the host has RDMA netlink. One that has loads ib_uverbs when it is asked for a node, so a
 * host that lacks the module has none.
 */
bool nldev_is_present(void);

/* Answers each request of the datagram, by writing to the netlink socket that it came from. */
void nldev_serve(int fd, const void *datagram, size_t length);

#endif
