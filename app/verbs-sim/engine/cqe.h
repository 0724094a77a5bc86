/* SPDX-License-Identifier: BSD-3-Clause */

/* The layout of a completion queue entry (CQE). */

#ifndef SIM_ENGINE_CQE_H
#define SIM_ENGINE_CQE_H

#include <infiniband/mlx5dv.h>

#include "common/util.h"

#define CQE_SIZE 64
#define CQE_SOLICITED (1 << 1)	   /* in op_own */
#define CQE_VLAN_STRIPPED (1 << 0) /* in header_types */
#define CQE_LRO_PUSH (1 << 6)	   /* in lro_flags */
#define CQE_LRO_SEGMENTS_SHIFT 24  /* in user_index */
/* In the byte count of a striding RQ (DPDK's mlx5_prm.h). */
#define CQE_STRIDES_SHIFT 16
#define CQE_STRIDES_MAX 0x3fffU
#define CQE_FILLER (1U << 31)

/* As include/linux/mlx5/device.h lays it out; big-endian. mlx5dv.h leaves the hash unnamed. */
struct cqe {
	uint8_t tunnel_flags;
	uint8_t reserved0;
	uint16_t wqe_id; /* of a striding RQ, whose wqe_counter is the stride */
	uint8_t lro_flags;
	uint8_t lro_min_ttl;
	uint16_t lro_window;
	uint32_t lro_ack;
	uint32_t hash;
	uint8_t hash_type;
	uint8_t reserved1[3];
	uint16_t checksum;
	uint16_t source_lid;
	uint32_t source_qp; /* below the GRH flag, and the service level or kind of RoCE */
	uint8_t verdicts;
	uint8_t header_types;
	uint16_t vlan_tci;
	uint32_t user_index; /* below the number of segments that LRO merged */
	uint32_t immediate;
	uint8_t reserved2[4];
	uint32_t byte_count;
	union {
		uint64_t timestamp;
		struct {
			uint8_t reserved3[6];
			uint8_t vendor_syndrome;
			uint8_t syndrome;
		};
	};
	uint32_t tag_or_queue; /* the flow tag, or a WQE's opcode and queue number */
	uint16_t wqe_counter;
	uint8_t lap; /* in the enhanced layout: validity_iteration_count */
	uint8_t op_own;
};

/* Linux (en/health.h) and net_mlx5 (mlx5_rx.c) reset a raw receive ring for these alone. */
static inline bool
syndrome_fails_raw_rq(uint8_t syndrome)
{
	return syndrome == MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR ||
	       syndrome == MLX5_CQE_SYNDROME_LOCAL_PROT_ERR ||
	       syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR;
}

static inline bool
cqe_is_error(const struct cqe *cqe)
{
	return cqe->op_own >> 4 == MLX5_CQE_REQ_ERR || cqe->op_own >> 4 == MLX5_CQE_RESP_ERR;
}

/* What a mini-CQE has beside the byte count. The last three have the stride's index too. */
enum mini_format {
	MINI_HASH,
	MINI_CHECKSUM,
	MINI_CHECKSUM_STRIDE,
	MINI_FLOW_TAG,
	MINI_L3_L4,
};

struct mini_cqe {
	union {
		uint32_t hash;
		struct {
			union {
				uint16_t checksum;
				uint16_t tag_low; /* the top byte of the byte count has the rest */
				uint8_t header_types;
			};
			uint16_t stride;
		};
	};
	uint32_t byte_count;
};

#endif
