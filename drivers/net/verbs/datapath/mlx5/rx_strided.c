/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/rx_strided.h"
#include "datapath/mlx5/lro.h"
#include "datapath/mlx5/rx.h"
#include "datapath/rx_fixup.h"

static uint32_t
strides_of(uint32_t byte_count)
{
	return (byte_count & VERBS_CQE_STRIDES_MASK) >> VERBS_CQE_STRIDES_SHIFT;
}

static void
pass_strides(struct verbs_strided_rxq *rxq, uint32_t strides)
{
	rxq->frame += strides << rxq->geometry.log_size;
	rxq->strides_left -= strides;
	if (rxq->strides_left == 0)
		verbs_strided_retire(rxq);
}

/* As Linux reads it, an error in one frame says how many strides that took. */
static bool
pass_failure(struct verbs_mlx5_rxq *mlx5, const struct verbs_failure *failure, uint32_t byte_count)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(&mlx5->base.queue);
	const bool took_buffer =
		verbs_rx_failure_takes_buffer(failure->kind) && verbs_strided_room(rxq) != 0;
	const bool fits =
		failure->kind == VERBS_ERROR_FLUSH || strides_of(byte_count) <= rxq->strides_left;

	if (verbs_rxq_count_failure(&mlx5->base, failure, took_buffer && fits)) {
		pass_strides(rxq, strides_of(byte_count));
		return true;
	}
	if (took_buffer)
		verbs_strided_retire(rxq);
	return false;
}

/* Passes over failures that the queue survives. NULL if none waits, or the queue has failed. */
static __rte_always_inline const struct verbs_cqe *
next_deliverable(struct verbs_strided_rxq *rxq)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;

	for (;;) {
		const struct verbs_cqe *cqe =
			verbs_rx_peek(mlx5, mlx5->cq.index, mlx5->cq.enhanced);

		if (cqe == NULL || likely(verbs_rx_is_deliverable(
					   mlx5, cqe, verbs_strided_room(rxq), mlx5->cq.enhanced)))
			return cqe;
		if (!verbs_rx_consume_failure(mlx5, cqe, verbs_strided_room(rxq), pass_failure))
			return NULL;
	}
}

static __rte_cold void
fail_on(struct verbs_strided_rxq *rxq, const void *completion, size_t size)
{
	const struct verbs_failure failure = {
		.kind = VERBS_ERROR_INCONSISTENT,
		.completion = completion,
		.size = size,
	};

	verbs_rxq_count_failure(&rxq->mlx5.base, &failure, false);
	rxq->mlx5.session.left = 0;
	rxq->mlx5.cq_in_doubt = true;
}

/* Whether the frame or the filler lies within the oldest WQE. */
static bool
makes_sense(const struct verbs_strided_rxq *rxq, uint32_t byte_count)
{
	const uint32_t strides = strides_of(byte_count);

	return strides != 0 && strides <= rxq->strides_left &&
	       ((byte_count & VERBS_CQE_FILLER) != 0 ||
		(uint16_t)byte_count <= strides << rxq->geometry.log_size);
}

static __rte_always_inline void
copy_short(struct rte_mbuf *packet, const uint8_t *frame, uint32_t length)
{
	uint8_t *data = RTE_PTR_ADD(packet->buf_addr, RTE_PKTMBUF_HEADROOM);
	uint32_t done = 0;

	do {
		memcpy(&data[done], &frame[done], VERBS_COPY_BLOCK);
		done += VERBS_COPY_BLOCK;
	} while (done < length);
}

/* False if the pool has too few mbufs for a chain. */
static bool
copy_long(struct verbs_rxq *rxq, struct rte_mbuf *packet, const uint8_t *frame)
{
	const uint32_t count = (packet->pkt_len + rxq->room - 1) / rxq->room;
	struct rte_mbuf *mbufs[VERBS_MAX_RX_SEGMENTS] = {packet};

	if (count > 1 && rte_mempool_get_bulk(rxq->pool, (void **)&mbufs[1], count - 1) != 0) {
		verbs_count(&rxq->queue, VERBS_NO_MBUF, 1);
		return false;
	}
	verbs_rxq_chain(rxq, mbufs);
	for (struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		memcpy(rte_pktmbuf_mtod(mbuf, void *), frame, mbuf->data_len);
		frame += mbuf->data_len;
	}
	return true;
}

