/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The one body of every Tx burst for raw frames. Its constant instances differ in how they fill a
 * WQE. A *run* is the packets of one WQE: each is one mbuf, and all want the same checksums.
 *
 * Most bursts are of *simple* packets: they can be fast-freed (queue/txq.h), lie under the latest
 * lkey, and all have the same flags. A burst tries that first, and leaves whatever remains to its
 * general half.
 */

#ifndef VERBS_DATAPATH_MLX5_TX_BURST_H
#define VERBS_DATAPATH_MLX5_TX_BURST_H

#include "datapath/mlx5/tx_complete.h"
#include "datapath/tx_post.h"

enum verbs_tx_style {
	VERBS_TX_SEND,
	VERBS_TX_EMPW,
	VERBS_TX_EMPW_INLINE
};

struct verbs_tx_run {
	struct rte_mbuf **packets;
	struct rte_mbuf **ring; /* where they are listed */
	uint8_t *next;		/* in the WQE */
	size_t count;
	size_t limit;
	size_t bytes;
	uint64_t flags; /* the first packet's, as far as they are honoured */
	size_t inlined; /* packets */
};

/* Starts an empty run with simple packets, as far as that is cheaper than one by one. */
typedef void verbs_tx_filler(const struct verbs_txq *txq, struct verbs_tx_run *run);

/* The general half of a burst, for the packets from `taken` on. */
typedef uint16_t verbs_tx_general(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets,
				  size_t count, size_t taken);

/* Moves the packets that were listed in the spare places to the start of the list. */
void verbs_tx_wrap_list(struct verbs_txq *txq, size_t count);

static __rte_always_inline bool
verbs_tx_needs_own_wqe(uint64_t flags)
{
	const uint64_t for_checksums = RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_OUTER_IP_CKSUM |
				       RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TUNNEL_MASK;

	if (flags == 0)
		return false;
	/* TSO, a tag, or a time. */
	if ((flags & ~for_checksums) != 0)
		return true;
	/* Its WQE tells the card where the inner headers are. */
	return verbs_tx_in_other_tunnel(flags) && (flags & VERBS_TX_INNER_FLAGS) != 0;
}

static __rte_always_inline bool
verbs_tx_length_is_fine(size_t length)
{
	return length - RTE_ETHER_HDR_LEN <= VERBS_MAX_FRAME - RTE_ETHER_HDR_LEN;
}

/* It keeps few values alive, so that all stay in registers on x86. */
static __rte_always_inline void
verbs_tx_fill_simple(const struct verbs_txq *txq, struct verbs_tx_run *run)
{
	const uint64_t flags_mask = txq->honoured_flags | VERBS_TX_NOT_OWN_BUFFER;
	const struct verbs_mr_range *range = &txq->lkeys.ranges[0];
	const rte_be32_t lkey = rte_cpu_to_be_32(range->lkey);
	const struct rte_mempool *pool = txq->pool;
	const uintptr_t start = range->start;
	const uintptr_t end = range->end;
	const uint64_t flags = run->flags;
	struct rte_mbuf *const *const last = &run->packets[run->limit];
	struct rte_mbuf *const *next = &run->packets[run->count];
	struct mlx5_wqe_data_seg *segment = (struct mlx5_wqe_data_seg *)run->next;
	struct rte_mbuf **ring = &run->ring[run->count];
	size_t bytes = 0;

	for (; next != last; next++, segment++) {
		struct rte_mbuf *packet = *next;
		const uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
		const size_t length = packet->data_len;

		if (unlikely((packet->ol_flags & flags_mask) != flags) ||
		    unlikely(!verbs_tx_is_lone(packet)) || unlikely(packet->pool != pool) ||
		    unlikely(!verbs_tx_length_is_fine(length)) || unlikely(address < start) ||
		    unlikely(address + length > end))
			break;
		segment->byte_count = rte_cpu_to_be_32(length);
		segment->lkey = lkey;
		segment->addr = rte_cpu_to_be_64(address);
		bytes += length;
		*ring++ = packet;
	}
	run->next = (uint8_t *)segment;
	run->bytes += bytes;
	run->count = ring - run->ring;
}

