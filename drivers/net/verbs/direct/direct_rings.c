/* SPDX-License-Identifier: BSD-3-Clause */

/* rings=direct: binds queues to the rings that mlx5dv maps, and picks the bursts. */

#include "direct_rx.h"
#include "direct_tx.h"

#define CQ_ARM_RECORD 1
#define CQ_ARM_SEQUENCE_SHIFT 28

struct tx_mode {
	const char *name;
	eth_tx_burst_t burst;
};

static struct tx_mode
tx_mode_of(const struct verbs_shared *shared)
{
	if (!shared->caps.empw)
		return (struct tx_mode){shared->caps.inline_header ? "Send, inline header" : "Send",
					verbs_tx_burst_send};
	if (shared->args.tx_inline != 0)
		return (struct tx_mode){"Enhanced MPW, inline", verbs_tx_burst_empw_inline};
#ifdef VERBS_HAVE_AVX2
	if (shared->caps.vector)
		return (struct tx_mode){"Enhanced MPW, AVX2", verbs_tx_burst_empw_avx2};
#endif
	return (struct tx_mode){"Enhanced MPW", verbs_tx_burst_empw};
}

/* Mini CQEs carry no timestamp. */
static bool
compresses(const struct verbs_port *port, uint64_t offloads)
{
	return port->shared->caps.compression && (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) == 0;
}

static const char *
mode(const struct verbs_port *port, const struct verbs_queue *queue)
{
	bool compressed = compresses(port, queue->record->offloads);

	if (port->rings != &verbs_direct_rings)
		return "Direct UD";
	if (queue->direction == VERBS_TX)
		return tx_mode_of(port->shared).name;
	if ((verbs_gate(queue) & VERBS_GATE_SCATTER) != 0)
		return compressed ? "Scalar Scattered, compressed CQEs" : "Scalar Scattered";
	if (port->shared->caps.vector)
		return compressed ? "Vector AVX2, compressed CQEs" : "Vector AVX2";
	return compressed ? "Scalar, compressed CQEs" : "Scalar";
}

static int
rx_attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot)
{
	struct verbs_rxq *rxq = VERBS_RXQ(queue);
	size_t stride = (size_t)(rxq->spill.length != 0 ? 2 : rxq->segments) * VERBS_UNIT;
	struct mlx5dv_rwq rq = {0};
	struct mlx5dv_qp qp = {0};
	struct mlx5dv_obj objects = {.rwq = {slot->wq, &rq}, .qp = {slot->qp, &qp}};
	int error = mlx5dv_init_obj(&objects, slot->wq != NULL ? MLX5DV_OBJ_RWQ : MLX5DV_OBJ_QP);

	if (error != 0)
		return VERBS_TRY(port, queue, "map a receive queue", error);
	if (slot->wq == NULL)
		rq = (struct mlx5dv_rwq){qp.rq.buf, &qp.dbrec[MLX5_RCV_DBR], qp.rq.wqe_cnt,
					 qp.rq.stride, 0};
	if (rq.wqe_cnt != rxq->wqes || rq.stride != stride)
		return VERBS_FAIL(port, queue, ENOTSUP,
				  "libmlx5 made %u receive WQEs of %u bytes, not what was asked; "
				  "unset MLX5_RWQ_SIGNATURE",
				  rq.wqe_cnt, rq.stride);
	rxq->rq = (struct verbs_rq){.segments = rq.buf, .record = rq.dbrec};
	for (uint32_t i = 0; rxq->spill.length != 0 && i < rxq->wqes; i++)
		mlx5dv_set_data_seg(&rxq->rq.segments[2 * i + 1], rxq->spill.length,
				    rxq->spill.lkey, rxq->spill.addr);
	return verbs_cq_map(port, slot->cq, &rxq->cq);
}

/* A send queue's CQ has an entry for each block, so that it holds a flush of every WQE. */
static int
create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	uint32_t inlined = RTE_MAX(port->shared->args.tx_inline, port->shared->caps.inline_header);
	uint32_t blocks = rte_align32pow2(inlined / MLX5_SEND_WQE_BB + 1);

	if (shape->direction == VERBS_RX)
		return verbs_cq_create(port, slot, shape->wqes, compresses(port, shape->offloads));
	shape->wqes *= RTE_MIN(blocks, (uint32_t)VERBS_SQ_MAX_BLOCKS_PER_PACKET);
	shape->wqes = RTE_MIN(shape->wqes, port->shared->caps.max_ring);
	return verbs_cq_create(port, slot, shape->wqes, false);
}

