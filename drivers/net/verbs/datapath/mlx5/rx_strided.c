/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/rx_strided.h"
#include "datapath/mlx5/lro.h"
#include "datapath/mlx5/rx.h"
#include "datapath/rx_fixup.h"

/* Mbufs are taken from the pool so many at a time. The queue's list has room for them. */
#define STOCK 32
static_assert(STOCK <= VERBS_MIN_RING, "");

#define ONE_STRIDE (1U << VERBS_CQE_STRIDES_SHIFT)

/* What a burst has gathered so far. */
struct harvest {
	struct rte_mbuf **packets;
	uint32_t count;
	struct verbs_rx_summary summary;
};

static uint32_t
strides_of(uint32_t byte_count)
{
	return (byte_count & VERBS_CQE_STRIDES_MASK) >> VERBS_CQE_STRIDES_SHIFT;
}

/* The strides that the card has, and so the most completions that can wait. */
static uint32_t
room_of(const struct verbs_strided_rxq *rxq)
{
	const uint32_t wqes = verbs_rxq_outstanding(&rxq->mlx5.base);

	return wqes != 0 ? ((wqes - 1) << rxq->geometry.log_strides) + rxq->strides_left : 0;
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
	const bool took_buffer = verbs_rx_failure_takes_buffer(failure->kind) && room_of(rxq) != 0;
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

		if (cqe == NULL ||
		    likely(verbs_rx_is_deliverable(mlx5, cqe, room_of(rxq), mlx5->cq.enhanced)))
			return cqe;
		if (!verbs_rx_consume_failure(mlx5, cqe, room_of(rxq), pass_failure))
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

/* A full CQE also says where its frame starts. */
static bool
cqe_makes_sense(const struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe)
{
	const uint32_t stride = RTE_BIT32(rxq->geometry.log_strides) - rxq->strides_left;
	const uint32_t byte_count = be32toh(cqe->length);

	return makes_sense(rxq, byte_count) &&
	       ((byte_count & VERBS_CQE_FILLER) != 0 || be16toh(cqe->wqe_counter) == stride);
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

/* Gives the next frame to an mbuf that has its other fields. False if the frame is dropped. */
static bool
place(struct verbs_strided_rxq *rxq, struct rte_mbuf *packet, uint32_t strides)
{
	struct verbs_rxq *base = &rxq->mlx5.base;

	if (packet->pkt_len <= rxq->copy_limit) {
		copy_short(packet, rxq->frame, packet->pkt_len);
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
	return verbs_strided_lend(rxq, packet, strides) || copy_long(base, packet, rxq->frame);
}

static __rte_always_inline struct rte_mbuf *
next_mbuf(const struct verbs_strided_rxq *rxq)
{
	return rxq->mlx5.base.mbufs[rxq->stock - 1];
}

/* Consumes the strides of a completion that makes sense. Returns whether next_mbuf() took a frame.
 */
static bool
take_frame(struct verbs_strided_rxq *rxq, uint32_t byte_count, struct harvest *harvest)
{
	struct rte_mbuf *packet = next_mbuf(rxq);
	const bool placed =
		(byte_count & VERBS_CQE_FILLER) == 0 && place(rxq, packet, strides_of(byte_count));

	pass_strides(rxq, strides_of(byte_count));
	if (placed) {
		rxq->stock--;
		harvest->packets[harvest->count++] = packet;
		verbs_rx_summary_add(&harvest->summary, packet);
	}
	return placed;
}

/* These two return false if the queue has failed. */
static __rte_always_inline bool
take_uncompressed(struct verbs_strided_rxq *rxq, const struct verbs_cqe *cqe,
		  struct harvest *harvest)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	struct rte_mbuf *packet = next_mbuf(rxq);
	struct verbs_rx_fields fields;
	uint32_t mark;

	verbs_rx_take_cqe(mlx5, cqe, mlx5->cq.enhanced);
	if (unlikely(!cqe_makes_sense(rxq, cqe))) {
		fail_on(rxq, cqe, sizeof(*cqe));
		return false;
	}
	verbs_rx_parse_cqe(&mlx5->base, cqe, VERBS_MINI_HASH, &fields, &mark);
	verbs_mlx5_rx_fill(packet, &fields, mark, cqe->hash, cqe->length);
	verbs_rx_stamp(&mlx5->base, packet, be64toh(cqe->timestamp));
	if (take_frame(rxq, be32toh(cqe->length), harvest) &&
	    (verbs_queue_flags(&mlx5->base.queue) & VERBS_QUEUE_RX_LRO) != 0)
		verbs_lro_finish_if_merged(packet, cqe);
	return true;
}

static bool
take_compressed(struct verbs_strided_rxq *rxq, struct harvest *harvest)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	const struct verbs_mini_cqe *mini = verbs_rx_take_mini(mlx5, mlx5->cq.enhanced);
	struct rte_mbuf *packet = next_mbuf(rxq);

	if (unlikely(!makes_sense(rxq, be32toh(mini->length)))) {
		fail_on(rxq, mini, sizeof(*mini));
		return false;
	}
	verbs_mlx5_rx_fill(packet, &mlx5->session.fields, mlx5->session.mark, mini->hash,
			   mini->length);
	if (mlx5->mini_format != VERBS_MINI_HASH)
		verbs_mlx5_rx_fill_from_mini(mlx5, packet, mini);
	take_frame(rxq, be32toh(mini->length), harvest);
	return true;
}

/*
 * What this kind of queue is for: takes the leading mini CQEs of the session's present array that
 * have a hash, and a short frame in one stride. It stops short of the WQE's end. Returns how many.
 */
static __rte_always_inline uint32_t
take_short_run(struct verbs_strided_rxq *rxq, uint32_t most, struct harvest *harvest)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	struct verbs_rx_session *session = &mlx5->session;
	const struct verbs_rx_fields fields = session->fields;
	const struct verbs_mini_cqe *minis = &session->minis[session->next];
	const uint32_t stride_size = RTE_BIT32(rxq->geometry.log_size);
	const uint32_t longest = RTE_MIN((uint32_t)rxq->copy_limit, stride_size);
	struct rte_mbuf *const *stock = &mlx5->base.mbufs[rxq->stock];
	struct rte_mbuf **packets = &harvest->packets[harvest->count];
	struct verbs_rx_summary summary = harvest->summary;
	const uint8_t *frame = rxq->frame;
	const uint32_t mark = session->mark;
	size_t count;

	most = RTE_MIN(RTE_MIN(most, session->left), (uint32_t)VERBS_MINIS - session->next);
	most = RTE_MIN(RTE_MIN(most, (uint32_t)rxq->stock), rxq->strides_left - 1);
	for (count = 0; count != most; count++, frame += stride_size) {
		const uint32_t length = be32toh(minis[count].length) - ONE_STRIDE;
		const uint32_t hash = be32toh(minis[count].hash);
		struct rte_mbuf *packet = *--stock;

		if (length > longest)
			break;
		verbs_mlx5_rx_fill(packet, &fields, mark, minis[count].hash, minis[count].length);
		copy_short(packet, frame, length);
		packets[count] = packet;
		summary.lowest_hash = RTE_MIN(summary.lowest_hash, hash);
		summary.bytes += length;
	}

	summary.any_flags |= fields.ol_flags;
	harvest->summary = summary;
	harvest->count += count;
	rxq->stock -= count;
	rxq->frame += count * stride_size;
	rxq->strides_left -= count;
	verbs_rx_pass_minis(mlx5, count);
	return count;
}

