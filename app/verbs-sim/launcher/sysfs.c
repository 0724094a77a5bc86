/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_cm.h>

#include "common/address.h"
#include "common/ports.h"
#include "launcher/sysfs.h"

#define VENDOR 0x15b3
#define PCI_RESOURCES 7
#define FOLDER_SIZE 128
#define CLASS_ETHERNET 0x0200
#define CLASS_INFINIBAND 0x0207

/* Writes below one folder at a time, and remembers the first error. */
struct tree {
	const char *root;
	char folder[256];
	int error;
};

static void PRINTF_LIKE(2, 3) enter(struct tree *tree, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(tree->folder, sizeof(tree->folder), format, arguments);
	va_end(arguments);
}

static void
make_parents(const struct tree *tree, const char *name, char path[PATH_MAX])
{
	(void)snprintf(path, PATH_MAX, "%s/%s/%s", tree->root, tree->folder, name);
	for (char *slash = path + strlen(tree->root); slash != NULL;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static void PRINTF_LIKE(3, 4) add_line(struct tree *tree, const char *name, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	FILE *file;

	make_parents(tree, name, path);
	file = fopen(path, "ae");
	if (file == NULL) {
		tree->error = errno;
		return;
	}
	va_start(arguments, format);
	(void)vfprintf(file, format, arguments);
	va_end(arguments);
	(void)fputc('\n', file);
	if (fclose(file) != 0)
		tree->error = errno;
}

static void
add_link(struct tree *tree, const char *name, const char *target)
{
	char path[PATH_MAX], absolute[PATH_MAX];

	make_parents(tree, name, path);
	(void)snprintf(absolute, sizeof(absolute), "%s/%s", tree->root, target);
	if (symlink(absolute, path) != 0)
		tree->error = errno;
	mkdir(absolute, 0755);
}

static void
add_function(struct tree *tree, const struct card *card, const char *folder, const char *address)
{
	unsigned int device = spec_pci_device(&card->spec);
	const char *other = card->spec.other_driver;
	const char *driver = other[0] != '\0' ? other : "mlx5_core";
	unsigned int class = card->spec.settings.infiniband ? CLASS_INFINIBAND : CLASS_ETHERNET;
	char modalias[64], driver_folder[64];

	(void)snprintf(modalias, sizeof(modalias), "pci:v%08Xd%08Xsv%08Xsd00000001bc%02Xsc%02Xi00",
		       VENDOR, device, VENDOR, class >> 8, class & 0xff);
	enter(tree, "%s", folder);
	add_line(tree, "modalias", "%s", modalias);
	add_line(tree, "vendor", "0x%04x", VENDOR);
	add_line(tree, "device", "0x%04x", device);
	add_line(tree, "subsystem_vendor", "0x%04x", VENDOR);
	add_line(tree, "subsystem_device", "0x0001");
	add_line(tree, "class", "0x%04x00", class);
	add_line(tree, "numa_node", "0");
	for (int i = 0; i < PCI_RESOURCES; i++)
		add_line(tree, "resource", "0x%016x 0x%016x 0x%016x", 0, 0, 0);
	(void)snprintf(driver_folder, sizeof(driver_folder), "bus/pci/drivers/%s", driver);
	add_link(tree, "driver", driver_folder);
	/*
	 * Only the kernel that made the VF has this link (pci/iov.c). Its target is not simulated.
	 */
	if (card->spec.virtual_function == VF_ON_HOST)
		add_link(tree, "physfn", "devices/physical-function");
	add_line(tree, "uevent", "DRIVER=%s\nPCI_CLASS=%X00\nPCI_ID=%04X:%04X", driver, class,
		 VENDOR, device);
	if (address[0] != '\0')
		add_line(tree, "uevent", "PCI_SLOT_NAME=%s", address);
	add_line(tree, "uevent", "MODALIAS=%s", modalias);
}

static void
add_pci_function(struct tree *tree, const struct card *card, const char *address,
		 char folder[FOLDER_SIZE])
{
	(void)snprintf(folder, FOLDER_SIZE, "devices/%s", address);
	add_function(tree, card, folder, address);
	enter(tree, "bus/pci/devices");
	add_link(tree, address, folder);
}

/* Whether another NIC, or an earlier subfunction, describes this subfunction's parent. */
static bool
has_parent(const struct board *board, const struct card *card)
{
	for (const struct card *other = board->cards; other < board->cards + board->card_count;
	     other++) {
		if (strcmp(other->spec.bond, card->spec.pci) == 0 ||
		    (strcmp(other->spec.pci, card->spec.pci) == 0 &&
		     (other->spec.subfunction == 0 || other < card)))
			return true;
	}
	return false;
}

/* An auxiliary device below its PCI function, which alone has the NUMA node (core/sf/dev/dev.c). */
static void
add_subfunction(struct tree *tree, const struct board *board, const struct card *card,
		char folder[FOLDER_SIZE])
{
	char name[32];

	(void)snprintf(folder, FOLDER_SIZE, "devices/%s", card->spec.pci);
	if (!has_parent(board, card))
		add_function(tree, card, folder, card->spec.pci);
	(void)snprintf(name, sizeof(name), "mlx5_core.sf.%u", card->index);
	(void)snprintf(folder, FOLDER_SIZE, "devices/%s/%s", card->spec.pci, name);
	enter(tree, "%s", folder);
	add_line(tree, "sfnum", "%u", card->spec.subfunction);
	add_line(tree, "uevent", "DRIVER=mlx5_core.sf\nMODALIAS=auxiliary:mlx5_core.sf");
	enter(tree, "bus/auxiliary/devices");
	add_link(tree, name, folder);
}

/* Leaves the tree in the interface's folder. One that no device has, such as a bond, is virtual. */
static void
add_interface(struct tree *tree, const char *device, const char *name, const uint8_t *mac)
{
	char folder[2 * FOLDER_SIZE];

	(void)snprintf(folder, sizeof(folder), "%s/net/%s",
		       device != NULL ? device : "devices/virtual", name);
	enter(tree, "class/net");
	add_link(tree, name, folder);
	enter(tree, "%s", folder);
	add_line(tree, "ifindex", "%u", if_nametoindex(name));
	add_line(tree, "dev_port", "0");
	add_line(tree, "dev_id", "0x0");
	add_line(tree, "address", "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3],
		 mac[4], mac[5]);
	if (device != NULL)
		add_link(tree, "device", device);
}

static void
add_switch_id(struct tree *tree, const struct card *card)
{
	add_line(tree, "phys_switch_id", "%08x%08x", load_be32(card->guid),
		 load_be32(card->guid + 4));
}

static void
add_master(struct tree *tree, const char *master)
{
	char folder[FOLDER_SIZE];

	(void)snprintf(folder, sizeof(folder), "class/net/%s", master);
	add_link(tree, "master", folder);
}

/* The interface of the card's first or second port. */
static void
add_uplink(struct tree *tree, const struct card *card, const char *function, unsigned int port)
{
	add_interface(tree, function, card_is_bond(card) ? card->members[port] : card->interface,
		      card->mac);
	if (card_is_bond(card) || card_is_switchdev(card)) {
		add_line(tree, "phys_port_name", "p%u", port);
		add_switch_id(tree, card);
	}
	if (card_is_bond(card))
		add_master(tree, card->interface);
	if (card->netvsc[0] != '\0')
		add_master(tree, card->netvsc);
}

/* They lie beside the uplink, and none has a dev_port of its own (core/en_rep.c). */
static void
add_representors(struct tree *tree, const struct card *card, const char *function)
{
	for (uint32_t port = FIRST_REPRESENTOR_PORT; card_port_is_representor(card, port); port++) {
		char name[IF_NAMESIZE];
		uint8_t mac[ETH_ALEN];

		card_port_interface(card, port, name);
		card_port_mac(card, port, mac);
		add_interface(tree, function, name, mac);
		add_line(tree, "phys_port_name", "pf0vf%u", port - FIRST_REPRESENTOR_PORT);
		add_switch_id(tree, card);
	}
}

/* The second member keeps its PCI function and its interface, but has no verbs device. */
static void
add_bond(struct tree *tree, const struct card *card)
{
	char second[FOLDER_SIZE];

	add_interface(tree, NULL, card->interface, card->mac);
	add_line(tree, "uevent", "DEVTYPE=bond\nINTERFACE=%s", card->interface);
	add_line(tree, "bonding/mode", "802.3ad 4");
	add_line(tree, "bonding/slaves", "%s %s", card->members[0], card->members[1]);
	add_pci_function(tree, card, card->spec.bond, second);
	add_uplink(tree, card, second, 1);
}

static void
add_netvsc(struct tree *tree, const struct card *card)
{
	char device[FOLDER_SIZE];

	(void)snprintf(device, sizeof(device), "devices/vmbus-%u", card->index);
	enter(tree, "%s", device);
	add_line(tree, "uevent", "DRIVER=hv_netvsc");
	add_interface(tree, device, card->netvsc, card->mac);
}

static void
add_ethernet_interfaces(struct tree *tree, const struct card *card, const char *function)
{
	/* A master comes first, for its members to link to. */
	if (card_is_bond(card))
		add_bond(tree, card);
	if (card->netvsc[0] != '\0')
		add_netvsc(tree, card);
	add_uplink(tree, card, function, 0);
	add_representors(tree, card, function);
}

static void
add_port(struct tree *tree, const struct card *card)
{
	struct gid_entry entry;
	char name[64];

	add_line(tree, "ports/1/link_layer",
		 card->spec.settings.infiniband ? "InfiniBand" : "Ethernet");
	for (uint32_t port = 2; card_has_port(card, port); port++) {
		(void)snprintf(name, sizeof(name), "ports/%u/link_layer", port);
		add_line(tree, name, "Ethernet");
	}
	add_line(tree, "ports/1/lid", "0x%x", card_lid(card));
	add_line(tree, "ports/1/pkeys/0", "0x%x", DEFAULT_PKEY);
	for (uint32_t index = 0; card_gid(card, index, &entry); index++) {
		const uint8_t *gid = entry.gid.s6_addr;

		(void)snprintf(name, sizeof(name), "ports/1/gids/%u", index);
		add_line(tree, name, "%04x:%04x:%04x:%04x:%04x:%04x:%04x:%04x", load_be16(gid),
			 load_be16(gid + 2), load_be16(gid + 4), load_be16(gid + 6),
			 load_be16(gid + 8), load_be16(gid + 10), load_be16(gid + 12),
			 load_be16(gid + 14));
		(void)snprintf(name, sizeof(name), "ports/1/gid_attrs/types/%u", index);
		add_line(tree, name,
			 entry.type == IB_UVERBS_GID_TYPE_ROCE_V2 ? "RoCE v2" : "IB/RoCE v1");
	}
}

static void
add_guid(struct tree *tree, const char *name, const uint8_t *guid)
{
	add_line(tree, name, "%04x:%04x:%04x:%04x", load_be16(guid), load_be16(guid + 2),
		 load_be16(guid + 4), load_be16(guid + 6));
}

static void
add_verbs_device(struct tree *tree, const struct card *card, const char *function)
{
	const uint16_t *firmware = settings_model(&card->spec.settings)->firmware;
	char folder[sizeof(tree->folder)];

	/* The class has only a link. UCX follows it, and looks for the PCI IDs two folders up. */
	(void)snprintf(folder, sizeof(folder), "%s/infiniband/%s", function, card->spec.name);
	enter(tree, "class/infiniband");
	add_link(tree, card->spec.name, folder);
	enter(tree, "%s", folder);
	add_link(tree, "device", function);
	add_line(tree, "node_type", "1: CA");
	add_guid(tree, "node_guid", card->guid);
	add_guid(tree, "sys_image_guid", card->image_guid);
	add_line(tree, "board_id", "VERBS_SIM");
	add_line(tree, "fw_ver", "%u.%u.%04u", firmware[0], firmware[1], firmware[2]);
	add_port(tree, card);
}

/* The preloaded library knows this file by its inode, and gives its readers the live value. */
static void
add_counter(struct tree *tree, struct board *board, struct card *card)
{
	char path[PATH_MAX];
	struct stat status;

	/* In switchdev mode the counters are the device's (hw/mlx5/counters.c). */
	enter(tree, "class/infiniband/%s/%shw_counters", card->spec.name,
	      card_is_switchdev(card) ? "" : "ports/1/");
	add_line(tree, "out_of_buffer", "%u", card_out_of_buffer(card));
	make_parents(tree, "out_of_buffer", path);
	if (stat(path, &status) == 0) {
		board->sysfs_device = status.st_dev;
		card->counter_inode = status.st_ino;
	}
}

/* Linux gives a subfunction's clock to its PCI function, and a clock that is shared to none. */
static void
add_ptp_clock(struct tree *tree, const struct card *card, const char *function)
{
	const bool has_parent = settings_have(&card->spec.settings, CAP_PTP_PARENT);
	char name[16], parent[FOLDER_SIZE], folder[sizeof(tree->folder)];

	(void)snprintf(parent, sizeof(parent), "%s", has_parent ? function : "devices/virtual");
	if (has_parent && card->spec.subfunction != 0)
		*strrchr(parent, '/') = '\0';
	(void)snprintf(name, sizeof(name), "ptp%d", card_ptp_index(card));
	(void)snprintf(folder, sizeof(folder), "%s/ptp/%s", parent, name);
	enter(tree, "%s", folder);
	add_line(tree, "clock_name", "mlx5_ptp");
	add_line(tree, "max_adjustment", "%d", PTP_ADJUSTMENT_MAX_PPB);
	if (has_parent)
		add_link(tree, "device", parent);
	enter(tree, "class/ptp");
	add_link(tree, name, folder);
}

static void
add_card(struct tree *tree, struct board *board, unsigned int index)
{
	struct card *card = &board->cards[index];
	char function[FOLDER_SIZE];

	if (card->spec.subfunction != 0) {
		add_subfunction(tree, board, card, function);
	} else if (card->spec.pci[0] != '\0') {
		add_pci_function(tree, card, card->spec.pci, function);
	} else {
		(void)snprintf(function, sizeof(function), "devices/%s", card->spec.name);
		add_function(tree, card, function, "");
	}
	if (card->spec.other_driver[0] != '\0')
		return;
	if (card->interface[0] != '\0')
		add_ethernet_interfaces(tree, card, function);
	if (card->ipoib[0] != '\0') {
		enter(tree, "%s/net/%s", function, card->ipoib);
		add_line(tree, "dev_port", "0");
		add_line(tree, "dev_id", "0x0");
	}
	add_verbs_device(tree, card, function);
	add_counter(tree, board, card);
	if (card_ptp_index(card) >= 0)
		add_ptp_clock(tree, card, function);
	if (!card->spec.uverbs)
		return;
	enter(tree, "class/infiniband_verbs/uverbs%u", index);
	add_link(tree, "device", function);
	add_line(tree, "ibdev", "%s", card->spec.name);
	add_line(tree, "dev", "%u:%u", UVERBS_MAJOR, UVERBS_FIRST_MINOR + index);
	add_line(tree, "abi_version", "%d", MLX5_IB_UVERBS_ABI_VERSION);
}

int
sysfs_create(const char *root, struct board *board, struct message *why)
{
	struct tree tree = {.root = root};
	bool uverbs_loaded = false;
	char path[PATH_MAX];

	enter(&tree, "bus/pci");
	make_parents(&tree, "devices/", path);
	make_parents(&tree, "drivers/mlx5_core/", path);
	for (unsigned int i = 0; i < board->card_count; i++) {
		const struct nic_spec *spec = &board->cards[i].spec;

		add_card(&tree, board, i);
		uverbs_loaded = uverbs_loaded || spec->uverbs || spec->other_driver[0] != '\0';
	}
	enter(&tree, "class/misc/rdma_cm");
	add_line(&tree, "abi_version", "%d", RDMA_USER_CM_ABI_VERSION);
	enter(&tree, "class/infiniband_verbs");
	if (uverbs_loaded)
		add_line(&tree, "abi_version", "%d", IB_USER_VERBS_ABI_VERSION);
	if (tree.error != 0)
		return explain(why, "cannot write below %s: %s; set TMPDIR to another folder", root,
			       strerror(tree.error));
	return 0;
}
