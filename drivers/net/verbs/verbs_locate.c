/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a verbs device by any of its names, and says why when there is none. */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "verbs_locate.h"
#include "verbs_log.h"

#define NODES "/dev/infiniband"
#define MELLANOX "0x15b3"
#define NETWORK_CLASS "0x02"
#define FIRST_MLX5_DEVICE "0x1011"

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
	if (folder == NULL) {
		/* Soft-RoCE has no hardware to list its interface, but its GIDs name it. */
		snprintf(path, sizeof(path), "ports/%u/gid_attrs/ndevs/0", location->port);
		return read_line(location->sysfs, path, "", location->interface, IF_NAMESIZE) ==
			       0 &&
		       strcmp(location->interface, name) == 0;
	}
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

/* libibverbs and DPDK's PCI bus each let a variable move their part of sysfs. */
static const char *
root_of(const char *variable, const char *usual)
{
	const char *root = secure_getenv(variable);

	return root != NULL ? root : usual;
}

/* Visits the entries of a folder in order, until `visit` returns true. Returns whether it did. */
static bool
walk(const char *root, const char *below,
     bool (*visit)(const char *path, const char *name, void *argument), void *argument)
{
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	bool found = false;
	int count;

	snprintf(path, sizeof(path), "%s%s", root, below);
	count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%s%s/%s", root, below, entries[i]->d_name);
		if (!found && entries[i]->d_name[0] != '.')
			found = visit(path, entries[i]->d_name, argument);
		free(entries[i]);
	}
	free(entries);
	return found;
}

struct search {
	verbs_location_visitor *visit;
	void *argument;
};

static bool
visit_device(const char *path, const char *name, void *argument)
{
	const struct search *search = argument;
	struct verbs_location location = {0};
	long long numa_node = -1;
	char file[PATH_MAX];

	rte_strlcpy(location.device, name, sizeof(location.device));
	rte_strlcpy(location.sysfs, path, sizeof(location.sysfs));
	read_line(path, "device/uevent", "PCI_SLOT_NAME=", location.pci, sizeof(location.pci));
	verbs_sysfs_number(&location, "device/numa_node", &numa_node);
	location.numa_node = (int)numa_node;
	snprintf(file, sizeof(file), "%s/device/physfn", location.sysfs);
	location.virtual_function = access(file, F_OK) == 0;
	for (unsigned int port = 1; port <= UINT8_MAX; port++) {
		snprintf(file, sizeof(file), "%s/ports/%u", location.sysfs, port);
		if (port > 1 && access(file, F_OK) != 0)
			break;
		location.port = port;
		location.interface[0] = '\0';
		find_interface(&location, "");
		if (search->visit(&location, search->argument))
			return true;
	}
	return false;
}

bool
verbs_visit_ports(verbs_location_visitor *visit, void *argument)
{
	return walk(root_of("SYSFS_PATH", "/sys"), "/class/infiniband", visit_device,
		    &(struct search){visit, argument});
}

bool
verbs_location_is_called(struct verbs_location *location, const char *name)
{
	return find_interface(location, name) || strcmp(location->device, name) == 0 ||
	       same_pci_address(location->pci, name);
}

static bool
is_at(const struct verbs_location *location, void *address)
{
	return same_pci_address(location->pci, address);
}

static bool
visit_card(const char *path, const char *name, void *argument)
{
	const struct search *search = argument;
	struct verbs_location card = {.numa_node = -1};
	char rest[32];

	rte_strlcpy(card.pci, name, sizeof(card.pci));
	rte_strlcpy(card.sysfs, path, sizeof(card.sysfs));
	return read_line(path, "vendor", MELLANOX, rest, sizeof(rest)) == 0 &&
	       read_line(path, "class", NETWORK_CLASS, rest, sizeof(rest)) == 0 &&
	       !verbs_visit_ports(is_at, card.pci) && search->visit(&card, search->argument);
}

bool
verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument)
{
	return walk(root_of("SYSFS_PCI_DEVICES", "/sys/bus/pci/devices"), "", visit_card,
		    &(struct search){visit, argument});
}

/* What a probe is looking for, and what it has seen. */
struct quest {
	const char *port_name;
	const struct verbs_args *args;
	struct verbs_location *found;
	char known[768];
};

static bool
explain_hidden_card(const struct verbs_location *card, void *argument)
{
	const struct quest *quest = argument;
	char driver[64] = "no driver";
	struct rte_pci_addr unused;
	const char *family;
	char model[16] = FIRST_MLX5_DEVICE;

	if (rte_pci_addr_parse(quest->args->dev, &unused) == 0 &&
	    !same_pci_address(card->pci, quest->args->dev))
		return false;
	read_line(card->sysfs, "uevent", "DRIVER=", driver, sizeof(driver));
	read_line(card->sysfs, "device", "", model, sizeof(model));
	family = strcmp(model, FIRST_MLX5_DEVICE) < 0 ? "mlx4" : "mlx5";
	if (strncmp(driver, family, strlen(family)) == 0 && strstr(driver, "_core") != NULL)
		VERBS_LOG(device, ERR,
			  "%s: %s has no RDMA device; run `modprobe %s_ib`, or if it is in a bond, "
			  "use the bond's device",
			  quest->port_name, card->pci, family);
	else
		VERBS_LOG(device, ERR,
			  "%s: %s is bound to %s, but must stay on its kernel driver; run "
			  "`dpdk-devbind.py -b %s_core %s`",
			  quest->port_name, card->pci, driver, family, card->pci);
	return true;
}

