/* SPDX-License-Identifier: BSD-3-Clause */

/* NET_VERBS_DEVICES, which claims cards for a program that builds its own EAL options. */

#ifndef VERBS_BUS_VARIABLE_H
#define VERBS_BUS_VARIABLE_H

#include <stdbool.h>

#define VERBS_VARIABLE "NET_VERBS_DEVICES"
#define VERBS_VARIABLE_ENTRY_SIZE 1024

/* What the variable says of one device. At most one of the flags is set. */
struct verbs_variable_entry {
	bool by_name;
	bool by_all;
	char arguments[VERBS_VARIABLE_ENTRY_SIZE];
};

/* A malformed variable says nothing of any device. */
void verbs_variable_find(const char *device_name, struct verbs_variable_entry *entry);

/* Logs one line if the variable is malformed, or names what the host does not have. */
void verbs_variable_check(void);

#endif
