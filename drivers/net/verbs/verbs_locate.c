/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds a verbs device by any of its names, and says why when there is none. */

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "verbs_locate.h"
#include "verbs_log.h"

/* libibverbs and DPDK's PCI bus each let a variable move their part of sysfs. */
#define SYSFS (secure_getenv("SYSFS_PATH") ?: "/sys")
#define PCI_DEVICES (secure_getenv("SYSFS_PCI_DEVICES") ?: "/sys/bus/pci/devices")
#define NODES "/dev/infiniband"
#define MELLANOX "0x15b3"
#define NETWORK_CLASS "0x02"
#define FIRST_MLX5_DEVICE "0x1011"

/* Copies what follows `prefix` on the first line of the file that starts with it, if any does. */
static bool
read_line(const char *folder, const char *file, const char *prefix, char *value, size_t size)
{
	char path[PATH_MAX], line[256];
	bool found = false;
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	stream = fopen(path, "re");
	if (stream == NULL)
		return false;
	while (!found && fgets(line, sizeof(line), stream) != NULL)
		found = strncmp(line, prefix, strlen(prefix)) == 0;
	if (found)
		snprintf(value, size, "%.*s", (int)(strcspn(line, "\n") - strlen(prefix)),
			 line + strlen(prefix));
	fclose(stream);
	return found;
}

static bool
exists(const char *folder, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	return access(path, F_OK) == 0;
}

long long
verbs_sysfs_number(const char *folder, const char *file, long long fallback)
{
	char text[32];

	return read_line(folder, file, "", text, sizeof(text)) ? strtoll(text, NULL, 10) : fallback;
}

/* What a walk through a folder is for. */
struct search {
	verbs_location_visitor *visit;
	void *argument;
	struct verbs_location *location;
	const char *name;
};

/* Visits the entries of a folder in order, until `visit` returns true. Returns whether it did. */
static bool
walk(const char *root, const char *below,
     bool (*visit)(const char *path, const char *name, struct search *search), struct search search)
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
			found = visit(path, entries[i]->d_name, &search);
		free(entries[i]);
	}
	free(entries);
	return found;
}

static bool
visit_interface(const char *path, const char *name, struct search *search)
{
	struct verbs_location *location = search->location;
	long long port = verbs_sysfs_number(path, "dev_port", 0) + 1;
	bool named = strcmp(name, search->name) == 0;

	if (named || (port == location->port && location->interface[0] == '\0')) {
		rte_strscpy(location->interface, name, IF_NAMESIZE);
		location->port = port;
	}
	return named;
}

/* Fills in the interface called `name`, with its port; or else that of the port, and fails. */
static bool
find_interface(struct verbs_location *location, const char *name)
{
	char file[64];

	location->interface[0] = '\0';
	if (walk(location->sysfs, "/device/net", visit_interface,
		 (struct search){.location = location, .name = name}))
		return true;
	/* Soft-RoCE has no hardware to list its interface, but its GIDs name it. */
	snprintf(file, sizeof(file), "ports/%u/gid_attrs/ndevs/0", location->port);
	return !exists(location->sysfs, "device/net") &&
	       read_line(location->sysfs, file, "", location->interface, IF_NAMESIZE) &&
	       strcmp(location->interface, name) == 0;
}

static bool
same_pci_address(const char *one, const char *other)
{
	struct rte_pci_addr a, b;

	return rte_pci_addr_parse(one, &a) == 0 && rte_pci_addr_parse(other, &b) == 0 &&
	       rte_pci_addr_cmp(&a, &b) == 0;
}

