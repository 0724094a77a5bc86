/* SPDX-License-Identifier: BSD-3-Clause */

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "device/sysfs.h"

#define MELLANOX_VENDOR "0x15b3"
#define NETWORK_CLASS "0x02"

/* A visit ends when this returns true. */
typedef bool entry_visitor(const char *path, const char *name, void *argument);

struct location_visit {
	verbs_location_visitor *visit;
	void *argument;
};

struct interface_search {
	struct verbs_location *location;
	const char *name;
};

struct node_search {
	const char *device;
	struct verbs_uverbs_node *node;
};

/* libibverbs lets this variable move sysfs. */
static const char *
sysfs_root(void)
{
	const char *path = secure_getenv("SYSFS_PATH");

	return path != NULL ? path : "/sys";
}

/* DPDK's PCI bus lets this variable move its part of sysfs. */
static const char *
pci_devices(void)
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

long long
verbs_sysfs_number(const char *folder, const char *file, long long fallback)
{
	char text[32];

	if (!verbs_sysfs_line(folder, file, "", text, sizeof(text)))
		return fallback;
	return strtoll(text, NULL, 10);
}

static bool
exists(const char *folder, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return access(path, F_OK) == 0;
}

/* Visits the entries of a folder in order, until `visit` returns true. Returns whether it did. */
static bool
walk(const char *root, const char *below, entry_visitor *visit, void *argument)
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
visit_interface(const char *path, const char *name, void *argument)
{
	const struct interface_search *search = argument;
	struct verbs_location *location = search->location;
	long long port = verbs_sysfs_number(path, "dev_port", 0) + 1;
	bool named = strcmp(name, search->name) == 0;

	if (named || (port == location->port && location->interface[0] == '\0')) {
		rte_strscpy(location->interface, name, IF_NAMESIZE);
		location->port = port;
	}
	return named;
}

/*
 * If the device has an interface called `name`, fills in that one and its port, and returns true.
 * Otherwise fills in the interface of the location's port.
 */
static bool
find_interface(struct verbs_location *location, const char *name)
{
	struct interface_search search = {.location = location, .name = name};
	char file[64];

	location->interface[0] = '\0';
	if (exists(location->sysfs, "device/net"))
		return walk(location->sysfs, "/device/net", visit_interface, &search);

	/* Soft-RoCE has no hardware to list its interface, but its GIDs name it. */
	snprintf(file, sizeof(file), "ports/%u/gid_attrs/ndevs/0", location->port);
	if (!verbs_sysfs_line(location->sysfs, file, "", location->interface, IF_NAMESIZE))
		return false;
	return strcmp(location->interface, name) == 0;
}

bool
verbs_same_pci_address(const char *one, const char *other)
{
	struct rte_pci_addr a;
	struct rte_pci_addr b;

	if (rte_pci_addr_parse(one, &a) != 0 || rte_pci_addr_parse(other, &b) != 0)
		return false;
	return rte_pci_addr_cmp(&a, &b) == 0;
}

static bool
has_port(const char *path, unsigned int port)
{
	char folder[16];

	snprintf(folder, sizeof(folder), "ports/%u", port);
	return port == 1 || exists(path, folder);
}

static bool
visit_device(const char *path, const char *name, void *argument)
{
	const struct location_visit *visitor = argument;
	struct verbs_location location = {
		.numa_node = (int)verbs_sysfs_number(path, "device/numa_node", -1),
		.virtual_function = exists(path, "device/physfn"),
	};

	rte_strlcpy(location.device, name, sizeof(location.device));
	rte_strlcpy(location.sysfs, path, sizeof(location.sysfs));
	verbs_sysfs_line(path, "device/uevent", "PCI_SLOT_NAME=", location.pci,
			 sizeof(location.pci));
	for (unsigned int port = 1; port <= UINT8_MAX && has_port(path, port); port++) {
		location.port = port;
		find_interface(&location, "");
		if (visitor->visit(&location, visitor->argument))
			return true;
	}
	return false;
}

bool
verbs_visit_ports(verbs_location_visitor *visit, void *argument)
{
	struct location_visit visitor = {.visit = visit, .argument = argument};

	return walk(sysfs_root(), "/class/infiniband", visit_device, &visitor);
}

bool
verbs_location_is_called(struct verbs_location *location, const char *name)
{
	return find_interface(location, name) || strcmp(location->device, name) == 0 ||
	       verbs_same_pci_address(location->pci, name);
}

bool
verbs_location_is_infiniband(const struct verbs_location *location)
{
	char file[32];
	char rest[16];

	snprintf(file, sizeof(file), "ports/%u/link_layer", location->port);
	return verbs_sysfs_line(location->sysfs, file, "InfiniBand", rest, sizeof(rest));
}

static bool
is_at(const struct verbs_location *location, void *address)
{
	return verbs_same_pci_address(location->pci, address);
}

static bool
visit_card(const char *path, const char *name, void *argument)
{
	const struct location_visit *visitor = argument;
	struct verbs_location card = {.numa_node = -1};
	char rest[32];

	if (!verbs_sysfs_line(path, "vendor", MELLANOX_VENDOR, rest, sizeof(rest)) ||
	    !verbs_sysfs_line(path, "class", NETWORK_CLASS, rest, sizeof(rest)))
		return false;
	rte_strlcpy(card.pci, name, sizeof(card.pci));
	rte_strlcpy(card.sysfs, path, sizeof(card.sysfs));
	if (verbs_visit_ports(is_at, card.pci))
		return false;
	return visitor->visit(&card, visitor->argument);
}

bool
verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument)
{
	struct location_visit visitor = {.visit = visit, .argument = argument};

	return walk(pci_devices(), "", visit_card, &visitor);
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

	return walk(sysfs_root(), "/class/infiniband_verbs", visit_node, &search);
}
