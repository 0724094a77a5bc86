/* SPDX-License-Identifier: BSD-3-Clause */

/* What only the primary process knows of a UD port. */

#ifndef VERBS_UD_STATE_H
#define VERBS_UD_STATE_H

#include <arpa/inet.h>
#include <semaphore.h>

#include <rdma/rdma_cma.h>

#include "ud/tables.h"

/* The port's place in its multicast group. */
struct verbs_ud_membership {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct sockaddr_in asked; /* the group, once a join has been asked for */
	struct ibv_ah_attr group;
	rte_be32_t source;
};

/* What the kernel has attached. A QP cannot be destroyed until it is detached. */
struct verbs_ud_attachment {
	struct ibv_qp *qp; /* or NULL */
	struct ibv_ah_attr group;
};

/* The QP that sends control messages. */
struct verbs_ud_control {
	struct verbs_queue_obj *obj;
	unsigned int posted;
	unsigned int completed;
	bool ready;
};

/* What the thread alone knows of an entry of the table of peers. */
struct verbs_ud_peer_state {
	bool taken;
	bool queues_known;
	uint64_t retired_at; /* in ms; 0 while it is in use */
};

struct verbs_ud {
	struct verbs_ud_tables *tables;
	struct ibv_mr *buffers_mr;
	bool link_was_read; /* by the latest attempt */
	bool link_up;
	uint16_t lid;
	int interface_mtu;

	struct verbs_ud_membership membership;
	struct ibv_qp *group_qp; /* the one that is to hear the group; NULL while stopped */
	struct verbs_ud_attachment attachment;
	uint32_t address; /* ours, as in verbs_ud_origin() */
	unsigned int epoch;
	struct verbs_ud_control control;

	rte_thread_t thread;
	sem_t closing;
	RTE_ATOMIC(bool) thread_runs;
	bool must_rejoin;
	uint32_t address_changes; /* the device's count, when it was last looked at */
	struct verbs_ud_peer_state peer_states[VERBS_UD_PEERS];
};

static inline struct verbs_ud *
verbs_ud_of(const struct verbs_port *port)
{
	return port->link_state;
}

/* The buffer that every receive WQE ends in. */
static inline struct ibv_sge
verbs_ud_overflow(const struct verbs_ud *ud)
{
	return (struct ibv_sge){
		.addr = (uintptr_t)ud->tables->buffers.overflow,
		.length = VERBS_UD_OVERFLOW_SIZE,
		.lkey = ud->buffers_mr->lkey,
	};
}

#endif
