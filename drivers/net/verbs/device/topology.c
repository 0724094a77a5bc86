/* SPDX-License-Identifier: BSD-3-Clause */

#include <limits.h>
#include <stdio.h>

#include <rte_pci.h>
#include <rte_string_fns.h>

#include "device/nldev.h"
#include "device/topology.h"

#define MELLANOX_VENDOR "0x15b3"
#define NETWORK_CLASS "0x02"
#define SUBFUNCTION_PREFIX "mlx5_core.sf."
#define FOLDER_SIZE (IBV_SYSFS_PATH_MAX + 64)

struct location_visit {
	verbs_location_visitor *visit;
	void *argument;
};

struct interface_search {
	struct verbs_location *location;
	const char *name;
};

/* The PCI IDs that mlx5_core takes for virtual functions (core/main.c). */
static const char *const virtual_function_ids[] = {
	"0x1012", "0x1014", "0x1016", "0x1018", "0x101a", "0x101c", "0x101e", "0xa2d3",
};

static bool
has_virtual_function_id(const char *path)
{
	if (!verbs_sysfs_says(path, "device/vendor", "", MELLANOX_VENDOR))
		return false;
	for (size_t i = 0; i < RTE_DIM(virtual_function_ids); i++) {
		if (verbs_sysfs_says(path, "device/device", "", virtual_function_ids[i]))
			return true;
	}
	return false;
}

static uint32_t
count_ports(const char *path)
{
	char folder[32];
	uint32_t count = 0;

	do {
		count++;
		snprintf(folder, sizeof(folder), "ports/%u", count + 1);
	} while (verbs_sysfs_exists(path, folder));
	return count;
}

static void
describe_device(struct verbs_location *location)
{
	const char *path = location->sysfs;
	const bool is_subfunction = verbs_sysfs_exists(path, "device/sfnum");

	verbs_sysfs_line(path, "device/uevent", "PCI_SLOT_NAME=", location->pci,
			 sizeof(location->pci));
	if (is_subfunction)
		verbs_sysfs_link(path, "device", location->subfunction,
				 sizeof(location->subfunction));
	location->numa_node = (int)verbs_sysfs_number(
		path, is_subfunction ? "device/../numa_node" : "device/numa_node", -1);

	/* Only the kernel that owns the physical function links the two. */
	location->virtual_function = verbs_sysfs_exists(path, "device/physfn");
	location->in_guest = !location->virtual_function && has_virtual_function_id(path);
	location->virtual_function |= location->in_guest;
	location->behind_switch = location->virtual_function || is_subfunction ||
				  verbs_sysfs_number(path, "device/sriov_numvfs", 0) > 0;

	/* Any other second port of mlx5 is InfiniBand or RoCE, and so has GIDs. */
	location->port_count = count_ports(path);
	location->switchdev = location->port_count > 1 &&
			      verbs_sysfs_says(path, "device/uevent", "DRIVER=", "mlx5_core") &&
			      !verbs_sysfs_exists(path, "ports/2/gids/0");
}

static void
folder_of_interface(char folder[FOLDER_SIZE], const char *interface)
{
	snprintf(folder, FOLDER_SIZE, "%s/class/net/%s", verbs_sysfs_root(), interface);
}

/* Whether two PCI addresses differ at most in the function's number. */
static bool
on_same_card(const char *one, const char *other)
{
	return one[0] != '\0' && strncmp(one, other, strcspn(one, ".") + 1) == 0;
}

/* Lists the bond's members. Returns whether one has given its RDMA device up to this one. */
static bool
find_members(struct verbs_location *location, const char *bond_folder)
{
	char *names[VERBS_MAX_BOND_MEMBERS];
	char line[VERBS_MAX_BOND_MEMBERS * IF_NAMESIZE] = "";
	bool merged = false;

	verbs_sysfs_line(bond_folder, "bonding/slaves", "", line, sizeof(line));
	location->member_count = rte_strsplit(line, sizeof(line), names, RTE_DIM(names), ' ');
	for (unsigned int i = 0; i < location->member_count; i++) {
		struct verbs_bond_member *member = &location->members[i];
		char folder[FOLDER_SIZE];

		rte_strlcpy(member->interface, names[i], sizeof(member->interface));
		folder_of_interface(folder, member->interface);
		verbs_sysfs_line(folder, "device/uevent", "PCI_SLOT_NAME=", member->pci,
				 sizeof(member->pci));
		if (on_same_card(location->pci, member->pci) &&
		    !verbs_sysfs_exists(folder, "device/infiniband"))
			merged = true;
	}
	if (!merged)
		location->member_count = 0;
	return merged;
}

