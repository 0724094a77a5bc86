/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sends datagrams on mapped rings. A WQE is a control segment and an address vector, which fill
 * one WQEBB, and then data segments. Completions and doorbells are as for raw frames.
 */

#include "datapath/mlx5/tx_complete.h"
#include "datapath/tx_post.h"
#include "ud/paths.h"
#include "ud/state.h"
#include "ud/tx.h"

struct ud_txq {
	struct verbs_mlx5_txq mlx5;
	struct verbs_ud_tables *tables;
};

struct wqe_header {
	struct mlx5_wqe_ctrl_seg control;
	struct mlx5_wqe_av vector;
};

static_assert(sizeof(struct wqe_header) == VERBS_WQEBB_SIZE, "the data starts on a WQEBB");

static void
set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	struct ud_txq *txq = (struct ud_txq *)queue;

	txq->tables = verbs_ud_of(port)->tables;
	txq->mlx5.base.max_frame = verbs_ud_max_frame(txq->tables);
}

/* The CQ has an entry for each WQEBB, so that it holds a flush of every WQE. */
static void
size_obj(const struct verbs_port *port __rte_unused, const struct verbs_queue *queue,
	 struct verbs_obj_attr *attr)
{
	attr->wqes = queue->size;
	attr->cq.size = queue->size * VERBS_UD_TX_WQEBBS;
}

/* Writes a WQE at the head, and advances that. `posted` counts the packets, with this one. */
static __rte_always_inline void
write_wqe(struct verbs_sq *sq, struct verbs_ud_route route, rte_be32_t tag,
	  const struct ibv_sge *buffers, uint32_t count, uint16_t posted)
{
	struct wqe_header *header = (struct wqe_header *)verbs_sq_wqebb(sq, sq->head);

	verbs_wqe_control(sq, &header->control, MLX5_OPCODE_SEND_IMM, VERBS_DS_PER_WQEBB + count,
			  tag);
	header->vector = route.peer->vector;
	header->vector.dqp_dct = rte_cpu_to_be_32(route.qp | MLX5_EXTENDED_UD_AV);
	for (uint32_t i = 0; i < count; i++) {
		struct mlx5_wqe_data_seg *segments =
			(void *)verbs_sq_wqebb(sq, sq->head + 1 + i / VERBS_DS_PER_WQEBB);

		mlx5dv_set_data_seg(&segments[i % VERBS_DS_PER_WQEBB], buffers[i].length,
				    buffers[i].lkey, buffers[i].addr);
	}
	*verbs_sq_end(sq, sq->head) = posted;
	sq->head += 1 + verbs_wqebbs_for(count);
}

static int
post_single(struct verbs_txq *base, struct rte_mbuf *packet)
{
	struct ud_txq *txq = (struct ud_txq *)base;
	struct verbs_sq *sq = &txq->mlx5.sq;
	struct ibv_sge buffers[VERBS_UD_TX_SEGMENTS];
	const int count = verbs_tx_gather(base, packet, 0, buffers);
	struct verbs_ud_route route;

	if (count < 0)
		return count;
	if (VERBS_DS_PER_WQEBB + count > verbs_sq_room(sq))
		return -EAGAIN;
	route = verbs_ud_route_any(txq->tables, packet);
	sq->last = sq->head;
	base->posted++;
	write_wqe(sq, route, verbs_ud_own_tag(txq->tables), buffers, count, base->posted);
	if (route.qp == VERBS_UD_GROUP_QP)
		verbs_count(&base->queue, VERBS_FLOODED, 1);
	return 0;
}

/* Posts the leading packets that need nothing special. Returns how many. */
static __rte_always_inline uint16_t
post_run(struct ud_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_ud_tables *tables = txq->tables;
	const rte_be32_t tag = verbs_ud_own_tag(tables);
	struct verbs_txq *base = &txq->mlx5.base;
	struct verbs_sq sq = txq->mlx5.sq;
	const unsigned int free_wqebbs = RTE_MAX(verbs_sq_free_wqebbs(&sq), 0);
	struct verbs_ud_run run = {0};

	limit = RTE_MIN(limit, free_wqebbs / VERBS_UD_TX_WQEBBS);
	while (run.count < limit) {
		struct verbs_ud_route route;
		struct ibv_sge buffer;

		if (unlikely(!verbs_ud_add_to_run(base, tables, &run, packets[run.count], &buffer,
						  &route)))
			break;
		run.count++;
		write_wqe(&sq, route, tag, &buffer, 1, base->posted + run.count);
	}
	if (unlikely(run.count == 0))
		return 0;
	txq->mlx5.sq.head = sq.head;
	txq->mlx5.sq.last = sq.head - VERBS_UD_TX_WQEBBS;
	base->posted += run.count;
	return verbs_ud_end_run(base, packets, &run);
}

static uint16_t
burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct ud_txq *txq = queue;
	struct verbs_txq *base = &txq->mlx5.base;
	uint16_t posted_before;
	uint64_t *doorbell;
	uint16_t taken = 0;

	if (unlikely(!verbs_mlx5_tx_begin(&txq->mlx5, count)))
		return 0;
	doorbell = verbs_mlx5_tx_doorbell(&txq->mlx5);
	if (unlikely(doorbell == NULL || !verbs_ud_tx_begin(base, txq->tables)))
		return 0;

	verbs_lkeys_refresh(&base->lkeys);
	posted_before = base->posted;
	count = RTE_MIN(count, verbs_txq_room(base));
	while (taken != count) {
		const uint16_t posted = post_run(txq, &packets[taken], count - taken);

		if (posted != 0)
			taken += posted;
		else if (verbs_tx_post_or_drop(base, packets[taken], post_single))
			taken++;
		else
			break;
	}
	if (likely(base->posted != posted_before))
		verbs_mlx5_tx_ring(&txq->mlx5, doorbell, verbs_mlx5_tx_signal_is_due(&txq->mlx5));
	if (unlikely(taken != count))
		verbs_mlx5_tx_stopped_short(&txq->mlx5);
	verbs_ud_tx_end(base, txq->tables);
	return taken;
}

static const struct verbs_path_ops ops = {
	.set_up = set_up,
	.size_obj = size_obj,
	.attach = verbs_mlx5_tx_attach,
	.start = verbs_mlx5_tx_start,
	.drain = verbs_txq_drain,
	.reclaim = verbs_txq_reclaim,
	.poll = verbs_mlx5_tx_poll,
	.request_completion = verbs_mlx5_tx_request_completion,
};

const struct verbs_path verbs_ud_mlx5_tx_path = {
	.name = "Direct UD",
	.offloads = VERBS_UD_TX_OFFLOADS,
	.queue_size = sizeof(struct ud_txq),
	.bytes_per_descriptor = VERBS_SQ_BYTES_PER_DESCRIPTOR,
	.burst = burst,
	.ops = &ops,
};
