/* SPDX-License-Identifier: BSD-3-Clause */

/* The kernel's side of the uverbs ioctl ABI. */

#ifndef SIM_UVERBS_H
#define SIM_UVERBS_H

#include <errno.h>

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "check/violation.h"
#include "device/context.h"

/* Limits that QUERY_DEVICE and GET_CONTEXT report, as a ConnectX-5's. */
#define RING_ENTRIES_MAX (1U << 15)
#define CQ_ENTRIES_MAX (1U << 22)
#define RECEIVE_WQE_BYTES_MAX 512
#define TABLE_LOG_SIZE_MAX 11
#define COMPLETION_VECTORS 8
#define GROUP_MEMBERS_MAX 64

#define HASH_FIELDS_IPV4 (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define HASH_FIELDS_IPV6 (IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6)
#define HASH_FIELDS_TCP (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP)
#define HASH_FIELDS_UDP (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)
#define HASH_FIELDS (HASH_FIELDS_IPV4 | HASH_FIELDS_IPV6 | HASH_FIELDS_TCP | HASH_FIELDS_UDP)

/* Serves one RDMA_VERBS_IOCTL under device_lock(). Returns 0 or a negative errno. */
int uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header);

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

#define READ_COMMAND(request, value)                                                               \
	request_read(request, UVERBS_ATTR_CORE_IN, value, sizeof(*(value)))
#define READ_VENDOR(request, value)                                                                \
	request_read(request, UVERBS_ATTR_UHW_IN, value, sizeof(*(value)))
#define REPLY(request, value) request_write(request, UVERBS_ATTR_CORE_OUT, value, sizeof(*(value)))
#define REPLY_VENDOR(request, value)                                                               \
	request_write(request, UVERBS_ATTR_UHW_OUT, value, sizeof(*(value)))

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

/* The commands: one for each row of the tables in dispatch.c. */
typedef int command_handler(const struct request *request);

command_handler get_context, query_context, alloc_async_fd, alloc_uar, destroy_uar;
command_handler query_device, query_device_ex, query_port, query_gid_entry, query_gid_table;
command_handler alloc_pd, dealloc_pd, reg_mr, query_mr, dereg_mr;
command_handler create_counters, read_counters, destroy_counters;
command_handler create_channel, create_cq, resize_cq, destroy_cq;
command_handler create_qp, modify_qp, query_qp, destroy_qp;
command_handler create_wq, modify_wq, destroy_wq, create_table, destroy_table;
command_handler create_srq, modify_srq, query_srq, destroy_srq;
command_handler create_ah, destroy_ah, attach_mcast, detach_mcast;
command_handler create_flow, destroy_flow;

/* Refuses, before it counts as a call, the kinds of context that libmlx5 merely tries for. */
command_handler admit_context;

/* The doorbell page that alloc_uar() gave this number, or NULL. */
uint8_t *uar_find(const struct context *context, uint32_t page_id);

/* Describes the counters as a new flow's vendor data says, and returns them, or NULL. */
struct object *counters_bind(const struct request *request, uint32_t handle,
			     struct flow_tally **tally);

struct cq;
struct qp;
struct table;
struct tir;
struct wq;

/* Has a CQ send its events to the channel behind this descriptor. */
int cq_join_channel(struct cq *cq, int fd);

/* A flow object with its rule in force. The caller says which objects it uses. */
int flow_install(struct context *context, const struct rule_spec *spec, struct tir *target,
		 struct flow_tally *tally, struct object **created);

/* The release of an OBJECT_WQ or OBJECT_RQ. */
void wq_release(struct object *object);

/* An empty OBJECT_TABLE or OBJECT_RQT with room for this many WQs, or NULL. */
struct table *table_create(struct context *context, enum object_type type, uint32_t room);
void table_append(struct table *table, struct wq *wq);

/* For a UD QP that the kernel destroys. */
void leave_groups(struct qp *qp);

#endif
