/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <libmnl/libmnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#include "common/interface.h"

/* IFLA_ALLMULTI, which Linux 6.1 added. */
#define ALLMULTI_COUNT 61

static int
ask(int fd, const char *name, unsigned long command, struct ifreq *request)
{
	(void)snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", name);
	return ioctl(fd, command, request);
}

int
interface_watch(void)
{
	struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	close(fd);
	return -1;
}

bool
interface_changed(int watch)
{
	int saved_errno = errno;
	bool changed = false;
	char byte;

	while (recv(watch, &byte, sizeof(byte), 0) > 0 || errno == ENOBUFS)
		changed = true;
	/* A program that has closed our socket costs time, but misses nothing. */
	changed = changed || errno != EAGAIN;
	errno = saved_errno;
	return changed;
}

struct reading {
	struct interface_state *state;
	uint32_t promiscuity;
	bool has_unicast;
};

static int
take_link(const struct nlmsghdr *message, void *argument)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	struct reading *reading = argument;
	struct interface_state *state = reading->state;
	const struct nlattr *attribute;

	state->index = link->ifi_index;
	state->up = (link->ifi_flags & IFF_UP) != 0;
	/* The flags show only what a user set; the counts also what sockets ask for. */
	state->all_multicast = (link->ifi_flags & IFF_ALLMULTI) != 0;
	mnl_attr_for_each(attribute, message, sizeof(*link))
	{
		uint16_t type = mnl_attr_get_type(attribute);

		if (type == IFLA_MTU)
			state->mtu = mnl_attr_get_u32(attribute);
		else if (type == IFLA_PROMISCUITY)
			reading->promiscuity = mnl_attr_get_u32(attribute);
		else if (type == ALLMULTI_COUNT)
			state->all_multicast = mnl_attr_get_u32(attribute) != 0;
		else if (type == IFLA_ADDRESS && mnl_attr_get_payload_len(attribute) == ETH_ALEN)
			memcpy(state->mac, mnl_attr_get_payload(attribute), ETH_ALEN);
	}
	return MNL_CB_STOP;
}

static int
take_address(const struct nlmsghdr *message, void *argument)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(message);
	struct reading *reading = argument;
	struct interface_state *state = reading->state;
	const struct nlattr *attribute;

	mnl_attr_for_each(attribute, message, sizeof(*entry))
	{
		const uint8_t *address = mnl_attr_get_payload(attribute);

		if (entry->ndm_ifindex != state->index || state->address_count == ADDRESSES_MAX ||
		    mnl_attr_get_type(attribute) != NDA_LLADDR)
			continue;
		memcpy(state->addresses[state->address_count++], address, ETH_ALEN);
		reading->has_unicast = reading->has_unicast || (address[0] & 1) == 0;
	}
	return MNL_CB_OK;
}

/* Asks for the interface itself, or with RTM_GETNEIGH for its added addresses. */
static int
query(struct mnl_socket *netlink, uint16_t type, const char *name, struct reading *reading)
{
	char buffer[8192] __attribute__((aligned(NLMSG_ALIGNTO)));
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	mnl_cb_t take = take_link;
	ssize_t length;
	int ret;

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST;
	link->ifi_family = AF_UNSPEC;
	if (type == RTM_GETNEIGH) {
		request->nlmsg_flags |= NLM_F_DUMP;
		link->ifi_family = AF_BRIDGE;
		take = take_address;
	}
	link->ifi_index = reading->state->index;
	if (link->ifi_index == 0)
		mnl_attr_put_strz(request, IFLA_IFNAME, name);
	if (mnl_socket_sendto(netlink, request, request->nlmsg_len) < 0)
		return -1;
	do {
		length = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
		if (length < 0)
			return -1;
		ret = mnl_cb_run(buffer, length, 0, 0, take, reading);
	} while (ret == MNL_CB_OK);
	return ret;
}

int
interface_read(const char *name, struct interface_state *state)
{
	struct mnl_socket *netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	struct reading reading = {.state = state};
	int ret;

	if (netlink == NULL)
		return -1;
	ret = query(netlink, RTM_GETLINK, name, &reading);
	if (ret == 0) {
		state->address_count = 0;
		ret = query(netlink, RTM_GETNEIGH, name, &reading);
		/* A veth has no unicast filter, so one added address makes it promiscuous. */
		state->promiscuous = reading.promiscuity > (reading.has_unicast ? 1 : 0);
	}
	mnl_socket_close(netlink);
	return ret;
}

bool
interface_is_running(const char *name)
{
	struct ethtool_value link = {.cmd = ETHTOOL_GLINK};
	struct ifreq request = {.ifr_data = (char *)&link};
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool running;

	if (fd < 0)
		return false;
	running = ask(fd, name, SIOCETHTOOL, &request) == 0 && link.data != 0;
	close(fd);
	return running;
}

bool
interface_accepts(const struct interface_state *state, const uint8_t *destination, bool trusted)
{
	static const uint8_t broadcast[ETH_ALEN] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

	/* The switch ignores these two modes of an untrusted function (core/eswitch.c). */
	if (trusted && (state->promiscuous || (state->all_multicast && (destination[0] & 1) != 0)))
		return true;
	if (memcmp(destination, state->mac, ETH_ALEN) == 0 ||
	    memcmp(destination, broadcast, ETH_ALEN) == 0)
		return true;
	for (unsigned int i = 0; i < state->address_count; i++)
		if (memcmp(destination, state->addresses[i], ETH_ALEN) == 0)
			return true;
	return false;
}

int
interface_set_up(int fd, const char *name, bool up)
{
	struct ifreq request = {0};

	if (ask(fd, name, SIOCGIFFLAGS, &request) != 0)
		return -1;
	if (up)
		request.ifr_flags |= IFF_UP;
	else
		request.ifr_flags &= ~IFF_UP;
	return ask(fd, name, SIOCSIFFLAGS, &request);
}

int
interface_set_carrier(int fd, const struct card *card, bool present)
{
	struct ethtool_value link = {.cmd = ETHTOOL_GLINK};
	struct ifreq request = {.ifr_data = (char *)&link};

	if (interface_set_up(fd, card->carrier, present) != 0)
		return -1;
	/* IFF_RUNNING may lag the carrier by a second; newer kernels catch up when asked this. */
	return ask(fd, card->interface, SIOCETHTOOL, &request);
}
