/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DevX passes a program's own commands to a ConnectX's firmware. Those of these that return an int
 * return a negative errno, and log only what firmware says of a refusal.
 */

#ifndef VERBS_DEVICE_DEVX_H
#define VERBS_DEVICE_DEVX_H

#include <stdbool.h>

#include <infiniband/mlx5dv.h>

#include "device/prm.h"

struct verbs_port;

/* What firmware says of itself. Of each page of capabilities this has as much as we read. */
struct verbs_firmware {
	bool known; /* else the device has no DevX, and the pages are all zero */
	uint8_t general[256];
	uint8_t ethernet[64];
	uint32_t domain; /* with steering=devx: the transport domain of the context's send queues */
};

/* Something that firmware has made, and its number there. */
struct verbs_devx_object {
	struct mlx5dv_devx_obj *obj;
	uint32_t number;
};

/* Fills in the port's `firmware`, if its device has DevX. */
void verbs_firmware_query(struct verbs_port *port);
/* Copies the first `size` bytes of a page. */
int verbs_firmware_query_page(const struct verbs_port *port, uint32_t page, void *start,
			      size_t size);

/* These set the command's opcode. */
int verbs_devx_create(const struct verbs_port *port, uint32_t opcode, uint8_t *command, size_t size,
		      struct verbs_devx_object *object);
int verbs_devx_modify(const struct verbs_port *port, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		      uint8_t *command, size_t size);
int verbs_devx_query(const struct verbs_port *port, struct mlx5dv_devx_obj *obj, uint32_t opcode,
		     uint8_t *command, size_t size, void *reply, size_t reply_size);

/* Clears the pointer, which may be NULL, unless the kernel refuses. */
int verbs_devx_destroy(struct mlx5dv_devx_obj **obj);
/* The verbs_destructor of such an object. */
int verbs_devx_destructor(void *obj);

#endif