static __rte_always_inline bool
verbs_tx_fits_run(const struct verbs_txq *txq, const struct verbs_tx_run *run,
		  const struct rte_mbuf *packet)
{
	const uint64_t flags = packet->ol_flags & txq->honoured_flags;

	if (unlikely(packet->nb_segs != 1 || !verbs_tx_length_is_fine(packet->data_len)))
		return false;
	if (likely(flags == run->flags))
		return true;
	return !verbs_tx_needs_own_wqe(flags) &&
	       verbs_wqe_checksums(flags) == verbs_wqe_checksums(run->flags);
}

/* Copies a frame into the WQE. False if it would pass `end`. */
static __rte_always_inline bool
verbs_tx_add_inline(struct verbs_tx_run *run, const uint8_t *end, const void *data, size_t length)
{
	const size_t size = RTE_ALIGN_CEIL(sizeof(rte_be32_t) + length, VERBS_DS_SIZE);

	if (run->next + size > end)
		return false;
	*(rte_be32_t *)run->next = rte_cpu_to_be_32(MLX5_INLINE_SEG | length);
	rte_memcpy(run->next + sizeof(rte_be32_t), data, length);
	run->next += size;
	run->inlined++;
	return true;
}

/* Points a data segment at a frame. False if none of the queue's lkeys covers it. */
static __rte_always_inline bool
verbs_tx_add_pointer(struct verbs_txq *txq, struct verbs_tx_run *run, const void *data,
		     size_t length)
{
	const struct verbs_mr_range *range = verbs_lkeys_find(&txq->lkeys, (uintptr_t)data, length);

	if (unlikely(range == NULL))
		return false;
	mlx5dv_set_data_seg((void *)run->next, length, range->lkey, (uintptr_t)data);
	run->next += VERBS_DS_SIZE;
	return true;
}

/* Adds packets of any pool and any recent lkey. Returns whether all can be fast-freed. */
static __rte_always_inline bool
verbs_tx_fill_mixed(struct verbs_mlx5_txq *txq, struct verbs_tx_run *run, const uint8_t *end,
		    enum verbs_tx_style style)
{
	const bool inlines = style == VERBS_TX_EMPW_INLINE;
	bool fast_free = true;

	for (; run->count != run->limit; run->count++) {
		struct rte_mbuf *packet = run->packets[run->count];
		const void *data = rte_pktmbuf_mtod(packet, const void *);
		const size_t length = packet->data_len;

		if (!verbs_tx_fits_run(&txq->base, run, packet))
			break;
		/* net_mlx5 never inlines 18 bytes or fewer here: no card is known to take it. */
		if (inlines && length <= txq->inline_limit && length > VERBS_INLINE_HEADER_MIN) {
			if (!verbs_tx_add_inline(run, end, data, length))
				break;
		} else {
			if (inlines && run->next == end)
				break;
			if (!verbs_tx_add_pointer(&txq->base, run, data, length))
				break;
		}
		fast_free = fast_free && verbs_tx_can_fast_free(&txq->base, packet);
		run->bytes += length;
		run->ring[run->count] = packet;
	}
	return fast_free;
}

static __rte_always_inline struct verbs_tx_run
verbs_tx_begin_run(struct verbs_txq *txq, uint8_t *wqe, struct rte_mbuf **packets, size_t limit)
{
	return (struct verbs_tx_run){
		.packets = packets,
		.ring = &txq->mbufs[txq->posted & (txq->queue.size - 1)],
		.next = wqe + VERBS_WQE_HEADER_DS * VERBS_DS_SIZE,
		.limit = limit,
		.flags = packets[0]->ol_flags & txq->honoured_flags,
	};
}

