/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef SIM_PRELOAD_ETHTOOL_H
#define SIM_PRELOAD_ETHTOOL_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

typedef int ioctl_function(int fd, unsigned long request, ...);

/* SIOCETHTOOL. What is not for a card, or is not simulated, goes to the real kernel. */
int ethtool_ioctl(ioctl_function *real_ioctl, int fd, struct ifreq *request);

/* How a program asks generic netlink for the number of ethtool's family. */
struct family_request {
	struct nlmsghdr netlink;
	struct genlmsghdr generic;
	struct nlattr attribute;
	char name[sizeof(ETHTOOL_GENL_NAME)];
};

/*
 * Over netlink the real kernel would describe the veth that stands for a card's interface. So a
 * program must find no such family, as without CONFIG_ETHTOOL_NETLINK, and fall back on the ioctl.
 * Returns whether the message is that request; `instead` then asks for a family that nobody has.
 */
bool ethtool_hide_family(const void *message, size_t length, struct family_request *instead);

#endif