static bool
visit_device(const char *path, const char *name, struct search *search)
{
	struct verbs_location location = {.virtual_function = exists(path, "device/physfn")};
	char next_port[16];

	rte_strlcpy(location.device, name, sizeof(location.device));
	rte_strlcpy(location.sysfs, path, sizeof(location.sysfs));
	read_line(path, "device/uevent", "PCI_SLOT_NAME=", location.pci, sizeof(location.pci));
	location.numa_node = (int)verbs_sysfs_number(path, "device/numa_node", -1);
	do {
		snprintf(next_port, sizeof(next_port), "ports/%u", ++location.port + 1);
		find_interface(&location, "");
		if (search->visit(&location, search->argument))
			return true;
	} while (location.port < UINT8_MAX && exists(path, next_port));
	return false;
}

bool
verbs_visit_ports(verbs_location_visitor *visit, void *argument)
{
	return walk(SYSFS, "/class/infiniband", visit_device,
		    (struct search){.visit = visit, .argument = argument});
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
visit_card(const char *path, const char *name, struct search *search)
{
	struct verbs_location card = {.numa_node = -1};
	char rest[32];

	rte_strlcpy(card.pci, name, sizeof(card.pci));
	rte_strlcpy(card.sysfs, path, sizeof(card.sysfs));
	return read_line(path, "vendor", MELLANOX, rest, sizeof(rest)) &&
	       read_line(path, "class", NETWORK_CLASS, rest, sizeof(rest)) &&
	       !verbs_visit_ports(is_at, card.pci) && search->visit(&card, search->argument);
}

bool
verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument)
{
	return walk(PCI_DEVICES, "", visit_card,
		    (struct search){.visit = visit, .argument = argument});
}

/* What a probe is looking for, and what it has seen. */
struct quest {
	const char *name; /* the port's */
	const struct verbs_args *args;
	bool by_address;
	struct verbs_location *found;
	char known[768];
	char node[sizeof(NODES) + NAME_MAX + 1];
	char numbers[32]; /* the node's */
};

static bool
explain_hidden_card(const struct verbs_location *card, void *argument)
{
	const struct quest *quest = argument;
	char driver[64] = "no driver", model[16] = FIRST_MLX5_DEVICE;

	if (quest->by_address && !same_pci_address(card->pci, quest->args->dev))
		return false;
	read_line(card->sysfs, "uevent", "DRIVER=", driver, sizeof(driver));
	read_line(card->sysfs, "device", "", model, sizeof(model));
	const char *family = strcmp(model, FIRST_MLX5_DEVICE) < 0 ? "mlx4" : "mlx5";

	if (strncmp(driver, family, strlen(family)) == 0 && strstr(driver, "_core") != NULL)
		VERBS_LOG(quest, device, ERR,
			  "%s has no RDMA device; run `modprobe %s_ib`, or if it is in a bond, use "
			  "the bond's device",
			  card->pci, family);
	else
		VERBS_LOG(quest, device, ERR,
			  "%s is bound to %s, but must stay on its kernel driver; run "
			  "`dpdk-devbind.py -b %s_core %s`",
			  card->pci, driver, family, card->pci);
	return true;
}

static int
explain_absence(struct quest *quest)
{
	/* A hidden card has lost its other names, so it may be the one that is meant. */
	if (verbs_visit_hidden_cards(explain_hidden_card, quest) &&
	    (quest->known[0] == '\0' || quest->by_address))
		return -ENODEV;
	if (quest->known[0] != '\0')
		return VERBS_FAIL(quest, device, ENODEV,
				  "no verbs device is called '%s'; set dev= to one of: %s",
				  quest->args->dev, quest->known);
	return VERBS_FAIL(
		quest, device, ENODEV,
		"the kernel has no RDMA device; load the card's driver (`modprobe mlx5_ib`), or "
		"make a Soft-RoCE one (`rdma link add rxe0 type rxe netdev INTERFACE`)");
}

static bool
find_node(const char *path, const char *name, struct search *search)
{
	struct quest *quest = search->argument;
	char device[IBV_SYSFS_NAME_MAX];

	snprintf(quest->node, sizeof(quest->node), NODES "/%s", name);
	read_line(path, "dev", "", quest->numbers, sizeof(quest->numbers));
	for (char *c = quest->numbers; *c != '\0'; c++)
		*c = *c == ':' ? ' ' : *c;
	return read_line(path, "ibdev", "", device, sizeof(device)) &&
	       strcmp(device, quest->found->device) == 0;
}

