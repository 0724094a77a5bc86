/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain C receive path: the reference, and the one that meets every unusual completion. */

#include "direct_rx.h"

enum outcome {
	EMPTY,
	PACKET,
	SKIPPED,
	BROKEN
};

static __rte_always_inline void
describe(const struct verbs_rxq *rxq, const struct verbs_cqe *cqe, struct verbs_rx_fields *fields,
	 uint32_t *mark)
{
	uint16_t headers = rte_be_to_cpu_16(cqe->headers) & VERBS_CQE_HEADER_BITS;
	const struct verbs_rx_meaning *meaning = &verbs_rx_meanings[rxq->checksums][headers];
	uint32_t tag = rte_be_to_cpu_32(cqe->flow_tag) & VERBS_TAG_FLAG;

	*fields = rxq->blank;
	fields->ol_flags |= meaning->flags;
	fields->packet_type = meaning->packet_type;
	fields->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	if (unlikely((cqe->tunnel & VERBS_CQE_TUNNELLED) != 0))
		fields->packet_type = verbs_rx_tunnel_type(rxq, cqe->tunnel, meaning->packet_type);
	if (unlikely(tag != 0) && (verbs_gate(&rxq->queue) & VERBS_GATE_EXTRAS) != 0)
		fields->ol_flags |= verbs_tag_flags(tag);
	*mark = tag - 1;
}

static __rte_always_inline struct rte_mbuf *
deliver(struct verbs_rxq *rxq, const struct verbs_rx_fields *fields, uint32_t mark, rte_be32_t hash,
	rte_be32_t length)
{
	struct rte_mbuf **mbufs = &rxq->mbufs[(rxq->consumed & (rxq->wqes - 1)) * rxq->segments];
	struct rte_mbuf *packet = mbufs[0];

	verbs_rx_store(packet, fields);
	packet->data_len = rte_be_to_cpu_32(length);
	packet->pkt_len = packet->data_len;
	packet->hash.rss = rte_be_to_cpu_32(hash);
	packet->hash.fdir.hi = mark;
	if (unlikely(rxq->segments > 1))
		verbs_rxq_chain(rxq, mbufs);
	rxq->consumed++;
	rxq->cq.index++;
	return packet;
}

/* The next mini CQE. Its slot is marked empty, but not yet counted as consumed. */
static __rte_always_inline const struct verbs_mini_cqe *
next_mini(struct verbs_rxq *rxq)
{
	struct verbs_rx_session *session = &rxq->session;
	struct verbs_cqe *slot = verbs_cq_at(&rxq->cq, rxq->cq.index);

	if (session->next == VERBS_MINIS)
		verbs_session_load(session, slot);
	slot->op_own = VERBS_CQE_EMPTY;
	session->left--;
	return &session->minis[session->next++];
}

static bool
is_packet(const struct verbs_cqe *cqe)
{
	uint8_t opcode = VERBS_CQE_OPCODE(cqe->op_own);

	return opcode == MLX5_CQE_RESP_SEND || opcode == MLX5_CQE_RESP_SEND_IMM ||
	       opcode == MLX5_CQE_RESP_SEND_INV;
}

static bool
is_title(const struct verbs_cqe *cqe)
{
	return (cqe->op_own & VERBS_CQE_COMPRESSED) == VERBS_CQE_COMPRESSED;
}

/* Whether the completion is of packets that have WQEs to be in. */
static __rte_always_inline bool
is_deliverable(const struct verbs_rxq *rxq, const struct verbs_cqe *cqe)
{
	uint32_t outstanding = rxq->posted - rxq->consumed;

	if (!is_packet(cqe))
		return false;
	return is_title(cqe) ? verbs_session_fits(rte_be_to_cpu_32(cqe->length), outstanding)
			     : outstanding != 0;
}

static __rte_always_inline void
open_session(struct verbs_rxq *rxq, const struct verbs_cqe *title)
{
	struct verbs_rx_session *session = &rxq->session;

	describe(rxq, title, &session->fields, &session->mark);
	session->left = rte_be_to_cpu_32(title->length);
	verbs_session_load(session, verbs_cq_at(&rxq->cq, rxq->cq.index + 1));
}

