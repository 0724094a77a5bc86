/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef VERBS_DUMP_H
#define VERBS_DUMP_H

#include <stdio.h>

#include "verbs_port.h"

/* rte_eth_dev_priv_dump(). Telemetry gives the same for one queue, under /net_verbs/. */
int verbs_dump(struct rte_eth_dev *dev, FILE *stream);

#endif
