/* SPDX-License-Identifier: BSD-3-Clause */

/* What the device and its port say of themselves. Only what is simulated is advertised. */

#ifndef SIM_UVERBS_QUERY_H
#define SIM_UVERBS_QUERY_H

#include "uverbs/request.h"

/* The physical states of a port, as the InfiniBand specification numbers them. */
enum {
	PHYSICAL_DISABLED = 3,
	PHYSICAL_LINK_UP = 5,
};

int query_device(const struct request *request);
int query_device_ex(const struct request *request);
int query_port(const struct request *request);

/* Which port of the embedded switch a verbs port stands for: mlx5dv_query_port(). */
int query_vport(const struct request *request);

#endif
