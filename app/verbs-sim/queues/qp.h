/* SPDX-License-Identifier: BSD-3-Clause */

/* Queue pairs (QPs), and the moves between their states. */

#ifndef SIM_QUEUES_QP_H
#define SIM_QUEUES_QP_H

#include "engine/rq.h"
#include "engine/sq.h"
#include "queues/tir.h"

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
	uint32_t current_state;
	uint16_t pkey_index;
	uint32_t qkey;
	uint32_t sequence;
	uint32_t rate_limit;
};

int qp_modify(struct qp *qp, const struct qp_move *move);

/* Each names the broken rule and returns -EINVAL. */
int qp_refuse_move(const struct qp *qp, uint32_t from, uint32_t to);
int qp_refuse_mask(const struct qp *qp, const struct qp_move *move, uint32_t from, uint32_t needed);

/* Refreshes the kernel's belief about the rings, and returns the state that it reports. */
enum ibv_qp_state qp_query_state(struct qp *qp);

#endif
