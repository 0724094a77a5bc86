/* SPDX-License-Identifier: BSD-3-Clause */

#include <netpacket/packet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/log.h"
#include "flow/memberships.h"

/* Each unicast address brings an IPv6 group. Then there are all nodes, and the two modes. */
#define MAX_MEMBERSHIPS (2 * VERBS_MAX_MACS + VERBS_MAX_MULTICAST + 3)

struct membership {
	uint16_t kind; /* PACKET_MR_* */
	struct rte_ether_addr mac;
};

struct list {
	size_t count;
	struct membership entries[MAX_MEMBERSHIPS];
};

static const struct rte_ether_addr ipv6_all_nodes = {.addr_bytes = {0x33, 0x33, 0, 0, 0, 1}};

static bool
has(const struct list *list, const struct membership *membership)
{
	for (size_t i = 0; i < list->count; i++) {
		if (memcmp(&list->entries[i], membership, sizeof(*membership)) == 0)
			return true;
	}
	return false;
}

static void
add(struct list *list, struct membership membership)
{
	if (!has(list, &membership))
		list->entries[list->count++] = membership;
}

static void
add_address(struct list *list, struct rte_ether_addr mac)
{
	const uint16_t kind =
		rte_is_unicast_ether_addr(&mac) ? PACKET_MR_UNICAST : PACKET_MR_MULTICAST;

	add(list, (struct membership){.kind = kind, .mac = mac});
}

/* Where neighbours ask for an IPv6 address that is made from this MAC address (RFC 4291). */
static struct rte_ether_addr
solicited_node_group(const struct rte_ether_addr *mac)
{
	const uint8_t *bytes = mac->addr_bytes;

	return (struct rte_ether_addr){
		.addr_bytes = {0x33, 0x33, 0xff, bytes[3], bytes[4], bytes[5]}};
}

/* The addresses in any mode: an untrusted function is denied the two modes, and is not told. */
static void
list_all(const struct verbs_port *port, const struct verbs_filters *filters, struct list *list)
{
	list->count = 0;
	if (filters == NULL)
		return;
	for (size_t i = 0; i < VERBS_MAX_MACS; i++) {
		if (rte_is_zero_ether_addr(&filters->unicast[i]))
			continue;
		add_address(list, filters->unicast[i]);
		add_address(list, solicited_node_group(&filters->unicast[i]));
	}
	for (size_t i = 0; i < filters->multicast_count; i++)
		add_address(list, filters->multicast[i]);
	add_address(list, ipv6_all_nodes);
	/* The port takes every IPv6 group, and a switch cannot be asked for a range. */
	if (filters->all_multicast || port->shared->location.behind_switch)
		add(list, (struct membership){.kind = PACKET_MR_ALLMULTI});
	if (filters->promiscuous)
		add(list, (struct membership){.kind = PACKET_MR_PROMISC});
}

/* Lists what `filters` needs and `others` does not. */
static void
list_difference(const struct verbs_port *port, const struct verbs_filters *filters,
		const struct verbs_filters *others, struct list *list)
{
	struct list excluded;
	size_t count = 0;

	list_all(port, filters, list);
	list_all(port, others, &excluded);
	for (size_t i = 0; i < list->count; i++) {
		if (!has(&excluded, &list->entries[i]))
			list->entries[count++] = list->entries[i];
	}
	list->count = count;
}

/* `option` adds or drops it. */
static int
change(const struct verbs_port *port, int socket_fd, int option, const struct membership *entry)
{
	struct packet_mreq request = {
		.mr_ifindex = (int)port->shared->if_index,
		.mr_type = entry->kind,
		.mr_alen = sizeof(entry->mac),
	};

	memcpy(request.mr_address, &entry->mac, sizeof(entry->mac));
	if (setsockopt(socket_fd, SOL_PACKET, option, &request, sizeof(request)) != 0)
		return -errno;
	return 0;
}

/* Dropping fails only for what is not held. */
static void
drop(const struct verbs_port *port, int socket_fd, const struct list *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		change(port, socket_fd, PACKET_DROP_MEMBERSHIP, &list->entries[i]);
}

static int
join(const struct verbs_port *port, int *socket_fd, const struct list *list)
{
	/* With protocol 0 the socket itself receives nothing. */
	if (*socket_fd < 0)
		*socket_fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	if (*socket_fd < 0)
		return -errno;
	for (size_t i = 0; i < list->count; i++) {
		int ret = change(port, *socket_fd, PACKET_ADD_MEMBERSHIP, &list->entries[i]);

		if (ret != 0) {
			drop(port, *socket_fd, list, i);
			return ret;
		}
	}
	return 0;
}

int
verbs_memberships_join(const struct verbs_port *port, int *socket_fd,
		       const struct verbs_filters *wanted, const struct verbs_filters *held)
{
	struct list list;
	int ret;

	if (port->shared->if_index == 0 || wanted == NULL)
		return 0;
	list_difference(port, wanted, held, &list);
	ret = join(port, socket_fd, &list);
	if (ret == 0)
		return 0;
	if (held == NULL)
		verbs_memberships_leave(port, socket_fd, wanted, NULL);
	verbs_error(VERBS_LOG_FLOW, port->name,
		    "the kernel will not let %s accept the port's addresses (%s); this needs "
		    "CAP_NET_RAW, and the interface in this network namespace",
		    port->shared->location.interface, strerror(-ret));
	return ret;
}

void
verbs_memberships_leave(const struct verbs_port *port, int *socket_fd,
			const struct verbs_filters *unwanted, const struct verbs_filters *kept)
{
	struct list list;

	if (*socket_fd < 0)
		return;
	if (kept == NULL) {
		close(*socket_fd);
		*socket_fd = -1;
		return;
	}
	list_difference(port, unwanted, kept, &list);
	drop(port, *socket_fd, &list, list.count);
}
