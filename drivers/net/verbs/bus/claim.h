/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The PCI and auxiliary buses offer us every ConnectX ahead of net_mlx5. We take only those that
 * the user has *claimed* for us, with driver=verbs or with NET_VERBS_DEVICES.
 */

#ifndef VERBS_BUS_CLAIM_H
#define VERBS_BUS_CLAIM_H

#include "device/compat.h"

/* What a bus's probe returns to have the device offered to the next driver. */
#define VERBS_PASS_ON 1

/*
 * A bus's probe. `is_connectx` says that net_mlx5 would take the device, and so that "all" covers
 * it. Returns 0, a negative errno, or VERBS_PASS_ON.
 */
int verbs_claim_probe(struct rte_device *device, const struct rte_driver *driver, bool is_connectx);
int verbs_claim_remove(struct rte_device *device);

#endif
