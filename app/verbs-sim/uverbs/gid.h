/* SPDX-License-Identifier: BSD-3-Clause */

/* The port's table of GIDs. */

#ifndef SIM_UVERBS_GID_H
#define SIM_UVERBS_GID_H

#include "uverbs/request.h"

int query_gid_entry(const struct request *request);
int query_gid_table(const struct request *request);

#endif
