/* SPDX-License-Identifier: BSD-3-Clause */

/* The protocol's share of a Tx burst, for either kind of rings. */

#ifndef VERBS_UD_TX_H
#define VERBS_UD_TX_H

#include "queue/txq.h"
#include "ud/tables.h"

/* Where a datagram goes. */
struct verbs_ud_route {
	const struct verbs_ud_peer *peer;
	uint32_t qp;
};

/* Packets of one mbuf each, which are posted together. */
struct verbs_ud_run {
	uint32_t count;
	uint32_t bytes;
	uint32_t flooded; /* those that go to the whole group */
	bool slow_free;
};

/* Of the IP addresses, and the ports unless it is a fragment; without IP, of the MAC addresses. */
uint32_t verbs_ud_flow_hash(const struct rte_mbuf *packet);

/* Opens a burst. While the link is down nothing is taken: Soft-RoCE would fail the queue. */
static inline bool
verbs_ud_tx_begin(struct verbs_txq *txq, struct verbs_ud_tables *tables)
{
	uint64_t now;

	if (unlikely(!verbs_ud_is_open(tables)))
		return false;
	/* No full fence: a retired peer is kept for a second past the oldest burst. */
	now = rte_atomic_load_explicit(&tables->now_ms, rte_memory_order_acquire);
	rte_atomic_store_explicit(&tables->tx_clocks[txq->queue.index].burst_began, now,
				  rte_memory_order_release);
	txq->max_frame = verbs_ud_max_frame(tables);
	return true;
}

static inline void
verbs_ud_tx_end(const struct verbs_txq *txq, struct verbs_ud_tables *tables)
{
	rte_atomic_store_explicit(&tables->tx_clocks[txq->queue.index].burst_began, 0,
				  rte_memory_order_release);
}

/* The count is written after the queues' numbers. */
static inline uint32_t
verbs_ud_queue_count(const struct verbs_ud_peer *peer)
{
	return rte_atomic_load_explicit(&peer->queue_count, rte_memory_order_acquire);
}

/* `frame` has the packet's first eight bytes. An unknown address stands for the whole group. */
static __rte_always_inline struct verbs_ud_route
verbs_ud_route(const struct verbs_ud_tables *tables, const struct rte_mbuf *packet,
	       const void *frame)
{
	size_t place;
	size_t index = verbs_ud_find(tables, verbs_ud_mac(frame), &place);
	const struct verbs_ud_peer *peer;
	uint64_t queues;
	size_t queue = 0;

	if (unlikely(index == 0))
		index = verbs_ud_group_index(tables);
	peer = &tables->peers[index];
	queues = verbs_ud_queue_count(peer);
	if (unlikely(queues != 1))
		queue = verbs_ud_flow_hash(packet) * queues >> 32;
	return (struct verbs_ud_route){.peer = peer, .qp = peer->qps[queue]};
}

/* The same for a packet whose first mbuf may be shorter than that. */
struct verbs_ud_route verbs_ud_route_any(const struct verbs_ud_tables *tables,
					 const struct rte_mbuf *packet);

/*
 * Lists the packet as the run's next, and says where it lies and where it goes. The caller posts
 * it and counts it in the run. False if it has to be posted by itself.
 */
static __rte_always_inline bool
verbs_ud_add_to_run(struct verbs_txq *txq, const struct verbs_ud_tables *tables,
		    struct verbs_ud_run *run, struct rte_mbuf *packet, struct ibv_sge *buffer,
		    struct verbs_ud_route *route)
{
	const void *frame = rte_pktmbuf_mtod(packet, const void *);
	const uint16_t length = packet->data_len;
	const struct verbs_mr_range *range =
		verbs_lkeys_find(&txq->lkeys, (uintptr_t)frame, length);

	if (unlikely(range == NULL || length < RTE_ETHER_HDR_LEN || length > txq->max_frame))
		return false;
	if (unlikely(!verbs_tx_can_fast_free(txq, packet))) {
		if (packet->nb_segs != 1)
			return false;
		run->slow_free = true;
	}
	*buffer = (struct ibv_sge){.addr = (uintptr_t)frame, .length = length, .lkey = range->lkey};
	*route = verbs_ud_route(tables, packet, frame);
	txq->mbufs[(txq->posted + run->count) & (txq->queue.size - 1)] = packet;
	run->bytes += length;
	run->flooded += route->qp == VERBS_UD_GROUP_QP;
	return true;
}

/* The run has been posted. Returns its count of packets. */
static __rte_always_inline uint16_t
verbs_ud_end_run(struct verbs_txq *txq, struct rte_mbuf **packets, const struct verbs_ud_run *run)
{
	if (unlikely(run->slow_free) && run->count != 0)
		verbs_txq_note_slow_free(txq, packets[run->count - 1]);
	verbs_count(&txq->queue, VERBS_FLOODED, run->flooded);
	verbs_count_traffic(&txq->queue, run->count, run->bytes);
	return run->count;
}

/* Fills in a work request for one datagram, which leads on to the next in its array. */
static __rte_always_inline void
verbs_ud_fill_request(struct ibv_send_wr *request, struct verbs_ud_route route, rte_be32_t tag,
		      struct ibv_sge *buffers, int count, uint16_t id)
{
	request->wr_id = id;
	request->next = request + 1;
	request->sg_list = buffers;
	request->num_sge = count;
	request->opcode = IBV_WR_SEND_WITH_IMM;
	request->send_flags = 0;
	request->imm_data = tag;
	request->wr.ud.ah = route.peer->ah;
	request->wr.ud.remote_qpn = route.qp;
	request->wr.ud.remote_qkey = VERBS_UD_QKEY;
}

#endif
