/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's rings, as a queue sees them once they are mapped. */

#ifndef VERBS_DIRECT_STATE_H
#define VERBS_DIRECT_STATE_H

#include <infiniband/mlx5dv.h>
#include <rte_byteorder.h>

/* A send queue may have this many 64-byte blocks for each descriptor, when frames are inlined. */
#define VERBS_SQ_MAX_BLOCKS_PER_PACKET 4

/* What a compressed session keeps of a packet, in the hash format. Eight fill one CQE. */
#define VERBS_MINIS 8

struct verbs_mini_cqe {
	rte_be32_t hash, length;
};

struct verbs_cq {
	uint8_t *entries; /* the 64 bytes that count: in a 128-byte CQE, the second half */
	uint32_t index;	  /* completions consumed */
	uint32_t size, stride, number;
	rte_be32_t *record;
};

struct verbs_rq {
	struct mlx5_wqe_data_seg *segments;
	rte_be32_t *record;
};

/* All but the pointers count 64-byte blocks. */
struct verbs_sq {
	uint8_t *blocks;
	rte_be32_t *record;
	uint16_t *ends; /* by a WQE's first block: the count of packets posted, once it was */
	uint16_t size, head, signalled;
	uint16_t tail; /* the start of the last WQE that completed */
	uint16_t last; /* the start of the last WQE posted */
	uint16_t register_index;
	uint32_t number; /* the QP number, shifted to its place in the control segment */
};

#endif
