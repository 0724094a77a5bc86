/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include "wire/interface.h"

static int
ask(int fd, const char *name, unsigned long command, struct ifreq *request)
{
	(void)snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", name);
	return ioctl(fd, command, request);
}

int
interface_read(int fd, const struct card *card, struct interface_state *state)
{
	struct ifreq flags = {0}, mtu = {0};

	if (ask(fd, card->interface, SIOCGIFFLAGS, &flags) != 0 ||
	    ask(fd, card->interface, SIOCGIFMTU, &mtu) != 0)
		return -1;
	state->up = (flags.ifr_flags & IFF_UP) != 0;
	state->promiscuous = (flags.ifr_flags & IFF_PROMISC) != 0;
	state->mtu = mtu.ifr_mtu;
	return 0;
}

int
interface_set_up(int fd, const char *name, bool up)
{
	struct ifreq request = {0};

	if (ask(fd, name, SIOCGIFFLAGS, &request) != 0)
		return -1;
	request.ifr_flags = (short)(up ? request.ifr_flags | IFF_UP : request.ifr_flags & ~IFF_UP);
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
