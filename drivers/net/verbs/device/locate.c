/* SPDX-License-Identifier: BSD-3-Clause */

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "device/locate.h"
#include "device/log.h"

#define NODES "/dev/infiniband"
#define CONTAINER_REMEDY                                                                           \
	"start the container with `--device " NODES                                                \
	"`, or in Kubernetes have the pod request a resource of an RDMA device plugin (SR-IOV's "  \
	"needs `isRdma: true`)"
#define FIRST_MLX5_DEVICE "0x1011"

/* What a probe is looking for, and what it has seen. */
struct search {
	const char *port_name;
	const struct verbs_args *args;
	bool by_address;
	struct verbs_location *found;
	bool named;	     /* dev= names the port in `found`, though port= may name another */
	bool by_representor; /* dev= names a representor of that port's device */
	char known[768];     /* the names of every port so far, for a message */
};

static bool
explain_hidden_card(const struct verbs_location *card, void *argument)
{
	const struct search *search = argument;
	char driver[64] = "no driver";
	char model[16] = FIRST_MLX5_DEVICE;
	const char *family;

	if (search->by_address && !verbs_same_pci_address(card->pci, search->args->dev))
		return false;
	verbs_sysfs_line(card->sysfs, "uevent", "DRIVER=", driver, sizeof(driver));
	verbs_sysfs_line(card->sysfs, "device", "", model, sizeof(model));
	family = strcmp(model, FIRST_MLX5_DEVICE) < 0 ? "mlx4" : "mlx5";

	if (strncmp(driver, family, strlen(family)) == 0 && strstr(driver, "_core") != NULL)
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "%s has no RDMA device; run `modprobe %s_ib`", card->pci, family);
	else
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "%s is bound to %s, but must stay on its kernel driver; run "
			    "`dpdk-devbind.py -b %s_core %s`",
			    card->pci, driver, family, card->pci);
	return true;
}

static void
explain_absence(struct search *search)
{
	/* A hidden card has lost its other names, so it may be the one that is meant. */
	bool explained = verbs_visit_hidden_cards(explain_hidden_card, search);
	bool has_devices = search->known[0] != '\0';

	if (explained && (!has_devices || search->by_address))
		return;
	if (has_devices)
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "no verbs device is called '%s'; set dev= to one of: %s",
			    search->args->dev, search->known);
	else
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "the kernel has no RDMA device; load the card's driver (`modprobe "
			    "mlx5_ib`), or make a Soft-RoCE one (`rdma link add rxe0 type rxe "
			    "netdev INTERFACE`)");
}

/* libibverbs leaves out a device whose node is missing, and waits 5 s for one it may not open. */
static int
check_node(const char *port_name, const char *device)
{
	struct verbs_uverbs_node node;
	char path[sizeof(NODES) + sizeof(node.name)];
	char *colon;
	int fd;

	if (!verbs_sysfs_find_node(device, &node)) {
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "the kernel offers %s to no program, since ib_uverbs is not loaded; "
			    "run `modprobe ib_uverbs`",
			    device);
		return -ENODEV;
	}
	snprintf(path, sizeof(path), NODES "/%s", node.name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		close(fd);
		return 0;
	}

	switch (errno) {
	case EACCES:
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "this user may not open %s; run `chmod a+rw %s`, or install "
			    "rdma-core, whose udev rules do that",
			    path, path);
		return -EACCES;
	case EPERM:
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "this process's cgroup forbids %s; " CONTAINER_REMEDY, path);
		return -EPERM;
	case ENOENT:
		colon = strchr(node.numbers, ':');
		if (colon != NULL)
			*colon = ' ';
		verbs_error(VERBS_LOG_DEVICE, port_name,
			    "the node of %s is missing; " CONTAINER_REMEDY
			    "; on a host, run `mkdir -p %s && mknod -m 666 %s c %s`",
			    device, NODES, path, node.numbers);
		return -ENODEV;
	default:
		/* Opening the device will report it. */
		return 0;
	}
}

static void
add_known_name(struct search *search, const char *separator, const char *name)
{
	if (name[0] == '\0')
		return;
	if (search->known[0] != '\0')
		rte_strlcat(search->known, separator, sizeof(search->known));
	rte_strlcat(search->known, name, sizeof(search->known));
}

static bool
is_wanted(const struct verbs_location *location, void *argument)
{
	struct search *search = argument;
	const struct verbs_args *args = search->args;
	struct verbs_location candidate = *location;

	add_known_name(search, "; ", location->device);
	add_known_name(search, " = ", location->interface);
	add_known_name(search, " = ", location->pci);
	search->by_representor = verbs_location_has_representor(location, args->dev);
	if (!search->by_representor && !verbs_location_is_called(&candidate, args->dev))
		return false;
	*search->found = candidate;
	search->named = true;
	return search->by_representor || args->port == VERBS_AUTO || args->port == candidate.port;
}

static int
refuse_representor(const struct search *search)
{
	const struct verbs_location *found = search->found;
	char what[VERBS_NAME_SIZE + 32];

	if (search->by_representor)
		snprintf(what, sizeof(what), "%s is a representor", search->args->dev);
	else
		snprintf(what, sizeof(what), "port %u is a representor's", search->args->port);
	verbs_error(VERBS_LOG_DEVICE, search->port_name,
		    "%s is in switchdev mode, and %s, which leads to another function and not to "
		    "the wire; use dev=%s without port= for the uplink, or open that function's "
		    "own device",
		    found->device, what, found->device);
	return -ENOTSUP;
}

/* The device has been found. */
static int
check_port(const struct search *search)
{
	const struct verbs_location *found = search->found;
	const struct verbs_args *args = search->args;
	const bool differs = args->port != VERBS_AUTO && args->port != found->port;

	if (search->by_representor ||
	    (differs && found->switchdev && args->port <= found->port_count))
		return refuse_representor(search);
	if (differs && (found->switchdev || strcmp(args->dev, found->interface) == 0)) {
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "%s is port %u of %s, not port %u; leave port= out", args->dev,
			    found->port, found->device, args->port);
		return -EINVAL;
	}
	if (differs) {
		verbs_error(VERBS_LOG_DEVICE, search->port_name,
			    "%s has no port %u; use port= from 1 to %u", found->device, args->port,
			    found->port_count);
		return -EINVAL;
	}
	/* QPs and flow rules name their port in one byte. */
	if (found->port > UINT8_MAX) {
		verbs_error(
			VERBS_LOG_DEVICE, search->port_name,
			"the uplink of %s is its port %u, and verbs reaches only %u ports; use "
			"a virtual function, or lower NUM_OF_VFS and PF_TOTAL_SF with mstconfig",
			found->device, found->port, UINT8_MAX);
		return -ERANGE;
	}
	return 0;
}

int
verbs_locate(const char *port_name, const struct verbs_args *args, struct verbs_location *location)
{
	struct rte_pci_addr address;
	struct search search = {
		.port_name = port_name,
		.args = args,
		.by_address = rte_pci_addr_parse(args->dev, &address) == 0,
		.found = location,
	};
	int ret;

	verbs_visit_ports(is_wanted, &search);
	if (!search.named) {
		explain_absence(&search);
		return -ENODEV;
	}
	ret = check_port(&search);
	if (ret != 0)
		return ret;
	return check_node(port_name, location->device);
}
