/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The hardware's layouts, where mlx5dv.h lacks them. The name is that of the card's programmer's
 * reference manual. doc/hardware.md gives the source of each.
 */

#ifndef VERBS_DATAPATH_MLX5_PRM_H
#define VERBS_DATAPATH_MLX5_PRM_H

#include <assert.h>
#include <stddef.h>

#include <infiniband/mlx5dv.h>
#include <rte_byteorder.h>

/* An Ethernet completion. mlx5dv.h leaves most of its first half reserved. */
struct verbs_cqe {
	uint8_t tunnel;
	uint8_t unused0[3];
	uint8_t lro_flags;
	uint8_t lro_least_ttl;
	rte_be16_t lro_window;
	rte_be32_t lro_ack;
	rte_be32_t hash;
	uint8_t unused1[4];
	rte_be16_t checksum;
	uint8_t unused2[6];
	rte_be16_t headers;
	rte_be16_t vlan_tci;
	union {
		uint8_t lro_segments;
		rte_be32_t user_index; /* the low 24 bits */
	};
	uint8_t unused3[8];
	rte_be32_t length; /* in a basic session's title, the number of packets */
	rte_be64_t timestamp;
	rte_be32_t flow_tag;	/* the low 24 bits */
	rte_be16_t wqe_counter; /* on a multi-packet queue, the frame's first stride */
	uint8_t lap;		/* in the enhanced layout */
	uint8_t op_own;
};

static_assert(sizeof(struct verbs_cqe) == sizeof(struct mlx5_cqe64), "CQE size");
static_assert(offsetof(struct verbs_cqe, headers) == offsetof(struct mlx5_cqe64, hds_ip_ext), "");
static_assert(offsetof(struct verbs_cqe, length) == offsetof(struct mlx5_cqe64, byte_cnt), "");
static_assert(offsetof(struct verbs_cqe, flow_tag) == offsetof(struct mlx5_cqe64, sop_drop_qpn),
	      "");
static_assert(offsetof(struct verbs_cqe, op_own) == offsetof(struct mlx5_cqe64, op_own), "");

/* In `tunnel`. When tunnelled, `headers` describes the inner packet. */
#define VERBS_CQE_TUNNELLED 0x1
#define VERBS_CQE_OUTER_IPV6 0x2

#define VERBS_CQE_LRO_PUSH 0x40 /* in `lro_flags` */
#define VERBS_CQE_USER_INDEX_MASK 0xffffff

/*
 * In `length`, on a multi-packet queue. A *filler* has no frame, and uses up a WQE's last strides.
 */
#define VERBS_CQE_STRIDES_SHIFT 16
#define VERBS_CQE_STRIDES_MASK 0x3fff0000U
#define VERBS_CQE_FILLER 0x80000000U

/* In `headers`. */
#define VERBS_CQE_VLAN_STRIPPED 0x0001
#define VERBS_CQE_L3_SHIFT 2
#define VERBS_CQE_L3_MASK 0x000c
#define VERBS_CQE_L4_SHIFT 4
#define VERBS_CQE_L4_MASK 0x0070
#define VERBS_CQE_FRAGMENT 0x0080
#define VERBS_CQE_L3_OK (MLX5_CQE_L3_OK << 8)
#define VERBS_CQE_L4_OK (MLX5_CQE_L4_OK << 8)
#define VERBS_CQE_HEADER_BITS                                                                      \
	(VERBS_CQE_VLAN_STRIPPED | VERBS_CQE_L3_MASK | VERBS_CQE_L4_MASK | VERBS_CQE_FRAGMENT |    \
	 VERBS_CQE_L3_OK | VERBS_CQE_L4_OK)

/* In `op_own`, beside the owner bit. */
#define VERBS_CQE_OPCODE_SHIFT 4
#define VERBS_CQE_COMPRESSED 0x0c
#define VERBS_CQE_EMPTY (MLX5_CQE_INVALID << VERBS_CQE_OPCODE_SHIFT)

/* What a compressed session keeps of a packet, in the hash format. */
struct verbs_mini_cqe {
	rte_be32_t hash;
	rte_be32_t length;
};

/*
 * The flow-tag format has a tag's low 16 bits in place of the hash, and the rest above the length.
 */
static inline uint32_t
verbs_mini_flow_tag(const struct verbs_mini_cqe *mini)
{
	return be32toh(mini->length) >> 24 << 16 | be32toh(mini->hash) >> 16;
}

