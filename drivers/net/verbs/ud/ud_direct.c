/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * link=ud with rings=direct: the bursts, and the shape of their WQEs. A receive WQE is an mbuf and
 * the spill. A send WQE is a control segment and an address vector, which fill one block, and then
 * data segments. Completions, flushes and doorbells are as on an Ethernet link.
 */

#include "direct_open.h"
#include "direct_rx.h"
#include "direct_tx.h"
#include "ud_share.h"

#define RX_SEGMENTS 2
#define TX_BLOCKS 2 /* for a packet of up to four mbufs */
#define CQE_GRH_MASK 0x30000000

struct send_header {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_av vector;
};

static_assert(sizeof(struct send_header) == MLX5_SEND_WQE_BB, "the data starts on a block");

static void
refill(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;
	uint32_t before = rxq->posted;
	uint32_t wanted;

	while ((wanted = verbs_ud_refill_due(rxq)) != 0) {
		size_t first = rxq->posted & (rxq->wqes - 1);
		struct mlx5_wqe_data_seg *wqe = &rxq->rq.segments[first * RX_SEGMENTS];
		struct rte_mbuf **mbufs = &rxq->mbufs[first];
		size_t taken = verbs_rxq_allocate(rxq, mbufs, wanted);
		const uintptr_t distance = rxq->data_distance;
		struct ibv_sge buffer;
		size_t count = 0;

		/* Length and key are in place, from the attach. */
		for (; likely(distance != 0) && count < taken; count++, wqe += RX_SEGMENTS)
			wqe->addr =
				rte_cpu_to_be_64((uintptr_t)mbufs[count] + distance - VERBS_UD_GRH);
		for (; count < taken && verbs_ud_buffer(rxq, mbufs[count], &buffer);
		     count++, wqe += RX_SEGMENTS)
			mlx5dv_set_data_seg(wqe, buffer.length, buffer.lkey, buffer.addr);
		rxq->posted += count;
		if (unlikely(count < taken))
			rte_mempool_put_bulk(rxq->pool, (void **)&mbufs[count], taken - count);
		if (unlikely(count < wanted))
			break;
	}
	if (rxq->posted != before)
		verbs_rx_announce(rxq);
}

static void
rx_prime(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;
	struct mlx5_wqe_data_seg *wqe = rxq->rq.segments;

	for (uint32_t i = 0; i < rxq->wqes; i++, wqe += RX_SEGMENTS) {
		mlx5dv_set_data_seg(&wqe[0], rxq->room + VERBS_UD_GRH, rxq->lkey, 0);
		mlx5dv_set_data_seg(&wqe[1], VERBS_UD_SPILL, rxq->segment->spill_key,
				    (uintptr_t)rxq->segment->spill);
	}
	refill(queue);
}

static int
rx_attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot)
{
	return verbs_direct_attach_rx(port, (struct verbs_rxq *)queue, slot, RX_SEGMENTS);
}

static bool
is_datagram(uint8_t op_own)
{
	return VERBS_CQE_OPCODE(op_own) >= MLX5_CQE_RESP_SEND &&
	       VERBS_CQE_OPCODE(op_own) <= MLX5_CQE_RESP_SEND_INV;
}

/* Returns whether the queue can go on. */
static __rte_cold __rte_noinline bool
consume_failure(struct verbs_rxq *rxq, const struct verbs_cqe *cqe)
{
	const struct mlx5_err_cqe *error = (const struct mlx5_err_cqe *)cqe;

	rxq->cq.index++;
	return verbs_rxq_failure(
		rxq, is_datagram(cqe->op_own) ? VERBS_ERROR_INCONSISTENT : verbs_cqe_classify(cqe),
		error->vendor_err_synd, cqe, sizeof(*cqe));
}

