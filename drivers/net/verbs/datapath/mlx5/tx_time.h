/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Sends a packet at a given time, and tells when one was sent. Either kind of packet asks for a
 * completion of its own, whose stamp is that time.
 */

#ifndef VERBS_DATAPATH_MLX5_TX_TIME_H
#define VERBS_DATAPATH_MLX5_TX_TIME_H

#include "datapath/mlx5/txq.h"

/* A part of the path's set_up operation. */
void verbs_tx_time_set_up(const struct verbs_port *port, struct verbs_mlx5_txq *txq);

/* Posts a WQE of one WQEBB, behind which this packet waits for its time. */
void verbs_tx_post_wait(struct verbs_mlx5_txq *txq, const struct rte_mbuf *packet);

/* The WQE just posted is of a packet with these flags, among which is one of the two kinds. */
void verbs_tx_watch_time(struct verbs_mlx5_txq *txq, uint64_t flags);

/* For a queue with VERBS_QUEUE_TX_TIMED: looks at a success that is about to be consumed. */
void verbs_tx_note_time(struct verbs_mlx5_txq *txq, const struct verbs_cqe *cqe);

/* The operation of struct verbs_path_ops. */
bool verbs_tx_take_stamp(struct verbs_queue *queue, uint64_t *stamp);

#endif
