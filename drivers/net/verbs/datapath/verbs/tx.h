/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends through libibverbs. Other paths that do so build on what is here. */

#ifndef VERBS_DATAPATH_VERBS_TX_H
#define VERBS_DATAPATH_VERBS_TX_H

#include "datapath/tx_post.h"
#include "datapath/verbs/completion.h"
#include "datapath/verbs/tso_wrap.h"
#include "queue/obj.h"

struct verbs_ibv_txq {
	struct verbs_txq base;
	struct ibv_qp *qp;
	struct ibv_cq *cq;
	struct verbs_tso_wrap tso_wrap;
};

static inline struct verbs_ibv_txq *
verbs_ibv_txq_of(const struct verbs_queue *queue)
{
	return (struct verbs_ibv_txq *)queue;
}

uint16_t verbs_ibv_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count);

/* The operations of struct verbs_path_ops. */
void verbs_ibv_tx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
			   struct verbs_obj_attr *attr);
int verbs_ibv_tx_attach(struct verbs_port *port, struct verbs_queue *queue,
			struct verbs_queue_obj *obj);
void verbs_ibv_tx_poll(struct verbs_queue *queue);

/* Frees what has been sent. Returns whether a burst may go on. */
bool verbs_ibv_tx_reap(struct verbs_txq *txq);

/*
 * Posts a chain, and advances txq->posted by what went. Errors as verbs_tx_poster. A refusal fails
 * the queue, unless it is the `tolerated` errno.
 */
int verbs_ibv_tx_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count,
		      int tolerated);

/* Posts the leading packets that need nothing special, as one chain. Returns how many. */
typedef uint16_t verbs_ibv_tx_chainer(struct verbs_txq *txq, struct rte_mbuf **packets,
				      unsigned int limit);

/* The body of a burst, after verbs_ibv_tx_reap(). */
static __rte_always_inline uint16_t
verbs_ibv_tx_send(struct verbs_txq *txq, struct rte_mbuf **packets, uint16_t count,
		  verbs_ibv_tx_chainer *post_chain, verbs_tx_poster *post_single)
{
	uint16_t taken = 0;

	verbs_lkeys_refresh(&txq->lkeys);
	count = RTE_MIN(count, verbs_txq_room(txq));
	if (count != 0)
		verbs_lkeys_put_first(&txq->lkeys, packets[0]);
	while (taken != count && verbs_queue_flags(&txq->queue) == 0) {
		uint16_t posted =
			post_chain(txq, &packets[taken], RTE_MIN(count - taken, VERBS_BATCH));

		if (unlikely(posted == 0)) {
			if (verbs_queue_flags(&txq->queue) != 0 ||
			    !verbs_tx_post_or_drop(txq, packets[taken], post_single))
				break;
			posted = 1;
		}
		taken += posted;
	}
	return taken;
}

#endif
