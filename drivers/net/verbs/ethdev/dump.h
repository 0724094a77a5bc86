/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows a queue's state and last error to a person, as text or through telemetry. */

#ifndef VERBS_ETHDEV_DUMP_H
#define VERBS_ETHDEV_DUMP_H

#include "device/compat.h"

/* ethdev's eth_dev_priv_dump. */
int verbs_dump(struct rte_eth_dev *dev, FILE *stream);

#endif