/* False if the frame is dropped. */
static __rte_always_inline bool
give_frame(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, const uint8_t *frame,
	   uint32_t strides)
{
	struct verbs_rxq *base = &rxq->mlx5.base;

	if (packet->pkt_len <= rxq->copy_limit) {
		copy_short(packet, frame, packet->pkt_len);
		return true;
	}
	/* It might have to be copied, so it must fit what an ordinary queue takes. */
	if (unlikely(packet->pkt_len > base->wqe_room)) {
		verbs_report_packet(&base->queue, VERBS_OVERSIZE,
				    "dropped a frame that is too long for the queue's mbufs; raise "
				    "the port's MTU, or lower that of its interface");
		verbs_count(&base->queue, VERBS_ERRORS, 1);
		return false;
	}
	return verbs_strided_lend(rxq, packet, strides) || copy_long(base, packet, frame);
}

static __rte_always_inline bool
place(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, const uint8_t *frame,
      uint32_t byte_count)
{
	bool placed;

	if (unlikely(!makes_sense(rxq, byte_count))) {
		fail_on(rxq, &byte_count, sizeof(byte_count));
		return false;
	}
	placed = (byte_count & VERBS_CQE_FILLER) == 0 &&
		 give_frame(rxq, packet, frame, strides_of(byte_count));
	pass_strides(rxq, strides_of(byte_count));
	return placed;
}

bool
verbs_strided_place(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, uint32_t byte_count)
{
	return !rxq->mlx5.cq_in_doubt && place(rxq, packet, rxq->frame, byte_count);
}

static bool
merges(const struct verbs_strided_rxq *rxq)
{
	return (verbs_queue_flags(&rxq->mlx5.base.queue) & VERBS_QUEUE_RX_LRO) != 0;
}

/*
 * Where the frame of a full CQE lies, or NULL if that makes no sense. With LRO a card may complete
 * the frames of a WQE out of order (DPDK commit 1787eb7b4d).
 */
static const uint8_t *
locate(struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe)
{
	const uint32_t byte_count = be32toh(cqe->length);
	const uint32_t first = be16toh(cqe->wqe_counter);

	if (likely(verbs_strided_is_next(rxq, cqe)) || (byte_count & VERBS_CQE_FILLER) != 0)
		return rxq->frame;
	if (!merges(rxq) || first + strides_of(byte_count) > RTE_BIT32(rxq->geometry.log_strides))
		return NULL;
	rxq->out_of_order = true;
	return &verbs_strided_current(rxq)->strides[first << rxq->geometry.log_size];
}

/* These return whether the mbuf has got a frame. */
static bool
take_uncompressed(struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe,
		  struct rte_mbuf *packet)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const uint8_t *frame = locate(rxq, cqe);
	struct verbs_rx_fields fields;
	uint32_t mark;

	verbs_rx_take_cqe(mlx5, cqe, mlx5->cq.enhanced);
	if (unlikely(frame == NULL)) {
		fail_on(rxq, cqe, sizeof(*cqe));
		return false;
	}
	verbs_rx_parse_cqe(&mlx5->base, cqe, VERBS_MINI_HASH, &fields, &mark);
	verbs_mlx5_rx_fill(packet, &fields, mark, cqe->hash, cqe->length);
	verbs_rx_stamp(&mlx5->base, packet, be64toh(cqe->timestamp));
	if (!place(rxq, packet, frame, be32toh(cqe->length)))
		return false;
	if (merges(rxq))
		verbs_lro_finish_if_merged(packet, cqe);
	return true;
}

static __rte_always_inline bool
take_compressed(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const struct verbs_mini_cqe *mini = verbs_rx_take_mini(mlx5, mlx5->cq.enhanced);

	verbs_mlx5_rx_fill(packet, &mlx5->session.fields, mlx5->session.mark, mini->hash,
			   mini->length);
	if (mlx5->mini_format != VERBS_MINI_HASH)
		verbs_mlx5_rx_fill_from_mini(mlx5, packet, mini);
	return place(rxq, packet, rxq->frame, be32toh(mini->length));
}

/* False if the queue has failed. A basic title says where its first frame lies, unless a filler. */
static bool
open_session(struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;

	verbs_rx_open_session(mlx5, mlx5->cq.index, mlx5->mini_format, mlx5->cq.enhanced);
	if (mlx5->cq.enhanced || verbs_strided_is_next(rxq, cqe) ||
	    (be32toh(mlx5->session.minis[0].length) & VERBS_CQE_FILLER) != 0)
		return true;
	fail_on(rxq, cqe, sizeof(*cqe));
	return false;
}

