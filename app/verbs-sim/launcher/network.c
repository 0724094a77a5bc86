/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <libmnl/libmnl.h>

#include "common/address.h"
#include "common/interface.h"
#include "common/ports.h"
#include "launcher/network.h"
#include "launcher/uplink.h"

#define IPOIB_MTU 4092

static int
write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, text, strlen(text));
	close(fd);
	if (written < 0)
		return -1;
	return 0;
}

static int
map_to_itself(const char *path, unsigned int id)
{
	char line[32];

	(void)snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_file(path, line);
}

/* The command keeps its uid, which DPDK picks folders by, and may manage the interfaces. */
static int
pass_network_capabilities(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) != 0)
		return -1;
	sets[0].inheritable |= 1U << CAP_NET_ADMIN | 1U << CAP_NET_RAW;
	if (syscall(SYS_capset, &header, sets) != 0 ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_ADMIN, 0, 0) != 0)
		return -1;
	return prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_RAW, 0, 0);
}

static int
enter_namespace(void)
{
	uid_t user = geteuid();
	gid_t group = getegid();

	if (unshare(CLONE_NEWNET) == 0)
		return 0;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0 ||
	    write_file("/proc/self/setgroups", "deny") != 0 ||
	    map_to_itself("/proc/self/uid_map", user) != 0 ||
	    map_to_itself("/proc/self/gid_map", group) != 0)
		return -1;
	return pass_network_capabilities();
}

static int
add_veth(struct mnl_socket *netlink, const uint8_t *mac, const char *name, const char *carrier)
{
	char buffer[4096] __attribute__((aligned(NLMSG_ALIGNTO))) = {0};
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct nlattr *link, *data, *peer;
	ssize_t length;

	request->nlmsg_type = RTM_NEWLINK;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_CREATE | NLM_F_EXCL | NLM_F_ACK;
	mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	mnl_attr_put(request, IFLA_ADDRESS, ETH_ALEN, mac);
	link = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, "veth");
	data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	peer = mnl_attr_nest_start(request, VETH_INFO_PEER);
	mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
	mnl_attr_put_strz(request, IFLA_IFNAME, carrier);
	mnl_attr_nest_end(request, peer);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, link);
	if (mnl_socket_sendto(netlink, request, request->nlmsg_len) < 0)
		return -1;
	length = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
	if (length < 0 || mnl_cb_run(buffer, length, 0, 0, NULL, NULL) < 0)
		return -1;
	return 0;
}

static int
add_ipoib(struct mnl_socket *netlink, const struct card *card)
{
	const struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = card_ipv4(card)};
	struct ifreq mtu = {.ifr_mtu = IPOIB_MTU}, ipv4 = {0};
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool failed;

	if (fd < 0)
		return -1;
	memcpy(mtu.ifr_name, card->ipoib, sizeof(card->ipoib));
	memcpy(ipv4.ifr_name, card->ipoib, sizeof(card->ipoib));
	memcpy(&ipv4.ifr_addr, &address, sizeof(address));
	failed = add_veth(netlink, card->mac, card->ipoib, card->carrier) != 0 ||
		 ioctl(fd, SIOCSIFMTU, &mtu) != 0 || ioctl(fd, SIOCSIFADDR, &ipv4) != 0 ||
		 interface_set_up(fd, card->ipoib, true) != 0 ||
		 interface_set_up(fd, card->carrier, true) != 0;
	close(fd);
	if (failed)
		return -1;
	return 0;
}

/* An interface that carries nothing, and whose carrier stays. */
static int
add_stand_in(struct mnl_socket *netlink, const uint8_t *mac, const char *name)
{
	int fd = mnl_socket_get_fd(netlink);
	char carrier[IF_NAMESIZE];

	(void)snprintf(carrier, sizeof(carrier), "peer-%.10s", name);
	if (add_veth(netlink, mac, name, carrier) != 0 || interface_set_up(fd, name, true) != 0)
		return -1;
	return interface_set_up(fd, carrier, true);
}