/* Consumes a completion that delivers nothing. Returns whether the queue can go on. */
static __rte_cold bool
consume_failure(struct verbs_rxq *rxq, const struct verbs_cqe *cqe)
{
	enum verbs_counter kind = is_packet(cqe) || (is_title(cqe) && !verbs_cqe_is_error(cqe))
					  ? VERBS_ERROR_INCONSISTENT
					  : verbs_cqe_classify(cqe);
	bool goes_on;

	rxq->cq.index++;
	goes_on = verbs_rxq_failure(rxq, kind, verbs_cqe_vendor_syndrome(cqe), cqe, sizeof(*cqe));
	if (!goes_on && !verbs_cqe_is_error(cqe))
		rxq->cq_in_doubt = true;
	return goes_on;
}

static __rte_always_inline enum outcome
take_one(struct verbs_rxq *rxq, struct rte_mbuf **packet)
{
	const struct verbs_mini_cqe *mini;

	if (rxq->session.left == 0) {
		const struct verbs_cqe *cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index);
		struct verbs_rx_fields fields;
		uint32_t mark;

		if (cqe == NULL)
			return EMPTY;
		if (unlikely(!is_deliverable(rxq, cqe)))
			return consume_failure(rxq, cqe) ? SKIPPED : BROKEN;
		if (!is_title(cqe)) {
			describe(rxq, cqe, &fields, &mark);
			*packet = deliver(rxq, &fields, mark, cqe->hash, cqe->length);
			verbs_rx_stamp(rxq, *packet, cqe);
			return PACKET;
		}
		open_session(rxq, cqe);
	}
	mini = next_mini(rxq);
	*packet = deliver(rxq, &rxq->session.fields, rxq->session.mark, mini->hash, mini->length);
	return PACKET;
}

uint16_t
verbs_rx_take(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	uint64_t flags = 0;
	uint32_t lowest_hash = UINT32_MAX;
	uint32_t bytes = 0;
	uint16_t taken = 0;

	while (taken < limit) {
		enum outcome outcome = take_one(rxq, &packets[taken]);

		if (outcome == EMPTY || outcome == BROKEN)
			break;
		if (outcome == SKIPPED)
			continue;
		flags |= packets[taken]->ol_flags;
		lowest_hash = RTE_MIN(lowest_hash, packets[taken]->hash.rss);
		bytes += packets[taken]->pkt_len;
		taken++;
	}
	if (taken == 0)
		return 0;
	if ((flags & VERBS_RX_CHECKSUM_BAD) != 0 || rxq->exact_types ||
	    (lowest_hash == 0 && (flags & RTE_MBUF_F_RX_RSS_HASH) != 0))
		verbs_rx_review(rxq, packets, taken);
	verbs_count_traffic(&rxq->queue, taken, bytes);
	return taken;
}

uint16_t
verbs_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rxq *rxq = queue;
	uint16_t taken;

	if (unlikely((verbs_gate(queue) & VERBS_GATE_CLOSED) != 0) && !verbs_queue_attend(queue))
		return 0;
	taken = verbs_rx_take(rxq, packets, limit);
	if (verbs_rx_refill_due(rxq) != 0 && (verbs_gate(queue) & VERBS_GATE_CLOSED) == 0)
		verbs_rx_refill(rxq, verbs_rx_refill_due(rxq));
	return taken;
}

bool
verbs_rx_drain(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;

	for (uint32_t i = 0; i < rxq->cq.size && !rxq->cq_in_doubt; i++) {
		if (rxq->session.left == 0) {
			const struct verbs_cqe *cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index);

			if (cqe == NULL)
				break;
			if (!is_deliverable(rxq, cqe)) {
				consume_failure(rxq, cqe);
				continue;
			}
			if (is_title(cqe))
				open_session(rxq, cqe);
		}
		if (rxq->session.left != 0)
			next_mini(rxq);
		rxq->cq.index++;
		verbs_rxq_discard(rxq);
		verbs_count(queue, VERBS_UNREAD, 1);
	}
	verbs_cq_release(&rxq->cq);
	return rxq->consumed == rxq->posted || rxq->cq_in_doubt;
}

uint32_t
verbs_rx_waiting(const struct verbs_rxq *rxq, uint32_t limit)
{
	uint32_t waiting = rxq->session.left;

	limit = RTE_MIN(limit, rxq->posted - rxq->consumed);
	while (waiting < limit) {
		const struct verbs_cqe *cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index + waiting);

		if (cqe == NULL)
			break;
		waiting += is_title(cqe) && is_deliverable(rxq, cqe) ? rte_be_to_cpu_32(cqe->length)
								     : 1;
	}
	return RTE_MIN(waiting, limit);
}
