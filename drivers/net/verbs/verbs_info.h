/* SPDX-License-Identifier: BSD-3-Clause */

/* The ethdev operations that describe a port. They work in a secondary process too. */

#ifndef VERBS_INFO_H
#define VERBS_INFO_H

#include "verbs_port.h"

void verbs_info_add_ops(struct eth_dev_ops *ops);

#endif