/* libibverbs leaves out a device whose node is missing, and waits 5 s for one it may not open. */
static int
check_node(struct quest *quest)
{
	const char *device = quest->found->device;
	int fd;

	if (!walk(SYSFS, "/class/infiniband_verbs", find_node, (struct search){.argument = quest}))
		return VERBS_FAIL(quest, device, ENODEV,
				  "the kernel offers %s to no program, since ib_uverbs is not "
				  "loaded; run `modprobe ib_uverbs`",
				  device);
	fd = open(quest->node, O_RDWR | O_CLOEXEC);
	if (fd >= 0)
		close(fd);
	else if (errno == EACCES)
		return VERBS_FAIL(quest, device, EACCES,
				  "this user may not open %s; run `chmod a+rw %s`, or install "
				  "rdma-core, whose udev rules do that",
				  quest->node, quest->node);
	else if (errno == EPERM)
		return VERBS_FAIL(quest, device, EPERM,
				  "this process's cgroup forbids %s; start the container with "
				  "`--device " NODES "`",
				  quest->node);
	else if (errno == ENOENT)
		return VERBS_FAIL(quest, device, ENODEV,
				  "the node of %s is missing; start the container with `--device "
				  "%s`, or run `mkdir -p %s && mknod -m 666 %s c %s`",
				  device, NODES, NODES, quest->node, quest->numbers);
	return 0;
}

static int
open_device(const struct quest *quest, const char *name, struct ibv_context **context)
{
	struct ibv_device **devices = ibv_get_device_list(NULL), **device = devices;
	int ret = VERBS_NEED(quest, device, "list the devices", devices != NULL);

	if (ret != 0)
		return ret;
	while (*device != NULL && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	if (*device != NULL)
		ret = VERBS_NEED(quest, device, "open the device",
				 *context = ibv_open_device(*device));
	else
		ret = VERBS_FAIL(quest, device, ENODEV,
				 "libibverbs has no provider for %s; run `apt-get install "
				 "ibverbs-providers`",
				 name);
	ibv_free_device_list(devices);
	return ret;
}

static bool
is_wanted(const struct verbs_location *location, void *argument)
{
	const char *names[] = {location->device, location->interface, location->pci};
	struct quest *quest = argument;

	for (size_t i = 0; i < RTE_DIM(names); i++) {
		if (names[i][0] != '\0' && quest->known[0] != '\0')
			rte_strlcat(quest->known, i == 0 ? "; " : " = ", sizeof(quest->known));
		rte_strlcat(quest->known, names[i], sizeof(quest->known));
	}
	*quest->found = *location;
	quest->found->port = quest->args->port != VERBS_AUTO ? quest->args->port : 1;
	return verbs_location_is_called(quest->found, quest->args->dev);
}

int
verbs_locate_and_open(const char *port_name, const struct verbs_args *args,
		      struct verbs_location *location, struct ibv_context **context)
{
	struct quest quest = {.name = port_name, .args = args, .found = location};

	quest.by_address = rte_pci_addr_parse(args->dev, &(struct rte_pci_addr){0}) == 0;
	if (!verbs_visit_ports(is_wanted, &quest))
		return explain_absence(&quest);
	if (args->port != VERBS_AUTO && args->port != location->port)
		return VERBS_FAIL(&quest, device, EINVAL,
				  "%s is port %u of %s, not port %u; leave port= out", args->dev,
				  location->port, location->device, args->port);
	return check_node(&quest) ?: open_device(&quest, location->device, context);
}

/*
 * Without this, destroying objects fails once the device has been removed.
 * libibverbs reads it when it is first used, so a probe would be too late.
 */
RTE_INIT(verbs_allow_destroy_after_removal)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
}