/* `scratch` is NULL if the WQE cannot be there. */
static __rte_always_inline void
verbs_tx_end_run(struct verbs_mlx5_txq *txq, uint8_t *wqe, const struct verbs_wqe_scratch *scratch,
		 const struct verbs_tx_run *run, enum verbs_tx_style style)
{
	struct verbs_txq *base = &txq->base;
	struct rte_mbuf **ring_end = &base->mbufs[base->queue.size];
	const size_t ds = (size_t)(run->next - wqe) / VERBS_DS_SIZE;
	uint8_t opcode = MLX5_OPCODE_SEND;
	uint8_t checksums = 0;

	if (style == VERBS_TX_EMPW_INLINE || (style == VERBS_TX_EMPW && run->count > 1)) {
		opcode = VERBS_OPCODE_EMPW;
		/* The list has spare places after its end, so that a WQE need not stop there. */
		if (unlikely(run->ring + run->count > ring_end))
			verbs_tx_wrap_list(base, run->ring + run->count - ring_end);
	}
	if (run->flags != 0)
		checksums = verbs_wqe_checksums(run->flags);
	verbs_wqe_ethernet(wqe, checksums);
	verbs_wqe_commit(txq, wqe, scratch, opcode, ds, run->count);
	verbs_count_traffic(&base->queue, run->count, run->bytes);
}

/*
 * The device never reads copied packets, and their pool is better off with them now. But if older
 * mbufs wait, so do these; and the counts must not lap each other.
 */
static __rte_always_inline void
verbs_tx_free_inlined(struct verbs_mlx5_txq *txq, const struct verbs_tx_run *run)
{
	struct verbs_txq *base = &txq->base;

	if (run->inlined != run->count || verbs_txq_held(base) != run->count ||
	    verbs_txq_in_flight(base) > VERBS_MAX_RING / 2)
		return;
	rte_mempool_put_bulk(base->pool, (void **)run->packets, run->count);
	base->freed = base->posted;
	txq->held_from = base->posted;
}

/* Posts one WQE with the leading packets that need none of their own. Returns how many. */
static __rte_always_inline size_t
verbs_tx_post_run(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count,
		  enum verbs_tx_style style, verbs_tx_filler *filler)
{
	const int most_packets = style == VERBS_TX_SEND ? 1 : VERBS_MAX_EMPW_PACKETS;
	const int room = verbs_sq_room(&txq->sq);
	const size_t most = RTE_MIN(room - VERBS_WQE_HEADER_DS, most_packets);
	struct verbs_wqe_scratch scratch;
	uint8_t *wqe = verbs_wqe_begin(&txq->sq, &scratch);
	struct verbs_tx_run run =
		verbs_tx_begin_run(&txq->base, wqe, packets, RTE_MIN(most, count));
	bool fast_free;

	if (unlikely(room <= 0 || verbs_tx_needs_own_wqe(run.flags)))
		return 0;
	if (filler != NULL)
		filler(&txq->base, &run);
	fast_free = verbs_tx_fill_mixed(txq, &run, wqe + room * VERBS_DS_SIZE, style);
	if (unlikely(run.count == 0))
		return 0;

	verbs_tx_end_run(txq, wqe, &scratch, &run, style);
	if (!fast_free)
		verbs_txq_note_slow_free(&txq->base, packets[run.count - 1]);
	else if (style == VERBS_TX_EMPW_INLINE)
		verbs_tx_free_inlined(txq, &run);
	return run.count;
}

