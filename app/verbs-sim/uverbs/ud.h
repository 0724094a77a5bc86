/* SPDX-License-Identifier: BSD-3-Clause */

/* Address handles and multicast groups. */

#ifndef SIM_UVERBS_UD_H
#define SIM_UVERBS_UD_H

#include "uverbs/request.h"

int create_ah(const struct request *request);
int destroy_ah(const struct request *request);
int attach_mcast(const struct request *request);
int detach_mcast(const struct request *request);

#endif
