/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/rx.h"
#include "datapath/mlx5/ptype_table.h"
#include "datapath/rx_fixup.h"

/* Reads what a CQE says of its packet, or a title of its session's, but for length and hash. */
static __rte_always_inline void
parse_cqe(const struct verbs_rxq *rxq, const struct verbs_cqe *cqe, struct verbs_rx_fields *fields,
	  uint32_t *mark)
{
	const uint16_t headers = rte_be_to_cpu_16(cqe->headers) & VERBS_CQE_HEADER_BITS;
	const struct verbs_ptype_entry *entry = &verbs_ptype_table[rxq->checksums][headers];
	const uint32_t tag = rte_be_to_cpu_32(cqe->flow_tag) & VERBS_TAG_MASK;

	*fields = rxq->mbuf_init;
	fields->ol_flags |= entry->ol_flags;
	fields->packet_type = entry->packet_type;
	fields->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	if (unlikely((cqe->tunnel & VERBS_CQE_TUNNELLED) != 0))
		fields->packet_type = verbs_tunnel_ptype(rxq, cqe->tunnel, entry->packet_type);
	if (unlikely(tag != 0) && (verbs_queue_flags(&rxq->queue) & VERBS_QUEUE_RX_METADATA) != 0)
		fields->ol_flags |= verbs_rx_tag_flags(tag);
	*mark = tag - 1;
}

/* Makes a packet of the oldest WQE, and consumes that and its CQ entry. */
static __rte_always_inline struct rte_mbuf *
deliver(struct verbs_mlx5_rxq *rxq, const struct verbs_rx_fields *fields, uint32_t mark,
	rte_be32_t hash, rte_be32_t length)
{
	struct verbs_rxq *base = &rxq->base;
	const uint32_t wqe = base->consumed & (base->wqes - 1);
	struct rte_mbuf **mbufs = &base->mbufs[wqe * base->segments];
	struct rte_mbuf *packet = mbufs[0];

	verbs_mlx5_rx_prefetch(packet, base->prefetch_offset, &rxq->rq[wqe * base->segments]);
	verbs_rx_store(packet, fields);
	/* Both take the low 16 bits, as in the vector bursts, so no CQE can make them differ. */
	packet->data_len = rte_be_to_cpu_32(length);
	packet->pkt_len = packet->data_len;
	packet->hash.rss = rte_be_to_cpu_32(hash);
	packet->hash.fdir.hi = mark;
	if (unlikely(base->segments > 1))
		verbs_rxq_chain(base, mbufs);
	base->consumed++;
	rxq->cq.index++;
	return packet;
}

