/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The part of /dev/infiniband/rdma_cm that joining a multicast group needs (core/ucma.c, cma.c).
 * The program's descriptor is one end of a socket pair, on which its events wait.
 */

#ifndef SIM_CM_CHANNEL_H
#define SIM_CM_CHANNEL_H

#include <netinet/in.h>
#include <sys/stat.h>

#include <rdma/rdma_user_cm.h>

#include "device/device.h"

struct cm_channel {
	ino_t inode; /* of the program's end; 0 while the slot is free */
	int writer;
	LIST_HEAD(, cm_id) ids;
};

struct cm_join {
	LIST_ENTRY(cm_join) link;
	uint32_t number;
};

struct cm_id {
	LIST_ENTRY(cm_id) link;
	struct cm_channel *channel;
	uint32_t number;
	uint64_t user_id;
	uint16_t port_space;
	uint8_t qp_type;
	bool bound;
	struct nic *nic; /* NULL unless it is bound to a port's own address */
	struct sockaddr_in source, destination;
	uint32_t events; /* posted and not taken back, its joins' included */
	LIST_HEAD(, cm_join) joins;
};

/* A command, as the program wrote it after the header. */
struct cm_request {
	struct cm_channel *channel;
	int fd;
	uint16_t reply_room;
	union {
		struct rdma_ucm_create_id create;
		struct rdma_ucm_destroy_id destroy;
		struct rdma_ucm_bind bind;
		struct rdma_ucm_resolve_addr resolve;
		struct rdma_ucm_query query;
		struct rdma_ucm_init_qp_attr qp;
		struct rdma_ucm_join_mcast join;
		struct rdma_ucm_get_event event;
	};
};

/* The channel of a descriptor with this status, or NULL. Needs no lock. */
struct cm_channel *cm_find(const struct stat *status);

/* Whether the node exists: no NIC has without=rdma-cm. */
bool cm_is_loaded(void);

/* Returns the program's descriptor, or a negative errno. */
int cm_open(int flags);

/* Releases the channel if the process has no descriptor of it left. */
void cm_closed(struct cm_channel *channel);

/* Serves a write(), and takes the lock itself, since it may wait for an event. */
int cm_write(struct cm_channel *channel, int fd, const void *bytes, size_t length);

struct cm_id *cm_find_id(const struct cm_request *request, uint32_t number);
uint32_t cm_next_number(void);
int cm_reply(const struct cm_request *request, uint64_t address, const void *reply, size_t size);
void cm_post(struct cm_id *id, struct rdma_ucm_event_resp event);

/* Takes back the unread events of an ID, or of one of its joins; returns how many there were. */
uint32_t cm_recall(const struct cm_request *request, struct cm_id *id, const struct cm_join *join);

#endif
