/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The ports of the host's RDMA devices, whether or not they can be opened: their names, and what
 * the host has built around them. doc/hosts.md explains the terms.
 */

#ifndef VERBS_DEVICE_TOPOLOGY_H
#define VERBS_DEVICE_TOPOLOGY_H

#include <net/if.h>

#include "device/sysfs.h"

#define VERBS_BUS_NAME_SIZE 32
#define VERBS_MAX_BOND_MEMBERS 8

/* What the interface of a port is enslaved to. */
enum verbs_master_kind {
	VERBS_NO_MASTER,
	VERBS_MASTER_CARD_BOND,	  /* a bond of the card's own ports, which are then one device */
	VERBS_MASTER_KERNEL_BOND, /* any other bond, of which the port is only one member */
	VERBS_MASTER_NETVSC,
	VERBS_MASTER_OTHER, /* such as a bridge */
};

struct verbs_bond_member {
	char interface[IF_NAMESIZE];
	char pci[VERBS_BUS_NAME_SIZE];
};

/* Where one port of a verbs device shows in the system. Names that do not exist are empty. */
struct verbs_location {
	char device[IBV_SYSFS_NAME_MAX];
	char sysfs[IBV_SYSFS_PATH_MAX];
	char pci[VERBS_BUS_NAME_SIZE];
	char subfunction[VERBS_BUS_NAME_SIZE]; /* its name on the auxiliary bus */
	int numa_node;
	uint32_t port;
	uint32_t port_count;
	bool virtual_function;
	bool in_guest;	    /* a virtual function whose physical one this kernel does not own */
	bool behind_switch; /* the card's embedded switch chooses the function's frames */
	bool switchdev;	    /* then the port is an uplink */

	/*
	 * Has the port's address, MTU and link. It is the function's own, or else the card's bond.
	 */
	char interface[IF_NAMESIZE];
	char own_interface[IF_NAMESIZE];
	char master[IF_NAMESIZE]; /* of the function's own interface */
	enum verbs_master_kind master_kind;
	unsigned int member_count; /* 0 unless the master is the card's bond */
	struct verbs_bond_member members[VERBS_MAX_BOND_MEMBERS];
};

/* A visit ends when this returns true, and then returns true itself. */
typedef bool verbs_location_visitor(const struct verbs_location *location, void *argument);

/* Visits each port of the kernel's RDMA devices, but in switchdev mode only the uplink. */
bool verbs_visit_ports(verbs_location_visitor *visit, void *argument);

/* Visits each ConnectX that has no RDMA device. Only `pci` names it, and `sysfs` is the bus's. */
bool verbs_visit_hidden_cards(verbs_location_visitor *visit, void *argument);

/* Whether dev=NAME means this device. The name of an interface also sets the location's port. */
bool verbs_location_is_called(struct verbs_location *location, const char *name);

/* Whether this is the interface of one of the device's representors. */
bool verbs_location_has_representor(const struct verbs_location *location, const char *name);

bool verbs_location_is_infiniband(const struct verbs_location *location);

static inline bool
verbs_location_is_bonded(const struct verbs_location *location)
{
	return location->master_kind == VERBS_MASTER_CARD_BOND ||
	       location->master_kind == VERBS_MASTER_KERNEL_BOND;
}

bool verbs_same_pci_address(const char *one, const char *other);

/* Whether a subfunction could have this name on the auxiliary bus. */
bool verbs_is_subfunction_name(const char *name);

static inline bool
verbs_location_is_physical_function(const struct verbs_location *location)
{
	return !location->virtual_function && location->subfunction[0] == '\0';
}

#endif
