/* SPDX-License-Identifier: BSD-3-Clause */

/* The one body of every Tx burst. The constant instances differ in how they fill a WQE. */

#ifndef VERBS_DIRECT_TX_BURST_H
#define VERBS_DIRECT_TX_BURST_H

#include "direct_tx.h"

enum verbs_tx_style {
	VERBS_TX_SEND,
	VERBS_TX_EMPW,
	VERBS_TX_EMPW_INLINE
};

/* A WQE being filled with packets of one mbuf each that want the same checksums. */
struct verbs_tx_run {
	struct rte_mbuf **packets;
	struct rte_mbuf **ring; /* where they are listed */
	uint8_t *next;
	size_t count;
	size_t limit;
	uint64_t flags; /* the first packet's, as far as they are honoured */
	uint32_t bytes;
	bool unplain;
};

/* Adds as many packets as it cheaply can; the plain loop goes on from there. */
typedef void verbs_tx_filler(const struct verbs_txq *txq, struct verbs_tx_run *run);

static __rte_always_inline bool
verbs_tx_may_join(const struct verbs_txq *txq, const struct verbs_tx_run *run,
		  const struct rte_mbuf *packet)
{
	uint64_t flags = packet->ol_flags & txq->honoured_flags;

	if (unlikely(packet->nb_segs != 1 || (uint16_t)(packet->data_len - RTE_ETHER_HDR_LEN) >
						     VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN))
		return false;
	return likely(flags == run->flags) ||
	       ((flags & VERBS_TX_ALONE_FLAGS) == 0 &&
		verbs_tx_checksums(flags) == verbs_tx_checksums(run->flags));
}

static __rte_always_inline void
verbs_tx_fill(const struct verbs_txq *txq, struct verbs_tx_run *run, const uint8_t *end,
	      enum verbs_tx_style style)
{
	while (run->count != run->limit) {
		struct rte_mbuf *packet = run->packets[run->count];
		const uint8_t *data = rte_pktmbuf_mtod(packet, const uint8_t *);
		uint32_t length = packet->data_len;

		if (!verbs_tx_may_join(txq, run, packet))
			break;
		/* net_mlx5 never inlines 18 bytes or fewer here, so no card is known to take that.
		 */
		if (style == VERBS_TX_EMPW_INLINE && length <= txq->inline_limit &&
		    length > VERBS_INLINE_HEADER_MIN) {
			size_t size = RTE_ALIGN_CEIL(sizeof(rte_be32_t) + length, VERBS_UNIT);

			if (run->next + size > end)
				break;
			*(rte_be32_t *)run->next = rte_cpu_to_be_32(MLX5_INLINE_SEG | length);
			rte_memcpy(run->next + sizeof(rte_be32_t), data, length);
			run->next += size;
		} else {
			const struct verbs_key *key =
				verbs_keys_find(&txq->keys, (uintptr_t)data, length);

			if (unlikely(key == NULL) ||
			    (style == VERBS_TX_EMPW_INLINE && run->next == end))
				break;
			mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)run->next, length,
					    key->lkey, (uintptr_t)data);
			run->next += VERBS_UNIT;
		}
		if (!run->unplain)
			run->unplain = !verbs_tx_is_plain(txq, packet);
		run->bytes += length;
		run->ring[run->count++] = packet;
	}
}

