/* SPDX-License-Identifier: BSD-3-Clause */

/* The layout of a completion queue entry (CQE). */

#ifndef SIM_ENGINE_CQE_H
#define SIM_ENGINE_CQE_H

#include <infiniband/mlx5dv.h>

#include "common/util.h"

#define CQE_SIZE 64
#define CQE_SOLICITED (1 << 1) /* in op_own */

/* As include/linux/mlx5/device.h lays it out; big-endian. mlx5dv.h leaves the hash unnamed. */
struct cqe {
	uint8_t tunnel_flags;
	uint8_t reserved0[11];
	uint32_t hash;
	uint8_t hash_type;
	uint8_t reserved1[5];
	uint16_t source_lid;
	uint32_t source_qp; /* below the GRH flag, and the service level or kind of RoCE */
	uint8_t verdicts;
	uint8_t header_types;
	uint16_t vlan_tci;
	uint32_t user_index;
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
	uint8_t signature;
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

struct mini_cqe {
	uint32_t hash;
	uint32_t byte_count;
};

#endif
