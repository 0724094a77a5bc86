/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/txq.h"
#include "device/log.h"
#include "queue/queue_set.h"

void
verbs_mlx5_tx_set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);

	txq->inline_header = port->shared->caps.inline_header;
	txq->inline_limit = port->shared->args.tx_inline;
}

/* libmlx5 gives each WQE that is asked for one WQEBB. */
void
verbs_mlx5_tx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		       struct verbs_obj_attr *attr)
{
	const struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	const uint32_t inlined = RTE_MAX(txq->inline_limit, txq->inline_header);
	uint32_t wqebbs = rte_align32pow2(inlined / VERBS_WQEBB_SIZE + 1);

	wqebbs = RTE_MIN(wqebbs, (uint32_t)VERBS_SQ_MAX_WQEBBS_PER_PACKET);
	attr->wqes = RTE_MIN(queue->size * wqebbs, port->shared->caps.max_tx_ring);
	/* An entry for each WQEBB, so that the CQ holds a flush of every WQE. */
	attr->cq.size = attr->wqes;
}

int
verbs_mlx5_tx_attach(struct verbs_port *port, struct verbs_queue *queue,
		     struct verbs_queue_obj *obj)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	struct verbs_obj_map map;
	int ret;

	ret = obj->ops->map(obj, &map);
	if (ret != 0)
		return ret;
	ret = verbs_cq_init(&txq->cq, &map.cq, port->name);
	if (ret != 0)
		return ret;
	if (map.wq.stride != VERBS_WQEBB_SIZE || map.wq.count > txq->cq.size ||
	    map.wq.count > (uint32_t)queue->size * VERBS_SQ_MAX_WQEBBS_PER_PACKET) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "libmlx5 made a send queue of %u blocks of %u bytes, not what was "
			    "asked; unset the MLX5_* variables",
			    map.wq.count, map.wq.stride);
		return -ENOTSUP;
	}

	txq->sq = (struct verbs_sq){
		.wqebbs = map.wq.entries,
		.dbrec = map.wq.dbrec,
		.ends = RTE_PTR_ADD(queue, verbs_queue_path(port, queue)->queue_size),
		.size = map.wq.count,
		.number = map.wq.number << VERBS_CTRL_NUMBER_SHIFT,
	};
	return verbs_uar_add(port, map.wq.uar, map.wq.uar_page_offset, &txq->sq.uar_index);
}

void
verbs_mlx5_tx_start(struct verbs_queue *queue)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	struct verbs_sq *sq = &txq->sq;

	txq->held_from = txq->base.posted;
	sq->head = 0;
	sq->signalled = 0;
	sq->tail = 0;
	sq->last = 0;
}
