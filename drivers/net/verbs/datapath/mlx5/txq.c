/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "datapath/mlx5/tx_time.h"
#include "device/log.h"
#include "queue/queue_set.h"

void
verbs_mlx5_tx_set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);

	txq->inline_header = port->shared->caps.inline_header;
	txq->inline_limit = port->shared->caps.tx_inline;
	verbs_tx_time_set_up(port, txq);
}

/* libmlx5 gives each WQE that is asked for one WQEBB. */
void
verbs_mlx5_tx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		       struct verbs_obj_attr *attr)
{
	const struct verbs_mlx5_txq *txq = verbs_mlx5_txq_of(queue);
	const uint32_t inlined = RTE_MAX(txq->inline_limit, txq->inline_header);
	const uint32_t for_wait = txq->base.timed_flag != 0;
	uint32_t wqebbs = rte_align32pow2(inlined / VERBS_WQEBB_SIZE + 1 + for_wait);

	wqebbs = RTE_MIN(wqebbs, (uint32_t)VERBS_SQ_MAX_WQEBBS_PER_PACKET);
	attr->wqes = RTE_MIN(queue->size * wqebbs, port->shared->caps.max_tx_ring);
	/* An entry for each WQEBB, so that the CQ holds a flush of every WQE. */
	attr->cq.size = attr->wqes;
}

/* A plain doorbell is right for any register, so only an argument leads to another kind. */
static int
choose_doorbell(const struct verbs_port *port, struct verbs_mlx5_txq *txq,
		enum verbs_doorbell_kind mapped)
{
	enum verbs_doorbell_kind wanted = VERBS_DOORBELL_PLAIN;

	if (port->shared->caps.blueflame)
		wanted = VERBS_DOORBELL_BLUEFLAME;
	else if (port->shared->args.uncached_doorbell == 1)
		wanted = VERBS_DOORBELL_UNCACHED;
	if (wanted != VERBS_DOORBELL_PLAIN && wanted != mapped) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "libmlx5 gave no doorbell register that suits %s=1; use a newer "
			    "kernel and rdma-core, or leave it out",
			    port->shared->caps.blueflame ? "blueflame" : "uncached_doorbell");
		return -ENOTSUP;
	}
	txq->doorbell_kind = wanted;
	return 0;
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
	ret = choose_doorbell(port, txq, map.wq.doorbell);
	if (ret != 0)
		return ret;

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
	/* A packet that was lost leaves no stamp. */
	if (txq->time.stamp == 0)
		rte_atomic_store_explicit(&txq->time.request, 0, rte_memory_order_relaxed);
}

void
verbs_mlx5_tx_describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
		       size_t size)
{
	const struct verbs_port_shared *shared = port->shared;

	rte_strlcpy(text, verbs_queue_path(port, queue)->name, size);
	/* With eMPW, inlining has a path and a name of its own. */
	if (shared->caps.tx_inline != 0 && !shared->caps.empw)
		rte_strlcat(text, ", inline frames", size);
	if (verbs_txq_of(queue)->timed_flag != 0)
		rte_strlcat(text, ", timed", size);
	if (shared->args.uncached_doorbell == 1)
		rte_strlcat(text, ", uncached doorbell", size);
	if (shared->caps.blueflame)
		rte_strlcat(text, ", BlueFlame", size);
}
