/* SPDX-License-Identifier: BSD-3-Clause */

/* Queue pairs, work queues and indirection tables, and the moves between their states. */

#ifndef SIM_QUEUE_H
#define SIM_QUEUE_H

#include "engine/engine.h"

struct wq {
	struct object object;
	struct rq rq;
};

struct table {
	struct object object;
	uint32_t size;
	struct wq *wqs[];
};

/* Where a rule sends its packets: a card's transport interface for receiving. */
struct tir {
	struct rq *rq; /* or else the table */
	const struct table *table;
	uint64_t hash_fields;
	bool tunnel_offloads;
	uint32_t self_loopback;
	struct toeplitz toeplitz;
};

struct srq {
	struct object object;
	struct rq rq;
	uint32_t segments;
};

struct membership {
	LIST_ENTRY(membership) link;
	struct in6_addr group;
	uint16_t lid;
};

/* What only a UD QP has. */
struct ud {
	TAILQ_ENTRY(qp) link;
	uint32_t qkey;
	uint32_t sequence;
	bool deaf_to_itself; /* IBV_QP_CREATE_BLOCK_SELF_MCAST_LB */
	LIST_HEAD(, membership) memberships;
};

struct qp {
	struct object object;
	uint32_t number;
	enum ibv_qp_type type;
	enum ibv_qp_state state; /* as the kernel believes */
	struct ibv_qp_cap capacity;
	bool signal_all;
	bool has_sq, has_rq;
	struct sq sq;
	struct rq rq;
	struct tir tir;
	struct ud ud;
};

struct qp_move {
	uint32_t mask;
	uint32_t state;
	uint8_t port;
	uint32_t current_state;
	uint16_t pkey_index;
	uint32_t qkey;
	uint32_t sequence;
};

int qp_modify(struct qp *qp, const struct qp_move *move);

/* qp_modify() for a UD QP. */
int ud_modify(struct qp *qp, const struct qp_move *move);

/* Each names the broken rule and returns -EINVAL. */
int qp_refuse_move(const struct qp *qp, uint32_t from, uint32_t to);
int qp_refuse_mask(const struct qp *qp, const struct qp_move *move, uint32_t from, uint32_t needed);

/* Refreshes the kernel's belief about the rings, and returns the state that it reports. */
enum ibv_qp_state qp_query_state(struct qp *qp);

extern const char *const ring_state_names[];

/* Whether firmware takes a command that names this as the ring's old state. */
bool ring_agrees(const struct ring *ring, enum ring_state told);

/* Whether firmware has such a move. If not, that is a violation, which calls the ring `kind`. */
bool ring_check_move(const struct ring *ring, const char *kind, enum ring_state to);

/* States are enum ibv_wq_state. */
int wq_modify(struct wq *wq, uint32_t current_state, uint32_t state);

#endif
