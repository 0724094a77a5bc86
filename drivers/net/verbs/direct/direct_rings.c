/* SPDX-License-Identifier: BSD-3-Clause */

/* rings=direct: binds queues to the rings that mlx5dv maps, and picks the bursts. */

#include "direct_open.h"
#include "direct_rx.h"
#include "direct_tx.h"
#include "verbs_log.h"

#define CQ_ARM_RECORD 1
#define CQ_ARM_SEQUENCE_SHIFT 28

struct tx_mode {
	const char *name;
	eth_tx_burst_t burst;
};

static struct tx_mode
tx_mode_of(const struct verbs_port *port)
{
	const struct verbs_caps *caps = &port->shared->caps;

	if (!caps->empw)
		return (struct tx_mode){caps->inline_header != 0 ? "Send, inline header" : "Send",
					verbs_tx_burst_send};
	if (port->shared->args.tx_inline != 0)
		return (struct tx_mode){"Enhanced MPW, inline", verbs_tx_burst_empw_inline};
#ifdef VERBS_HAVE_AVX2
	if (caps->vector)
		return (struct tx_mode){"Enhanced MPW, AVX2", verbs_tx_burst_empw_avx2};
#endif
	return (struct tx_mode){"Enhanced MPW", verbs_tx_burst_empw};
}

static const char *
tx_mode_name(const struct verbs_port *port, const struct verbs_queue *queue __rte_unused)
{
	return tx_mode_of(port).name;
}

/* Mini CQEs carry no timestamp. */
static bool
compresses(const struct verbs_port *port, uint64_t offloads)
{
	return port->shared->caps.compression && (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) == 0;
}

static const char *
rx_mode_name(const struct verbs_port *port, const struct verbs_queue *queue)
{
	bool compressed = compresses(port, queue->record->offloads);

	if ((verbs_gate(queue) & VERBS_GATE_SCATTER) != 0)
		return compressed ? "Scalar Scattered, compressed CQEs" : "Scalar Scattered";
	if (port->shared->caps.vector)
		return compressed ? "Vector AVX2, compressed CQEs" : "Vector AVX2";
	return compressed ? "Scalar, compressed CQEs" : "Scalar";
}

static int
rx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	return verbs_cq_create(port, slot, shape->wqes, compresses(port, shape->offloads));
}

static int
map_receive_queue(const struct verbs_slot *slot, struct mlx5dv_rwq *rq)
{
	struct mlx5dv_qp qp = {0};
	struct mlx5dv_obj objects = {.rwq = {slot->wq, rq}, .qp = {slot->qp, &qp}};
	int error = mlx5dv_init_obj(&objects, slot->wq != NULL ? MLX5DV_OBJ_RWQ : MLX5DV_OBJ_QP);

	if (error == 0 && slot->wq == NULL)
		*rq = (struct mlx5dv_rwq){qp.rq.buf, &qp.dbrec[MLX5_RCV_DBR], qp.rq.wqe_cnt,
					  qp.rq.stride, 0};
	return error;
}

int
verbs_direct_attach_rx(struct verbs_port *port, struct verbs_rxq *rxq,
		       const struct verbs_slot *slot, size_t segments)
{
	struct mlx5dv_rwq mapped = {0};
	int error = map_receive_queue(slot, &mapped);

	if (error != 0)
		return verbs_refused(verbs_log_queue, port->name, "map a receive queue", error);
	if (mapped.wqe_cnt != rxq->wqes ||
	    mapped.stride != segments * sizeof(struct mlx5_wqe_data_seg))
		return VERBS_FAIL(
			queue, ENOTSUP,
			"%s: libmlx5 made %u receive WQEs of %u bytes, not what was asked; "
			"unset MLX5_RWQ_SIGNATURE",
			port->name, mapped.wqe_cnt, mapped.stride);
	rxq->rq = (struct verbs_rq){.segments = mapped.buf, .record = mapped.dbrec};
	return verbs_cq_map(port->name, slot->cq, &rxq->cq);
}

static int
rx_attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;

	return verbs_direct_attach_rx(port, rxq, slot, rxq->segments);
}

static void
rx_prime(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;

	verbs_rx_refill(rxq, rxq->wqes);
}

/* The CQ has an entry for each block, so that it holds a flush of every WQE. */
static int
tx_create_cq(struct verbs_port *port, struct verbs_slot *slot, struct verbs_shape *shape)
{
	uint32_t inlined = RTE_MAX(port->shared->args.tx_inline, port->shared->caps.inline_header);
	uint32_t blocks = rte_align32pow2(inlined / MLX5_SEND_WQE_BB + 1);

	shape->wqes *= RTE_MIN(blocks, (uint32_t)VERBS_SQ_MAX_BLOCKS_PER_PACKET);
	shape->wqes = RTE_MIN(shape->wqes, port->shared->caps.max_ring);
	return verbs_cq_create(port, slot, shape->wqes, false);
}

