/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_LOCATE_H
#define VERBS_LOCATE_H

#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>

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

/* Opens the device that dev= and port= name. Returns NULL with errno set, and logs why. */
struct ibv_context *verbs_locate_and_open(const char *port_name, const struct verbs_args *args,
					  struct verbs_location *location);

/* Reads a decimal number from a file below the device's sysfs folder. */
int verbs_sysfs_number(const struct verbs_location *location, const char *file, long long *value);

#endif
