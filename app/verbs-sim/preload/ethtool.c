/* SPDX-License-Identifier: BSD-3-Clause */

#include <sys/ioctl.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "preload/ethtool.h"
#include "preload/interpose.h"
#include "uverbs/ethtool.h"

/* By index, since an interface can be renamed. Another namespace has the same indices. */
static bool
is_interface(const struct card *card, int index, const char *first_name, const struct ifreq *named,
	     const struct ifreq *addressed)
{
	return index == named->ifr_ifindex &&
	       (strncmp(first_name, named->ifr_name, IF_NAMESIZE) == 0 ||
		memcmp(card->mac, addressed->ifr_hwaddr.sa_data, ETH_ALEN) == 0);
}

static bool
find_target(ioctl_function *real_ioctl, int fd, const struct ifreq *request,
	    struct ethtool_target *target)
{
	struct ifreq named = *request;
	struct ifreq addressed = *request;

	if (real_ioctl(fd, SIOCGIFINDEX, &named) != 0 ||
	    real_ioctl(fd, SIOCGIFHWADDR, &addressed) != 0)
		return false;
	FOR_EACH_NIC(nic) {
		const struct card *card = nic->card;

		*target = (struct ethtool_target){.nic = nic};
		for (; target->member < BOND_MEMBERS; target->member++)
			if (is_interface(card, card->member_indices[target->member],
					 card->members[target->member], &named, &addressed))
				return true;
		*target = (struct ethtool_target){.nic = nic, .is_bond = card_is_bond(card)};
		if (is_interface(card, card->interface_index, card->interface, &named, &addressed))
			return true;
	}
	return false;
}

/* The real kernel decides: it refuses this command before it finds that a veth has no module. */
static bool
has_net_admin(ioctl_function *real_ioctl, int fd, const struct ifreq *request)
{
	struct ethtool_modinfo info = {.cmd = ETHTOOL_GMODULEINFO};
	struct ifreq trial = *request;

	trial.ifr_data = (char *)&info;
	return real_ioctl(fd, SIOCETHTOOL, &trial) == 0 || errno != EPERM;
}

int
ethtool_ioctl(ioctl_function *real_ioctl, int fd, struct ifreq *request)
{
	struct ethtool_target target;
	int ret;

	if (request == NULL || request->ifr_data == NULL || device_is_calling() || !device_attach())
		return real_ioctl(fd, SIOCETHTOOL, request);
	if (!ethtool_is_served(request->ifr_data) || !find_target(real_ioctl, fd, request, &target))
		return real_ioctl(fd, SIOCETHTOOL, request);
	if (ethtool_is_privileged(request->ifr_data) && !has_net_admin(real_ioctl, fd, request))
		return libc_result(-EPERM);
	device_lock();
	ret = ethtool_serve(&target, request->ifr_data);
	device_unlock();
	return libc_result(ret);
}

static bool
has_interfaces(void)
{
	if (device_is_calling() || !device_attach())
		return false;
	FOR_EACH_NIC(nic)
		if (nic->card->interface_index != 0)
			return true;
	return false;
}

bool
ethtool_hide_family(const void *message, size_t length, struct family_request *instead)
{
	if (message == NULL || length != sizeof(*instead))
		return false;
	memcpy(instead, message, length);
	if (instead->netlink.nlmsg_type != GENL_ID_CTRL ||
	    instead->generic.cmd != CTRL_CMD_GETFAMILY ||
	    instead->attribute.nla_type != CTRL_ATTR_FAMILY_NAME ||
	    memcmp(instead->name, ETHTOOL_GENL_NAME, sizeof(instead->name)) != 0)
		return false;
	instead->name[0] = '-';
	return has_interfaces();
}
