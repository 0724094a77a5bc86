/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sends on mapped rings. A WQE is a control segment, an Ethernet segment and data segments, of
 * 16 bytes each, and starts on a 64-byte block. With eMPW each data segment is a packet.
 */

#ifndef VERBS_DIRECT_TX_H
#define VERBS_DIRECT_TX_H

#include "direct_cq.h"

#define VERBS_OPCODE_EMPW 0x29
#define VERBS_INNER_L3_CSUM (1 << 4)
#define VERBS_INNER_L4_CSUM (1 << 5)

#define VERBS_UNIT 16
#define VERBS_UNITS_PER_BLOCK (MLX5_SEND_WQE_BB / VERBS_UNIT)
#define VERBS_UNITS(bytes) (((bytes) + VERBS_UNIT - 1) / VERBS_UNIT)
#define VERBS_BLOCKS(units) (((units) + VERBS_UNITS_PER_BLOCK - 1) / VERBS_UNITS_PER_BLOCK)
#define VERBS_HEADER_UNITS 2
/* The limits that net_mlx5 keeps to, and that cards are therefore known to accept. */
#define VERBS_MAX_WQE_UNITS 60
#define VERBS_MAX_EMPW_PACKETS 32
static_assert(VERBS_MAX_EMPW_PACKETS <= VERBS_TX_SPARE_PLACES, "a run must fit the spare places");

/* Packets with these flags need a WQE of their own. */
#define VERBS_TX_ALONE_FLAGS (RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_VLAN)

/* Room for a WQE that would cross the ring's end; it is copied into place when complete. */
struct verbs_wqe_scratch {
	uint8_t bytes[VERBS_MAX_WQE_UNITS * VERBS_UNIT];
} __attribute__((aligned(MLX5_SEND_WQE_BB)));

/* Each process has its own mappings of a port's doorbell registers. */
extern uint64_t *verbs_registers[RTE_MAX_ETHPORTS][VERBS_MAX_REGISTERS];

int verbs_register_add(struct verbs_port *port, const struct mlx5dv_qp *qp, uint16_t *index);
uint64_t *verbs_register_map(const struct verbs_txq *txq) __rte_cold;
void verbs_registers_forget(struct verbs_port *port);

#define VERBS_MAPPED_REGISTER(txq)                                                                 \
	VERBS_READ(verbs_registers[(txq)->queue.port_id][(txq)->sq.register_index])
/* NULL only in a secondary process that cannot map it. */
#define VERBS_REGISTER(txq)                                                                        \
	(likely(VERBS_MAPPED_REGISTER(txq)) ? VERBS_MAPPED_REGISTER(txq) : verbs_register_map(txq))

/* The count of packets posted, once the WQE that starts at this block was. */
#define VERBS_SQ_END(sq, block) ((sq)->ends[(block) & ((sq)->size - 1)])

static inline uint8_t *
verbs_sq_block(const struct verbs_sq *sq, uint16_t index)
{
	return sq->blocks + (size_t)(index & (sq->size - 1)) * MLX5_SEND_WQE_BB;
}

/* The units that the next WQE may take. One block is kept for a NOP. */
static inline int
verbs_sq_room(const struct verbs_sq *sq)
{
	int blocks = sq->size - 1 - (uint16_t)(sq->head - sq->tail);

	return RTE_MIN(blocks * VERBS_UNITS_PER_BLOCK, VERBS_MAX_WQE_UNITS);
}

static inline uint8_t *
verbs_wqe_begin(const struct verbs_sq *sq, struct verbs_wqe_scratch *scratch)
{
	size_t to_end = sq->size - (sq->head & (sq->size - 1));

	return likely(to_end * MLX5_SEND_WQE_BB >= sizeof(*scratch)) ? verbs_sq_block(sq, sq->head)
								     : scratch->bytes;
}

void verbs_wqe_copy_in(const struct verbs_sq *sq, const uint8_t *wqe, size_t units);

/* Moves the packets listed in the spare places to the start of the list. */
void verbs_tx_wrap_list(struct verbs_txq *txq, size_t beyond);

