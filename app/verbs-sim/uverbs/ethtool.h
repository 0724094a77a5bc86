/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethtool calls on a card's kernel interface, as mlx5_core answers them (core/en_ethtool.c). */

#ifndef SIM_UVERBS_ETHTOOL_H
#define SIM_UVERBS_ETHTOOL_H

#include "device/device.h"

/* The interface that a call is for. */
struct ethtool_target {
	struct nic *nic;
	unsigned int member; /* of the card's bond, or 0 */
	bool is_bond;	     /* the bond itself, which is no physical port */
};

/* Below, `data` is the call's structure, which starts with its ETHTOOL_* command. */

/* Whether the simulator answers the call. Needs no lock. */
bool ethtool_is_served(const void *data);

/* Whether the kernel allows it only with CAP_NET_ADMIN. Needs no lock. */
bool ethtool_is_privileged(const void *data);

/* Returns a negative errno. */
int ethtool_serve(const struct ethtool_target *target, void *data);

#endif
