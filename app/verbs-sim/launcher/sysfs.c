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
#include "launcher/sysfs.h"

#define VENDOR 0x15b3
#define PCI_RESOURCES 7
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
add_function(struct tree *tree, const struct card *card, const char *folder)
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
	/* The physical function is the hypervisor's, and so is not on the bus. */
	if (card->spec.virtual_function)
		add_link(tree, "physfn", "devices/physical-function");
	add_line(tree, "uevent", "DRIVER=%s\nPCI_CLASS=%X00\nPCI_ID=%04X:%04X", driver, class,
		 VENDOR, device);
	if (card->spec.pci[0] != '\0')
		add_line(tree, "uevent", "PCI_SLOT_NAME=%s", card->spec.pci);
	add_line(tree, "uevent", "MODALIAS=%s", modalias);
}

static void
add_pci_entry(struct tree *tree, const struct card *card, const char *function)
{
	const uint8_t *mac = card->mac;

	enter(tree, "bus/pci/devices");
	add_link(tree, card->spec.pci, function);
	if (card->interface[0] == '\0')
		return;
	enter(tree, "%s/net/%s", function, card->interface);
	add_line(tree, "dev_port", "0");
	add_line(tree, "dev_id", "0x0");
	add_line(tree, "address", "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3],
		 mac[4], mac[5]);
}

static void
add_port(struct tree *tree, const struct card *card)
{
	struct gid_entry entry;
	char name[64];

	add_line(tree, "ports/1/link_layer",
		 card->spec.settings.infiniband ? "InfiniBand" : "Ethernet");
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
add_verbs_device(struct tree *tree, const struct card *card, const char *function)
{
	const uint16_t *firmware = settings_model(&card->spec.settings)->firmware;
	char guid[20], folder[sizeof(tree->folder)];

	(void)snprintf(guid, sizeof(guid), "%04x:%04x:%04x:%04x", load_be16(card->guid),
		       load_be16(card->guid + 2), load_be16(card->guid + 4),
		       load_be16(card->guid + 6));
	/* The class has only a link. UCX follows it, and looks for the PCI IDs two folders up. */
	(void)snprintf(folder, sizeof(folder), "%s/infiniband/%s", function, card->spec.name);
	enter(tree, "class/infiniband");
	add_link(tree, card->spec.name, folder);
	enter(tree, "%s", folder);
	add_link(tree, "device", function);
	add_line(tree, "node_type", "1: CA");
	add_line(tree, "node_guid", "%s", guid);
	add_line(tree, "sys_image_guid", "%s", guid);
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

	enter(tree, "class/infiniband/%s/ports/1/hw_counters", card->spec.name);
	add_line(tree, "out_of_buffer", "%u", card_out_of_buffer(card));
	make_parents(tree, "out_of_buffer", path);
	if (stat(path, &status) == 0) {
		board->sysfs_device = status.st_dev;
		card->counter_inode = status.st_ino;
	}
}

static void
add_card(struct tree *tree, struct board *board, unsigned int index)
{
	struct card *card = &board->cards[index];
	char function[128];

	(void)snprintf(function, sizeof(function), "devices/%s",
		       card->spec.pci[0] != '\0' ? card->spec.pci : card->spec.name);
	add_function(tree, card, function);
	if (card->spec.pci[0] != '\0')
		add_pci_entry(tree, card, function);
	if (card->spec.other_driver[0] != '\0')
		return;
	if (card->ipoib[0] != '\0') {
		enter(tree, "%s/net/%s", function, card->ipoib);
		add_line(tree, "dev_port", "0");
		add_line(tree, "dev_id", "0x0");
	}
	add_verbs_device(tree, card, function);
	add_counter(tree, board, card);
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