static int
tx_attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot)
{
	struct verbs_txq *txq = VERBS_TXQ(queue);
	struct mlx5dv_qp mapped = {.comp_mask = MLX5DV_QP_MASK_UAR_MMAP_OFFSET};
	int ret = mlx5dv_init_obj(&(struct mlx5dv_obj){.qp = {slot->qp, &mapped}}, MLX5DV_OBJ_QP);

	ret = VERBS_TRY(port, queue, "map a send queue", ret)
		      ?: verbs_cq_map(port, slot->cq, &txq->cq);
	if (ret != 0)
		return ret;
	if (mapped.sq.stride != MLX5_SEND_WQE_BB || mapped.sq.wqe_cnt > txq->cq.size ||
	    mapped.sq.wqe_cnt > (uint32_t)queue->size * VERBS_SQ_MAX_BLOCKS_PER_PACKET)
		return VERBS_FAIL(port, queue, ENOTSUP,
				  "libmlx5 made a send queue of %u blocks of %u bytes, not what "
				  "was asked; unset the MLX5_* variables",
				  mapped.sq.wqe_cnt, mapped.sq.stride);
	txq->sq = (struct verbs_sq){
		.blocks = mapped.sq.buf,
		.record = &mapped.dbrec[MLX5_SND_DBR],
		.ends = (uint16_t *)&txq->mbufs[queue->size + VERBS_TX_SPARE_PLACES],
		.size = mapped.sq.wqe_cnt,
		.number = slot->qp->qp_num << 8,
	};
	return verbs_register_add(port, &mapped, &txq->sq.register_index);
}

static void
tx_prime(struct verbs_queue *queue)
{
	struct verbs_sq *sq = &VERBS_TXQ(queue)->sq;

	sq->head = sq->tail = sq->last = sq->signalled = 0;
}

static verbs_queue_count_t
rx_queue_count(void *queue)
{
	return verbs_rx_waiting(queue, UINT32_MAX) * VERBS_RXQ(queue)->segments;
}

static int
rx_descriptor_status(void *queue, uint16_t offset)
{
	const struct verbs_rxq *rxq = queue;
	uint32_t wqe = offset / rxq->segments;

	if (offset >= rxq->queue.size)
		return -EINVAL;
	if (wqe >= rxq->posted - rxq->consumed)
		return RTE_ETH_RX_DESC_UNAVAIL;
	return verbs_rx_waiting(rxq, wqe + 1) > wqe ? RTE_ETH_RX_DESC_DONE : RTE_ETH_RX_DESC_AVAIL;
}

/* libmlx5 would arm with its own index, which stands still on a mapped CQ. */
static int
arm(struct verbs_queue *queue, const struct verbs_slot *slot)
{
	const struct verbs_cq *cq = &VERBS_RXQ(queue)->cq;
	uint32_t request = (slot->events & 3) << CQ_ARM_SEQUENCE_SHIFT | MLX5_CQ_DB_REQ_NOT |
			   (cq->index & VERBS_CQ_INDEX_MASK);
	struct mlx5dv_cq mapped = {0};
	int error = mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {slot->cq, &mapped}}, MLX5DV_OBJ_CQ);

	if (error != 0)
		return -error;
	verbs_cq_release(cq);
	verbs_record_store(&cq->record[CQ_ARM_RECORD], request);
	verbs_register_store(RTE_PTR_ADD(mapped.cq_uar, MLX5_CQ_DOORBELL),
			     rte_cpu_to_be_64((uint64_t)request << 32 | cq->number));
	return 0;
}

static void
install(struct verbs_port *port)
{
	verbs_rx_meanings_init();

#ifdef VERBS_HAVE_AVX2
	if (port->shared->caps.vector)
		port->dev->rx_pkt_burst = verbs_rx_burst_avx2;
#endif
	port->dev->tx_pkt_burst = port->rings->tx_burst ?: tx_mode_of(port->shared).burst;
	port->dev->rx_queue_count = rx_queue_count;
	port->dev->rx_descriptor_status = rx_descriptor_status;
}

const struct verbs_rings verbs_direct_rings = {
	.name = "direct",
	.rx_burst = verbs_rx_burst_scalar,
	.open = verbs_direct_open,
	.settle = verbs_direct_settle,
	.install = install,
	.close = verbs_registers_forget,
	.arm = arm,
	.poll_tx = verbs_tx_poll,
	.ops[VERBS_RX] = {.create_cq = create_cq,
			  .attach = rx_attach,
			  .prime = verbs_rx_refill,
			  .drain = verbs_rx_drain,
			  .reclaim = verbs_rxq_reclaim,
			  .mode = mode},
	.ops[VERBS_TX] = {.create_cq = create_cq,
			  .attach = tx_attach,
			  .prime = tx_prime,
			  .finish = verbs_tx_finish,
			  .drain = verbs_txq_drain,
			  .reclaim = verbs_txq_reclaim,
			  .mode = mode},
};
