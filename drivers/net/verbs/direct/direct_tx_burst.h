/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The one body of every Tx burst. The constant instances differ in how they fill a WQE.
 *
 * Most bursts are of *ordinary* packets: plain ones (verbs_txq.h) under the latest key, all with
 * the same flags. A burst tries that first, and leaves whatever remains to its general half.
 */

#ifndef VERBS_DIRECT_TX_BURST_H
#define VERBS_DIRECT_TX_BURST_H

#include "direct_tx.h"

enum verbs_tx_style {
	VERBS_TX_SEND,
	VERBS_TX_EMPW,
	VERBS_TX_EMPW_INLINE
};

#define VERBS_TX_LENGTH_IS_FINE(length)                                                            \
	((size_t)(length)-RTE_ETHER_HDR_LEN <= VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN)

/* A WQE being filled with packets of one mbuf each that want the same checksums. */
struct verbs_tx_run {
	struct rte_mbuf **packets;
	struct rte_mbuf **ring; /* where they are listed */
	uint8_t *next;
	size_t count, limit, bytes;
	uint64_t flags; /* the first packet's, as far as they are honoured */
	size_t inlined; /* packets */
};

/* Starts an empty run with ordinary packets, as far as that is cheaper than one by one. */
typedef void verbs_tx_filler(const struct verbs_txq *txq, struct verbs_tx_run *run);

static __rte_always_inline void
verbs_tx_fill_ordinary(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const uint64_t flags_mask = txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER;
	const struct verbs_key key = txq->keys.keys[0];
	const struct rte_mempool *pool = txq->pool;

	for (; run->count != run->limit; run->count++) {
		struct rte_mbuf *packet = run->packets[run->count];
		uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
		size_t length = packet->data_len;

		if (unlikely((packet->ol_flags & flags_mask) != run->flags) ||
		    unlikely(!verbs_tx_is_lone(packet)) || unlikely(packet->pool != pool) ||
		    unlikely(!VERBS_TX_LENGTH_IS_FINE(length)) ||
		    unlikely(!verbs_key_opens(&key, address, length)))
			break;
		mlx5dv_set_data_seg((void *)run->next, length, key.lkey, address);
		run->next += VERBS_UNIT;
		run->bytes += length;
		run->ring[run->count] = packet;
	}
}

/* Adds packets of any pool and any cached key. Returns whether all of them were plain. */
static __rte_always_inline bool
verbs_tx_fill_mixed(const struct verbs_txq *txq, struct verbs_tx_run *run, const uint8_t *end,
		    enum verbs_tx_style style)
{
	bool plain = true;

	for (; run->count != run->limit; run->count++) {
		struct rte_mbuf *packet = run->packets[run->count];
		const uint8_t *data = rte_pktmbuf_mtod(packet, const uint8_t *);
		uint64_t flags = packet->ol_flags & txq->honoured_flags;
		size_t length = packet->data_len;

		if (unlikely(packet->nb_segs != 1 || !VERBS_TX_LENGTH_IS_FINE(length)) ||
		    (unlikely(flags != run->flags) &&
		     ((flags & VERBS_TX_ALONE_FLAGS) != 0 ||
		      verbs_tx_checksums(flags) != verbs_tx_checksums(run->flags))))
			break;
		/* net_mlx5 never inlines 18 bytes or fewer here: no card is known to take it. */
		if (style == VERBS_TX_EMPW_INLINE && length <= txq->inline_limit &&
		    length > VERBS_INLINE_HEADER_MIN) {
			size_t size = RTE_ALIGN_CEIL(sizeof(rte_be32_t) + length, VERBS_UNIT);

			if (run->next + size > end)
				break;
			*(rte_be32_t *)run->next = rte_cpu_to_be_32(MLX5_INLINE_SEG | length);
			rte_memcpy(run->next + sizeof(rte_be32_t), data, length);
			run->next += size;
			run->inlined++;
		} else {
			const struct verbs_key *key =
				verbs_keys_find(&txq->keys, (uintptr_t)data, length);

			if (unlikely(key == NULL) ||
			    (style == VERBS_TX_EMPW_INLINE && run->next == end))
				break;
			mlx5dv_set_data_seg((void *)run->next, length, key->lkey, (uintptr_t)data);
			run->next += VERBS_UNIT;
		}
		plain = plain && verbs_tx_is_plain(txq, packet);
		run->bytes += length;
		run->ring[run->count] = packet;
	}
	return plain;
}

