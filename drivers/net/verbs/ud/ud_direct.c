/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * link=ud with rings=direct: the bursts, and the shape of their WQEs. A receive WQE is an mbuf and
 * the spill. A send WQE is a control segment and an address vector, which fill one block, and then
 * data segments. Completions, flushes and doorbells are as on an Ethernet link.
 */

#include "direct_rx.h"
#include "direct_tx_burst.h"
#include "ud_segment.h"

#define TX_BLOCKS 2 /* for a packet of up to four mbufs */
#define CQE_GRH_MASK 0x30000000

struct send_header {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_av vector;
};

static_assert(sizeof(struct send_header) == MLX5_SEND_WQE_BB, "the data starts on a block");

/* Takes datagrams until `end` is reached, none waits, or another kind of completion does. */
static __rte_always_inline struct rte_mbuf **
take(struct verbs_rxq *rxq, struct rte_mbuf **next, struct rte_mbuf **end)
{
	struct verbs_ud_segment *segment = rxq->segment;
	const uint32_t mask = rxq->wqes - 1;
	struct rte_mbuf **first = next;
	struct verbs_cq cq = rxq->cq;
	uint32_t consumed = rxq->consumed, bytes = 0;

	for (; next != end && consumed != rxq->posted; consumed++, cq.index++) {
		const struct mlx5_cqe64 *cqe = (const void *)verbs_cq_at(&cq, cq.index);
		uint8_t op_own = verbs_cqe_op_own((const struct verbs_cqe *)cqe);
		struct rte_mbuf *packet = rxq->mbufs[consumed & mask];
		struct verbs_ud_arrival arrival = {rte_be_to_cpu_32(cqe->byte_cnt),
						   cqe->imm_inval_pkey, rte_be_to_cpu_16(cqe->slid),
						   (cqe->flags_rqpn & RTE_BE32(CQE_GRH_MASK)) != 0};
		uint8_t owner = VERBS_CQ_OWNER(&cq, cq.index);

		if (unlikely(op_own != (MLX5_CQE_RESP_SEND_IMM << 4 | owner))) {
			if ((op_own & (VERBS_CQE_COMPRESSED | MLX5_CQE_OWNER_MASK)) != owner ||
			    !VERBS_CQE_IS_PACKET(op_own))
				break;
			if (VERBS_CQE_OPCODE(op_own) != MLX5_CQE_RESP_SEND_IMM)
				arrival.tag = 0;
		}
		if (unlikely(rte_be_to_cpu_16(cqe->wqe_counter) != (uint16_t)consumed))
			break;
		/* The next mbuf and its frame; a wrong guess at the distance does no harm. */
		rte_prefetch0(rxq->mbufs[(consumed + 1) & mask]);
		rte_prefetch0(RTE_PTR_ADD(rxq->mbufs[(consumed + 1) & mask], rxq->data_distance));
		if (likely(verbs_ud_admit(rxq, segment, packet, arrival))) {
			bytes += arrival.length - VERBS_UD_GRH;
			*next++ = packet;
		} else {
			rte_mempool_put(rxq->pool, packet);
		}
	}
	rxq->consumed = consumed;
	rxq->cq.index = cq.index;
	verbs_count_traffic(&rxq->queue, next - first, bytes);
	return next;
}

static uint16_t
rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rxq *rxq = queue;
	struct rte_mbuf **next = packets;
	const struct verbs_cqe *cqe;

	if (!VERBS_MAY_BURST(queue))
		return 0;
	if (rxq->share != NULL)
		return verbs_share_burst(rxq, packets, limit);
	while (next != packets + limit && (cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index)) != NULL) {
		uint32_t before = rxq->consumed;

		next = take(rxq, next, packets + limit);
		if (unlikely(rxq->consumed == before) && !verbs_rx_consume_failure(rxq, cqe))
			break;
	}
	if (rxq->exact_types)
		verbs_rx_review(rxq, packets, next - packets);
	if (verbs_gate(queue) == 0)
		verbs_rx_refill(queue);
	return next - packets;
}

/* libmlx5 leaves the Q_Key and the QP to the sender. */
static void
map_address(struct ibv_ah *ah, void *vector)
{
	struct mlx5dv_ah mapped = {0};

	/* For an address handle this only hands out a pointer, and cannot fail. */
	mlx5dv_init_obj(&(struct mlx5dv_obj){.ah = {ah, &mapped}}, MLX5DV_OBJ_AH);
	memcpy(vector, mapped.av, sizeof(*mapped.av));
	((struct mlx5_wqe_av *)vector)->key.qkey.qkey = RTE_BE32(VERBS_UD_QKEY);
}

