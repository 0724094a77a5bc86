/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef SIM_PRELOAD_ETHTOOL_H
#define SIM_PRELOAD_ETHTOOL_H

#include <net/if.h>

typedef int ioctl_function(int fd, unsigned long request, ...);

/* SIOCETHTOOL. What is not for a card, or is not simulated, goes to the real kernel. */
int ethtool_ioctl(ioctl_function *real_ioctl, int fd, struct ifreq *request);

#endif
