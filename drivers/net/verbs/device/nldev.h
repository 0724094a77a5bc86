/* SPDX-License-Identifier: BSD-3-Clause */

/* RDMA netlink, which alone tells the interface of each port of a device in switchdev mode. */

#ifndef VERBS_DEVICE_NLDEV_H
#define VERBS_DEVICE_NLDEV_H

#include <stdint.h>

typedef void verbs_nldev_visitor(uint32_t port, const char *interface, void *argument);

/*
 * Visits each port of the device that has an interface in this network namespace. Visits none if
 * the kernel does not answer.
 */
void verbs_nldev_visit_interfaces(const char *device, verbs_nldev_visitor *visit, void *argument);

#endif