static __rte_always_inline struct verbs_tx_run
verbs_tx_begin_run(struct verbs_txq *txq, uint8_t *wqe, struct rte_mbuf **packets, size_t limit)
{
	return (struct verbs_tx_run){
		.packets = packets,
		.ring = &txq->mbufs[txq->posted & (txq->queue.size - 1)],
		.next = wqe + VERBS_HEADER_UNITS * VERBS_UNIT,
		.limit = limit,
		.flags = packets[0]->ol_flags & txq->honoured_flags,
	};
}

/* `scratch` is NULL if the WQE cannot be there. */
static __rte_always_inline void
verbs_tx_end_run(struct verbs_txq *txq, uint8_t *wqe, const struct verbs_wqe_scratch *scratch,
		 const struct verbs_tx_run *run, enum verbs_tx_style style)
{
	struct rte_mbuf **ring_end = &txq->mbufs[txq->queue.size];
	bool empw = style == VERBS_TX_EMPW_INLINE || (style == VERBS_TX_EMPW && run->count > 1);

	/* The list has spare places after its end, so that a WQE need not stop there. */
	if (empw && unlikely(run->ring + run->count > ring_end))
		verbs_tx_wrap_list(txq, run->ring + run->count - ring_end);
	verbs_wqe_ethernet(wqe, run->flags == 0 ? 0 : verbs_tx_checksums(run->flags));
	verbs_wqe_commit(txq, wqe, scratch, empw ? VERBS_OPCODE_EMPW : MLX5_OPCODE_SEND,
			 (size_t)(run->next - wqe) / VERBS_UNIT, run->count);
	verbs_count_traffic(&txq->queue, run->count, run->bytes);
}

/* Posts one WQE with the leading packets that need none of their own. Returns how many. */
static __rte_always_inline size_t
verbs_tx_post_run(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count,
		  enum verbs_tx_style style, verbs_tx_filler *filler)
{
	struct verbs_wqe_scratch scratch;
	uint8_t *wqe = verbs_wqe_begin(&txq->sq, &scratch);
	int room = verbs_sq_room(&txq->sq);
	size_t most = RTE_MIN(room - VERBS_HEADER_UNITS,
			      style == VERBS_TX_SEND ? 1 : VERBS_MAX_EMPW_PACKETS);
	struct verbs_tx_run run = verbs_tx_begin_run(txq, wqe, packets, RTE_MIN(most, count));
	bool plain;

	if (unlikely(room <= 0 || (run.flags & VERBS_TX_ALONE_FLAGS) != 0))
		return 0;
	if (filler != NULL)
		filler(txq, &run);
	plain = verbs_tx_fill_mixed(txq, &run, wqe + room * VERBS_UNIT, style);
	if (unlikely(run.count == 0))
		return 0;
	verbs_tx_end_run(txq, wqe, &scratch, &run, style);
	if (!plain)
		verbs_txq_note_unplain(txq, packets[run.count - 1]);
	/*
	 * The device never reads copied packets, and their pool is better off with them now. But if
	 * older mbufs wait, so do these; and the counts must not lap each other.
	 */
	if (style == VERBS_TX_EMPW_INLINE && plain && run.inlined == run.count &&
	    (uint16_t)(txq->posted - txq->freed) == run.count &&
	    (uint16_t)(txq->posted - txq->completed) <= VERBS_MAX_RING / 2) {
		rte_mempool_put_bulk(txq->pool, (void **)packets, run.count);
		txq->freed = txq->held_from = txq->posted;
	}
	return run.count;
}

/* Out of line, but in each file, so that it copies with that file's instructions. */
static __rte_noinline void
verbs_tx_free_completed(struct verbs_txq *txq)
{
	verbs_txq_free(txq, verbs_txq_freeable(txq));
}

/* Frees what has been sent. False if the queue has failed. */
static __rte_always_inline bool
verbs_tx_reap(struct verbs_txq *txq)
{
	const struct verbs_cqe *cqe = verbs_cq_peek(&txq->cq, txq->cq.index);

	if (cqe != NULL && likely(verbs_tx_take_success(txq, cqe)) &&
	    likely(txq->completed == txq->signalled)) {
		verbs_cq_release(&txq->cq);
	} else if (cqe != NULL) {
		verbs_tx_poll(txq);
		if (unlikely(verbs_gate(&txq->queue) != 0))
			return false;
	}
	if (txq->completed != txq->freed)
		verbs_tx_free_completed(txq);
	return true;
}

