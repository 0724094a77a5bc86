/* SPDX-License-Identifier: BSD-3-Clause */

/* What sysfs tells of the host's RDMA devices, whether or not they can be opened. */

#ifndef VERBS_DEVICE_SYSFS_H
#define VERBS_DEVICE_SYSFS_H

#include <net/if.h>
#include <stdbool.h>

#include <infiniband/verbs.h>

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

/* The character device through which programs reach a verbs device. */
struct verbs_uverbs_node {
	char name[IBV_SYSFS_NAME_MAX];
	char numbers[32]; /* "MAJOR:MINOR" */
};

/* A visit ends when this returns true, and then returns true itself. */
typedef bool verbs_location_visitor(const struct verbs_location *location, void *argument);

/* Visits each port of the kernel's RDMA devices. */
bool verbs_visit_ports(verbs_location_visitor *visit, void *argument);

/* Visits each ConnectX that has no RDMA device. Only `pci` names it, and `sysfs` is the bus's. */
bool verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument);

/* Whether dev=NAME means this device. The name of an interface also sets the location's port. */
bool verbs_location_is_called(struct verbs_location *location, const char *name);

bool verbs_location_is_infiniband(const struct verbs_location *location);

bool verbs_same_pci_address(const char *one, const char *other);

/* False if the kernel offers the device to no program. */
bool verbs_sysfs_find_node(const char *device, struct verbs_uverbs_node *node);

/* Copies what follows `prefix` on the first line of the file that starts with it, if any does. */
bool verbs_sysfs_line(const char *folder, const char *file, const char *prefix, char *value,
		      size_t size);

/* The decimal number in a file, or the fallback. */
long long verbs_sysfs_number(const char *folder, const char *file, long long fallback);

#endif