static int
tx_attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_slot *slot)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;
	struct mlx5dv_qp mapped = {.comp_mask = MLX5DV_QP_MASK_UAR_MMAP_OFFSET};
	struct mlx5dv_obj objects = {.qp = {.in = slot->qp, .out = &mapped}};
	int ret = mlx5dv_init_obj(&objects, MLX5DV_OBJ_QP);

	if (ret != 0)
		return verbs_refused(verbs_log_queue, port->name, "map a send queue", ret);
	ret = verbs_cq_map(port->name, slot->cq, &txq->cq);
	if (ret != 0)
		return ret;
	if (mapped.sq.stride != MLX5_SEND_WQE_BB || mapped.sq.wqe_cnt > txq->cq.size ||
	    mapped.sq.wqe_cnt > (uint32_t)queue->size * VERBS_SQ_MAX_BLOCKS_PER_PACKET)
		return VERBS_FAIL(
			queue, ENOTSUP,
			"%s: libmlx5 made a send queue of %u blocks of %u bytes, not what "
			"was asked; unset the MLX5_* variables",
			port->name, mapped.sq.wqe_cnt, mapped.sq.stride);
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
	struct verbs_sq *sq = &((struct verbs_txq *)queue)->sq;

	sq->head = 0;
	sq->tail = 0;
	sq->last = 0;
	sq->signalled = 0;
}

static uint32_t
rx_waiting(const struct verbs_rxq *rxq, uint32_t limit)
{
	return (verbs_gate(&rxq->queue) & VERBS_GATE_CLOSED) != 0 ? 0
								  : verbs_rx_waiting(rxq, limit);
}

static verbs_queue_count_t
rx_queue_count(void *queue)
{
	const struct verbs_rxq *rxq = queue;

	return rx_waiting(rxq, rxq->wqes) * rxq->segments;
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
	return rx_waiting(rxq, wqe + 1) > wqe ? RTE_ETH_RX_DESC_DONE : RTE_ETH_RX_DESC_AVAIL;
}

static int
tx_descriptor_status(void *queue, uint16_t offset)
{
	if (verbs_gate(queue) == 0)
		verbs_tx_poll(queue);
	return verbs_txq_status(queue, offset);
}

/* libmlx5 would arm with its own index, which stands still on a mapped CQ. */
static int
arm(struct verbs_queue *queue, const struct verbs_slot *slot)
{
	const struct verbs_cq *cq = &((struct verbs_rxq *)queue)->cq;
	uint32_t request = (slot->events & 3) << CQ_ARM_SEQUENCE_SHIFT | MLX5_CQ_DB_REQ_NOT |
			   (cq->index & VERBS_CQ_INDEX_MASK);
	struct mlx5dv_cq mapped = {0};
	struct mlx5dv_obj objects = {.cq = {.in = slot->cq, .out = &mapped}};
	int error = mlx5dv_init_obj(&objects, MLX5DV_OBJ_CQ);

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
	struct rte_eth_dev *dev = port->dev;

	verbs_rx_meanings_init();
	dev->rx_pkt_burst = verbs_rx_burst_scalar;
#ifdef VERBS_HAVE_AVX2
	if (port->shared->caps.vector)
		dev->rx_pkt_burst = verbs_rx_burst_avx2;
#endif
	dev->tx_pkt_burst = tx_mode_of(port).burst;
	dev->rx_queue_count = rx_queue_count;
	dev->rx_descriptor_status = rx_descriptor_status;
	dev->tx_descriptor_status = tx_descriptor_status;
}

static const struct verbs_ring_ops rx_ops = {
	.create_cq = rx_create_cq,
	.attach = rx_attach,
	.prime = rx_prime,
	.drain = verbs_rx_drain,
	.reclaim = verbs_rxq_reclaim,
	.mode = rx_mode_name,
};

static const struct verbs_ring_ops tx_ops = {
	.create_cq = tx_create_cq,
	.attach = tx_attach,
	.prime = tx_prime,
	.finish = verbs_tx_finish,
	.drain = verbs_tx_drain,
	.reclaim = verbs_txq_reclaim,
	.mode = tx_mode_name,
};

const struct verbs_rings verbs_direct_rings = {
	.name = "direct",
	.open = verbs_direct_open,
	.settle = verbs_direct_settle,
	.install = install,
	.close = verbs_registers_forget,
	.arm = arm,
	.tx_cleanup = verbs_tx_cleanup,
	.ops = {[VERBS_RX] = &rx_ops, [VERBS_TX] = &tx_ops},
};
