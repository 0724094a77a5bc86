/* SPDX-License-Identifier: BSD-3-Clause */

#include <netpacket/packet.h>

#include "device/netdev.h"
#include "flow/memberships.h"

static int
join_list(const char *interface, const struct rte_ether_addr *macs, size_t count, int *socket_fd)
{
	for (size_t i = 0; i < count; i++) {
		const bool unicast = rte_is_unicast_ether_addr(&macs[i]);
		int ret;

		if (rte_is_zero_ether_addr(&macs[i]))
			continue;
		ret = verbs_netdev_accept(interface, socket_fd,
					  unicast ? PACKET_MR_UNICAST : PACKET_MR_MULTICAST,
					  &macs[i]);
		if (ret != 0)
			return ret;
	}
	return 0;
}

int
verbs_memberships_join(const struct verbs_location *location, const struct verbs_filters *filters,
		       int *socket_fd)
{
	const char *interface = location->interface;
	int ret;

	if (!location->virtual_function || interface[0] == '\0')
		return 0;

	/* The lists in any mode: an untrusted function is denied the two modes, and is not told. */
	ret = join_list(interface, filters->unicast, VERBS_MAX_MACS, socket_fd);
	if (ret != 0)
		return ret;
	ret = join_list(interface, filters->multicast, filters->multicast_count, socket_fd);
	if (ret != 0)
		return ret;
	if (filters->promiscuous)
		return verbs_netdev_accept(interface, socket_fd, PACKET_MR_PROMISC, NULL);
	if (filters->all_multicast)
		return verbs_netdev_accept(interface, socket_fd, PACKET_MR_ALLMULTI, NULL);
	return 0;
}
