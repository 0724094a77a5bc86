/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives through verbs. */

#include <stdlib.h>

#include "portable.h"

/* What only the extended CQ tells of a frame. */
struct extras {
	uint64_t timestamp;
	uint32_t tag;
};

/* Points at the buffers of consecutive places, up to the first that no key opens. */
static __rte_always_inline uint32_t
describe(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t count, struct ibv_sge *buffers)
{
	const struct ibv_sge usual = {rxq->data_distance, rxq->room, rxq->lkey};

	for (uint32_t i = 0; likely(usual.addr != 0) && i < count; i++) {
		buffers[i] = usual;
		buffers[i].addr += (uintptr_t)mbufs[i];
	}
	for (uint32_t i = 0; unlikely(usual.addr == 0) && i < count; i++) {
		buffers[i].addr = (uintptr_t)mbufs[i]->buf_addr + RTE_PKTMBUF_HEADROOM;
		buffers[i].length = rxq->room;
		if (verbs_keys_get(&rxq->queue, &rxq->keys, mbufs[i], buffers[i].addr, rxq->room,
				   &buffers[i].lkey) != 0)
			return i;
	}
	return count;
}

/* A packet took the first mbufs of its WQE and left the others. Returns the places filled. */
static uint32_t
fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (mbufs[i] == NULL && verbs_rxq_allocate(rxq, &mbufs[i], 1) == 0) {
			mbufs[i] = NULL;
			return i;
		}
	}
	return count;
}

/* Returns how many were posted. */
static uint32_t
post(struct verbs_rxq *rxq, struct ibv_sge *buffers, uint32_t wqes)
{
	const struct verbs_slot *slot = rxq->slot;
	struct ibv_recv_wr requests[VERBS_BATCH];
	struct ibv_recv_wr *refused = requests;
	int error;

	for (uint32_t i = 0; i < wqes; i++, buffers += rxq->segments)
		requests[i] = (struct ibv_recv_wr){rxq->posted + i, &requests[i + 1], buffers,
						   rxq->segments};
	requests[wqes - 1].next = NULL;
	error = slot->wq != NULL ? ibv_post_wq_recv(slot->wq, requests, &refused)
				 : ibv_post_recv(slot->qp, requests, &refused);
	if (likely(error == 0))
		return wqes;
	verbs_portable_broke(&rxq->queue, "post to", abs(error));
	return refused - requests;
}

/* Posts WQEs that do not cross the ring's end. Returns whether all of them went. */
static bool
post_batch(struct verbs_rxq *rxq, uint32_t wqes)
{
	uint32_t segments = rxq->segments;
	struct rte_mbuf **mbufs = &rxq->mbufs[(rxq->posted & (rxq->wqes - 1)) * segments];
	uint32_t filled = segments == 1 ? verbs_rxq_allocate(rxq, mbufs, wqes)
					: fill_gaps(rxq, mbufs, wqes * segments);
	struct ibv_sge buffers[VERBS_BATCH_SEGMENTS];
	uint32_t posted = describe(rxq, mbufs, filled, buffers) >> rte_bsf32(segments);

	if (likely(posted != 0))
		posted = post(rxq, buffers, posted);
	rxq->posted += posted;
	if (unlikely(posted < filled && segments == 1))
		rte_mempool_put_bulk(rxq->pool, (void **)&mbufs[posted], filled - posted);
	return posted == wqes;
}

void
verbs_portable_refill(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;
	uint32_t due = (rxq->wqes - (rxq->posted - rxq->consumed)) & -(uint32_t)rxq->refill_batch;

	while (due != 0) {
		uint32_t most =
			RTE_MIN(VERBS_BATCH_SEGMENTS >> rte_bsf32(rxq->segments), VERBS_BATCH);
		uint32_t to_end = rxq->wqes - (rxq->posted & (rxq->wqes - 1));
		uint32_t wqes = RTE_MIN(due, RTE_MIN(most, to_end));

		verbs_keys_refresh(&rxq->keys);
		if (!post_batch(rxq, wqes))
			return;
		due -= wqes;
	}
}

void
verbs_portable_rx_failure(struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	enum verbs_counter kind = VERBS_ERROR_INCONSISTENT;

	if (completion->wr_id == rxq->consumed && completion->status != IBV_WC_SUCCESS)
		kind = verbs_portable_classify(completion);
	else if (completion->wr_id == rxq->consumed)
		kind = completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM ? VERBS_OPCODE_RESP_WR_IMM
								       : VERBS_OPCODE_UNKNOWN;
	verbs_rxq_failure(rxq, kind, completion->vendor_err, completion, sizeof(*completion));
}

void
verbs_portable_rx_discard(struct verbs_rxq *rxq, struct ibv_wc *completions, int count)
{
	for (int i = 0; i < count; i++) {
		if (verbs_portable_is_packet(rxq, &completions[i]) &&
		    rxq->consumed != rxq->posted) {
			verbs_rxq_discard(rxq);
			verbs_count(&rxq->queue, VERBS_UNREAD, 1);
		} else {
			verbs_portable_rx_failure(rxq, &completions[i]);
		}
		completions[i].wr_id = VERBS_STALE_ID;
	}
}

bool
verbs_portable_rx_drain(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;
	struct ibv_wc completions[VERBS_BATCH];
	int count = VERBS_BATCH;

	for (uint32_t seen = 0; count == VERBS_BATCH && seen <= rxq->wqes; seen += count) {
		count = verbs_portable_poll(queue, rxq->slot->cq, VERBS_BATCH, completions);
		verbs_portable_rx_discard(rxq, completions, count);
	}
	return rxq->consumed == rxq->posted;
}

