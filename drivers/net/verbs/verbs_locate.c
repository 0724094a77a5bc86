/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a verbs device by any of its names, and says why when there is none. */

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "verbs_locate.h"
#include "verbs_log.h"

/* Copies what follows `prefix` on the first line of the file that starts with it. */
static int
read_line(const char *folder, const char *file, const char *prefix, char *value, size_t size)
{
	char path[PATH_MAX];
	char line[256];
	int ret = -ENOENT;
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	stream = fopen(path, "re");
	if (stream == NULL)
		return -errno;
	while (ret != 0 && fgets(line, sizeof(line), stream) != NULL) {
		if (strncmp(line, prefix, strlen(prefix)) != 0)
			continue;
		line[strcspn(line, "\n")] = '\0';
		rte_strlcpy(value, line + strlen(prefix), size);
		ret = 0;
	}
	fclose(stream);
	return ret;
}

int
verbs_sysfs_number(const struct verbs_location *location, const char *file, long long *value)
{
	char text[32];
	int ret = read_line(location->sysfs, file, "", text, sizeof(text));

	if (ret == 0)
		*value = strtoll(text, NULL, 10);
	return ret;
}

/*
 * Fills in the interface called `name`, with its port, or else that of the location's port.
 * Returns whether there is one called `name`.
 */
static bool
find_interface(struct verbs_location *location, const char *name)
{
	char path[PATH_MAX];
	struct dirent *entry;
	bool named = false;
	DIR *folder;

	snprintf(path, sizeof(path), "%s/device/net", location->sysfs);
	folder = opendir(path);
	if (folder == NULL)
		return false;
	while (!named && (entry = readdir(folder)) != NULL) {
		long long port_index = 0;

		if (entry->d_name[0] == '.')
			continue;
		snprintf(path, sizeof(path), "device/net/%s/dev_port", entry->d_name);
		verbs_sysfs_number(location, path, &port_index);
		named = strcmp(entry->d_name, name) == 0;
		if (named)
			location->port = port_index + 1;
		if (named || (port_index + 1 == location->port && location->interface[0] == '\0'))
			rte_strscpy(location->interface, entry->d_name, IF_NAMESIZE);
	}
	closedir(folder);
	return named;
}

static bool
same_pci_address(const char *one, const char *other)
{
	struct rte_pci_addr a;
	struct rte_pci_addr b;

	return rte_pci_addr_parse(one, &a) == 0 && rte_pci_addr_parse(other, &b) == 0 &&
	       rte_pci_addr_cmp(&a, &b) == 0;
}

/* Fills in the location, and returns whether dev= names this device. */
static bool
describe(struct ibv_device *device, const struct verbs_args *args, struct verbs_location *location)
{
	char path[PATH_MAX];
	long long numa_node = -1;

	memset(location, 0, sizeof(*location));
	location->port = args->port != VERBS_AUTO ? args->port : 1;
	rte_strlcpy(location->device, ibv_get_device_name(device), sizeof(location->device));
	rte_strlcpy(location->sysfs, device->ibdev_path, sizeof(location->sysfs));
	read_line(location->sysfs, "device/uevent", "PCI_SLOT_NAME=", location->pci,
		  sizeof(location->pci));
	verbs_sysfs_number(location, "device/numa_node", &numa_node);
	location->numa_node = (int)numa_node;
	snprintf(path, sizeof(path), "%s/device/physfn", location->sysfs);
	location->virtual_function = access(path, F_OK) == 0;
	return find_interface(location, args->dev) || strcmp(location->device, args->dev) == 0 ||
	       same_pci_address(location->pci, args->dev);
}

/* The kernel driver of the PCI device with this address, if it is one that hides it from verbs. */
static const char *
userspace_driver_of(const char *name, char *address, size_t size)
{
	static const char *const drivers[] = {"vfio-pci", "igb_uio", "uio_pci_generic"};
	const char *bus = getenv("SYSFS_PCI_DEVICES"); /* as DPDK's PCI bus does */
	struct rte_pci_addr parsed;
	char target[PATH_MAX] = "";
	char path[PATH_MAX];

	if (rte_pci_addr_parse(name, &parsed) != 0)
		return NULL;
	rte_pci_device_name(&parsed, address, size);
	snprintf(path, sizeof(path), "%s/%s/driver", bus != NULL ? bus : "/sys/bus/pci/devices",
		 address);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return NULL;
	for (size_t i = 0; i < RTE_DIM(drivers); i++) {
		if (strcmp(basename(target), drivers[i]) == 0)
			return drivers[i];
	}
	return NULL;
}

static void
explain_absence(const char *port_name, const char *name, const char *known)
{
	char address[PCI_PRI_STR_SIZE];
	const char *driver = userspace_driver_of(name, address, sizeof(address));

	if (driver != NULL)
		VERBS_LOG(device, ERR,
			  "%s: %s is bound to %s, but must stay on its kernel driver; run "
			  "`dpdk-devbind.py -b mlx5_core %s`",
			  port_name, address, driver, address);
	else if (known[0] != '\0')
		VERBS_LOG(device, ERR, "%s: no verbs device is called '%s'; set dev= to one of: %s",
			  port_name, name, known);
	else
		VERBS_LOG(device, ERR,
			  "%s: cannot find '%s', or any verbs device; run `modprobe -a ib_uverbs "
			  "mlx5_ib`, install ibverbs-providers, and in a container pass in "
			  "/dev/infiniband",
			  port_name, name);
}

static struct ibv_context *
open_device(const char *port_name, struct ibv_device *device)
{
	struct ibv_context *context = ibv_open_device(device);
	int error = verbs_errno();

	if (context != NULL)
		return context;
	if (error == EACCES || error == EPERM)
		VERBS_LOG(device, ERR,
			  "%s: this user may not open /dev/infiniband/%s; run `chmod a+rw "
			  "/dev/infiniband/%s`, or install rdma-core, whose udev rules do that",
			  port_name, device->dev_name, device->dev_name);
	else
		verbs_refused(verbs_log_device, port_name, "open the device", error);
	errno = error;
	return NULL;
}

static void
append_names(char *known, size_t size, const struct verbs_location *location)
{
	const char *names[] = {location->device, location->interface, location->pci};

	for (size_t i = 0; i < RTE_DIM(names); i++) {
		if (names[i][0] == '\0')
			continue;
		if (known[0] != '\0')
			rte_strlcat(known, i == 0 ? "; " : " = ", size);
		rte_strlcat(known, names[i], size);
	}
}

struct ibv_context *
verbs_locate_and_open(const char *port_name, const struct verbs_args *args,
		      struct verbs_location *location)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	struct ibv_device *found = NULL;
	char known[768] = "";
	int error = ENODEV;

	for (int i = 0; devices != NULL && devices[i] != NULL && found == NULL; i++) {
		if (describe(devices[i], args, location))
			found = devices[i];
		append_names(known, sizeof(known), location);
	}
	if (found == NULL) {
		explain_absence(port_name, args->dev, known);
	} else if (args->port != VERBS_AUTO && args->port != location->port) {
		VERBS_LOG(device, ERR, "%s: %s is port %u of %s, not port %u; leave port= out",
			  port_name, args->dev, location->port, location->device, args->port);
		error = EINVAL;
	} else {
		context = open_device(port_name, found);
		error = errno;
	}
	if (devices != NULL)
		ibv_free_device_list(devices);
	errno = error;
	return context;
}

/*
 * Without this, destroying objects fails once the device has been removed.
 * libibverbs reads it when it is first used, so a probe would be too late.
 */
RTE_INIT(verbs_allow_destroy_after_removal)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
}
