/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * One ioctl that is being served. Its inputs and outputs are attributes, each with a number. A
 * handler takes a request, and returns 0 or a negative errno.
 *
 * An older "write" command is one struct in UVERBS_ATTR_CORE_IN, with its reply in CORE_OUT. The
 * mlx5 part of any command and of its reply is in UHW_IN and UHW_OUT.
 */

#ifndef SIM_UVERBS_REQUEST_H
#define SIM_UVERBS_REQUEST_H

#include <errno.h>

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "device/object.h"

struct request {
	struct context *context;
	struct nic *nic;
	struct ib_uverbs_ioctl_hdr *header;
};

struct ib_uverbs_attr *request_attribute(const struct request *request, uint16_t id);

/* An input's bytes where they lie; NULL and a length of 0 when it is absent. */
const uint8_t *request_bytes(const struct request *request, uint16_t id, size_t *length);

/* Copies an input, zeroing what the caller did not send. Returns how much it did. */
size_t request_read(const struct request *request, uint16_t id, void *value, size_t size);

/* Fills as much of an output as the caller has room for, if it asked for it. */
void request_write(const struct request *request, uint16_t id, const void *value, size_t size);

/* How much of a reply of this size request_write() will hand over. */
uint32_t request_room(const struct request *request, uint16_t id, size_t size);

/* Destroys the object that an attribute names, unless it is in use. */
int request_destroy(const struct request *request, enum object_type type, uint16_t handle_id);

/* Likewise, and replies how many async events the program has to acknowledge. */
int request_destroy_evented(const struct request *request, enum object_type type,
			    uint16_t handle_id, uint16_t reply_id);

/* The handle in an attribute that names an object, or NO_HANDLE when it is absent. */
#define NO_HANDLE UINT32_MAX
uint32_t request_handle(const struct request *request, uint16_t id);

/* The object of this type that an attribute names, or NULL. */
void *request_object(const struct request *request, enum object_type type, uint16_t id);

/* An input of up to 64 bits; 0 when it is absent. */
uint64_t request_number(const struct request *request, uint16_t id);

void request_write_u32(const struct request *request, uint16_t id, uint32_t value);
void request_write_handle(const struct request *request, uint16_t id, const struct object *object);

#endif