/* A bond's members and a netvsc master have the port's MAC address. A representor has its own. */
static int
add_related_interfaces(struct mnl_socket *netlink, const struct card *card)
{
	for (int i = 0; card_is_bond(card) && i < BOND_MEMBERS; i++)
		if (add_stand_in(netlink, card->mac, card->members[i]) != 0)
			return -1;
	if (card->netvsc[0] != '\0' && add_stand_in(netlink, card->mac, card->netvsc) != 0)
		return -1;
	for (uint32_t port = FIRST_REPRESENTOR_PORT; card_port_is_representor(card, port); port++) {
		char name[IF_NAMESIZE];
		uint8_t mac[ETH_ALEN];

		card_port_interface(card, port, name);
		card_port_mac(card, port, mac);
		if (add_stand_in(netlink, mac, name) != 0)
			return -1;
	}
	return 0;
}

static int
add_interfaces(struct mnl_socket *netlink, struct board *board)
{
	int fd = mnl_socket_get_fd(netlink);

	if (mnl_socket_bind(netlink, 0, MNL_SOCKET_AUTOPID) != 0 ||
	    interface_set_up(fd, "lo", true) != 0)
		return -1;
	for (unsigned int i = 0; i < board->card_count; i++) {
		struct card *card = &board->cards[i];

		if (card->ipoib[0] != '\0' && add_ipoib(netlink, card) != 0)
			return -1;
		if (card->interface[0] != '\0' &&
		    (add_veth(netlink, card->mac, card->interface, card->carrier) != 0 ||
		     interface_set_up(fd, card->interface, true) != 0 ||
		     interface_set_carrier(fd, card, true) != 0))
			return -1;
		if (add_related_interfaces(netlink, card) != 0)
			return -1;
		card->interface_index = (int)if_nametoindex(card->interface);
		for (int member = 0; member < BOND_MEMBERS; member++)
			card->member_indices[member] = (int)if_nametoindex(card->members[member]);
	}
	return 0;
}

int
network_create(struct board *board, struct message *why)
{
	struct mnl_socket *netlink;
	bool needed = false;
	int ret = 0;

	for (unsigned int i = 0; i < board->card_count; i++)
		needed = needed || board->cards[i].carrier[0] != '\0' ||
			 uplink_needs_new_tap(&board->cards[i]);
	if (!needed)
		return 0;
	if (enter_namespace() != 0)
		return explain(
			why,
			"pci=, tap= and link=ib need a private network namespace, and "
			"making one failed: %s; allow unprivileged user namespaces, or run as root",
			strerror(errno));
	netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	if (netlink == NULL || add_interfaces(netlink, board) != 0)
		ret = explain(why,
			      "pci= and link=ib need a veth interface, and making one failed: "
			      "%s; try `modprobe veth`",
			      strerror(errno));
	if (netlink != NULL)
		mnl_socket_close(netlink);
	return ret;
}

/* Returns 0 when we are in it already, 1 after entering it, or -1 with errno. */
static int
join(pid_t keeper, const char *kind)
{
	char ours[32], theirs[48];
	struct stat our_status, their_status;
	int fd, ret, error;

	(void)snprintf(ours, sizeof(ours), "/proc/self/ns/%s", kind);
	(void)snprintf(theirs, sizeof(theirs), "/proc/%d/ns/%s", keeper, kind);
	if (stat(ours, &our_status) != 0 || stat(theirs, &their_status) != 0)
		return -1;
	if (our_status.st_ino == their_status.st_ino)
		return 0;
	fd = open(theirs, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	ret = setns(fd, 0) == 0 ? 1 : -1;
	error = errno;
	close(fd);
	errno = error;
	return ret;
}

static int
join_network_and_mounts(pid_t keeper)
{
	char folder[PATH_MAX];
	int ret;

	if (getcwd(folder, sizeof(folder)) == NULL || join(keeper, "net") < 0)
		return -1;
	ret = join(keeper, "mnt");
	if (ret > 0)
		return chdir(folder);
	return ret;
}

int
network_join(pid_t keeper, struct message *why)
{
	if (join_network_and_mounts(keeper) == 0 ||
	    (errno == EPERM && join(keeper, "user") > 0 && join_network_and_mounts(keeper) == 0 &&
	     pass_network_capabilities() == 0))
		return 0;
	return explain(why,
		       "cannot enter the simulator's namespaces: %s; run ctl as the same user, and "
		       "in the same container",
		       strerror(errno));
}