static __rte_always_inline bool
take_one(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet)
{
	const struct verbs_cqe *cqe;

	if (rxq->mlx5.session.left != 0)
		return take_compressed(rxq, packet);
	cqe = next_deliverable(rxq);
	if (cqe == NULL)
		return false;
	if (!verbs_cqe_is_compressed(cqe))
		return take_uncompressed(rxq, cqe, packet);
	return open_session(rxq, cqe) && take_compressed(rxq, packet);
}

uint16_t
verbs_strided_rx_take(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rx_summary summary = verbs_rx_summary_empty();
	struct verbs_rxq *base = &rxq->mlx5.base;
	uint16_t taken = 0;

	while (taken != limit && verbs_strided_restock(rxq)) {
		struct rte_mbuf *packet = base->mbufs[rxq->stock - 1];

		if (take_one(rxq, packet)) {
			rxq->stock--;
			packets[taken++] = packet;
			verbs_rx_summary_add(&summary, packet);
		} else if (verbs_queue_is_blocked(&base->queue) ||
			   !verbs_rx_has_completions(&rxq->mlx5, rxq->mlx5.cq.enhanced)) {
			break;
		}
	}
	verbs_rx_finish(base, packets, taken, &summary);
	return taken;
}

uint16_t
verbs_strided_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_strided_rxq *rxq = queue;
	uint16_t taken;

	if (!verbs_queue_may_burst(queue) ||
	    !verbs_rx_has_completions(&rxq->mlx5, rxq->mlx5.cq.enhanced))
		return 0;
	taken = verbs_strided_rx_take(rxq, packets, limit);
	if (verbs_rxq_outstanding(&rxq->mlx5.base) != rxq->geometry.wqes &&
	    !verbs_queue_is_blocked(queue))
		verbs_strided_post(queue);
	return taken;
}

/* Consumes one completion, and leaves its frame unread. It needs no mbuf. */
static void
skip_one(struct verbs_strided_rxq *rxq)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const struct verbs_cqe *cqe = NULL;
	uint32_t byte_count;

	if (mlx5->session.left == 0) {
		cqe = next_deliverable(rxq);
		if (cqe == NULL)
			return;
		if (verbs_cqe_is_compressed(cqe))
			verbs_rx_open_session(mlx5, mlx5->cq.index, mlx5->mini_format,
					      mlx5->cq.enhanced);
	}
	if (cqe != NULL && mlx5->session.left == 0) {
		byte_count = be32toh(cqe->length);
		verbs_rx_take_cqe(mlx5, cqe, mlx5->cq.enhanced);
	} else {
		byte_count = be32toh(verbs_rx_take_mini(mlx5, mlx5->cq.enhanced)->length);
	}
	if (!makes_sense(rxq, byte_count)) {
		fail_on(rxq, &byte_count, sizeof(byte_count));
		return;
	}
	if ((byte_count & VERBS_CQE_FILLER) == 0)
		verbs_count(&mlx5->base.queue, VERBS_UNREAD, 1);
	pass_strides(rxq, strides_of(byte_count));
}

bool
verbs_strided_rx_drain(struct verbs_queue *queue)
{
	struct verbs_strided_rxq *rxq = verbs_strided_rxq_of(queue);
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;

	for (uint32_t i = 0; i < mlx5->cq.size && !mlx5->cq_in_doubt; i++) {
		if (!verbs_rx_has_completions(mlx5, mlx5->cq.enhanced))
			break;
		skip_one(rxq);
	}
	verbs_cq_release(&mlx5->cq);
	return verbs_rxq_outstanding(&mlx5->base) == 0 || mlx5->cq_in_doubt;
}

uint32_t
verbs_strided_rx_waiting(const struct verbs_strided_rxq *rxq, uint32_t limit)
{
	if (verbs_queue_is_blocked(&rxq->mlx5.base.queue))
		return 0;
	return verbs_rx_count_waiting(&rxq->mlx5, verbs_strided_room(rxq), limit);
}

int
verbs_strided_rx_descriptor_status(const struct verbs_strided_rxq *rxq, uint16_t offset)
{
	if (offset >= verbs_strided_room(rxq))
		return RTE_ETH_RX_DESC_UNAVAIL;
	if (verbs_strided_rx_waiting(rxq, offset + 1) > offset)
		return RTE_ETH_RX_DESC_DONE;
	return RTE_ETH_RX_DESC_AVAIL;
}
