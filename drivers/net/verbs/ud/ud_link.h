/* SPDX-License-Identifier: BSD-3-Clause */

/* link=ud: Ethernet frames in UD datagrams. Unless noted, functions need the port's lock. */

#ifndef VERBS_UD_LINK_H
#define VERBS_UD_LINK_H

#include <arpa/inet.h>
#include <semaphore.h>

#include <rdma/rdma_cma.h>

#include "ud_segment.h"

struct verbs_ud_membership {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct sockaddr_in asked; /* the group, once a join has been asked for */
	struct ibv_ah_attr group;
	rte_be32_t source;
};

struct verbs_ud {
	struct verbs_ud_segment *segment;
	struct ibv_mr *mr;
	bool link_up;
	uint16_t lid;
	int interface_mtu;

	struct verbs_ud_membership membership;
	struct ibv_qp *listener; /* the one QP that is attached to the group */
	uint32_t address;	 /* ours, as in VERBS_UD_ORIGIN() */
	unsigned int epoch;

	struct verbs_slot mouth; /* sends the notices */
	unsigned int notices_posted, notices_done;
	bool mouth_ready;

	rte_thread_t thread;
	sem_t closing;
	bool thread_runs;
	bool astray; /* the membership is in doubt */
	struct verbs_ud_notes {
		bool taken;
		bool listed;	     /* its queues are known */
		uint64_t retired_at; /* in ms; 0 while it is in use */
	} notes[VERBS_UD_STATIONS];  /* what the thread alone knows of each station */
};

#define VERBS_UD(port) ((struct verbs_ud *)(port)->link_state)

/* ud_notices.c: sends a notice if it can. The protocol bears the loss of any. */
void verbs_ud_tell(struct verbs_port *port, const struct verbs_ud_station *station,
		   enum verbs_ud_notice_kind kind);

/* ud_group.c. Joining may take seconds, and takes the lock itself. A trial sends no join. */
int verbs_ud_join(struct verbs_port *port, bool trial);
void verbs_ud_leave(struct verbs_ud_membership *membership);
/* Any event after the join is an error, a new address or the device's removal. Needs no lock. */
bool verbs_ud_has_event(const struct verbs_ud_membership *membership, int patience_ms);
/* Makes this QP the one that hears the group, or with NULL none; or else changes nothing. */
int verbs_ud_listen(struct verbs_port *port, struct ibv_qp *qp);
/* The port's Rx queues or its address are new: changes the tag, and tells the group. */
void verbs_ud_announce(struct verbs_port *port);

/* ud_peers.c. For the port's thread, or while there is none; these need no lock. */
int verbs_ud_start_thread(struct verbs_port *port);
void verbs_ud_stop_thread(struct verbs_port *port);
/* Gives a free station its address handle, which can take a second. Returns a positive errno. */
int verbs_ud_make_station(struct verbs_port *port, size_t index, struct ibv_ah_attr *attributes,
			  uint32_t qp);
/* Takes the station out of use; it is freed later. */
void verbs_ud_retire(struct verbs_ud *ud, size_t index);

#endif