/* Takes datagrams until `end` is reached, none waits, or another kind of completion does. */
static __rte_always_inline struct rte_mbuf **
take(struct verbs_rxq *rxq, struct rte_mbuf **next, struct rte_mbuf **end)
{
	struct verbs_ud_segment *segment = rxq->segment;
	const uint32_t mask = rxq->wqes - 1;
	struct rte_mbuf **first = next;
	struct verbs_cq cq = rxq->cq;
	uint32_t consumed = rxq->consumed;
	uint32_t bytes = 0;

	for (; next != end && consumed != rxq->posted; consumed++, cq.index++) {
		const struct mlx5_cqe64 *cqe = (const void *)verbs_cq_at(&cq, cq.index);
		uint8_t op_own = verbs_cqe_op_own((const struct verbs_cqe *)cqe);
		struct rte_mbuf *packet = rxq->mbufs[consumed & mask];
		struct verbs_ud_arrival arrival = {
			.length = rte_be_to_cpu_32(cqe->byte_cnt),
			.tag = cqe->imm_inval_pkey,
			.lid = rte_be_to_cpu_16(cqe->slid),
			.global = (cqe->flags_rqpn & RTE_BE32(CQE_GRH_MASK)) != 0,
		};

		if (unlikely(op_own !=
			     (MLX5_CQE_RESP_SEND_IMM << 4 | verbs_cq_owner(&cq, cq.index)))) {
			if (!verbs_cqe_is_ours(op_own, verbs_cq_owner(&cq, cq.index)) ||
			    !is_datagram(op_own) || (op_own & VERBS_CQE_COMPRESSED) != 0)
				break;
			if (VERBS_CQE_OPCODE(op_own) != MLX5_CQE_RESP_SEND_IMM)
				arrival.tag = 0;
		}
		if (unlikely(rte_be_to_cpu_16(cqe->wqe_counter) != (uint16_t)consumed))
			break;
		/* The next mbuf and its frame; a wrong guess at the distance does no harm. */
		rte_prefetch0(rxq->mbufs[(consumed + 1) & mask]);
		rte_prefetch0((void *)((uintptr_t)rxq->mbufs[(consumed + 1) & mask] +
				       rxq->data_distance));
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

	if (unlikely((verbs_gate(queue) & VERBS_GATE_CLOSED) != 0) && !verbs_queue_attend(queue))
		return 0;
	if (rxq->share != NULL)
		return verbs_share_burst(rxq, packets, limit);
	while (next != packets + limit && (cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index)) != NULL) {
		uint32_t before = rxq->consumed;

		next = take(rxq, next, packets + limit);
		if (unlikely(rxq->consumed == before) && !consume_failure(rxq, cqe))
			break;
	}
	if (rxq->exact_types)
		verbs_rx_review(rxq, packets, next - packets);
	if (verbs_gate(queue) == 0)
		refill(queue);
	return next - packets;
}

/* libmlx5 leaves the Q_Key and the QP to the sender. */
static void
map_address(struct ibv_ah *ah, void *vector)
{
	struct mlx5dv_ah mapped = {0};
	struct mlx5dv_obj objects = {.ah = {ah, &mapped}};

	/* For an address handle this only hands out a pointer, and cannot fail. */
	mlx5dv_init_obj(&objects, MLX5DV_OBJ_AH);
	memcpy(vector, mapped.av, sizeof(*mapped.av));
	((struct mlx5_wqe_av *)vector)->key.qkey.qkey = RTE_BE32(VERBS_UD_QKEY);
}

/* Writes the first block of a WQE with this many data segments. */
static __rte_always_inline void
write_header(const struct verbs_sq *sq, uint16_t head, const struct verbs_ud_station *station,
	     uint32_t qp, rte_be32_t tag, uint32_t segments)
{
	struct send_header *header = (struct send_header *)verbs_sq_block(sq, head);
	const rte_be32_t control[4] = {
		rte_cpu_to_be_32((uint32_t)head << 8 | MLX5_OPCODE_SEND_IMM),
		rte_cpu_to_be_32(sq->number | (VERBS_UNITS_PER_BLOCK + segments)), 0, tag};

	memcpy(&header->control, control, sizeof(control));
	header->vector = station->vector;
	header->vector.dqp_dct = rte_cpu_to_be_32(qp | MLX5_EXTENDED_UD_AV);
}

static __rte_always_inline void
write_segment(const struct verbs_sq *sq, uint16_t head, size_t index, const struct ibv_sge *buffer)
{
	uint8_t *block = verbs_sq_block(sq, head + 1 + index / VERBS_UNITS_PER_BLOCK);

	mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)block + index % VERBS_UNITS_PER_BLOCK,
			    buffer->length, buffer->lkey, buffer->addr);
}

static int
post_alone(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct verbs_sq *sq = &txq->sq;
	struct verbs_ud_parcel parcel;
	int ret = verbs_ud_pack(txq, packet, &parcel);
	int units = VERBS_UNITS_PER_BLOCK + parcel.buffer_count;

	if (ret != 0 || units > verbs_sq_room(sq))
		return ret != 0 ? ret : -EAGAIN;
	write_header(sq, sq->head, parcel.station, parcel.qp, verbs_ud_tag(txq->segment),
		     parcel.buffer_count);
	for (int i = 0; i < parcel.buffer_count; i++)
		write_segment(sq, sq->head, i, &parcel.buffers[i]);
	sq->ends[sq->head & (sq->size - 1)] = ++txq->posted;
	sq->last = sq->head;
	sq->head += (units + VERBS_UNITS_PER_BLOCK - 1) / VERBS_UNITS_PER_BLOCK;
	verbs_ud_posted(txq, packet, &parcel);
	return 0;
}

