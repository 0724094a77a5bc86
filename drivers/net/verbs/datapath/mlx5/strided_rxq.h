/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A multi-packet Rx queue (MPRQ), outside its bursts. Each of its few WQEs has one large buffer,
 * which is cut into *strides*. A frame takes as many as it needs, and the next follows it. So the
 * card reads one WQE for many frames.
 *
 * A short frame is copied into an mbuf. A long one is lent, but only once a *spare* buffer has been
 * set aside to take its WQE's place. So the ring is always whole: an application that holds on to
 * many frames only makes the queue copy.
 */

#ifndef VERBS_DATAPATH_MLX5_STRIDED_RXQ_H
#define VERBS_DATAPATH_MLX5_STRIDED_RXQ_H

#include "datapath/mlx5/rxq.h"
#include "datapath/mlx5/stride_buffer.h"

/* A short frame is copied in whole blocks of this size, of which a stride has at least one. */
#define VERBS_COPY_BLOCK 64
static_assert(VERBS_COPY_BLOCK == sizeof(struct verbs_cqe), "vector bursts copy both alike");

/* Mbufs are taken from the pool so many at a time. The queue's list has room for them. */
#define VERBS_STRIDED_STOCK 32
static_assert(VERBS_STRIDED_STOCK <= VERBS_MIN_RING, "");

/* In a completion's byte count. */
#define VERBS_ONE_STRIDE (1U << VERBS_CQE_STRIDES_SHIFT)

struct verbs_stride_geometry {
	uint16_t wqes;
	uint8_t log_strides;
	uint8_t log_size;
};

struct verbs_strided_rxq {
	struct verbs_mlx5_rxq mlx5; /* `posted` and `consumed` count its own kind of WQE */
	struct verbs_stride_geometry geometry;
	uint16_t copy_limit; /* the longest frame that is short */
	uint16_t stock;	     /* mbufs that wait for frames, in the queue's list */

	/* Of the oldest WQE. */
	uint8_t *frame;	       /* where its next one lies */
	uint32_t strides_left; /* never 0 */
	uint32_t loans;
	uint32_t lent_until; /* the offset up to which the application may write */
	bool found_no_spare;
	bool out_of_order; /* its frames have not completed as they lie, so none is lent */

	/* One for each WQE, and then the spares. While there are loans, `spare` is set aside. */
	struct verbs_stride_buffer **buffers;
	uint16_t buffer_count;
	uint16_t spare;
	bool may_lend;
	const RTE_ATOMIC(bool) *had_secondary;
};

static inline struct verbs_strided_rxq *
verbs_strided_rxq_of(const struct verbs_queue *queue)
{
	return (struct verbs_strided_rxq *)queue;
}

static inline struct verbs_stride_buffer *
verbs_strided_current(const struct verbs_strided_rxq *rxq)
{
	return rxq->buffers[rxq->mlx5.base.consumed & (rxq->geometry.wqes - 1)];
}

/* The strides that the card has, and so the most completions that can wait. */
static inline uint32_t
verbs_strided_room(const struct verbs_strided_rxq *rxq)
{
	const uint32_t wqes = verbs_rxq_outstanding(&rxq->mlx5.base);

	return wqes != 0 ? ((wqes - 1) << rxq->geometry.log_strides) + rxq->strides_left : 0;
}

/* Whether the first stride that a full CQE or a basic title names is the next one. */
static inline bool
verbs_strided_is_next(const struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe)
{
	return be16toh(cqe->wqe_counter) ==
	       RTE_BIT32(rxq->geometry.log_strides) - rxq->strides_left;
}

/* False if there is no mbuf to be had. Frames then wait where they are. */
static inline bool
verbs_strided_restock(struct verbs_strided_rxq *rxq)
{
	struct verbs_rxq *base = &rxq->mlx5.base;

	if (rxq->stock == 0)
		rxq->stock = verbs_rxq_allocate(base, base->mbufs, VERBS_STRIDED_STOCK);
	return rxq->stock != 0;
}

/* Whether a port's Rx queue that is being set up with these offloads is to be of this kind. */
bool verbs_wants_strides(const struct verbs_port *port, uint64_t offloads);

/* Lends the next frame, which takes so many strides. False if it has to be copied. */
bool verbs_strided_lend(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, uint32_t strides);

/*
 * Lends the leading frames that are long but take one stride, short of the WQE's last, and consumes
 * their strides. Returns how many, which may be none.
 */
size_t verbs_strided_lend_run(struct verbs_strided_rxq *rxq, struct rte_mbuf *const *packets,
			      const rte_be32_t *byte_counts, size_t count);

/* The card is done with the oldest WQE. */
void verbs_strided_retire(struct verbs_strided_rxq *rxq);

/* The operations of struct verbs_path_ops. The first posts every WQE that is free. */
void verbs_strided_post(struct verbs_queue *queue);
int verbs_strided_configure(struct verbs_port *port, struct verbs_queue *queue);
void verbs_strided_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
			    struct verbs_obj_attr *attr);
int verbs_strided_attach(struct verbs_port *port, struct verbs_queue *queue,
			 struct verbs_queue_obj *obj);
void verbs_strided_reclaim(struct verbs_queue *queue);
void verbs_strided_release(struct verbs_queue *queue);
void verbs_strided_describe(const struct verbs_port *port, const struct verbs_queue *queue,
			    char *text, size_t size);

#endif
