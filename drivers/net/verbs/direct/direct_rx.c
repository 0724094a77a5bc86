/* SPDX-License-Identifier: BSD-3-Clause */

/* The plain C receive path: the reference, and the one that meets every unusual completion. */

#include "direct_rx.h"

#define IS_TITLE(cqe) (((cqe)->op_own & VERBS_CQE_COMPRESSED) == VERBS_CQE_COMPRESSED)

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
	packet->pkt_len = packet->data_len = rte_be_to_cpu_32(length);
	packet->hash.rss = rte_be_to_cpu_32(hash);
	packet->hash.fdir.hi = mark;
	if (unlikely(rxq->segments > 1))
		verbs_rxq_chain(rxq, mbufs);
	rxq->consumed++;
	rxq->cq.index++;
	return packet;
}

/* Whether the completion is of packets that have WQEs to be in. */
static __rte_always_inline bool
is_deliverable(const struct verbs_rxq *rxq, const struct verbs_cqe *cqe)
{
	uint32_t outstanding = rxq->posted - rxq->consumed;

	return VERBS_CQE_IS_PACKET(cqe->op_own) &&
	       (IS_TITLE(cqe) ? VERBS_SESSION_FITS(rte_be_to_cpu_32(cqe->length), outstanding)
			      : outstanding != 0);
}

bool
verbs_rx_consume_failure(struct verbs_rxq *rxq, const struct verbs_cqe *cqe)
{
	enum verbs_counter kind = verbs_cqe_classify(cqe);
	bool error = VERBS_IS_ERROR_STATUS(kind), goes_on;

	if (!error && (VERBS_CQE_IS_PACKET(cqe->op_own) || IS_TITLE(cqe)))
		kind = VERBS_ERROR_INCONSISTENT;
	rxq->cq.index++;
	goes_on = verbs_rxq_failure(rxq, kind, VERBS_CQE_ERROR(cqe)->vendor_err_synd, cqe,
				    sizeof(*cqe));
	rxq->cq_in_doubt |= !goes_on && !error;
	return goes_on;
}

/* NULL if none waits, or if the queue has failed. */
static __rte_always_inline struct rte_mbuf *
take_one(struct verbs_rxq *rxq)
{
	struct verbs_rx_session *session = &rxq->session;
	struct verbs_cqe *cqe = verbs_cq_at(&rxq->cq, rxq->cq.index);

	if (session->left == 0) {
		struct verbs_rx_fields fields;
		struct rte_mbuf *packet;
		uint32_t mark;

		while ((cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index)) != NULL &&
		       unlikely(!is_deliverable(rxq, cqe))) {
			if (!verbs_rx_consume_failure(rxq, cqe))
				return NULL;
		}
		if (cqe == NULL)
			return NULL;
		if (!IS_TITLE(cqe)) {
			describe(rxq, cqe, &fields, &mark);
			packet = deliver(rxq, &fields, mark, cqe->hash, cqe->length);
			verbs_rx_stamp(rxq, packet, be64toh(cqe->timestamp));
			return packet;
		}
		describe(rxq, cqe, &session->fields, &session->mark);
		session->left = rte_be_to_cpu_32(cqe->length);
		memcpy(session->minis, verbs_cq_at(&rxq->cq, rxq->cq.index + 1), sizeof(*cqe));
		session->next = 0;
	} else if (session->next == VERBS_MINIS) {
		memcpy(session->minis, cqe, sizeof(*cqe));
		session->next = 0;
	}
	const struct verbs_mini_cqe *mini = &session->minis[session->next++];

	cqe->op_own = VERBS_CQE_EMPTY;
	session->left--;
	return deliver(rxq, &session->fields, session->mark, mini->hash, mini->length);
}

uint16_t
verbs_rx_take(struct verbs_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	uint32_t lowest_hash = UINT32_MAX, bytes = 0, taken = 0;
	uint64_t flags = 0;

	for (struct rte_mbuf *packet; taken < limit && (packet = take_one(rxq)) != NULL; taken++) {
		packets[taken] = packet;
		flags |= packet->ol_flags;
		lowest_hash = RTE_MIN(lowest_hash, packet->hash.rss);
		bytes += packet->pkt_len;
	}
	if (VERBS_REVIEW_IS_DUE(rxq, flags, lowest_hash))
		verbs_rx_review(rxq, packets, taken);
	verbs_count_traffic(&rxq->queue, taken, bytes);
	return taken;
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	const size_t count = (size_t)wqes * rxq->segments, step = rxq->spill.length != 0 ? 2 : 1;
	struct mlx5_wqe_data_seg *segment = &rxq->rq.segments[(mbufs - rxq->mbufs) * step];
	const rte_be64_t length_and_key =
		htobe64((uint64_t)(rxq->room + rxq->lead) << 32 | rxq->lkey);
	const uintptr_t distance = rxq->data_distance, offset = distance - rxq->lead;
	struct ibv_sge buffer;

	/* The usual pool's mbufs need not be read. */
	for (size_t i = 0; likely(distance != 0) && i < count; i++, segment += step) {
		memcpy(segment, &length_and_key, sizeof(length_and_key));
		segment->addr = rte_cpu_to_be_64((uintptr_t)mbufs[i] + offset);
	}
	for (size_t i = 0; unlikely(distance == 0) && i < count; i++, segment += step) {
		if (!verbs_rx_buffer(rxq, mbufs[i], &buffer))
			return i / rxq->segments;
		mlx5dv_set_data_seg(segment, buffer.length, buffer.lkey, buffer.addr);
	}
	return wqes;
}

void
verbs_rx_refill(struct verbs_queue *queue)
{
	if (verbs_rx_fill(VERBS_RXQ(queue), UINT32_MAX, post))
		verbs_rx_announce(VERBS_RXQ(queue));
}

uint16_t
verbs_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	uint16_t taken = VERBS_MAY_BURST(queue) ? verbs_rx_take(queue, packets, limit) : 0;

	if (VERBS_IS_OPEN(queue) && verbs_rx_refill_due(queue) != 0)
		verbs_rx_refill(queue);
	return taken;
}

bool
verbs_rx_drain(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = VERBS_RXQ(queue);

	for (uint32_t i = 0; i < rxq->cq.size && !rxq->cq_in_doubt; i++) {
		uint32_t index = rxq->cq.index;
		struct rte_mbuf *packet = take_one(rxq);

		if (rxq->cq.index == index)
			break;
		verbs_count(queue, VERBS_UNREAD, packet != NULL);
		rte_pktmbuf_free(packet);
	}
	verbs_cq_release(&rxq->cq);
	return rxq->consumed == rxq->posted || rxq->cq_in_doubt;
}

uint32_t
verbs_rx_waiting(const struct verbs_rxq *rxq, uint32_t limit)
{
	uint32_t waiting = rxq->session.left;
	const struct verbs_cqe *cqe;

	limit = VERBS_IS_OPEN(&rxq->queue) ? RTE_MIN(limit, rxq->posted - rxq->consumed) : 0;
	while (waiting < limit && (cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index + waiting)) != NULL)
		waiting += IS_TITLE(cqe) && is_deliverable(rxq, cqe) ? be32toh(cqe->length) : 1;
	return RTE_MIN(waiting, limit);
}