static void
explain_absence(struct quest *quest)
{
	const char *name = quest->args->dev;
	struct rte_pci_addr unused;

	/* A hidden card has lost its other names, so it may be the one that is meant. */
	if (verbs_visit_hidden_cards(explain_hidden_card, quest) &&
	    (quest->known[0] == '\0' || rte_pci_addr_parse(name, &unused) == 0))
		return;
	if (quest->known[0] != '\0')
		VERBS_LOG(device, ERR, "%s: no verbs device is called '%s'; set dev= to one of: %s",
			  quest->port_name, name, quest->known);
	else
		VERBS_LOG(device, ERR,
			  "%s: the kernel has no RDMA device; load the card's driver (`modprobe "
			  "mlx5_ib`), or make a Soft-RoCE one (`rdma link add rxe0 type rxe netdev "
			  "INTERFACE`)",
			  quest->port_name);
}

struct node {
	const char *device;
	char path[sizeof(NODES) + NAME_MAX + 1];
	char numbers[32]; /* MAJOR MINOR */
};

static bool
find_node(const char *path, const char *name, void *argument)
{
	struct node *node = argument;
	char device[IBV_SYSFS_NAME_MAX];
	char *colon;

	if (read_line(path, "ibdev", "", device, sizeof(device)) != 0 ||
	    strcmp(device, node->device) != 0)
		return false;
	snprintf(node->path, sizeof(node->path), NODES "/%s", name);
	read_line(path, "dev", "", node->numbers, sizeof(node->numbers));
	colon = strchr(node->numbers, ':');
	if (colon != NULL)
		*colon = ' ';
	return true;
}

/* libibverbs leaves out a device whose node is missing, and waits 5 s for one it may not open. */
static int
check_node(const char *port_name, const char *device)
{
	struct node node = {.device = device};
	int fd;

	if (!walk(root_of("SYSFS_PATH", "/sys"), "/class/infiniband_verbs", find_node, &node))
		return VERBS_FAIL(device, ENODEV,
				  "%s: the kernel offers %s to no program, since ib_uverbs is not "
				  "loaded; run `modprobe ib_uverbs`",
				  port_name, device);
	fd = open(node.path, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		close(fd);
		return 0;
	}
	if (errno == EACCES)
		return VERBS_FAIL(device, EACCES,
				  "%s: this user may not open %s; run `chmod a+rw %s`, or install "
				  "rdma-core, whose udev rules do that",
				  port_name, node.path, node.path);
	if (errno == EPERM)
		return VERBS_FAIL(device, EPERM,
				  "%s: this process's cgroup forbids %s; start the container with "
				  "`--device " NODES "`",
				  port_name, node.path);
	if (errno == ENOENT)
		return VERBS_FAIL(
			device, ENODEV,
			"%s: the node of %s is missing; start the container with `--device " NODES
			"`, or run `mkdir -p " NODES " && mknod -m 666 %s c %s`",
			port_name, device, node.path, node.numbers);
	return 0;
}

static int
open_device(const char *port_name, const char *name, struct ibv_context **context)
{
	int ret = check_node(port_name, name);
	struct ibv_device **devices;
	int i = 0;

	if (ret != 0)
		return ret;
	devices = ibv_get_device_list(NULL);
	if (devices == NULL)
		return verbs_refused(verbs_log_device, port_name, "list the devices",
				     verbs_errno());
	while (devices[i] != NULL && strcmp(ibv_get_device_name(devices[i]), name) != 0)
		i++;
	*context = devices[i] != NULL ? ibv_open_device(devices[i]) : NULL;
	if (devices[i] == NULL)
		ret = VERBS_FAIL(device, ENODEV,
				 "%s: libibverbs has no provider for %s; run `apt-get install "
				 "ibverbs-providers`",
				 port_name, name);
	else if (*context == NULL)
		ret = verbs_refused(verbs_log_device, port_name, "open the device", verbs_errno());
	ibv_free_device_list(devices);
	return ret;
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

static bool
is_wanted(const struct verbs_location *location, void *argument)
{
	struct quest *quest = argument;
	struct verbs_location *found = quest->found;

	append_names(quest->known, sizeof(quest->known), location);
	*found = *location;
	found->port = quest->args->port != VERBS_AUTO ? quest->args->port : 1;
	found->interface[0] = '\0';
	return verbs_location_is_called(found, quest->args->dev);
}

struct ibv_context *
verbs_locate_and_open(const char *port_name, const struct verbs_args *args,
		      struct verbs_location *location)
{
	struct quest quest = {.port_name = port_name, .args = args, .found = location};
	struct ibv_context *context = NULL;
	int ret = -ENODEV;

	if (!verbs_visit_ports(is_wanted, &quest))
		explain_absence(&quest);
	else if (args->port != VERBS_AUTO && args->port != location->port)
		ret = VERBS_FAIL(device, EINVAL,
				 "%s: %s is port %u of %s, not port %u; leave port= out", port_name,
				 args->dev, location->port, location->device, args->port);
	else
		ret = open_device(port_name, location->device, &context);
	errno = -ret;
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
