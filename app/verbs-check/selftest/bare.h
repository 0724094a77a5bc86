/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Plain verbs objects beside the rig's ports, for asking the card what the driver never asks.
 * They have a context of their own, so their events reach the check and not the driver.
 * Whatever goes wrong in these functions ends the check.
 */

#ifndef CHECK_BARE_H
#define CHECK_BARE_H

#include <infiniband/verbs.h>

#include "rig.h"

#define BARE_WQES 64
#define BARE_GRH 40
#define BARE_LONGEST 4096

/* bare_close() destroys what is not NULL. */
struct bare {
	struct ibv_context *context;
	uint8_t port;
	struct ibv_port_attr attributes;
	struct ibv_pd *pd;
	struct ibv_mr *region;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq; /* of all its queues */
	struct ibv_srq *srq;
	struct ibv_wq *wq;
	struct ibv_qp *qps[2];
	struct ibv_ah *address;
	struct ibv_flow *flow;
};

/* A check may open two. */
struct bare *bare_open(const struct place *place, unsigned int cq_entries);
void bare_close(void);

/* Ends the check, by errno as failed or as not applicable, if an object for RDMA is NULL. */
void bare_applies_if_made(const void *object, const char *what);

/* Adds a UD QP that is ready to send. It receives on the SRQ, if there is one. */
struct ibv_qp *bare_add_qp(struct bare *bare);

/* Posts a buffer for a datagram of this length to the SRQ, or else to the first QP. */
void bare_post_buffer(struct bare *bare, uint32_t length);

/* Sends from the first QP of one to that of the other, which may be the same. */
void bare_send(struct bare *from, const struct bare *to, uint32_t length, unsigned int flags);

/* These give false once `ms` have passed. */
bool bare_poll(const struct bare *bare, unsigned int ms, struct ibv_wc *completion);
bool bare_await_event(const struct bare *bare, unsigned int ms, enum ibv_event_type type);
bool bare_await_interrupt(const struct bare *bare, unsigned int ms);

#endif
