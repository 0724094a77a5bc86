/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads a mapped completion queue. */

#ifndef VERBS_DATAPATH_MLX5_CQ_H
#define VERBS_DATAPATH_MLX5_CQ_H

#include "datapath/mlx5/doorbell.h"
#include "datapath/mlx5/prm.h"
#include "queue/obj.h"
#include "queue/report.h"

struct verbs_cq {
	uint8_t *entries; /* the 64 bytes that count: in a 128-byte CQE, the second half */
	uint32_t index;	  /* completions consumed */
	uint32_t size;
	uint32_t stride;
	uint32_t number;
	rte_be32_t *dbrec;
	uint8_t log_size;
	bool enhanced; /* see rx_cq.h */
};

/* Checks a new CQ's geometry, and starts reading it. */
int verbs_cq_init(struct verbs_cq *cq, const struct verbs_ring_map *map, const char *port_name);

/* Describes a completion that is not the success its queue expects. */
struct verbs_failure verbs_cqe_failure(const struct verbs_cqe *cqe);

/* The owner bit that the device writes on this lap of the ring. */
static inline uint8_t
verbs_cq_owner(const struct verbs_cq *cq, uint32_t index)
{
	return (index & cq->size) != 0;
}

/* What it writes instead in the enhanced layout. */
static inline uint8_t
verbs_cq_lap(const struct verbs_cq *cq, uint32_t index)
{
	return index >> cq->log_size;
}

static inline struct verbs_cqe *
verbs_cq_at(const struct verbs_cq *cq, uint32_t index)
{
	return (struct verbs_cqe *)(cq->entries + (size_t)(index & (cq->size - 1)) * cq->stride);
}

/* TSan sees an acquiring load, but no barrier. On Arm such a load would be a second barrier. */
#if defined(RTE_ARCH_ARM64) && !defined(__SANITIZE_THREAD__)
#define VERBS_OP_OWN_ORDER rte_memory_order_relaxed
#else
#define VERBS_OP_OWN_ORDER rte_memory_order_acquire
#endif

/* The device writes this byte last, so rte_io_rmb() must come before any other is read. */
static inline uint8_t
verbs_cqe_op_own_unfenced(const struct verbs_cqe *cqe)
{
	return rte_atomic_load_explicit((const RTE_ATOMIC(uint8_t) *)&cqe->op_own,
					VERBS_OP_OWN_ORDER);
}

/* In the same way, that byte above the count of laps. */
static inline uint16_t
verbs_cqe_ending_unfenced(const struct verbs_cqe *cqe)
{
	return le16toh(rte_atomic_load_explicit((const RTE_ATOMIC(uint16_t) *)&cqe->lap,
						VERBS_OP_OWN_ORDER));
}

/* The first of the two, with that barrier. */
static inline uint8_t
verbs_cqe_op_own(const struct verbs_cqe *cqe)
{
	const uint8_t op_own = verbs_cqe_op_own_unfenced(cqe);

	rte_io_rmb();
	return op_own;
}

/* The completion at this index, or NULL if the device has not written it yet. */
static inline struct verbs_cqe *
verbs_cq_peek(const struct verbs_cq *cq, uint32_t index)
{
	struct verbs_cqe *cqe = verbs_cq_at(cq, index);
	const uint8_t op_own = verbs_cqe_op_own_unfenced(cqe);

	if ((op_own & MLX5_CQE_OWNER_MASK) != verbs_cq_owner(cq, index))
		return NULL;
	if (verbs_cqe_opcode(op_own) == MLX5_CQE_INVALID)
		return NULL;
	rte_io_rmb();
	return cqe;
}

/* The next completion to consume, or NULL. */
static inline struct verbs_cqe *
verbs_cq_next(const struct verbs_cq *cq)
{
	return verbs_cq_peek(cq, cq->index);
}

/* Gives the consumed entries back to the device. */
static inline void
verbs_cq_release(const struct verbs_cq *cq)
{
	verbs_dbrec_store(cq->dbrec, cq->index & VERBS_CQ_INDEX_MASK);
}

#endif
