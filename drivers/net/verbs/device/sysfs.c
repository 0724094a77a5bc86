/* SPDX-License-Identifier: BSD-3-Clause */

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "device/sysfs.h"

struct node_search {
	const char *device;
	struct verbs_uverbs_node *node;
};

/* libibverbs lets this variable move sysfs. */
const char *
verbs_sysfs_root(void)
{
	const char *path = secure_getenv("SYSFS_PATH");

	return path != NULL ? path : "/sys";
}

/* DPDK's PCI bus lets this variable move its part of sysfs. */
const char *
verbs_sysfs_pci_devices(void)
{
	const char *path = secure_getenv("SYSFS_PCI_DEVICES");

	return path != NULL ? path : "/sys/bus/pci/devices";
}

bool
verbs_sysfs_line(const char *folder, const char *file, const char *prefix, char *value, size_t size)
{
	char path[PATH_MAX];
	char line[256];
	bool found = false;
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	stream = fopen(path, "re");
	if (stream == NULL)
		return false;
	while (!found && fgets(line, sizeof(line), stream) != NULL)
		found = strncmp(line, prefix, strlen(prefix)) == 0;
	fclose(stream);
	if (found) {
		line[strcspn(line, "\n")] = '\0';
		rte_strlcpy(value, line + strlen(prefix), size);
	}
	return found;
}

bool
verbs_sysfs_says(const char *folder, const char *file, const char *prefix, const char *value)
{
	char found[64];

	return verbs_sysfs_line(folder, file, prefix, found, sizeof(found)) &&
	       strcmp(found, value) == 0;
}

long long
verbs_sysfs_number(const char *folder, const char *file, long long fallback)
{
	char text[32];

	if (!verbs_sysfs_line(folder, file, "", text, sizeof(text)))
		return fallback;
	return strtoll(text, NULL, 10);
}

bool
verbs_sysfs_exists(const char *folder, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return access(path, F_OK) == 0;
}

bool
verbs_sysfs_link(const char *folder, const char *file, char *name, size_t size)
{
	char target[PATH_MAX];
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	if (realpath(path, target) == NULL)
		return false;
	rte_strlcpy(name, strrchr(target, '/') + 1, size);
	return true;
}

bool
verbs_sysfs_walk(const char *root, const char *below, verbs_sysfs_visitor *visit, void *argument)
{
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	bool found = false;
	int count;

	snprintf(path, sizeof(path), "%s%s", root, below);
	count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		snprintf(path, sizeof(path), "%s%s/%s", root, below, name);
		if (!found && name[0] != '.')
			found = visit(path, name, argument);
		free(entries[i]);
	}
	free(entries);
	return found;
}

static bool
visit_node(const char *path, const char *name, void *argument)
{
	const struct node_search *search = argument;
	struct verbs_uverbs_node *node = search->node;
	char device[IBV_SYSFS_NAME_MAX];

	if (!verbs_sysfs_line(path, "ibdev", "", device, sizeof(device)) ||
	    strcmp(device, search->device) != 0)
		return false;
	memset(node, 0, sizeof(*node));
	rte_strlcpy(node->name, name, sizeof(node->name));
	verbs_sysfs_line(path, "dev", "", node->numbers, sizeof(node->numbers));
	return true;
}

bool
verbs_sysfs_find_node(const char *device, struct verbs_uverbs_node *node)
{
	struct node_search search = {.device = device, .node = node};

	return verbs_sysfs_walk(verbs_sysfs_root(), "/class/infiniband_verbs", visit_node, &search);
}
