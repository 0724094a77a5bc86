/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/sockios.h>

#include <rte_string_fns.h>

#include "device/netdev.h"

static int
request(const char *interface, unsigned long command, struct ifreq *ifreq)
{
	int ret = 0;
	int fd;

	if (interface[0] == '\0')
		return -ENOTSUP;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	rte_strlcpy(ifreq->ifr_name, interface, sizeof(ifreq->ifr_name));
	if (ioctl(fd, command, ifreq) < 0)
		ret = -errno;
	close(fd);
	return ret;
}

int
verbs_netdev_mac(const char *interface, struct rte_ether_addr *mac)
{
	struct ifreq ifreq = {0};
	int ret = request(interface, SIOCGIFHWADDR, &ifreq);

	if (ret == 0)
		memcpy(mac, ifreq.ifr_hwaddr.sa_data, sizeof(*mac));
	return ret;
}

int
verbs_netdev_ipv4(const char *interface, rte_be32_t *address)
{
	struct ifreq ifreq = {0};
	int ret = request(interface, SIOCGIFADDR, &ifreq);

	if (ret == 0)
		*address = ((const struct sockaddr_in *)&ifreq.ifr_addr)->sin_addr.s_addr;
	return ret;
}

int
verbs_netdev_mtu(const char *interface)
{
	struct ifreq ifreq = {0};
	int ret = request(interface, SIOCGIFMTU, &ifreq);

	if (ret != 0)
		return ret;
	return ifreq.ifr_mtu;
}

int
verbs_netdev_set_mtu(const char *interface, uint16_t mtu)
{
	struct ifreq ifreq = {.ifr_mtu = mtu};

	/* Changing nothing needs no privilege. */
	if (verbs_netdev_mtu(interface) == mtu)
		return 0;
	return request(interface, SIOCSIFMTU, &ifreq);
}

int
verbs_netdev_set_up(const char *interface, bool up)
{
	struct ifreq ifreq = {0};
	int ret = request(interface, SIOCGIFFLAGS, &ifreq);

	if (ret != 0)
		return ret;
	if (((ifreq.ifr_flags & IFF_UP) != 0) == up)
		return 0;
	ifreq.ifr_flags ^= IFF_UP;
	return request(interface, SIOCSIFFLAGS, &ifreq);
}

bool
verbs_netdev_is_up(const char *interface)
{
	struct ifreq ifreq = {0};

	if (request(interface, SIOCGIFFLAGS, &ifreq) != 0)
		return true;
	return (ifreq.ifr_flags & IFF_UP) != 0;
}

int
verbs_netdev_ethtool(const char *interface, void *data)
{
	struct ifreq ifreq = {.ifr_data = data};

	return request(interface, SIOCETHTOOL, &ifreq);
}

static bool
is_assigned(const struct sockaddr *address)
{
	if (address == NULL)
		return false;
	if (address->sa_family == AF_INET6)
		return !IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr);
	return address->sa_family == AF_INET;
}

bool
verbs_netdev_has_address(const char *interface)
{
	struct ifaddrs *addresses;
	bool found = false;

	if (interface[0] == '\0' || getifaddrs(&addresses) != 0)
		return false;
	for (const struct ifaddrs *entry = addresses; entry != NULL; entry = entry->ifa_next) {
		if (strcmp(entry->ifa_name, interface) == 0 && is_assigned(entry->ifa_addr))
			found = true;
	}
	freeifaddrs(addresses);
	return found;
}