/* Takes at least one completion, with an mbuf in stock. False if there is none, or after a failure.
 */
static __rte_always_inline bool
take_some(struct verbs_strided_rxq *rxq, uint32_t most, struct harvest *harvest)
{
	struct verbs_mlx5_rxq *mlx5 = &rxq->mlx5;
	struct verbs_rx_session *session = &mlx5->session;

	if (session->left == 0) {
		const struct verbs_cqe *cqe = next_deliverable(rxq);

		if (cqe == NULL)
			return false;
		if (!verbs_cqe_is_compressed(cqe))
			return take_uncompressed(rxq, cqe, harvest);
		verbs_rx_open_session(mlx5, mlx5->cq.index, mlx5->mini_format, mlx5->cq.enhanced);
	} else if (session->next == VERBS_MINIS) {
		verbs_rx_load_minis(session, verbs_cq_at(&mlx5->cq, mlx5->cq.index));
	}
	if (mlx5->mini_format == VERBS_MINI_HASH && take_short_run(rxq, most, harvest) != 0)
		return true;
	return take_compressed(rxq, harvest);
}

static __rte_noinline uint16_t
receive(struct verbs_strided_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	struct harvest harvest = {.packets = packets, .summary = verbs_rx_summary_empty()};
	struct verbs_rxq *base = &rxq->mlx5.base;

	while (harvest.count != limit) {
		/* With an empty pool, frames wait where they are. */
		if (rxq->stock == 0)
			rxq->stock = verbs_rxq_allocate(base, base->mbufs, STOCK);
		if (rxq->stock == 0 || !take_some(rxq, limit - harvest.count, &harvest))
			break;
	}
	verbs_rx_finish(base, packets, harvest.count, &harvest.summary);
	if (verbs_rxq_outstanding(base) != rxq->geometry.wqes &&
	    !verbs_queue_is_blocked(&base->queue))
		verbs_strided_post(&base->queue);
	return harvest.count;
}

uint16_t
verbs_strided_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_strided_rxq *rxq = queue;

	if (!verbs_queue_may_burst(queue) ||
	    !verbs_rx_has_completions(&rxq->mlx5, rxq->mlx5.cq.enhanced))
		return 0;
	return receive(rxq, packets, limit);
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
	return verbs_rx_count_waiting(&rxq->mlx5, room_of(rxq), limit);
}

int
verbs_strided_rx_descriptor_status(const struct verbs_strided_rxq *rxq, uint16_t offset)
{
	if (offset >= room_of(rxq))
		return RTE_ETH_RX_DESC_UNAVAIL;
	if (verbs_strided_rx_waiting(rxq, offset + 1) > offset)
		return RTE_ETH_RX_DESC_DONE;
	return RTE_ETH_RX_DESC_AVAIL;
}
