/* SPDX-License-Identifier: BSD-3-Clause */

#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

#include <rte_string_fns.h>

#include "survey.h"

#define INTERFACE "sim0"

static struct ifreq
ask_kernel(unsigned long command, struct ifreq request)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	must(fd, "open a socket");
	rte_strlcpy(request.ifr_name, INTERFACE, sizeof(request.ifr_name));
	if (ioctl(fd, command, &request) != 0)
		must(-errno, "ask the kernel about " INTERFACE);
	close(fd);
	return request;
}

int
interface_mtu(void)
{
	return ask_kernel(SIOCGIFMTU, (struct ifreq){0}).ifr_mtu;
}

void
set_interface_mtu(int mtu)
{
	ask_kernel(SIOCSIFMTU, (struct ifreq){.ifr_mtu = mtu});
}

bool
interface_has_flag(unsigned int flag)
{
	return (ask_kernel(SIOCGIFFLAGS, (struct ifreq){0}).ifr_flags & flag) != 0;
}

void
wait_for_carrier(void)
{
	for (int waited = 0; !interface_has_flag(IFF_RUNNING); waited++) {
		if (waited == PATIENCE_MS)
			must(-ETIMEDOUT, "get a carrier on " INTERFACE);
		usleep(1000);
	}
}

const char *
interface_address(void)
{
	const struct ifreq reply = ask_kernel(SIOCGIFHWADDR, (struct ifreq){0});
	struct rte_ether_addr address;

	memcpy(&address, reply.ifr_hwaddr.sa_data, sizeof(address));
	return text(RTE_ETHER_ADDR_PRT_FMT, RTE_ETHER_ADDR_BYTES(&address));
}

const char *
interface_pause(void)
{
	struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};

	ask_kernel(SIOCETHTOOL, (struct ifreq){.ifr_data = (void *)&pause});
	return text("autoneg %u, rx %u, tx %u", pause.autoneg, pause.rx_pause, pause.tx_pause);
}

const char *
interface_speed(void)
{
	/* The three masks of link modes follow, and the first reply says how long they are. */
	union {
		struct ethtool_link_settings base;
		uint32_t room[sizeof(struct ethtool_link_settings) + 3 * (size_t)INT8_MAX];
	} settings = {.base.cmd = ETHTOOL_GLINKSETTINGS};
	const struct ifreq request = {.ifr_data = (void *)&settings};

	ask_kernel(SIOCETHTOOL, request);
	settings.base.link_mode_masks_nwords = (int8_t)-settings.base.link_mode_masks_nwords;
	ask_kernel(SIOCETHTOOL, request);
	return text("%d Mb/s, %s", (int)settings.base.speed,
		    settings.base.autoneg == AUTONEG_ENABLE ? "negotiated" : "fixed");
}
