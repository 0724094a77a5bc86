/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives datagrams on mapped rings. Failures and doorbells are as for raw frames. */

#include "datapath/mlx5/rx.h"
#include "datapath/rx_fixup.h"
#include "ud/paths.h"
#include "ud/rx.h"
#include "ud/shared_rxq.h"
#include "ud/state.h"

#define CQE_GRH_MASK 0x30000000

struct ud_rxq {
	struct verbs_mlx5_rxq mlx5;
	struct verbs_ud_tables *tables;
};

static void
set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	((struct ud_rxq *)queue)->tables = verbs_ud_of(port)->tables;
}

static void
size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
	 struct verbs_obj_attr *attr)
{
	verbs_mlx5_rx_size_obj(port, queue, attr);
	attr->sges = VERBS_UD_RX_SGES;
}

/* The second data segment of each WQE never changes. */
static int
attach(struct verbs_port *port, struct verbs_queue *queue, struct verbs_queue_obj *obj)
{
	const struct ibv_sge overflow = verbs_ud_overflow(verbs_ud_of(port));
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);
	int ret = verbs_mlx5_rx_map(rxq, obj, verbs_rxq_of(queue)->wqes, VERBS_UD_RX_SGES);

	if (ret != 0)
		return ret;
	for (uint32_t i = 0; i < rxq->base.wqes; i++)
		mlx5dv_set_data_seg(&rxq->rq[i * VERBS_UD_RX_SGES + 1], overflow.length,
				    overflow.lkey, overflow.addr);
	return 0;
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	return verbs_mlx5_rx_post(rxq, mbufs, wqes, VERBS_UD_GRH, VERBS_UD_RX_SGES);
}

static void
refill(struct verbs_queue *queue)
{
	if (verbs_rxq_refill(verbs_rxq_of(queue), UINT32_MAX, post))
		verbs_mlx5_rx_ring(verbs_mlx5_rxq_of(queue));
}

/* Reads the CQ's next entry. False unless that is the completion of a datagram in this WQE. */
static __rte_always_inline bool
read_arrival(const struct verbs_cq *cq, uint16_t wqe, struct verbs_ud_arrival *arrival)
{
	const struct verbs_cqe *entry = verbs_cq_at(cq, cq->index);
	const struct mlx5_cqe64 *cqe = (const struct mlx5_cqe64 *)entry;
	const uint8_t op_own = verbs_cqe_op_own(entry);
	const uint8_t owner = verbs_cq_owner(cq, cq->index);

	*arrival = (struct verbs_ud_arrival){
		.length = rte_be_to_cpu_32(cqe->byte_cnt),
		.tag = cqe->imm_inval_pkey,
		.lid = rte_be_to_cpu_16(cqe->slid),
		.global = (cqe->flags_rqpn & RTE_BE32(CQE_GRH_MASK)) != 0,
	};
	if (unlikely(op_own != (MLX5_CQE_RESP_SEND_IMM << VERBS_CQE_OPCODE_SHIFT | owner))) {
		if ((op_own & (VERBS_CQE_COMPRESSED | MLX5_CQE_OWNER_MASK)) != owner ||
		    !verbs_cqe_is_packet(op_own))
			return false;
		if (verbs_cqe_opcode(op_own) != MLX5_CQE_RESP_SEND_IMM)
			arrival->tag = 0;
	}
	return likely(rte_be_to_cpu_16(cqe->wqe_counter) == wqe);
}

/* Takes datagrams until `end` is reached, none waits, or another kind of completion does. */
static __rte_always_inline struct rte_mbuf **
take(struct ud_rxq *rxq, struct rte_mbuf **next, struct rte_mbuf **end)
{
	struct verbs_rxq *base = &rxq->mlx5.base;
	struct verbs_ud_tables *tables = rxq->tables;
	struct rte_mbuf **ring = base->mbufs;
	struct rte_mbuf **first = next;
	const uint32_t mask = base->wqes - 1;
	struct verbs_cq cq = rxq->mlx5.cq;
	uint32_t consumed = base->consumed;
	uint32_t bytes = 0;

	for (; next != end && consumed != base->posted; consumed++, cq.index++) {
		struct rte_mbuf *packet = ring[consumed & mask];
		const struct rte_mbuf *following = ring[(consumed + 1) & mask];
		struct verbs_ud_arrival arrival;

		if (!read_arrival(&cq, consumed, &arrival))
			break;
		/* The next mbuf and its frame; a wrong guess at the distance does no harm. */
		rte_prefetch0(following);
		rte_prefetch0(RTE_PTR_ADD(following, base->data_offset));
		if (likely(verbs_ud_admit(base, tables, packet, arrival))) {
			bytes += arrival.length - VERBS_UD_GRH;
			*next++ = packet;
		} else {
			rte_mempool_put(base->pool, packet);
		}
	}
	base->consumed = consumed;
	rxq->mlx5.cq.index = cq.index;
	verbs_count_traffic(&base->queue, next - first, bytes);
	return next;
}

static uint16_t
burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct ud_rxq *rxq = queue;
	struct verbs_rxq *base = &rxq->mlx5.base;
	struct rte_mbuf **end = packets + limit;
	struct rte_mbuf **next = packets;

	if (!verbs_queue_may_burst(queue))
		return 0;
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_SHARED) != 0)
		return verbs_shared_rxq_burst(queue, packets, limit);
	while (next != end) {
		const struct verbs_cqe *cqe = verbs_cq_next(&rxq->mlx5.cq);
		const uint32_t consumed_before = base->consumed;

		if (cqe == NULL)
			break;
		next = take(rxq, next, end);
		if (unlikely(base->consumed == consumed_before) &&
		    !verbs_mlx5_rx_consume_failure(&rxq->mlx5, cqe))
			break;
	}
	if (base->exact_types)
		verbs_rx_fixup(base, packets, next - packets);
	if (!verbs_queue_is_blocked(queue))
		refill(queue);
	return next - packets;
}

static const struct verbs_path_ops ops = {
	.set_up = set_up,
	.size_obj = size_obj,
	.attach = attach,
	.start = refill,
	.drain = verbs_mlx5_rx_drain,
	.reclaim = verbs_mlx5_rx_reclaim,
	.arm = verbs_mlx5_rx_arm,
	.rx_queue_count = verbs_mlx5_rx_queue_count,
	.rx_descriptor_status = verbs_mlx5_rx_descriptor_status,
};

const struct verbs_path verbs_ud_mlx5_rx_path = {
	.name = "Direct UD",
	.queue_size = sizeof(struct ud_rxq),
	.burst = burst,
	.ops = &ops,
};
