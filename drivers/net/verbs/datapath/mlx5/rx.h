/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Receives on mapped rings, in plain C. This is the reference for the vector bursts, and meets
 * every unusual completion for them. Every packet takes one WQE.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_H
#define VERBS_DATAPATH_MLX5_RX_H

#include "datapath/mlx5/rx_cq.h"

uint16_t verbs_mlx5_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);

/* Takes up to `limit` packets, with no refill. Handles every kind of completion. */
uint16_t verbs_mlx5_rx_take(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit);

/* Consumes a completion, or a session, that delivers nothing. False if the queue has failed. */
bool verbs_mlx5_rx_consume_failure(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
	__rte_cold;

/* The completions that wait, counted up to `limit`. */
uint32_t verbs_mlx5_rx_waiting(const struct verbs_mlx5_rxq *rxq, uint32_t limit);

/* The operations of struct verbs_path_ops. */
void verbs_mlx5_rx_refill(struct verbs_queue *queue);
bool verbs_mlx5_rx_drain(struct verbs_queue *queue);
int verbs_mlx5_rx_monitor(struct verbs_queue *queue, struct rte_power_monitor_cond *condition);
verbs_queue_count_t verbs_mlx5_rx_queue_count(void *queue);
int verbs_mlx5_rx_descriptor_status(void *queue, uint16_t offset);

/*
 * Fetches the lines that a completed packet is about to need, all of which the device is done
 * with: its mbuf, the start of its frame, and its WQE for the refill. Stores that miss the cache
 * wait for one another, and prefetches do not.
 */
static __rte_always_inline void
verbs_mlx5_rx_prefetch(const struct rte_mbuf *packet, size_t frame_offset,
		       const struct mlx5_wqe_data_seg *wqe)
{
	rte_prefetch0_write(packet);
	rte_prefetch0_write(RTE_PTR_ADD(packet, frame_offset));
	rte_prefetch0_write(wqe);
}

static __rte_always_inline void
verbs_mlx5_rx_fill(struct rte_mbuf *packet, const struct verbs_rx_fields *fields, uint32_t mark,
		   rte_be32_t hash, rte_be32_t length)
{
	verbs_rx_store(packet, fields);
	/* Both take the low 16 bits, as in the vector bursts, so no CQE can make them differ. */
	packet->data_len = be32toh(length);
	packet->pkt_len = packet->data_len;
	packet->hash.rss = be32toh(hash);
	packet->hash.fdir.hi = mark;
}

/* After that, for a mini CQE that has no hash. */
static __rte_always_inline void
verbs_mlx5_rx_fill_from_mini(const struct verbs_mlx5_rxq *rxq, struct rte_mbuf *packet,
			     const struct verbs_mini_cqe *mini)
{
	const struct verbs_rx_extras extras = verbs_rx_parse_mini(rxq, mini);

	packet->ol_flags |= extras.ol_flags;
	packet->packet_type |= extras.packet_type;
	packet->hash.rss = 0;
	packet->hash.fdir.hi = extras.mark;
}

/* The CQ's entries go back first: it has room for one completion for each WQE, and no more. */
static inline void
verbs_mlx5_rx_ring(const struct verbs_mlx5_rxq *rxq)
{
	verbs_cq_release(&rxq->cq);
	verbs_dbrec_store(rxq->rq_dbrec, (uint16_t)rxq->base.posted);
}

/*
 * The body of a verbs_rx_poster. It points every `step`th data segment at one of the mbufs, with
 * `prefix` as for verbs_rxq_buffer().
 */
static __rte_always_inline uint32_t
verbs_mlx5_rx_post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes, uint32_t prefix,
		   size_t step)
{
	struct mlx5_wqe_data_seg *rq = verbs_mlx5_rxq_of(&rxq->queue)->rq;
	struct mlx5_wqe_data_seg *segments = &rq[(mbufs - rxq->mbufs) * step];
	const rte_be64_t length_and_lkey =
		htobe64((uint64_t)(rxq->room + prefix) << 32 | rxq->lkey);
	const uintptr_t offset = rxq->data_offset - prefix;
	const size_t count = (size_t)wqes * rxq->segments;

	if (unlikely(rxq->data_offset == 0)) {
		for (size_t i = 0; i < count; i++) {
			struct ibv_sge buffer;

			if (!verbs_rxq_buffer(rxq, mbufs[i], prefix, &buffer))
				return i / rxq->segments;
			mlx5dv_set_data_seg(&segments[i * step], buffer.length, buffer.lkey,
					    buffer.addr);
		}
		return wqes;
	}

	/* The usual pool's mbufs need not be read. */
	for (size_t i = 0; i < count; i++) {
		memcpy(&segments[i * step], &length_and_lkey, sizeof(length_and_lkey));
		segments[i * step].addr = rte_cpu_to_be_64((uintptr_t)mbufs[i] + offset);
	}
	return wqes;
}

#endif
