/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_LOCATE_H
#define VERBS_LOCATE_H

#include <net/if.h>
#include <stdbool.h>

#include <infiniband/verbs.h>

#include "verbs_args.h"

/* Where one port of a verbs device shows in the system. Names that do not exist are empty. */
struct verbs_location {
	char device[IBV_SYSFS_NAME_MAX];
	char sysfs[IBV_SYSFS_PATH_MAX];
	char interface[IF_NAMESIZE];
	char pci[32];
	int numa_node;
	uint8_t port;
	bool virtual_function;
};

/* A visit ends when this returns true, and then returns true itself. */
typedef bool verbs_location_visitor(const struct verbs_location *location, void *argument);

/* Visits each port of the kernel's RDMA devices, whether or not it can be opened. */
bool verbs_visit_ports(verbs_location_visitor *visit, void *argument);

/* Visits each ConnectX that has no RDMA device. Only `pci` names it, and `sysfs` is the bus's. */
bool verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument);

/* Whether dev=NAME means this device. The name of an interface also sets the location's port. */
bool verbs_location_is_called(struct verbs_location *location, const char *name);

/* Opens the device that dev= and port= name, or logs why not. */
int verbs_locate_and_open(const char *port_name, const struct verbs_args *args,
			  struct verbs_location *location, struct ibv_context **context);

/* The decimal number in a file, or the fallback. */
long long verbs_sysfs_number(const char *folder, const char *file, long long fallback);

#endif