/* Takes any packets, from the one at `taken` on, after verbs_mlx5_tx_begin(). */
static __rte_always_inline uint16_t
verbs_tx_burst_general(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count,
		       size_t taken, enum verbs_tx_style style, verbs_tx_filler *filler)
{
	struct verbs_txq *base = &txq->base;
	uint16_t posted_before;
	uint16_t head_before;
	uint64_t *doorbell;

	posted_before = base->posted - taken;
	head_before = txq->sq.head;
	doorbell = verbs_mlx5_tx_doorbell(txq);
	if (unlikely(doorbell == NULL))
		return 0;

	verbs_lkeys_refresh(&base->lkeys);
	count = RTE_MIN(count, taken + verbs_txq_room(base));
	if (taken != count)
		verbs_lkeys_put_first(&base->lkeys, packets[taken]);
	while (taken != count) {
		size_t posted = 0;

		/* A run of one SEND has no inline part. */
		if (style != VERBS_TX_SEND || (txq->inline_header | txq->inline_limit) == 0)
			posted = verbs_tx_post_run(txq, &packets[taken], count - taken, style,
						   filler);
		if (posted != 0)
			taken += posted;
		else if (verbs_tx_post_or_drop(base, packets[taken], verbs_mlx5_tx_post_single))
			taken++;
		else
			break;
	}
	if (likely(base->posted != posted_before)) {
		verbs_mlx5_tx_ring(txq, doorbell, verbs_mlx5_tx_signal_is_due(txq));
		verbs_sq_prefetch(&txq->sq, txq->sq.head - head_before);
	}
	if (unlikely(taken != count))
		verbs_mlx5_tx_stopped_short(txq);
	return taken;
}

/* Whether a full eMPW fits in both rings, short of the send queue's end. */
static __rte_always_inline bool
verbs_tx_has_clear_room(const struct verbs_mlx5_txq *txq)
{
	const struct verbs_sq *sq = &txq->sq;
	const size_t wqebbs = verbs_wqebbs_for(VERBS_WQE_HEADER_DS + VERBS_MAX_EMPW_PACKETS);
	const size_t last_start = sq->size - wqebbs;

	return (size_t)(sq->head & (sq->size - 1)) <= last_start &&
	       (uint16_t)(sq->head - sq->tail) < last_start &&
	       verbs_txq_room(&txq->base) >= VERBS_MAX_EMPW_PACKETS;
}

/* The first half of an eMPW burst. It changes nothing until it has a whole WQE. */
static __rte_always_inline uint16_t
verbs_tx_burst_simple(struct verbs_mlx5_txq *txq, struct rte_mbuf **packets, size_t count,
		      verbs_tx_filler *filler, verbs_tx_general *general)
{
	struct verbs_txq *base = &txq->base;
	struct verbs_tx_run run;
	uint64_t *doorbell;
	uint8_t *wqe;

	if (unlikely(!verbs_mlx5_tx_begin(txq, count)))
		return 0;
	doorbell = verbs_uar_if_mapped(base->queue.port_id, txq->sq.uar_index);
	if (unlikely(count == 0 || doorbell == NULL ||
		     verbs_lkeys_device_generation(&base->lkeys) != base->lkeys.generation ||
		     !verbs_tx_has_clear_room(txq)))
		return general(txq, packets, count, 0);

	wqe = verbs_sq_wqebb(&txq->sq, txq->sq.head);
	run = verbs_tx_begin_run(base, wqe, packets,
				 RTE_MIN(count, (size_t)VERBS_MAX_EMPW_PACKETS));
	if (filler != NULL)
		filler(base, &run);
	verbs_tx_fill_simple(base, &run);
	if (unlikely(run.count != run.limit || verbs_tx_needs_own_wqe(run.flags)))
		return general(txq, packets, count, 0);

	verbs_tx_end_run(txq, wqe, NULL, &run, VERBS_TX_EMPW);
	if (run.count != count)
		return general(txq, packets, count, run.count);
	verbs_mlx5_tx_ring(txq, doorbell, verbs_mlx5_tx_signal_is_due(txq));
	verbs_sq_prefetch(&txq->sq, verbs_wqebbs_for(VERBS_WQE_HEADER_DS + count));
	return count;
}

#endif
