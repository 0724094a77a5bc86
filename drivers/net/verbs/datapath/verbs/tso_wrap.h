/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps a TSO's headers from wrapping around the end of libmlx5's send ring. There the library puts
 * the data segments 32 bytes too far (set_tso_eth_seg() and its callers), and the card fails the
 * queue. So NOPs fill the ring up to its end first.
 */

#ifndef VERBS_DATAPATH_VERBS_TSO_WRAP_H
#define VERBS_DATAPATH_VERBS_TSO_WRAP_H

#include <infiniband/verbs.h>
#include <rte_byteorder.h>

/* The most NOPs that a ring holds at once, and the work request id that they all have. */
#define VERBS_TSO_WRAP_NOPS 3
#define VERBS_TSO_WRAP_ID (UINT64_MAX - 1)

struct verbs_tso_wrap {
	struct ibv_qp *qp; /* NULL if the provider needs no such care */
	const rte_be32_t *dbrec;
	uint32_t wqebbs;
};

/* For a QP that was made with room for TSO headers. */
int verbs_tso_wrap_init(struct verbs_tso_wrap *wrap, struct ibv_qp *qp);

/* Call just before posting a TSO by itself. Returns 0, or the errno of a post that failed. */
int verbs_tso_wrap_avoid(const struct verbs_tso_wrap *wrap, uint32_t header_length);

#endif