/* Reaps an open queue. True if the queue is closed, before that or after. */
#define VERBS_TX_IS_STUCK(txq) unlikely(verbs_gate(&(txq)->queue) != 0 || !verbs_tx_reap(txq))

/* A completion is due when enough mbufs wait for one, or before the send queue could fill. */
static __rte_always_inline void
verbs_tx_announce(struct verbs_txq *txq, uint64_t *doorbell)
{
	verbs_tx_ring(txq, doorbell,
		      (uint16_t)(txq->posted - txq->held_from) >= txq->signal_every ||
			      (uint16_t)(txq->sq.head - txq->sq.signalled) >= txq->sq.size / 2 - 1);
}

/* Takes any packets, from the one at `taken` on, in a queue in any state. */
static __rte_always_inline uint16_t
verbs_tx_burst_general(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count, size_t taken,
		       enum verbs_tx_style style, verbs_tx_filler *filler)
{
	if (taken == 0 && VERBS_TX_IS_STUCK(txq) && !verbs_queue_attend(&txq->queue))
		return 0;
	const uint16_t announced = txq->posted - taken;
	uint64_t *doorbell = VERBS_REGISTER(txq);

	if (unlikely(doorbell == NULL))
		return 0;
	verbs_keys_refresh(&txq->keys);
	count = RTE_MIN(count, taken + verbs_txq_room(txq));
	for (size_t posted = 1; taken != count && posted != 0; taken += posted) {
		posted = 0;
		if (style != VERBS_TX_SEND || (txq->inline_header | txq->inline_limit) == 0)
			posted = verbs_tx_post_run(txq, &packets[taken], count - taken, style,
						   filler);
		posted = posted ?: verbs_tx_post_or_drop(txq, packets[taken], verbs_tx_post_any);
	}
	if (likely(txq->posted != announced))
		verbs_tx_announce(txq, doorbell);
	return taken;
}

typedef uint16_t verbs_tx_general(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count,
				  size_t taken);

/* Whether a full eMPW fits in both rings, short of the send queue's end. */
static __rte_always_inline bool
verbs_tx_has_clear_room(const struct verbs_txq *txq)
{
	const struct verbs_sq *sq = &txq->sq;
	const size_t blocks = VERBS_BLOCKS(VERBS_HEADER_UNITS + VERBS_MAX_EMPW_PACKETS);
	const size_t last_start = sq->size - blocks;

	return (size_t)(sq->head & (sq->size - 1)) <= last_start &&
	       (uint16_t)(sq->head - sq->tail) < last_start &&
	       verbs_txq_room(txq) >= VERBS_MAX_EMPW_PACKETS;
}

/* The first half of an eMPW burst. It changes nothing until it has a whole WQE. */
static __rte_always_inline uint16_t
verbs_tx_burst_ordinary(struct verbs_txq *txq, struct rte_mbuf **packets, size_t count,
			verbs_tx_filler *filler, verbs_tx_general *general)
{
	struct verbs_tx_run run;
	uint64_t *doorbell;
	uint8_t *wqe;

	if (VERBS_TX_IS_STUCK(txq))
		return general(txq, packets, count, 0);
	doorbell = VERBS_MAPPED_REGISTER(txq);
	if (unlikely(count == 0 || doorbell == NULL ||
		     VERBS_READ(*txq->keys.port_generation) != txq->keys.generation ||
		     !verbs_tx_has_clear_room(txq)))
		return general(txq, packets, count, 0);
	wqe = verbs_sq_block(&txq->sq, txq->sq.head);
	run = verbs_tx_begin_run(txq, wqe, packets, RTE_MIN(count, (size_t)VERBS_MAX_EMPW_PACKETS));
	if (filler != NULL)
		filler(txq, &run);
	verbs_tx_fill_ordinary(txq, &run);
	if (unlikely(run.count != run.limit || (run.flags & VERBS_TX_ALONE_FLAGS) != 0))
		return general(txq, packets, count, 0);
	verbs_tx_end_run(txq, wqe, NULL, &run, VERBS_TX_EMPW);
	if (run.count != count)
		return general(txq, packets, count, run.count);
	verbs_tx_announce(txq, doorbell);
	return count;
}

#endif
