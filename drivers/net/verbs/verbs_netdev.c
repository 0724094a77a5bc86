/* SPDX-License-Identifier: BSD-3-Clause */

#include <ifaddrs.h>
#include <netpacket/packet.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "verbs_control.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>

static int
request(const char *interface, unsigned long command, struct ifreq *ifreq)
{
	int fd = interface[0] != '\0' ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
	int ret;

	if (fd < 0)
		return interface[0] != '\0' ? -errno : -ENOTSUP;
	rte_strlcpy(ifreq->ifr_name, interface, sizeof(ifreq->ifr_name));
	ret = ioctl(fd, command, ifreq) < 0 ? -errno : 0;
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

	return request(interface, SIOCGIFMTU, &ifreq) ?: ifreq.ifr_mtu;
}

int
verbs_netdev_set_mtu(const char *interface, uint16_t mtu)
{
	struct ifreq ifreq = {.ifr_mtu = mtu};

	/* Changing nothing needs no privilege. */
	return verbs_netdev_mtu(interface) == mtu ? 0 : request(interface, SIOCSIFMTU, &ifreq);
}

int
verbs_netdev_set_up(const char *interface, bool up)
{
	struct ifreq ifreq = {0};
	int ret = request(interface, SIOCGIFFLAGS, &ifreq);

	if (ret != 0 || ((ifreq.ifr_flags & IFF_UP) != 0) == up)
		return ret;
	ifreq.ifr_flags ^= IFF_UP;
	return request(interface, SIOCSIFFLAGS, &ifreq);
}

bool
verbs_netdev_is_up(const char *interface)
{
	struct ifreq ifreq = {0};

	return request(interface, SIOCGIFFLAGS, &ifreq) != 0 || (ifreq.ifr_flags & IFF_UP) != 0;
}

/* Runs of link modes with one speed, by their place in <linux/ethtool.h>. */
#define MODES(first, last) ETHTOOL_LINK_MODE_##first##_Full_BIT, ETHTOOL_LINK_MODE_##last##_Full_BIT

static const struct {
	unsigned int first, last;
	uint32_t speed;
} link_modes[] = {
	{MODES(1000baseT, 1000baseT), RTE_ETH_LINK_SPEED_1G},
	{MODES(1000baseKX, 1000baseKX), RTE_ETH_LINK_SPEED_1G},
	{MODES(1000baseX, 1000baseX), RTE_ETH_LINK_SPEED_1G},
	{MODES(10000baseT, 10000baseT), RTE_ETH_LINK_SPEED_10G},
	{MODES(10000baseKX4, 10000baseKR), RTE_ETH_LINK_SPEED_10G},
	{MODES(10000baseCR, 10000baseER), RTE_ETH_LINK_SPEED_10G},
	{MODES(20000baseMLD2, 20000baseKR2), RTE_ETH_LINK_SPEED_20G},
	{MODES(25000baseCR, 25000baseSR), RTE_ETH_LINK_SPEED_25G},
	{MODES(40000baseKR4, 40000baseLR4), RTE_ETH_LINK_SPEED_40G},
	{MODES(50000baseCR2, 50000baseKR2), RTE_ETH_LINK_SPEED_50G},
	{MODES(50000baseSR2, 50000baseSR2), RTE_ETH_LINK_SPEED_50G},
	{MODES(50000baseKR, 50000baseDR), RTE_ETH_LINK_SPEED_50G},
	{MODES(56000baseKR4, 56000baseLR4), RTE_ETH_LINK_SPEED_56G},
	{MODES(100000baseKR4, 100000baseLR4_ER4), RTE_ETH_LINK_SPEED_100G},
	{MODES(100000baseKR2, 100000baseDR2), RTE_ETH_LINK_SPEED_100G},
	{MODES(200000baseKR4, 200000baseCR4), RTE_ETH_LINK_SPEED_200G},
};

int
verbs_netdev_speeds(const char *interface, uint32_t *current, uint32_t *supported)
{
	/* Three masks of up to INT8_MAX words follow; the first is what is supported. */
	uint32_t buffer[sizeof(struct ethtool_link_settings) / 4 + (size_t)3 * INT8_MAX] = {0};
	struct ethtool_link_settings *settings = (struct ethtool_link_settings *)buffer;
	struct ifreq ifreq = {.ifr_data = (char *)buffer};
	int ret;

	/* The first call only answers with the number of words, negated. */
	settings->cmd = ETHTOOL_GLINKSETTINGS;
	ret = request(interface, SIOCETHTOOL, &ifreq);
	settings->link_mode_masks_nwords = (int8_t)-settings->link_mode_masks_nwords;
	ret = ret ?: request(interface, SIOCETHTOOL, &ifreq);
	if (ret != 0)
		return ret;
	*current = settings->speed != (uint32_t)SPEED_UNKNOWN ? settings->speed : 0;
	*supported = 0;
	for (size_t i = 0; i < RTE_DIM(link_modes); i++) {
		for (unsigned int bit = link_modes[i].first; bit <= link_modes[i].last; bit++) {
			if ((int)bit / 32 < settings->link_mode_masks_nwords &&
			    (settings->link_mode_masks[bit / 32] & RTE_BIT32(bit % 32)) != 0)
				*supported |= link_modes[i].speed;
		}
	}
	return 0;
}

bool
verbs_netdev_has_address(const char *interface)
{
	struct ifaddrs *addresses;
	bool found = false;

	if (interface[0] == '\0' || getifaddrs(&addresses) != 0)
		return false;
	for (const struct ifaddrs *a = addresses; a != NULL && !found; a = a->ifa_next) {
		const struct sockaddr_in6 *ipv6 = (const void *)a->ifa_addr;

		found = ipv6 != NULL && strcmp(a->ifa_name, interface) == 0 &&
			(ipv6->sin6_family == AF_INET ||
			 (ipv6->sin6_family == AF_INET6 &&
			  !IN6_IS_ADDR_LINKLOCAL(&ipv6->sin6_addr)));
	}
	freeifaddrs(addresses);
	return found;
}

int
verbs_netdev_accept(const char *interface, int *holder, int kind, const struct rte_ether_addr *mac)
{
	struct packet_mreq wish = {
		(int)if_nametoindex(interface), kind, mac != NULL ? sizeof(*mac) : 0, {0}};

	if (mac != NULL)
		memcpy(wish.mr_address, mac, sizeof(*mac));
	/* With protocol 0 the socket itself receives nothing. */
	if (*holder < 0)
		*holder = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
	if (*holder < 0 ||
	    setsockopt(*holder, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &wish, sizeof(wish)) != 0)
		return -errno;
	return 0;
}
