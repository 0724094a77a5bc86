/* SPDX-License-Identifier: BSD-3-Clause */

/* link=eth: raw-packet queues, to which flow rules and RSS steer the frames. */

#ifndef VERBS_ETHDEV_ETH_LINK_H
#define VERBS_ETHDEV_ETH_LINK_H

#include "queue/link.h"

extern const struct verbs_link verbs_eth_link;

#endif