/* The L3/L4 format begins with the low byte of a CQE's `headers`. */
static inline uint8_t
verbs_mini_headers(const struct verbs_mini_cqe *mini)
{
	return be32toh(mini->hash) >> 24;
}

/* An array of mini CQEs fills one CQE. */
#define VERBS_MINIS (sizeof(struct verbs_cqe) / sizeof(struct verbs_mini_cqe))

#define VERBS_CQ_INDEX_MASK 0xffffff
/* A CQ has two doorbell records: its consumer index, and then this one. */
#define VERBS_CQ_ARM_DBREC 1
#define VERBS_CQ_ARM_SEQUENCE_SHIFT 28
#define VERBS_CQ_ARM_SEQUENCE_MASK 0x3

/*
 * A send WQE is counted in data segments (DS) of 16 bytes, and starts on a basic block (WQEBB) of
 * 64. It has a control segment, an Ethernet segment, and then segments that point at the data.
 */
#define VERBS_DS_SIZE 16
#define VERBS_WQEBB_SIZE MLX5_SEND_WQE_BB
#define VERBS_DS_PER_WQEBB (VERBS_WQEBB_SIZE / VERBS_DS_SIZE)
#define VERBS_WQE_HEADER_DS 2

/* In the control segment, the WQE's index and the queue's number each lie above one byte. */
#define VERBS_CTRL_INDEX_SHIFT 8
#define VERBS_CTRL_NUMBER_SHIFT 8

/* An enhanced multi-packet WQE (eMPW), in which each data segment is a packet. */
#define VERBS_OPCODE_EMPW 0x29

/*
 * A WQE that holds up its queue until a given time. The modifier is the control segment's top byte.
 */
#define VERBS_OPCODE_WAIT 0x0f
#define VERBS_WAIT_ON_TIME 2
/* The card goes on once the time lies behind its clock, on a circle of the mask's size. */
#define VERBS_WAIT_CYCLIC_SMALLER 5

struct verbs_wait_wqe {
	struct mlx5_wqe_ctrl_seg control;
	rte_be32_t condition;
	rte_be32_t unused[3];
	rte_be64_t time;
	rte_be64_t mask;
};

/* In the Ethernet segment's checksum flags. */
#define VERBS_WQE_INNER_L3_CSUM (1 << 4)
#define VERBS_WQE_INNER_L4_CSUM (1 << 5)

/*
 * The start of the Ethernet segment, with what mlx5dv.h leaves reserved: the offsets for the card's
 * *software parser* (SWP), in 16-bit words from the start of the frame.
 */
struct verbs_wqe_swp {
	uint8_t outer_l4;
	uint8_t outer_l3;
	uint8_t inner_l4;
	uint8_t inner_l3;
	uint8_t checksums;
	uint8_t flags;
};

static_assert(offsetof(struct verbs_wqe_swp, checksums) ==
		      offsetof(struct mlx5_wqe_eth_seg, cs_flags),
	      "");

#define VERBS_SWP_INNER_IPV6 (1 << 0)
#define VERBS_SWP_INNER_UDP (1 << 1)
#define VERBS_SWP_OUTER_IPV6 (1 << 4)
#define VERBS_SWP_OUTER_UDP (1 << 5)

/* The limits that net_mlx5 keeps to, and that cards are therefore known to accept. */
#define VERBS_MAX_WQE_DS 60
#define VERBS_MAX_EMPW_PACKETS 32

static inline uint8_t
verbs_cqe_opcode(uint8_t op_own)
{
	return op_own >> VERBS_CQE_OPCODE_SHIFT;
}

/* Whether the completion is of a received packet, or of a session of them. */
static inline bool
verbs_cqe_is_packet(uint8_t op_own)
{
	return verbs_cqe_opcode(op_own) >= MLX5_CQE_RESP_SEND &&
	       verbs_cqe_opcode(op_own) <= MLX5_CQE_RESP_SEND_INV;
}

/* Whether the completion opens a compressed session. */
static inline bool
verbs_cqe_is_compressed(const struct verbs_cqe *cqe)
{
	return (cqe->op_own & VERBS_CQE_COMPRESSED) == VERBS_CQE_COMPRESSED;
}

static inline size_t
verbs_ds_for(size_t bytes)
{
	return (bytes + VERBS_DS_SIZE - 1) / VERBS_DS_SIZE;
}

static inline size_t
verbs_wqebbs_for(size_t ds)
{
	return (ds + VERBS_DS_PER_WQEBB - 1) / VERBS_DS_PER_WQEBB;
}

#endif
