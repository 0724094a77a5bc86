/* SPDX-License-Identifier: BSD-3-Clause */

/* The tables of ethdev operations. */

#ifndef VERBS_ETHDEV_OPS_H
#define VERBS_ETHDEV_OPS_H

#include "device/port.h"

/* The operations that this process may call on this port. */
const struct eth_dev_ops *verbs_ops_for(const struct verbs_port *port);

#endif
