/* SPDX-License-Identifier: BSD-3-Clause */

/* The rings of a DevX receive queue: its WQEs, and its CQ. Both lie in DPDK's memory. */

#ifndef VERBS_OBJ_DEVX_RINGS_H
#define VERBS_OBJ_DEVX_RINGS_H

#include "queue/obj.h"

/* Memory that firmware knows, a *UMEM*. It holds a ring, and behind that its doorbell record. */
struct verbs_umem {
	void *memory;
	struct mlx5dv_devx_umem *umem;
	uint32_t count;
	uint32_t stride;
};

struct verbs_devx_rings {
	struct verbs_umem wqes;
	struct verbs_umem cqes;
	struct mlx5dv_devx_uar *uar;
	struct verbs_devx_object cq;
	struct verbs_devx_object rmp; /* only if several RQs share the rings */
};

/* These return a negative errno, and do not log. Destroy the rings after a failure too. */
int verbs_devx_rings_create(struct verbs_port *port, const struct verbs_obj_attr *attr,
			    struct verbs_devx_rings *rings);
/* Makes an RMP (receive memory pool) of them, which is ready at once and stays so. */
int verbs_devx_rings_share(const struct verbs_port *port, const struct verbs_obj_attr *attr,
			   struct verbs_devx_rings *rings);
/* False if the kernel keeps any of it. */
bool verbs_devx_rings_destroy(struct verbs_devx_rings *rings);

/* Writes the WQEs' part of a command that makes an RQ or an RMP. */
void verbs_devx_rings_describe(const struct verbs_port *port, const struct verbs_obj_attr *attr,
			       const struct verbs_devx_rings *rings, uint8_t *command);

void verbs_devx_rings_map(const struct verbs_devx_rings *rings, struct verbs_obj_map *map);

#endif
