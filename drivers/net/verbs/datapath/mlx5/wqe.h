/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes send WQEs, and hands them to the device. */

#ifndef VERBS_DATAPATH_MLX5_WQE_H
#define VERBS_DATAPATH_MLX5_WQE_H

#include "datapath/mlx5/txq.h"
#include "device/uar.h"

/* Room for a WQE that would cross the ring's end; it is copied into place when complete. */
struct verbs_wqe_scratch {
	uint8_t bytes[VERBS_MAX_WQE_DS * VERBS_DS_SIZE];
} __rte_aligned(VERBS_WQEBB_SIZE);

static inline uint8_t *
verbs_sq_wqebb(const struct verbs_sq *sq, uint16_t index)
{
	return sq->wqebbs + (size_t)(index & (sq->size - 1)) * VERBS_WQEBB_SIZE;
}

/* Where the count of packets is noted for the WQE that starts at this index. */
static inline uint16_t *
verbs_sq_end(const struct verbs_sq *sq, uint16_t index)
{
	return &sq->ends[index & (sq->size - 1)];
}

/* One WQEBB is kept for a NOP, so this is -1 while that is posted in a full queue. */
static inline int
verbs_sq_free_wqebbs(const struct verbs_sq *sq)
{
	return sq->size - 1 - (uint16_t)(sq->head - sq->tail);
}

/* The data segments that the next WQE may take. */
static inline int
verbs_sq_room(const struct verbs_sq *sq)
{
	return RTE_MIN(verbs_sq_free_wqebbs(sq) * VERBS_DS_PER_WQEBB, VERBS_MAX_WQE_DS);
}

static inline size_t
verbs_sq_bytes_to_end(const struct verbs_sq *sq)
{
	return (size_t)(sq->size - (sq->head & (sq->size - 1))) * VERBS_WQEBB_SIZE;
}

/* Where to build the next WQE. */
static inline uint8_t *
verbs_wqe_begin(const struct verbs_sq *sq, struct verbs_wqe_scratch *scratch)
{
	if (unlikely(verbs_sq_bytes_to_end(sq) < sizeof(*scratch)))
		return scratch->bytes;
	return verbs_sq_wqebb(sq, sq->head);
}

/* Copies a WQE from the scratch to the head of the ring. */
void verbs_wqe_copy_in(const struct verbs_sq *sq, const uint8_t *wqe, size_t ds);

/* Writes the control segment of the WQE at the head, which asks for no completion. */
static __rte_always_inline void
verbs_wqe_control(const struct verbs_sq *sq, void *wqe, uint8_t opcode, size_t ds,
		  rte_be32_t immediate)
{
	const struct mlx5_wqe_ctrl_seg control = {
		.opmod_idx_opcode =
			rte_cpu_to_be_32((uint32_t)sq->head << VERBS_CTRL_INDEX_SHIFT | opcode),
		.qpn_ds = rte_cpu_to_be_32(sq->number | ds),
		.imm = immediate,
	};

	memcpy(wqe, &control, sizeof(control));
}

/* The Ethernet segment, up to where an inline header would start. */
static inline struct mlx5_wqe_eth_seg *
verbs_wqe_ethernet(uint8_t *wqe, uint8_t checksums)
{
	struct mlx5_wqe_eth_seg *ethernet = (struct mlx5_wqe_eth_seg *)(wqe + VERBS_DS_SIZE);

	memset(ethernet, 0, VERBS_DS_SIZE);
	ethernet->cs_flags = checksums;
	return ethernet;
}