static enum verbs_master_kind
find_master(struct verbs_location *location)
{
	char folder[FOLDER_SIZE];

	folder_of_interface(folder, location->own_interface);
	if (location->own_interface[0] == '\0' ||
	    !verbs_sysfs_link(folder, "master", location->master, sizeof(location->master)))
		return VERBS_NO_MASTER;
	folder_of_interface(folder, location->master);
	if (verbs_sysfs_says(folder, "device/uevent", "DRIVER=", "hv_netvsc"))
		return VERBS_MASTER_NETVSC;
	if (!verbs_sysfs_says(folder, "uevent", "DEVTYPE=", "bond"))
		return VERBS_MASTER_OTHER;
	return find_members(location, folder) ? VERBS_MASTER_CARD_BOND : VERBS_MASTER_KERNEL_BOND;
}

/* Makes the location that of this port, with this as the function's own interface. */
static void
set_port(struct verbs_location *location, uint32_t port, const char *interface)
{
	location->port = port;
	rte_strlcpy(location->own_interface, interface, IF_NAMESIZE);
	location->master[0] = '\0';
	location->member_count = 0;
	memset(location->members, 0, sizeof(location->members));
	location->master_kind = find_master(location);
	if (location->master_kind == VERBS_MASTER_CARD_BOND)
		interface = location->master;
	rte_strlcpy(location->interface, interface, IF_NAMESIZE);
}

/* Looks for the interface with the search's name, or with NULL for the first of its port. */
static bool
visit_interface(const char *path, const char *name, void *argument)
{
	const struct interface_search *search = argument;
	const uint32_t port = verbs_sysfs_number(path, "dev_port", 0) + 1;

	if (search->name != NULL ? strcmp(name, search->name) != 0 : port != search->location->port)
		return false;
	set_port(search->location, port, name);
	return true;
}

static void
describe_port(struct verbs_location *location, uint32_t port)
{
	struct interface_search search = {.location = location};
	char interface[IF_NAMESIZE] = "";
	char file[64];

	/* Soft-RoCE has no hardware to list its interface, but its GIDs name it. */
	snprintf(file, sizeof(file), "ports/%u/gid_attrs/ndevs/0", port);
	if (!verbs_sysfs_exists(location->sysfs, "device/net"))
		verbs_sysfs_line(location->sysfs, file, "", interface, sizeof(interface));
	set_port(location, port, interface);
	verbs_sysfs_walk(location->sysfs, "/device/net", visit_interface, &search);
}

/* An uplink is called p0 or p1, and a representor pf0vf0, pf0sf1, c1pf0 and so on. */
static bool
is_uplink(const char *interface_folder)
{
	char rest[IF_NAMESIZE];

	return verbs_sysfs_line(interface_folder, "phys_port_name", "p", rest, sizeof(rest)) &&
	       rest[0] != '\0' && rest[strspn(rest, "0123456789")] == '\0';
}

static void
take_port_if_uplink(uint32_t port, const char *interface, void *argument)
{
	struct verbs_location *location = argument;
	char folder[FOLDER_SIZE];

	folder_of_interface(folder, interface);
	if (location->port == 0 && is_uplink(folder))
		set_port(location, port, interface);
}

static bool
take_interface_if_uplink(const char *path, const char *name, void *argument)
{
	struct verbs_location *location = argument;

	if (!is_uplink(path))
		return false;
	set_port(location, location->port, name);
	return true;
}

/*
 * No interface has a dev_port in this mode, so only netlink tells the uplink's port. Without it we
 * go by the kernel's order: the uplink is a card port's last, and a bond's members follow each
 * other with one uplink between them (ib/ib_rep.c).
 */
static void
describe_uplink(struct verbs_location *location)
{
	verbs_nldev_visit_interfaces(location->device, take_port_if_uplink, location);
	if (location->port != 0)
		return;
	location->port = location->port_count;
	verbs_sysfs_walk(location->sysfs, "/device/net", take_interface_if_uplink, location);
	if (location->member_count != 0)
		location->port = (location->port_count - 1) / location->member_count + 1;
}

