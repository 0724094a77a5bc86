/* SPDX-License-Identifier: BSD-3-Clause */

/* What the device and its port say of themselves. Only what is simulated is advertised. */

#ifndef SIM_UVERBS_QUERY_H
#define SIM_UVERBS_QUERY_H

#include "uverbs/request.h"

int query_device(const struct request *request);
int query_device_ex(const struct request *request);
int query_port(const struct request *request);

#endif
