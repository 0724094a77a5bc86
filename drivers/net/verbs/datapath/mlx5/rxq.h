/* SPDX-License-Identifier: BSD-3-Clause */

/* An Rx queue on mapped rings: its private state, and what it does outside a burst. */

#ifndef VERBS_DATAPATH_MLX5_RXQ_H
#define VERBS_DATAPATH_MLX5_RXQ_H

#include "datapath/mlx5/cq.h"
#include "queue/rxq.h"

/* The compressed session being read, in copies, so that its CQ entries can be given back. */
struct verbs_rx_session {
	uint32_t left; /* packets */
	uint32_t next; /* in minis[]; VERBS_MINIS when the next array is due */
	uint32_t mark;
	uint16_t
		verdicts; /* these two are the title's, for mini CQEs that have the other headers */
	uint8_t tunnel;
	struct verbs_rx_fields fields; /* from the title */
	struct verbs_mini_cqe minis[VERBS_MINIS];
};

struct verbs_mlx5_rxq {
	struct verbs_rxq base;
	struct verbs_cq cq;
	struct mlx5_wqe_data_seg *rq; /* the data segments of all WQEs, one after another */
	rte_be32_t *rq_dbrec;
	struct verbs_rx_session session;
	bool cq_in_doubt;    /* after a completion that made no sense, until the queue is reset */
	uint8_t mini_format; /* enum verbs_mini_format */
	void *cq_uar;	     /* only for the primary, which alone arms the CQ */
	struct verbs_cqe title; /* in the enhanced layout, a copy of the last full CQE */
};

static inline struct verbs_mlx5_rxq *
verbs_mlx5_rxq_of(const struct verbs_queue *queue)
{
	return (struct verbs_mlx5_rxq *)queue;
}

/* The operations of struct verbs_path_ops. */
int verbs_mlx5_rx_configure(struct verbs_port *port, struct verbs_queue *queue);
void verbs_mlx5_rx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
			    struct verbs_obj_attr *attr);
int verbs_mlx5_rx_attach(struct verbs_port *port, struct verbs_queue *queue,
			 struct verbs_queue_obj *obj);
void verbs_mlx5_rx_reclaim(struct verbs_queue *queue);
void verbs_mlx5_rx_describe(const struct verbs_port *port, const struct verbs_queue *queue,
			    char *text, size_t size);
int verbs_mlx5_rx_arm(struct verbs_queue *queue, const struct verbs_queue_obj *obj);

/* Adds what any Rx queue on mapped rings may have to the name of its burst mode. */
void verbs_mlx5_rx_describe_features(const struct verbs_port *port, const struct verbs_queue *queue,
				     char *text, size_t size);

/* Tells a queue that has mapped its rings how its CQ is compressed. */
void verbs_mlx5_rx_note_compression(const struct verbs_port *port, struct verbs_mlx5_rxq *rxq);

/* The body of an attach operation, for so many WQEs of so many data segments. */
int verbs_mlx5_rx_map(struct verbs_mlx5_rxq *rxq, struct verbs_queue_obj *obj, uint32_t wqes,
		      uint32_t sges);

#endif