static int
poll_extended(struct verbs_rxq *rxq, int limit, struct ibv_wc *completions, struct extras *extras)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)rxq->slot->cq;
	bool marks = (rxq->slot->extras & IBV_WC_EX_WITH_FLOW_TAG) != 0;
	bool stamps = (rxq->slot->extras & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP) != 0;
	int error = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0});
	int count = 0;

	while (error == 0) {
		struct ibv_wc *completion = &completions[count];

		*completion = (struct ibv_wc){.wr_id = cq->wr_id, .status = cq->status};
		cq->wr_id = VERBS_STALE_ID;
		if (likely(cq->status == IBV_WC_SUCCESS)) {
			completion->opcode = ibv_wc_read_opcode(cq);
			completion->byte_len = ibv_wc_read_byte_len(cq);
			completion->wc_flags = ibv_wc_read_wc_flags(cq);
			extras[count].tag = marks ? ibv_wc_read_flow_tag(cq) : 0;
			extras[count].timestamp = stamps ? ibv_wc_read_completion_ts(cq) : 0;
		} else {
			completion->vendor_err = ibv_wc_read_vendor_err(cq);
		}
		error = ++count < limit ? ibv_next_poll(cq) : ENOENT;
	}
	if (count != 0)
		ibv_end_poll(cq);
	if (unlikely(error != ENOENT))
		verbs_portable_broke(&rxq->queue, "poll", EIO);
	return count;
}

static void
add_extras(const struct verbs_rxq *rxq, struct rte_mbuf *packet, const struct extras *extras)
{
	uint32_t tag = extras->tag & VERBS_TAG_FLAG;

	packet->ol_flags |= verbs_tag_flags(tag);
	packet->hash.fdir.hi = tag - 1;
	if (rxq->timestamp_offset >= 0)
		*RTE_MBUF_DYNFIELD(packet, rxq->timestamp_offset, rte_mbuf_timestamp_t *) =
			extras->timestamp;
}

/* Verbs has one flag, for "IPv4, and both are good". verbs_rx_review() settles the rest. */
static uint64_t
checksum_flags(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	bool good = (completion->wc_flags & IBV_WC_IP_CSUM_OK) != 0;
	uint64_t flags = 0;

	if ((rxq->checksums & VERBS_CHECK_IPV4) != 0)
		flags |= good ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
	if ((rxq->checksums & (VERBS_CHECK_TCP | VERBS_CHECK_UDP)) != 0)
		flags |= good ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : RTE_MBUF_F_RX_L4_CKSUM_BAD;
	return flags;
}

/* Returns the count of packets. `extras` is NULL after a plain poll. */
static __rte_always_inline uint16_t
deliver(struct verbs_rxq *rxq, struct ibv_wc *completions, int count, const struct extras *extras,
	struct rte_mbuf **packets, bool simple)
{
	const struct verbs_rx_fields blank = rxq->blank;
	const uint32_t mask = rxq->wqes - 1;
	struct rte_mbuf **next = packets;
	uint32_t bytes = 0;

	for (struct ibv_wc *completion = completions; completion < completions + count;
	     completion++) {
		struct rte_mbuf **mbufs =
			&rxq->mbufs[(rxq->consumed & mask) * (simple ? 1 : rxq->segments)];
		struct rte_mbuf *packet = mbufs[0];

		if (unlikely(!verbs_portable_is_packet(rxq, completion) ||
			     rxq->consumed == rxq->posted)) {
			verbs_portable_rx_discard(rxq, completion, 1);
			if (verbs_queue_state(&rxq->queue) == VERBS_RUNNING)
				continue;
			verbs_portable_rx_discard(rxq, completion + 1,
						  (int)(completions + count - completion) - 1);
			break;
		}
		completion->wr_id = VERBS_STALE_ID;
		verbs_rx_store(packet, &blank);
		packet->pkt_len = completion->byte_len;
		packet->data_len = completion->byte_len;
		if (!simple)
			packet->ol_flags |= checksum_flags(rxq, completion);
		if (!simple && extras != NULL)
			add_extras(rxq, packet, &extras[completion - completions]);
		if (!simple && rxq->segments > 1)
			verbs_rxq_chain(rxq, mbufs);
		bytes += completion->byte_len;
		rxq->consumed++;
		*next++ = packet;
	}
	verbs_count_traffic(&rxq->queue, next - packets, bytes);
	return next - packets;
}

uint16_t
verbs_portable_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rxq *rxq = queue;
	struct ibv_wc completions[VERBS_BATCH];
	struct extras extras[VERBS_BATCH];
	uint16_t taken = 0;
	uint8_t gate;

	if (unlikely((verbs_gate(queue) & VERBS_GATE_CLOSED) != 0) && !verbs_queue_attend(queue))
		return 0;
	while (((gate = verbs_gate(queue)) & VERBS_GATE_CLOSED) == 0 && taken < limit) {
		bool extended = (gate & VERBS_GATE_EXTRAS) != 0 && rxq->slot->extras != 0;
		int wanted = RTE_MIN(limit - taken, VERBS_BATCH);
		int count =
			extended ? poll_extended(rxq, wanted, completions, extras)
				 : verbs_portable_poll(queue, rxq->slot->cq, wanted, completions);

		if (count != 0 && (gate | rxq->checksums) == 0)
			taken += deliver(rxq, completions, count, NULL, &packets[taken], true);
		else if (count != 0)
			taken += deliver(rxq, completions, count, extended ? extras : NULL,
					 &packets[taken], false);
		if (count < wanted)
			break;
	}
	if (rxq->checksums != 0 || rxq->exact_types)
		verbs_rx_review(rxq, packets, taken);
	if ((verbs_gate(queue) & VERBS_GATE_CLOSED) == 0)
		verbs_portable_refill(queue);
	return taken;
}