/* Whether the completion is the title of a session that the device can have meant. */
static __rte_always_inline bool
opens_session(const struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
{
	return verbs_cqe_is_title(cqe) &&
	       verbs_session_fits(rte_be_to_cpu_32(cqe->length), verbs_rxq_outstanding(&rxq->base));
}

/* Whether the completion is of packets that have WQEs to be in. */
static __rte_always_inline bool
is_deliverable(const struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
{
	if (!verbs_cqe_is_packet(cqe->op_own))
		return false;
	if (verbs_cqe_is_title(cqe))
		return opens_session(rxq, cqe);
	return verbs_rxq_outstanding(&rxq->base) != 0;
}

/*
 * A card may compress errors too. Their mini CQEs say nothing of use, so the whole session goes at
 * once. Behind an error that has failed the queue, the card can only have flushed.
 */
static bool
consume_error_session(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *title)
{
	const struct verbs_cqe copy = *title;
	struct verbs_failure failure = verbs_cqe_failure(&copy);
	bool goes_on = true;

	for (uint32_t left = rte_be_to_cpu_32(copy.length); left != 0; left--) {
		verbs_cq_at(&rxq->cq, rxq->cq.index)->op_own = VERBS_CQE_EMPTY;
		rxq->cq.index++;
		goes_on = verbs_rxq_note_failure(&rxq->base, &failure);
		if (!goes_on)
			failure.kind = VERBS_ERROR_FLUSH;
	}
	return goes_on;
}

bool
verbs_mlx5_rx_consume_failure(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
{
	struct verbs_failure failure = verbs_cqe_failure(cqe);

	if (verbs_is_error_status(failure.kind) && opens_session(rxq, cqe))
		return consume_error_session(rxq, cqe);
	if (verbs_cqe_is_packet(cqe->op_own) || verbs_cqe_is_title(cqe))
		failure.kind = VERBS_ERROR_INCONSISTENT;
	rxq->cq.index++;
	if (verbs_rxq_note_failure(&rxq->base, &failure))
		return true;
	if (!verbs_is_error_status(failure.kind))
		rxq->cq_in_doubt = true;
	return false;
}

/* Passes over failures that the queue survives. NULL if none waits, or the queue has failed. */
static __rte_always_inline struct verbs_cqe *
next_deliverable(struct verbs_mlx5_rxq *rxq)
{
	for (;;) {
		struct verbs_cqe *cqe = verbs_cq_next(&rxq->cq);

		if (cqe == NULL || likely(is_deliverable(rxq, cqe)))
			return cqe;
		if (!verbs_mlx5_rx_consume_failure(rxq, cqe))
			return NULL;
	}
}

static __rte_always_inline struct rte_mbuf *
take_uncompressed(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe)
{
	struct verbs_rx_fields fields;
	struct rte_mbuf *packet;
	uint32_t mark;

	parse_cqe(&rxq->base, cqe, &fields, &mark);
	packet = deliver(rxq, &fields, mark, cqe->hash, cqe->length);
	verbs_rx_stamp(&rxq->base, packet, be64toh(cqe->timestamp));
	return packet;
}

static __rte_always_inline void
load_minis(struct verbs_rx_session *session, const struct verbs_cqe *array)
{
	memcpy(session->minis, array, sizeof(session->minis));
	session->next = 0;
}

static __rte_always_inline void
open_session(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *title)
{
	struct verbs_rx_session *session = &rxq->session;

	parse_cqe(&rxq->base, title, &session->fields, &session->mark);
	session->left = rte_be_to_cpu_32(title->length);
	load_minis(session, verbs_cq_at(&rxq->cq, rxq->cq.index + 1));
}

/* `cqe` is the CQ entry that the session's next packet takes. */
static __rte_always_inline struct rte_mbuf *
take_compressed(struct verbs_mlx5_rxq *rxq, struct verbs_cqe *cqe)
{
	struct verbs_rx_session *session = &rxq->session;
	const struct verbs_mini_cqe *mini;

	if (session->next == VERBS_MINIS)
		load_minis(session, cqe);
	mini = &session->minis[session->next++];
	cqe->op_own = VERBS_CQE_EMPTY;
	session->left--;
	return deliver(rxq, &session->fields, session->mark, mini->hash, mini->length);
}

/* NULL if none waits, or if the queue has failed. */
static __rte_always_inline struct rte_mbuf *
take_one(struct verbs_mlx5_rxq *rxq)
{
	struct verbs_cqe *cqe;

	if (rxq->session.left != 0)
		return take_compressed(rxq, verbs_cq_at(&rxq->cq, rxq->cq.index));
	cqe = next_deliverable(rxq);
	if (cqe == NULL)
		return NULL;
	if (!verbs_cqe_is_title(cqe))
		return take_uncompressed(rxq, cqe);
	open_session(rxq, cqe);
	return take_compressed(rxq, cqe);
}

uint16_t
verbs_mlx5_rx_take(struct verbs_mlx5_rxq *rxq, struct rte_mbuf **packets, uint16_t limit)
{
	uint32_t lowest_hash = UINT32_MAX;
	uint64_t any_flags = 0;
	uint32_t bytes = 0;
	uint32_t taken;

	for (taken = 0; taken < limit; taken++) {
		struct rte_mbuf *packet = take_one(rxq);

		if (packet == NULL)
			break;
		packets[taken] = packet;
		any_flags |= packet->ol_flags;
		lowest_hash = RTE_MIN(lowest_hash, packet->hash.rss);
		bytes += packet->pkt_len;
	}
	if (verbs_rx_needs_fixup(&rxq->base, any_flags, lowest_hash))
		bytes -= verbs_rx_fixup(&rxq->base, packets, taken);
	verbs_count_traffic(&rxq->base.queue, taken, bytes);
	return taken;
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	return verbs_mlx5_rx_post(rxq, mbufs, wqes, 0, 1);
}

void
verbs_mlx5_rx_refill(struct verbs_queue *queue)
{
	if (verbs_rxq_refill(verbs_rxq_of(queue), UINT32_MAX, post))
		verbs_mlx5_rx_ring(verbs_mlx5_rxq_of(queue));
}

uint16_t
verbs_mlx5_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_mlx5_rxq *rxq = queue;
	uint16_t taken;

	if (!verbs_queue_may_burst(queue))
		return 0;
	taken = verbs_mlx5_rx_take(rxq, packets, limit);
	if (!verbs_queue_is_blocked(queue) && verbs_rxq_refill_due(&rxq->base) != 0)
		verbs_mlx5_rx_refill(queue);
	return taken;
}

bool
verbs_mlx5_rx_drain(struct verbs_queue *queue)
{
	struct verbs_mlx5_rxq *rxq = verbs_mlx5_rxq_of(queue);

	for (uint32_t i = 0; i < rxq->cq.size && !rxq->cq_in_doubt; i++) {
		const uint32_t index_before = rxq->cq.index;
		struct rte_mbuf *packet = take_one(rxq);

		if (rxq->cq.index == index_before)
			break;
		if (packet != NULL) {
			verbs_count(queue, VERBS_UNREAD, 1);
			rte_pktmbuf_free(packet);
		}
	}
	verbs_cq_release(&rxq->cq);
	return verbs_rxq_outstanding(&rxq->base) == 0 || rxq->cq_in_doubt;
}

uint32_t
verbs_mlx5_rx_waiting(const struct verbs_mlx5_rxq *rxq, uint32_t limit)
{
	uint32_t waiting;

	/* This also passes over a member of a shared Rx queue, which has no ring of its own. */
	if (verbs_queue_is_blocked(&rxq->base.queue) || verbs_rxq_outstanding(&rxq->base) == 0)
		return 0;
	limit = RTE_MIN(limit, verbs_rxq_outstanding(&rxq->base));
	waiting = rxq->session.left;
	while (waiting < limit) {
		const struct verbs_cqe *cqe = verbs_cq_peek(&rxq->cq, rxq->cq.index + waiting);

		if (cqe == NULL)
			break;
		if (opens_session(rxq, cqe))
			waiting += rte_be_to_cpu_32(cqe->length);
		else
			waiting++;
	}
	return RTE_MIN(waiting, limit);
}

verbs_queue_count_t
verbs_mlx5_rx_queue_count(void *queue)
{
	const struct verbs_mlx5_rxq *rxq = queue;

	return verbs_mlx5_rx_waiting(rxq, UINT32_MAX) * rxq->base.segments;
}

int
verbs_mlx5_rx_descriptor_status(void *queue, uint16_t offset)
{
	const struct verbs_mlx5_rxq *rxq = queue;
	const uint32_t wqe = offset / rxq->base.segments;

	if (offset >= rxq->base.queue.size)
		return -EINVAL;
	if (wqe >= verbs_rxq_outstanding(&rxq->base))
		return RTE_ETH_RX_DESC_UNAVAIL;
	if (verbs_mlx5_rx_waiting(rxq, wqe + 1) > wqe)
		return RTE_ETH_RX_DESC_DONE;
	return RTE_ETH_RX_DESC_AVAIL;
}
