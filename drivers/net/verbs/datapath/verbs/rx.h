/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives through libibverbs. Other paths that do so build on what is here. */

#ifndef VERBS_DATAPATH_VERBS_RX_H
#define VERBS_DATAPATH_VERBS_RX_H

#include "datapath/verbs/completion.h"
#include "queue/obj.h"
#include "queue/rxq.h"

struct verbs_ibv_rxq {
	struct verbs_rxq base;
	struct verbs_queue_obj *obj;
	struct ibv_cq *cq;
	uint64_t wc_flags; /* as in struct verbs_cq_attr */
	/* Not on the stack: between polls, each must keep VERBS_STALE_ID. */
	struct ibv_wc completions[VERBS_BATCH];
};

static inline struct verbs_ibv_rxq *
verbs_ibv_rxq_of(const struct verbs_queue *queue)
{
	return (struct verbs_ibv_rxq *)queue;
}

uint16_t verbs_ibv_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit);

/* The operations of struct verbs_path_ops. */
void verbs_ibv_rx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
			   struct verbs_obj_attr *attr);
int verbs_ibv_rx_attach(struct verbs_port *port, struct verbs_queue *queue,
			struct verbs_queue_obj *obj);
void verbs_ibv_rx_refill(struct verbs_queue *queue);
bool verbs_ibv_rx_drain(struct verbs_queue *queue);
void verbs_ibv_rx_describe(const struct verbs_port *port, const struct verbs_queue *queue,
			   char *text, size_t size);
int verbs_ibv_rx_arm(struct verbs_queue *queue, const struct verbs_queue_obj *obj);

/* Whether the completion is of a frame in the oldest WQE. */
static inline bool
verbs_ibv_rx_is_packet(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	return completion->wr_id == rxq->consumed && completion->status == IBV_WC_SUCCESS &&
	       completion->opcode == IBV_WC_RECV && rxq->consumed != rxq->posted;
}

/*
 * Consumes a completion without delivering it, and unless the queue runs on, all up to `end`.
 * Returns the first that is left.
 */
struct ibv_wc *verbs_ibv_rx_skip(struct verbs_rxq *rxq, struct ibv_wc *completion,
				 const struct ibv_wc *end) __rte_cold;

/* Posts a chain of WQEs that have `sges` of these buffers each. Returns how many went. */
static __rte_always_inline uint32_t
verbs_ibv_rx_post_chain(struct verbs_ibv_rxq *rxq, struct ibv_sge *buffers, uint32_t wqes,
			size_t sges)
{
	struct ibv_recv_wr requests[VERBS_BATCH];
	struct ibv_recv_wr *refused = requests;
	const uint32_t first_id = rxq->base.posted;
	int error;

	if (unlikely(wqes == 0))
		return 0;
	for (uint32_t i = 0; i < wqes; i++) {
		requests[i].wr_id = first_id + i;
		requests[i].next = &requests[i + 1];
		requests[i].sg_list = &buffers[i * sges];
		requests[i].num_sge = sges;
	}
	requests[wqes - 1].next = NULL;
	error = rxq->obj->ops->post_recv(rxq->obj, requests, &refused);
	if (likely(error == 0))
		return wqes;
	verbs_report_call(&rxq->base.queue, "post to", error);
	return refused - requests;
}

/*
 * Points every `step`th buffer at one of the mbufs, with `prefix` as for verbs_rxq_buffer().
 * Returns how many mbufs, from the first on, have an lkey.
 */
static __rte_always_inline size_t
verbs_ibv_rx_point_at(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, size_t count, uint32_t prefix,
		      struct ibv_sge *buffers, size_t step)
{
	const struct ibv_sge model = {
		.addr = rxq->data_offset - prefix,
		.length = rxq->room + prefix,
		.lkey = rxq->lkey,
	};

	if (unlikely(rxq->data_offset == 0)) {
		for (size_t i = 0; i < count; i++) {
			if (!verbs_rxq_buffer(rxq, mbufs[i], prefix, &buffers[i * step]))
				return i;
		}
		return count;
	}

	/* The usual pool's mbufs need not be read. */
	for (size_t i = 0; i < count; i++) {
		buffers[i * step] = model;
		buffers[i * step].addr += (uintptr_t)mbufs[i];
	}
	return count;
}

#endif