/* The Ethernet segment's checksum bits, for flags that the queue honours. */
static inline uint8_t
verbs_wqe_checksums(uint64_t flags)
{
	const uint64_t l4 = flags & RTE_MBUF_F_TX_L4_MASK;
	const bool tunnelled = (flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0;
	uint8_t checksums = 0;

	if ((flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0)
		checksums |= MLX5_ETH_WQE_L3_CSUM;
	if ((flags & RTE_MBUF_F_TX_IP_CKSUM) != 0)
		checksums |= tunnelled ? VERBS_WQE_INNER_L3_CSUM : MLX5_ETH_WQE_L3_CSUM;
	if (l4 == RTE_MBUF_F_TX_TCP_CKSUM || l4 == RTE_MBUF_F_TX_UDP_CKSUM ||
	    (flags & RTE_MBUF_F_TX_TCP_SEG) != 0)
		checksums |= tunnelled ? VERBS_WQE_INNER_L4_CSUM : MLX5_ETH_WQE_L4_CSUM;
	return checksums;
}

/*
 * Completes a WQE and counts its packets as posted. Listing them in mbufs[] is for the caller.
 * `scratch` is NULL if the WQE cannot be there.
 */
static __rte_always_inline void
verbs_wqe_commit(struct verbs_mlx5_txq *txq, uint8_t *wqe, const struct verbs_wqe_scratch *scratch,
		 uint8_t opcode, size_t ds, uint16_t packets)
{
	struct verbs_sq *sq = &txq->sq;
	const uint16_t head = sq->head;

	verbs_wqe_control(sq, wqe, opcode, ds, 0);
	if (scratch != NULL && unlikely(wqe == scratch->bytes))
		verbs_wqe_copy_in(sq, wqe, ds);
	txq->base.posted += packets;
	*verbs_sq_end(sq, head) = txq->base.posted;
	sq->last = head;
	sq->head = head + verbs_wqebbs_for(ds);
}

/* NULL only in a secondary process that cannot map it. */
static inline uint64_t *
verbs_mlx5_tx_doorbell(const struct verbs_mlx5_txq *txq)
{
	return verbs_uar_get(txq->base.queue.port_id, txq->sq.uar_index);
}

/* Asks for a completion of the last WQE, which the device has yet to be handed. */
static __rte_always_inline void
verbs_mlx5_tx_signal_last(struct verbs_mlx5_txq *txq)
{
	uint8_t *last = verbs_sq_wqebb(&txq->sq, txq->sq.last);

	last[offsetof(struct mlx5_wqe_ctrl_seg, fm_ce_se)] = MLX5_WQE_CTRL_CQ_UPDATE;
	txq->base.signalled = txq->held_from = txq->base.posted;
	txq->sq.signalled = txq->sq.head;
}

/* Hands the new WQEs to the device, and asks for a completion of the last if `signal`. */
static __rte_always_inline void
verbs_mlx5_tx_ring(struct verbs_mlx5_txq *txq, uint64_t *doorbell, bool signal)
{
	struct verbs_sq *sq = &txq->sq;
	uint8_t *last = verbs_sq_wqebb(sq, sq->last);
	uint64_t first_bytes;

	if (signal)
		verbs_mlx5_tx_signal_last(txq);
	if (unlikely(txq->doorbell_kind != VERBS_DOORBELL_PLAIN)) {
		verbs_mlx5_tx_ring_tuned(txq, doorbell);
		return;
	}
	memcpy(&first_bytes, last, sizeof(first_bytes));
	verbs_dbrec_store(sq->dbrec, sq->head);
	verbs_uar_store(doorbell, first_bytes);
}

/* Fetches the ring's next WQEBBs for writing. The device read them last, so they are not ours. */
static __rte_always_inline void
verbs_sq_prefetch(const struct verbs_sq *sq, uint16_t wqebbs)
{
	const uint8_t *next = verbs_sq_wqebb(sq, sq->head);
	/* What lies beyond the ring may be a CQ, which the device has yet to write. */
	const uint8_t *end =
		next + RTE_MIN((size_t)wqebbs * VERBS_WQEBB_SIZE, verbs_sq_bytes_to_end(sq));

	for (; next != end; next += VERBS_WQEBB_SIZE)
		rte_prefetch0_write(next);
}

/* A completion is due when enough mbufs wait for one, or before the send queue could fill. */
static __rte_always_inline bool
verbs_mlx5_tx_signal_is_due(const struct verbs_mlx5_txq *txq)
{
	return (uint16_t)(txq->base.posted - txq->held_from) >= txq->base.signal_every ||
	       (uint16_t)(txq->sq.head - txq->sq.signalled) >= txq->sq.size / 2 - 1;
}

/* The verbs_tx_poster for any one packet: chains, TSO, a tag, inline headers, new memory. */
int verbs_mlx5_tx_post_single(struct verbs_txq *base, struct rte_mbuf *packet);

#endif
