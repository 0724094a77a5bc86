/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "datapath/mlx5/rxq.h"
#include "device/log.h"
#include "queue/queue_set.h"

/* Mini CQEs carry no timestamp, nothing of LRO, and not which WQE a shared queue's frame is in. */
static bool
compresses(const struct verbs_port *port, const struct verbs_queue *queue)
{
	const uint64_t need_full_cqes = RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_TCP_LRO;

	return port->shared->caps.compression && (queue->ctrl->offloads & need_full_cqes) == 0 &&
	       queue->ctrl->share_group == 0;
}

/* Linux does without it for LRO too, where writes may be reordered (en/params.c). */
static bool
pads(const struct verbs_queue *queue)
{
	return verbs_rxq_of(queue)->end_padding &&
	       (queue->ctrl->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) == 0;
}

int
verbs_mlx5_rx_configure(struct verbs_port *port __rte_unused, struct verbs_queue *queue)
{
	verbs_queue_put_flags(queue, VERBS_QUEUE_RX_LRO,
			      (queue->ctrl->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0);
	return 0;
}

void
verbs_mlx5_rx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		       struct verbs_obj_attr *attr)
{
	const struct verbs_rxq *rxq = verbs_rxq_of(queue);

	attr->wqes = rxq->wqes;
	attr->sges = rxq->segments;
	attr->keeps_crc = rxq->keeps_crc;
	attr->end_padding = pads(queue);
	attr->cq.size = rxq->wqes;
	attr->cq.compressed = compresses(port, queue);
	attr->enhanced_cqes = port->shared->caps.enhanced_cqes;
	attr->mini_format = port->shared->args.mini_cqe;
}

int
verbs_mlx5_rx_map(struct verbs_mlx5_rxq *rxq, struct verbs_queue_obj *obj, uint32_t wqes,
		  uint32_t sges)
{
	const char *port_name = obj->port->name;
	struct verbs_obj_map map;
	int ret = obj->ops->map(obj, &map);

	if (ret != 0)
		return ret;
	if (map.wq.count != wqes || map.wq.stride != sges * VERBS_DS_SIZE) {
		verbs_error(VERBS_LOG_QUEUE, port_name,
			    "libmlx5 made %u receive WQEs of %u bytes, not what was asked; unset "
			    "MLX5_RWQ_SIGNATURE",
			    map.wq.count, map.wq.stride);
		return -ENOTSUP;
	}
	rxq->base.survives_bad_frames = obj->ops->survives_bad_frames;
	rxq->rq = map.wq.entries;
	rxq->rq_dbrec = map.wq.dbrec;
	rxq->cq_uar = map.cq.uar;
	return verbs_cq_init(&rxq->cq, &map.cq, port_name);
}

void
verbs_mlx5_rx_note_compression(const struct verbs_port *port, struct verbs_mlx5_rxq *rxq)
{
	const bool compressed = compresses(port, &rxq->base.queue);

	rxq->cq.enhanced = compressed && port->shared->caps.enhanced_cqes;
	rxq->mini_format = compressed ? port->shared->args.mini_cqe : VERBS_MINI_HASH;
	rxq->title.op_own = VERBS_CQE_EMPTY;
	verbs_queue_put_flags(&rxq->base.queue, VERBS_QUEUE_RX_ENHANCED, rxq->cq.enhanced);
}

int
verbs_mlx5_rx_attach(struct verbs_port *port, struct verbs_queue *queue,
		     struct verbs_queue_obj *obj)
{
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);
	const int ret = verbs_mlx5_rx_map(rxq, obj, rxq->base.wqes, rxq->base.segments);

	if (ret == 0)
		verbs_mlx5_rx_note_compression(port, rxq);
	return ret;
}

void
verbs_mlx5_rx_reclaim(struct verbs_queue *queue)
{
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);

	verbs_rxq_reclaim(queue);
	rxq->session.left = 0;
	rxq->cq_in_doubt = false;
}

void
verbs_mlx5_rx_describe_features(const struct verbs_port *port, const struct verbs_queue *queue,
				char *text, size_t size)
{
	static const char *const minis[] = {
		[VERBS_MINI_HASH] = "",
		[VERBS_MINI_MARK] = " with marks",
		[VERBS_MINI_HEADERS] = " with headers",
	};

	if (compresses(port, queue)) {
		rte_strlcat(text, port->shared->caps.enhanced_cqes ? ", enhanced" : ",", size);
		rte_strlcat(text, " compressed CQEs", size);
		rte_strlcat(text, minis[port->shared->args.mini_cqe], size);
	}
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_LRO) != 0)
		rte_strlcat(text, ", LRO", size);
	if (pads(queue))
		rte_strlcat(text, ", end padding", size);
}

void
verbs_mlx5_rx_describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
		       size_t size)
{
	const uint8_t flags = verbs_queue_flags(queue);

	/* A vector burst passes these two on to the scalar one. */
	if ((flags & VERBS_QUEUE_RX_SCATTER) != 0)
		rte_strlcpy(text, "Scalar Scattered", size);
	else if ((flags & VERBS_QUEUE_RX_LRO) != 0)
		rte_strlcpy(text, "Scalar", size);
	else
		rte_strlcpy(text, verbs_queue_path(port, queue)->name, size);
	verbs_mlx5_rx_describe_features(port, queue, text, size);
}

/* libmlx5 would arm with its own index, which stands still on a mapped CQ. */
int
verbs_mlx5_rx_arm(struct verbs_queue *queue, const struct verbs_queue_obj *obj)
{
	const struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);
	const struct verbs_cq *cq = &rxq->cq;
	const uint32_t sequence = obj->cq_events & VERBS_CQ_ARM_SEQUENCE_MASK;
	const uint32_t request = sequence << VERBS_CQ_ARM_SEQUENCE_SHIFT | MLX5_CQ_DB_REQ_NOT |
				 (cq->index & VERBS_CQ_INDEX_MASK);

	verbs_cq_release(cq);
	verbs_dbrec_store(&cq->dbrec[VERBS_CQ_ARM_DBREC], request);
	verbs_uar_store(RTE_PTR_ADD(rxq->cq_uar, MLX5_CQ_DOORBELL),
			rte_cpu_to_be_64((uint64_t)request << 32 | cq->number));
	return 0;
}
