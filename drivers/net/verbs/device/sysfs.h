/* SPDX-License-Identifier: BSD-3-Clause */

/* Reading sysfs. */

#ifndef VERBS_DEVICE_SYSFS_H
#define VERBS_DEVICE_SYSFS_H

#include <stdbool.h>

#include <infiniband/verbs.h>

/* The character device through which programs reach a verbs device. */
struct verbs_uverbs_node {
	char name[IBV_SYSFS_NAME_MAX];
	char numbers[32]; /* "MAJOR:MINOR" */
};

const char *verbs_sysfs_root(void);
const char *verbs_sysfs_pci_devices(void);

bool verbs_sysfs_exists(const char *folder, const char *file);

/* Copies what follows `prefix` on the first line of the file that starts with it, if any does. */
bool verbs_sysfs_line(const char *folder, const char *file, const char *prefix, char *value,
		      size_t size);

/* Whether the file has a line that is `prefix` and then `value`. */
bool verbs_sysfs_says(const char *folder, const char *file, const char *prefix, const char *value);

/* The decimal number in a file, or the fallback. */
long long verbs_sysfs_number(const char *folder, const char *file, long long fallback);

/* Copies the name of what a link leads to, if there is such a link. */
bool verbs_sysfs_link(const char *folder, const char *file, char *name, size_t size);

typedef bool verbs_sysfs_visitor(const char *path, const char *name, void *argument);

/* Visits the entries of a folder in order, until `visit` returns true. Returns whether it did. */
bool verbs_sysfs_walk(const char *root, const char *below, verbs_sysfs_visitor *visit,
		      void *argument);

/* False if the kernel offers the device to no program. */
bool verbs_sysfs_find_node(const char *device, struct verbs_uverbs_node *node);

#endif