static bool
visit_device(const char *path, const char *name, void *argument)
{
	const struct location_visit *visitor = argument;
	struct verbs_location location = {0};

	rte_strlcpy(location.device, name, sizeof(location.device));
	rte_strlcpy(location.sysfs, path, sizeof(location.sysfs));
	describe_device(&location);
	if (location.switchdev) {
		describe_uplink(&location);
		return visitor->visit(&location, visitor->argument);
	}
	for (uint32_t port = 1; port <= location.port_count; port++) {
		describe_port(&location, port);
		if (visitor->visit(&location, visitor->argument))
			return true;
	}
	return false;
}

bool
verbs_visit_ports(verbs_location_visitor *visit, void *argument)
{
	struct location_visit visitor = {.visit = visit, .argument = argument};

	return verbs_sysfs_walk(verbs_sysfs_root(), "/class/infiniband", visit_device, &visitor);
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

bool
verbs_is_subfunction_name(const char *name)
{
	return strncmp(name, SUBFUNCTION_PREFIX, strlen(SUBFUNCTION_PREFIX)) == 0;
}

static bool
is_at(const struct verbs_location *location, const char *address)
{
	for (unsigned int i = 0; i < location->member_count; i++) {
		if (verbs_same_pci_address(location->members[i].pci, address))
			return true;
	}
	return verbs_same_pci_address(location->pci, address);
}

static bool
has_interface(const struct verbs_location *location, const char *name)
{
	for (unsigned int i = 0; i < location->member_count; i++) {
		if (strcmp(location->members[i].interface, name) == 0)
			return true;
	}
	if (location->master_kind == VERBS_MASTER_NETVSC && strcmp(location->master, name) == 0)
		return true;
	return strcmp(location->interface, name) == 0;
}

bool
verbs_location_is_called(struct verbs_location *location, const char *name)
{
	struct interface_search search = {.location = location, .name = name};

	if (name[0] == '\0')
		return false;
	if (has_interface(location, name) || strcmp(location->device, name) == 0 ||
	    strcmp(location->subfunction, name) == 0 || is_at(location, name))
		return true;
	return !location->switchdev &&
	       verbs_sysfs_walk(location->sysfs, "/device/net", visit_interface, &search);
}

static bool
is_representor_called(const char *path, const char *name, void *sought)
{
	return strcmp(name, sought) == 0 && !is_uplink(path);
}

bool
verbs_location_has_representor(const struct verbs_location *location, const char *name)
{
	char sought[IF_NAMESIZE];

	if (!location->switchdev || rte_strscpy(sought, name, sizeof(sought)) < 0)
		return false;
	for (unsigned int i = 0; i < location->member_count; i++) {
		char folder[FOLDER_SIZE];

		folder_of_interface(folder, location->members[i].interface);
		if (verbs_sysfs_walk(folder, "/device/net", is_representor_called, sought))
			return true;
	}
	return verbs_sysfs_walk(location->sysfs, "/device/net", is_representor_called, sought);
}

bool
verbs_location_is_infiniband(const struct verbs_location *location)
{
	char file[32];

	snprintf(file, sizeof(file), "ports/%u/link_layer", location->port);
	return verbs_sysfs_says(location->sysfs, file, "", "InfiniBand");
}

static bool
serves_address(const struct verbs_location *location, void *address)
{
	return is_at(location, address);
}

static bool
visit_card(const char *path, const char *name, void *argument)
{
	const struct location_visit *visitor = argument;
	struct verbs_location card = {.numa_node = -1};
	char rest[32];

	if (!verbs_sysfs_says(path, "vendor", "", MELLANOX_VENDOR) ||
	    !verbs_sysfs_line(path, "class", NETWORK_CLASS, rest, sizeof(rest)))
		return false;
	rte_strlcpy(card.pci, name, sizeof(card.pci));
	rte_strlcpy(card.sysfs, path, sizeof(card.sysfs));
	if (verbs_visit_ports(serves_address, card.pci))
		return false;
	return visitor->visit(&card, visitor->argument);
}

bool
verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument)
{
	struct location_visit visitor = {.visit = visit, .argument = argument};

	return verbs_sysfs_walk(verbs_sysfs_pci_devices(), "", visit_card, &visitor);
}