/* Posts the leading packets that need nothing special. Returns how many. */
static __rte_always_inline uint16_t
post_run(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_ud_segment *segment = txq->segment;
	const rte_be32_t tag = verbs_ud_tag(segment);
	struct verbs_sq sq = txq->sq;
	struct verbs_ud_run run = {0};

	/* One block is kept for a NOP. */
	limit = RTE_MIN(limit, RTE_MAX(sq.size - 1 - (uint16_t)(sq.head - sq.tail), 0) /
				       (unsigned int)TX_BLOCKS);
	for (; run.count < limit; sq.head += TX_BLOCKS) {
		struct ibv_sge buffer;
		uint32_t qp;
		const struct verbs_ud_station *station =
			verbs_ud_add_to_run(txq, segment, &run, packets[run.count], &buffer, &qp);

		if (unlikely(station == NULL))
			break;
		write_header(&sq, sq.head, station, qp, tag, 1);
		write_segment(&sq, sq.head, 0, &buffer);
		sq.ends[sq.head & (sq.size - 1)] = txq->posted + ++run.count;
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
	struct verbs_sq *sq = &txq->sq;
	uint64_t *doorbell;
	uint16_t taken = 0;
	uint16_t head;

	if (likely(verbs_gate(queue) == 0) &&
	    (txq->freed != txq->completed || verbs_cq_peek(&txq->cq, txq->cq.index) != NULL))
		verbs_tx_drain(queue);
	if (unlikely(!verbs_ud_begin(txq)))
		return 0;
	doorbell = verbs_tx_register(txq);
	count = likely(doorbell != NULL) ? RTE_MIN(count, verbs_txq_room(txq)) : 0;
	head = sq->head;
	while (taken != count) {
		uint16_t posted = post_run(txq, &packets[taken], count - taken);

		if (unlikely(posted == 0) &&
		    !verbs_tx_post_or_drop(txq, packets[taken], post_alone))
			break;
		taken += RTE_MAX(posted, 1);
	}
	if (likely(sq->head != head))
		verbs_tx_ring(txq, doorbell,
			      (uint16_t)(txq->posted - txq->signalled) >= txq->signal_every ||
				      (uint16_t)(sq->head - sq->signalled) >= sq->size / 2 - 1);
	verbs_ud_end(txq);
	return taken;
}

/* The CQ has an entry for each block, as on an Ethernet link. */
static int
tx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	return verbs_cq_create(port, slot, shape->wqes * TX_BLOCKS, false);
}

static const char *
mode(const struct verbs_port *port __rte_unused, const struct verbs_queue *queue __rte_unused)
{
	return "Direct UD";
}

static int
settle(struct verbs_port *port)
{
	port->shared->caps.max_tx_ring = port->shared->caps.max_ring / TX_BLOCKS;
	return verbs_args_refuse_tuning(port->name, &port->shared->args, "link=ud");
}

static void
install(struct verbs_port *port)
{
	verbs_direct_rings.install(port);
	port->dev->rx_pkt_burst = rx_burst;
	port->dev->tx_pkt_burst = tx_burst;
}

static struct verbs_ring_ops rx_ops;
static struct verbs_ring_ops tx_ops;
struct verbs_rings verbs_ud_direct_rings;

RTE_INIT(verbs_derive_ud_direct_rings)
{
	rx_ops = *verbs_direct_rings.ops[VERBS_RX];
	rx_ops.attach = rx_attach;
	rx_ops.prime = rx_prime;
	rx_ops.mode = mode;
	tx_ops = *verbs_direct_rings.ops[VERBS_TX];
	tx_ops.create_cq = tx_create_cq;
	tx_ops.mode = mode;
	verbs_ud_direct_rings = verbs_direct_rings;
	verbs_ud_direct_rings.settle = settle;
	verbs_ud_direct_rings.install = install;
	verbs_ud_direct_rings.map_address = map_address;
	verbs_ud_direct_rings.ops[VERBS_RX] = &rx_ops;
	verbs_ud_direct_rings.ops[VERBS_TX] = &tx_ops;
}