/* Posts one WQE with the leading packets that need nothing special. Returns how many. */
static __rte_always_inline size_t
verbs_tx_post_run(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count,
		  struct verbs_wqe_scratch *scratch, enum verbs_tx_style style,
		  verbs_tx_filler *filler)
{
	size_t slot = txq->posted & (txq->queue.size - 1);
	int room = verbs_sq_room(&txq->sq);
	uint8_t *wqe = verbs_wqe_begin(&txq->sq, scratch);
	struct verbs_tx_run run = {
		.packets = packets,
		.ring = &txq->mbufs[slot],
		.next = wqe + VERBS_HEADER_UNITS * VERBS_UNIT,
		.flags = packets[0]->ol_flags & txq->honoured_flags,
	};

	if (unlikely(room <= 0 || (run.flags & VERBS_TX_ALONE_FLAGS) != 0))
		return 0;
	run.limit = RTE_MIN(room - VERBS_HEADER_UNITS,
			    style == VERBS_TX_SEND ? 1 : VERBS_MAX_EMPW_PACKETS);
	run.limit = RTE_MIN(run.limit, count);
	if (filler != NULL)
		filler(txq, &run);
	verbs_tx_fill(txq, &run, wqe + room * VERBS_UNIT, style);
	if (unlikely(run.count == 0))
		return 0;
	/* The list has spare places after its end, so that a WQE need not stop there. */
	if (unlikely(slot + run.count > txq->queue.size))
		memcpy(txq->mbufs, &txq->mbufs[txq->queue.size],
		       (slot + run.count - txq->queue.size) * sizeof(txq->mbufs[0]));
	verbs_wqe_ethernet(wqe, run.flags == 0 ? 0 : verbs_tx_checksums(run.flags));
	verbs_wqe_commit(txq, wqe, scratch,
			 run.count == 1 && style != VERBS_TX_EMPW_INLINE ? MLX5_OPCODE_SEND
									 : VERBS_OPCODE_EMPW,
			 (size_t)(run.next - wqe) / VERBS_UNIT, run.count);
	if (unlikely(run.unplain))
		verbs_txq_note_unplain(txq, packets[run.count - 1]);
	verbs_count_traffic(&txq->queue, run.count, run.bytes);
	return run.count;
}

/* Frees what has been sent. False if the queue has failed. */
static __rte_always_inline bool
verbs_tx_reap(struct verbs_txq *txq)
{
	const struct verbs_cqe *cqe = verbs_cq_peek(&txq->cq, txq->cq.index);

	if (cqe != NULL) {
		if (likely(verbs_tx_take_success(txq, cqe)) &&
		    likely(verbs_cq_peek(&txq->cq, txq->cq.index) == NULL)) {
			verbs_cq_release(&txq->cq);
		} else {
			verbs_tx_poll(txq);
			if ((verbs_gate(&txq->queue) & VERBS_GATE_CLOSED) != 0)
				return verbs_queue_attend(&txq->queue);
		}
	}
	verbs_txq_free(txq, txq->completed - txq->freed);
	return true;
}

static __rte_always_inline uint16_t
verbs_tx_burst(struct verbs_txq *txq, struct rte_mbuf **packets, uint16_t count,
	       enum verbs_tx_style style, verbs_tx_filler *filler)
{
	struct verbs_wqe_scratch scratch;
	uint64_t *doorbell;
	size_t taken = 0;
	size_t limit;
	uint16_t head;

	if (unlikely(verbs_gate(&txq->queue) != 0) && !verbs_queue_attend(&txq->queue))
		return 0;
	if (unlikely(!verbs_tx_reap(txq)))
		return 0;
	doorbell = verbs_tx_register(txq);
	if (unlikely(doorbell == NULL))
		return 0;
	verbs_keys_refresh(&txq->keys);
	head = txq->sq.head;
	limit = RTE_MIN(count, verbs_txq_room(txq));
	while (taken != limit) {
		size_t posted = 0;

		if (style != VERBS_TX_SEND || (txq->inline_header | txq->inline_limit) == 0)
			posted = verbs_tx_post_run(txq, &packets[taken], limit - taken, &scratch,
						   style, filler);
		if (unlikely(posted == 0)) {
			if (!verbs_tx_post_any(txq, packets[taken]))
				break;
			posted = 1;
		}
		taken += posted;
	}
	if (likely(txq->sq.head != head))
		verbs_tx_ring(txq, doorbell,
			      (uint16_t)(txq->posted - txq->signalled) >= txq->signal_every ||
				      (uint16_t)(txq->sq.head - txq->sq.signalled) >=
					      txq->sq.size / 2 - 1);
	return taken;
}

#endif