/* Completes a WQE and counts its packets as posted. Listing them in mbufs[] is for the caller. */
static __rte_always_inline void
verbs_wqe_commit(struct verbs_txq *txq, uint8_t *wqe, const struct verbs_wqe_scratch *scratch,
		 uint8_t opcode, size_t units, uint16_t packets)
{
	struct verbs_sq *sq = &txq->sq;
	uint16_t head = sq->head;
	const rte_be32_t control[4] = {rte_cpu_to_be_32((uint32_t)head << 8 | opcode),
				       rte_cpu_to_be_32(sq->number | units)};

	memcpy(wqe, control, sizeof(control));
	if (scratch != NULL && unlikely(wqe == scratch->bytes))
		verbs_wqe_copy_in(sq, wqe, units);
	VERBS_SQ_END(sq, head) = txq->posted += packets;
	sq->last = head;
	sq->head = head + VERBS_BLOCKS(units);
}

/* The Ethernet segment, up to where an inline header would start. */
static inline struct mlx5_wqe_eth_seg *
verbs_wqe_ethernet(uint8_t *wqe, uint8_t checksums)
{
	struct mlx5_wqe_eth_seg *ethernet = memset(wqe + VERBS_UNIT, 0, VERBS_UNIT);

	ethernet->cs_flags = checksums;
	return ethernet;
}

/* The Ethernet segment's checksum bits, for flags that the queue honours. */
static inline uint8_t
verbs_tx_checksums(uint64_t flags)
{
	uint64_t l4_kind = flags & RTE_MBUF_F_TX_L4_MASK;
	bool l3 = (flags & RTE_MBUF_F_TX_IP_CKSUM) != 0;
	bool l4 = l4_kind == RTE_MBUF_F_TX_TCP_CKSUM || l4_kind == RTE_MBUF_F_TX_UDP_CKSUM ||
		  (flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
	uint8_t outer = (flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM) != 0 ? MLX5_ETH_WQE_L3_CSUM : 0;

	if ((flags & RTE_MBUF_F_TX_TUNNEL_MASK) != 0)
		return outer | (l3 ? VERBS_INNER_L3_CSUM : 0) | (l4 ? VERBS_INNER_L4_CSUM : 0);
	return outer | (l3 ? MLX5_ETH_WQE_L3_CSUM : 0) | (l4 ? MLX5_ETH_WQE_L4_CSUM : 0);
}

/* Hands the new WQEs to the device, and asks for a completion of the last if `signal`. */
static __rte_always_inline void
verbs_tx_ring(struct verbs_txq *txq, uint64_t *doorbell, bool signal)
{
	struct verbs_sq *sq = &txq->sq;
	uint8_t *last = verbs_sq_block(sq, sq->last);
	uint64_t first_bytes;

	if (signal) {
		last[offsetof(struct mlx5_wqe_ctrl_seg, fm_ce_se)] = MLX5_WQE_CTRL_CQ_UPDATE;
		txq->signalled = txq->held_from = txq->posted;
		sq->signalled = sq->head;
	}
	memcpy(&first_bytes, last, sizeof(first_bytes));
	verbs_record_store(sq->record, sq->head);
	verbs_register_store(doorbell, first_bytes);
}

verbs_tx_poster verbs_tx_post_any; /* a function, in direct_tx_any.c */
void verbs_tx_poll(struct verbs_txq *txq);
void verbs_tx_finish(struct verbs_queue *queue);

/* Whether a completion with this counter can be of a WQE that is posted. */
static inline bool
verbs_tx_counter_fits(const struct verbs_txq *txq, uint16_t counter)
{
	const struct verbs_sq *sq = &txq->sq;
	uint16_t end = VERBS_SQ_END(sq, counter);

	return (uint16_t)(counter - sq->tail) < (uint16_t)(sq->head - sq->tail) &&
	       (uint16_t)(end - txq->completed) <= (uint16_t)(txq->posted - txq->completed);
}

/* Consumes the completion if it is a success. */
static __rte_always_inline bool
verbs_tx_take_success(struct verbs_txq *txq, const struct verbs_cqe *cqe)
{
	uint16_t counter = rte_be_to_cpu_16(cqe->wqe_counter);

	if (unlikely(VERBS_CQE_OPCODE(cqe->op_own) != MLX5_CQE_REQ ||
		     !verbs_tx_counter_fits(txq, counter)))
		return false;
	txq->sq.tail = counter;
	txq->completed = VERBS_SQ_END(&txq->sq, counter);
	txq->cq.index++;
	return true;
}

uint16_t verbs_tx_burst_send(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t verbs_tx_burst_empw(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t verbs_tx_burst_empw_inline(void *queue, struct rte_mbuf **packets, uint16_t count);
uint16_t verbs_tx_burst_empw_avx2(void *queue, struct rte_mbuf **packets, uint16_t count);

#endif
