/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads a mapped completion queue. doc/hardware.md gives the source of each layout. */

#ifndef VERBS_DIRECT_CQ_H
#define VERBS_DIRECT_CQ_H

#include "verbs_control.h"

/* An Ethernet completion. mlx5dv.h leaves the first three fields reserved. */
struct verbs_cqe {
	uint8_t tunnel;
	uint8_t unused0[11];
	rte_be32_t hash;
	uint8_t unused1[12];
	rte_be16_t headers, vlan_tci;
	uint8_t unused2[12];
	rte_be32_t length; /* in a session's title, the number of packets */
	rte_be64_t timestamp;
	rte_be32_t flow_tag; /* the low 24 bits */
	rte_be16_t wqe_counter;
	uint8_t signature, op_own;
};

static_assert(sizeof(struct verbs_cqe) == sizeof(struct mlx5_cqe64), "CQE size");
static_assert(offsetof(struct verbs_cqe, headers) == offsetof(struct mlx5_cqe64, hds_ip_ext), "");
static_assert(offsetof(struct verbs_cqe, length) == offsetof(struct mlx5_cqe64, byte_cnt), "");
static_assert(offsetof(struct verbs_cqe, op_own) == offsetof(struct mlx5_cqe64, op_own), "");

/* In `tunnel`. When tunnelled, `headers` describes the inner packet. */
#define VERBS_CQE_TUNNELLED 0x1
#define VERBS_CQE_OUTER_IPV6 0x2

/* In `headers`. */
#define VERBS_CQE_VLAN_STRIPPED 0x0001
#define VERBS_CQE_L3(headers) (((headers) >> 2) & 0x3)
#define VERBS_CQE_L4(headers) (((headers) >> 4) & 0x7)
#define VERBS_CQE_FRAGMENT 0x0080
#define VERBS_CQE_L3_OK (MLX5_CQE_L3_OK << 8)
#define VERBS_CQE_L4_OK (MLX5_CQE_L4_OK << 8)
#define VERBS_CQE_HEADER_BITS 0x06fd /* all of the above */

/* In `op_own`. */
#define VERBS_CQE_OPCODE(op_own) ((op_own) >> 4)
#define VERBS_CQE_IS_PACKET(op_own)                                                                \
	(VERBS_CQE_OPCODE(op_own) >= MLX5_CQE_RESP_SEND &&                                         \
	 VERBS_CQE_OPCODE(op_own) <= MLX5_CQE_RESP_SEND_INV)
#define VERBS_CQE_COMPRESSED 0x0c
#define VERBS_CQE_EMPTY (MLX5_CQE_INVALID << 4)

#define VERBS_CQ_INDEX_MASK 0xffffff
/* The owner bit that the device writes on this lap of the ring. */
#define VERBS_CQ_OWNER(cq, index) (((index) & (cq)->size) != 0)

static inline struct verbs_cqe *
verbs_cq_at(const struct verbs_cq *cq, uint32_t index)
{
	return (struct verbs_cqe *)(cq->entries + (size_t)(index & (cq->size - 1)) * cq->stride);
}

/* The device writes this byte last, so no other may be read before it. */
static inline uint8_t
verbs_cqe_op_own(const struct verbs_cqe *cqe)
{
	uint8_t op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	rte_io_rmb();
	return op_own;
}

/* The completion at this index, or NULL if the device has not written it yet. */
static inline struct verbs_cqe *
verbs_cq_peek(const struct verbs_cq *cq, uint32_t index)
{
	struct verbs_cqe *cqe = verbs_cq_at(cq, index);
	uint8_t op_own = verbs_cqe_op_own(cqe);

	if ((op_own & MLX5_CQE_OWNER_MASK) != VERBS_CQ_OWNER(cq, index))
		return NULL;
	return VERBS_CQE_OPCODE(op_own) != MLX5_CQE_INVALID ? cqe : NULL;
}

/* Tells the device that everything written before, and read before, is done with. */
static inline void
verbs_record_store(rte_be32_t *record, uint32_t value)
{
	rte_io_wmb();
	__atomic_store_n(record, rte_cpu_to_be_32(value), __ATOMIC_RELEASE);
}

/* Gives the consumed slots back to the device. */
static inline void
verbs_cq_release(const struct verbs_cq *cq)
{
	verbs_record_store(cq->record, cq->index & VERBS_CQ_INDEX_MASK);
}

/*
 * Rings a doorbell, whose record has been written. The register is write-combining: the first
 * fence keeps the record ahead of it, and the second pushes the store out now. One 8-byte store
 * needs no lock, though queues share the register.
 */
static inline void
verbs_register_store(uint64_t *doorbell, uint64_t value)
{
	rte_wmb();
	__atomic_store_n(doorbell, value, __ATOMIC_RELAXED);
	rte_wmb();
}

int verbs_cq_create(struct verbs_port *port, struct verbs_slot *slot, uint32_t size, bool compress);

/* Refuses a CQ from which anything was consumed: libmlx5 does not say where it stands. */
int verbs_cq_map(const struct verbs_port *port, struct ibv_cq *object, struct verbs_cq *cq);

/* Names a completion that is not the success its queue expects. */
enum verbs_counter verbs_cqe_classify(const struct verbs_cqe *cqe);

#define VERBS_CQE_ERROR(cqe) ((const struct mlx5_err_cqe *)(cqe))

/* direct_open.c */
int verbs_direct_open(struct verbs_port *port);
int verbs_direct_settle(struct verbs_port *port);

#endif
