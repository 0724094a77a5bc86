/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives through verbs. */

#include "portable.h"

/* What only the extended CQ tells of a frame. */
struct extras {
	uint64_t timestamp;
	uint32_t tag;
};

/* `step` is the count of buffers for each mbuf: 2 with a spill, else 1. */
static __rte_always_inline uint32_t
post_buffers(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes, size_t segments,
	     size_t step)
{
	const struct ibv_sge usual = {rxq->data_distance - rxq->lead, rxq->room + rxq->lead,
				      rxq->lkey};

	struct ibv_recv_wr requests[VERBS_BATCH], *refused = requests;
	struct ibv_sge buffers[VERBS_BATCH_SEGMENTS], *buffer = buffers;
	const struct ibv_sge spill = rxq->spill;
	int error;

	for (size_t i = 0; likely(rxq->data_distance != 0) && i < wqes * segments; i++) {
		buffers[i * step] = usual;
		buffers[i * step].addr += (uintptr_t)mbufs[i];
		if (step == 2)
			buffers[i * step + 1] = spill;
	}
	for (size_t i = 0; unlikely(rxq->data_distance == 0) && i < wqes * segments; i++) {
		buffers[i * step + step - 1] = spill; /* without one, the buffer takes this place */
		if (!verbs_rx_buffer(rxq, mbufs[i], &buffers[i * step]))
			wqes = i / segments;
	}
	if (unlikely(wqes == 0))
		return 0;
	for (uint32_t i = 0; i < wqes; i++, buffer += step * segments)
		requests[i] = (struct ibv_recv_wr){rxq->posted + i, &requests[i + 1], buffer,
						   step * segments};
	requests[wqes - 1].next = NULL;
	error = rxq->slot->wq != NULL ? ibv_post_wq_recv(rxq->slot->wq, requests, &refused)
				      : ibv_post_recv(rxq->slot->qp, requests, &refused);
	if (likely(error == 0))
		return wqes;
	verbs_report_call(&rxq->queue, "post to", error);
	return refused - requests;
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	return rxq->spill.length != 0 ? post_buffers(rxq, mbufs, wqes, rxq->segments, 2)
				      : post_buffers(rxq, mbufs, wqes, rxq->segments, 1);
}

void
verbs_portable_refill(struct verbs_queue *queue)
{
	uint32_t most = VERBS_BATCH_SEGMENTS >> rte_bsf32(VERBS_RXQ(queue)->segments);

	verbs_rx_fill(VERBS_RXQ(queue), RTE_MIN(most, (uint32_t)VERBS_BATCH), post);
}

/* Frames that follow a failure, or wait at a stop, are freed unread. */
struct ibv_wc *
verbs_portable_skip(struct verbs_rxq *rxq, struct ibv_wc *one, const struct ibv_wc *end)
{
	do {
		enum verbs_counter kind = one->wr_id == rxq->consumed ? verbs_portable_classify(one)
								      : VERBS_ERROR_INCONSISTENT;

		if (verbs_portable_is_packet(rxq, one)) {
			verbs_rxq_discard(rxq);
			verbs_count(&rxq->queue, VERBS_UNREAD, 1);
		} else {
			verbs_rxq_failure(rxq, kind, one->vendor_err, one, sizeof(*one));
		}
		one->wr_id = VERBS_STALE_ID;
	} while (++one != end && (verbs_gate(&rxq->queue) & VERBS_GATE_HALTED) != 0);
	return one - 1;
}

bool
verbs_portable_rx_drain(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = VERBS_RXQ(queue);
	struct ibv_wc completions[VERBS_BATCH];

	for (uint32_t seen = 0, count = VERBS_BATCH; count == VERBS_BATCH && seen <= rxq->wqes;
	     seen += count) {
		count = verbs_portable_poll(queue, rxq->slot->cq, VERBS_BATCH, completions);
		if (count != 0)
			verbs_portable_skip(rxq, completions, completions + count);
	}
	return rxq->consumed == rxq->posted;
}

static int
poll_extended(struct verbs_rxq *rxq, int limit, struct ibv_wc *completions, struct extras *extras)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)rxq->slot->cq;
	bool marks = (rxq->slot->extras & IBV_WC_EX_WITH_FLOW_TAG) != 0;
	bool stamps = (rxq->slot->extras & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP) != 0;
	int error = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}), count = 0;

	while (error == 0) {
		struct ibv_wc *completion = &completions[count];

		*completion = (struct ibv_wc){.wr_id = cq->wr_id, .status = cq->status};
		cq->wr_id = VERBS_STALE_ID;
		if (likely(cq->status == IBV_WC_SUCCESS)) {
			completion->opcode = ibv_wc_read_opcode(cq);
			completion->byte_len = ibv_wc_read_byte_len(cq);
			completion->wc_flags = ibv_wc_read_wc_flags(cq);
			extras[count].tag = marks ? ibv_wc_read_flow_tag(cq) & VERBS_TAG_FLAG : 0;
			extras[count].timestamp = stamps ? ibv_wc_read_completion_ts(cq) : 0;
		} else {
			completion->vendor_err = ibv_wc_read_vendor_err(cq);
		}
		error = ++count < limit ? ibv_next_poll(cq) : ENOENT;
	}
	if (count != 0)
		ibv_end_poll(cq);
	if (unlikely(error != ENOENT))
		verbs_report_call(&rxq->queue, "poll", EIO);
	return count;
}

/* Verbs has one flag, for "IPv4, and both are good". verbs_rx_review() settles the rest. */
static inline void
add_details(const struct verbs_rxq *rxq, struct rte_mbuf *packet, bool good,
	    const struct extras *extras)
{
	if ((rxq->checksums & VERBS_CHECK_IPV4) != 0)
		packet->ol_flags |= good ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
	if ((rxq->checksums & (VERBS_CHECK_TCP | VERBS_CHECK_UDP)) != 0)
		packet->ol_flags |= good ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : RTE_MBUF_F_RX_L4_CKSUM_BAD;
	if (extras == NULL)
		return;
	packet->ol_flags |= verbs_tag_flags(extras->tag);
	packet->hash.fdir.hi = extras->tag - 1;
	verbs_rx_stamp(rxq, packet, extras->timestamp);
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

	for (struct ibv_wc *one = completions; one < completions + count; one++) {
		struct rte_mbuf **mbufs =
			&rxq->mbufs[(rxq->consumed & mask) * (simple ? 1 : rxq->segments)];
		struct rte_mbuf *packet = mbufs[0];

		if (unlikely(!verbs_portable_is_packet(rxq, one))) {
			one = verbs_portable_skip(rxq, one, completions + count);
			continue;
		}
		one->wr_id = VERBS_STALE_ID;
		verbs_rx_store(packet, &blank);
		packet->data_len = packet->pkt_len = one->byte_len;
		if (!simple)
			add_details(rxq, packet, (one->wc_flags & IBV_WC_IP_CSUM_OK) != 0,
				    extras != NULL ? &extras[one - completions] : NULL);
		if (!simple && rxq->segments > 1)
			verbs_rxq_chain(rxq, mbufs);
		bytes += one->byte_len;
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

	if (!VERBS_MAY_BURST(queue))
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
	if (VERBS_IS_OPEN(queue))
		verbs_portable_refill(queue);
	return taken;
}
