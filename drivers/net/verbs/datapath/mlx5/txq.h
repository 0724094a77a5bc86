/* SPDX-License-Identifier: BSD-3-Clause */

/* A Tx queue on mapped rings: its private state, and what it does outside a burst. */

#ifndef VERBS_DATAPATH_MLX5_TXQ_H
#define VERBS_DATAPATH_MLX5_TXQ_H

#include "datapath/mlx5/cq.h"
#include "queue/txq.h"

/* A send queue may have this many WQEBBs for each descriptor, when frames are inlined. */
#define VERBS_SQ_MAX_WQEBBS_PER_PACKET 4
/* A Tx path's bytes_per_descriptor: room for ends[]. */
#define VERBS_SQ_BYTES_PER_DESCRIPTOR (VERBS_SQ_MAX_WQEBBS_PER_PACKET * sizeof(uint16_t))

/* Its spare_mbufs: a run of packets may be listed past the end of mbufs[] at first. */
#define VERBS_TX_SPARE_PLACES VERBS_MAX_EMPW_PACKETS

/* The mapped send queue. Its size and its indices count WQEBBs. */
struct verbs_sq {
	uint8_t *wqebbs;
	rte_be32_t *dbrec;
	uint16_t *ends; /* by a WQE's first WQEBB: the count of packets posted, once it was */
	uint16_t size;
	uint16_t head;
	uint16_t signalled; /* the head when a completion was last asked for */
	uint16_t tail;	    /* the start of the last WQE that completed */
	uint16_t last;	    /* the start of the last WQE posted */
	uint16_t uar_index;
	uint32_t number; /* the queue's number, shifted to its place in the control segment */
};

/* See tx_time.h. Times are in the unit of mbufs. */
struct verbs_tx_time {
	bool real_time;
	uint64_t mask;	    /* of a wait */
	uint64_t allowance; /* a packet that leaves more than this after its time is late */
	RTE_ATOMIC(uint64_t) request; /* for the stamp of the latest packet that asked, or 0 */
	RTE_ATOMIC(uint64_t) stamp;   /* 0 until a burst has consumed its completion */
};

struct verbs_mlx5_txq {
	struct verbs_txq base;
	struct verbs_cq cq;
	struct verbs_sq sq;
	uint16_t held_from;	/* the later of base.signalled and base.freed */
	uint16_t inline_header; /* bytes of each frame that must lie in its WQE */
	uint16_t inline_limit;	/* frames up to this length are copied into their WQE */
	uint8_t doorbell_kind;	/* enum verbs_doorbell_kind */
	bool second_half;	/* of its BlueFlame register, for the next doorbell */
	struct verbs_tx_time time;
};

static inline struct verbs_mlx5_txq *
verbs_mlx5_txq_of(const struct verbs_queue *queue)
{
	return (struct verbs_mlx5_txq *)queue;
}

/* The operations of struct verbs_path_ops. */
void verbs_mlx5_tx_set_up(struct verbs_port *port, struct verbs_queue *queue);
void verbs_mlx5_tx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
			    struct verbs_obj_attr *attr);
int verbs_mlx5_tx_attach(struct verbs_port *port, struct verbs_queue *queue,
			 struct verbs_queue_obj *obj);
void verbs_mlx5_tx_start(struct verbs_queue *queue);
void verbs_mlx5_tx_describe(const struct verbs_port *port, const struct verbs_queue *queue,
			    char *text, size_t size);

/* Writes the doorbell record and rings, for a queue whose doorbell is not plain. */
void verbs_mlx5_tx_ring_tuned(struct verbs_mlx5_txq *txq, uint64_t *doorbell);

#endif