/* Writes a WQE at the head, and advances that. */
static __rte_always_inline void
write_wqe(struct verbs_sq *sq, const struct verbs_ud_station *station, uint32_t qp, rte_be32_t tag,
	  const struct ibv_sge *buffers, uint32_t count, uint16_t posted)
{
	struct send_header *header = (struct send_header *)verbs_sq_block(sq, sq->head);
	const rte_be32_t control[4] = {
		rte_cpu_to_be_32((uint32_t)sq->head << 8 | MLX5_OPCODE_SEND_IMM),
		rte_cpu_to_be_32(sq->number | (VERBS_UNITS_PER_BLOCK + count)), 0, tag};

	memcpy(&header->control, control, sizeof(control));
	header->vector = station->vector;
	header->vector.dqp_dct = rte_cpu_to_be_32(qp | MLX5_EXTENDED_UD_AV);
	for (uint32_t i = 0; i < count; i++) {
		struct mlx5_wqe_data_seg *block =
			(void *)verbs_sq_block(sq, sq->head + 1 + i / VERBS_UNITS_PER_BLOCK);

		mlx5dv_set_data_seg(&block[i % VERBS_UNITS_PER_BLOCK], buffers[i].length,
				    buffers[i].lkey, buffers[i].addr);
	}
	VERBS_SQ_END(sq, sq->head) = posted;
	sq->head += 1 + VERBS_BLOCKS(count);
}

static int
post_alone(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct ibv_sge buffers[VERBS_UD_TX_SEGMENTS];
	int count = verbs_tx_gather(txq, packet, 0, buffers);
	uint32_t qp;
	const struct verbs_ud_station *station = verbs_ud_route_any(txq->segment, packet, &qp);

	if (count < 0 || VERBS_UNITS_PER_BLOCK + count > verbs_sq_room(&txq->sq))
		return count < 0 ? count : -EAGAIN;
	txq->sq.last = txq->sq.head;
	write_wqe(&txq->sq, station, qp, VERBS_UD_OWN_TAG(txq->segment), buffers, count,
		  ++txq->posted);
	verbs_count(&txq->queue, VERBS_FLOODED, qp == VERBS_UD_GROUP_QP);
	return 0;
}

/* Posts the leading packets that need nothing special. Returns how many. */
static __rte_always_inline uint16_t
post_run(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_ud_segment *segment = txq->segment;
	const rte_be32_t tag = VERBS_UD_OWN_TAG(segment);
	struct verbs_sq sq = txq->sq;
	struct verbs_ud_run run = {0};

	/* One block is kept for a NOP. */
	limit = RTE_MIN(limit, RTE_MAX(sq.size - 1 - (uint16_t)(sq.head - sq.tail), 0) /
				       (unsigned int)TX_BLOCKS);
	while (run.count < limit) {
		struct ibv_sge buffer;
		uint32_t qp;
		const struct verbs_ud_station *station =
			verbs_ud_add_to_run(txq, segment, &run, packets[run.count], &buffer, &qp);

		if (unlikely(station == NULL))
			break;
		write_wqe(&sq, station, qp, tag, &buffer, 1, txq->posted + ++run.count);
	}
	if (unlikely(run.count == 0))
		return 0;
	txq->sq.head = sq.head;
	txq->sq.last = sq.head - TX_BLOCKS;
	txq->posted += run.count;
	return verbs_ud_end_run(txq, packets, &run);
}

static uint16_t
tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct verbs_txq *txq = queue;
	uint16_t taken = 0;

	if (VERBS_TX_IS_STUCK(txq) && !verbs_queue_attend(queue))
		return 0;
	uint64_t *doorbell = VERBS_REGISTER(txq);
	const uint16_t announced = txq->posted;

	if (unlikely(doorbell == NULL || !verbs_ud_begin(txq)))
		return 0;
	verbs_keys_refresh(&txq->keys);
	count = RTE_MIN(count, verbs_txq_room(txq));
	for (uint16_t posted = 1; taken != count && posted != 0; taken += posted)
		posted = post_run(txq, &packets[taken], count - taken)
				 ?: verbs_tx_post_or_drop(txq, packets[taken], post_alone);
	if (likely(txq->posted != announced))
		verbs_tx_announce(txq, doorbell);
	VERBS_UD_END(txq);
	return taken;
}

/* The CQ has an entry for each block, as on an Ethernet link. */
static int
tx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	return verbs_cq_create(port, slot, shape->wqes * TX_BLOCKS, false);
}

static int
settle(struct verbs_port *port)
{
	port->shared->caps.max_tx_ring = port->shared->caps.max_ring / TX_BLOCKS;
	return 0;
}

struct verbs_rings verbs_ud_direct_rings;

RTE_INIT(verbs_derive_ud_direct_rings)
{
	verbs_ud_direct_rings = verbs_direct_rings;
	verbs_ud_direct_rings.settle = settle;
	verbs_ud_direct_rings.rx_burst = rx_burst;
	verbs_ud_direct_rings.tx_burst = tx_burst;
	verbs_ud_direct_rings.map_address = map_address;
	verbs_ud_direct_rings.ops[VERBS_TX].create_cq = tx_create_cq;
}
