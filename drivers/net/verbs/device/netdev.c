/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include <rte_ethdev.h>
#include <rte_string_fns.h>

#include "device/netdev.h"

/* The link modes that Linux 6.1's <linux/ethtool.h> does not have yet. */
enum {
	LINK_MODE_800000_CR8 = 93,
	LINK_MODE_800000_VR8 = 98,
	LINK_MODE_200000_CR = 103,
	LINK_MODE_200000_VR = 108,
	LINK_MODE_400000_CR2 = 109,
	LINK_MODE_400000_VR2 = 114,
	LINK_MODE_800000_CR4 = 115,
	LINK_MODE_800000_VR4 = 120,
};

/* Link modes that have one speed and lie side by side in <linux/ethtool.h>. */
struct link_modes {
	unsigned int first;
	unsigned int last;
	uint32_t gbps;
};

static const struct link_modes link_modes[] = {
	{
		.first = ETHTOOL_LINK_MODE_1000baseT_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseT_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_1000baseKX_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseKX_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_1000baseX_Full_BIT,
		.last = ETHTOOL_LINK_MODE_1000baseX_Full_BIT,
		.gbps = 1,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseT_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseT_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseKX4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseKR_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_10000baseCR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_10000baseER_Full_BIT,
		.gbps = 10,
	},
	{
		.first = ETHTOOL_LINK_MODE_20000baseMLD2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_20000baseKR2_Full_BIT,
		.gbps = 20,
	},
	{
		.first = ETHTOOL_LINK_MODE_25000baseCR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_25000baseSR_Full_BIT,
		.gbps = 25,
	},
	{
		.first = ETHTOOL_LINK_MODE_40000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_40000baseLR4_Full_BIT,
		.gbps = 40,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseCR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseKR2_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseSR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseSR2_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_50000baseKR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_50000baseDR_Full_BIT,
		.gbps = 50,
	},
	{
		.first = ETHTOOL_LINK_MODE_56000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_56000baseLR4_Full_BIT,
		.gbps = 56,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseLR4_ER4_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseDR2_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_200000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_200000baseCR4_Full_BIT,
		.gbps = 200,
	},
	{
		.first = ETHTOOL_LINK_MODE_100000baseKR_Full_BIT,
		.last = ETHTOOL_LINK_MODE_100000baseDR_Full_BIT,
		.gbps = 100,
	},
	{
		.first = ETHTOOL_LINK_MODE_200000baseKR2_Full_BIT,
		.last = ETHTOOL_LINK_MODE_200000baseCR2_Full_BIT,
		.gbps = 200,
	},
	{
		.first = LINK_MODE_200000_CR,
		.last = LINK_MODE_200000_VR,
		.gbps = 200,
	},
	{
		.first = ETHTOOL_LINK_MODE_400000baseKR8_Full_BIT,
		.last = ETHTOOL_LINK_MODE_400000baseCR8_Full_BIT,
		.gbps = 400,
	},
	{
		.first = ETHTOOL_LINK_MODE_400000baseKR4_Full_BIT,
		.last = ETHTOOL_LINK_MODE_400000baseCR4_Full_BIT,
		.gbps = 400,
	},
	{
		.first = LINK_MODE_400000_CR2,
		.last = LINK_MODE_400000_VR2,
		.gbps = 400,
	},
	{
		.first = LINK_MODE_800000_CR8,
		.last = LINK_MODE_800000_VR8,
		.gbps = 800,
	},
	{
		.first = LINK_MODE_800000_CR4,
		.last = LINK_MODE_800000_VR4,
		.gbps = 800,
	},
};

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

static bool
supports(const struct ethtool_link_settings *settings, const struct link_modes *modes)
{
	for (unsigned int bit = modes->first; bit <= modes->last; bit++) {
		int word = bit / 32;

		if (word < settings->link_mode_masks_nwords &&
		    (settings->link_mode_masks[word] & RTE_BIT32(bit % 32)) != 0)
			return true;
	}
	return false;
}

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
	if (ret != 0)
		return ret;
	settings->link_mode_masks_nwords = (int8_t)-settings->link_mode_masks_nwords;
	ret = request(interface, SIOCETHTOOL, &ifreq);
	if (ret != 0)
		return ret;

	*current = settings->speed != (uint32_t)SPEED_UNKNOWN ? settings->speed : 0;
	*supported = 0;
	/* A speed that this release of DPDK has no flag for adds nothing. */
	for (size_t i = 0; i < RTE_DIM(link_modes); i++) {
		if (supports(settings, &link_modes[i]))
			*supported |= rte_eth_speed_bitflag(link_modes[i].gbps * 1000,
							    RTE_ETH_LINK_FULL_DUPLEX);
	}
	return 0;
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
