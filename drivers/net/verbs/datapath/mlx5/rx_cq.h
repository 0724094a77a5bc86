/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Reads an Rx queue's CQ, in which each packet takes one entry, compressed or not. A *session* is a
 * run of packets that have only a mini CQE each, and all the rest from a full CQE, their *title*.
 *
 * In the basic layout a session of n packets starts with its title. Its arrays of mini CQEs lie 1,
 * 8, 16... entries after that, and the device leaves the other entries as they were. Their stale
 * owner bits would look new on the next lap, so each is marked empty as its packet is taken.
 *
 * In the enhanced layout the title is the last full CQE, which was a packet of its own. A session
 * is one array of up to 7, in the first of its entries. A count of laps stands for the owner bit,
 * so a stale entry looks new only after 256 laps, and marking them on every 128th is enough.
 *
 * Where a function has the parameter `enhanced`, that is a constant for the fastest callers.
 */

#ifndef VERBS_DATAPATH_MLX5_RX_CQ_H
#define VERBS_DATAPATH_MLX5_RX_CQ_H

#include "datapath/mlx5/ptype_table.h"
#include "datapath/mlx5/rxq.h"

#define VERBS_LAPS_PER_MARKING 128

/* The completion at this index, or NULL if the device has not written it yet. */
static __rte_always_inline struct verbs_cqe *
verbs_rx_peek(const struct verbs_mlx5_rxq *rxq, uint32_t index, bool enhanced)
{
	struct verbs_cqe *cqe = verbs_cq_at(&rxq->cq, index);
	uint16_t ending;

	if (!enhanced)
		return verbs_cq_peek(&rxq->cq, index);
	ending = verbs_cqe_ending_unfenced(cqe);
	if ((uint8_t)ending != verbs_cq_lap(&rxq->cq, index) ||
	    verbs_cqe_opcode(ending >> CHAR_BIT) == MLX5_CQE_INVALID)
		return NULL;
	rte_io_rmb();
	return cqe;
}

static __rte_always_inline bool
verbs_rx_has_completions(const struct verbs_mlx5_rxq *rxq, bool enhanced)
{
	return rxq->session.left != 0 || verbs_rx_peek(rxq, rxq->cq.index, enhanced) != NULL;
}

/* Whether the entries of a session must be marked empty on the lap of this index. */
static __rte_always_inline bool
verbs_rx_marks_entries(const struct verbs_mlx5_rxq *rxq, uint32_t index, bool enhanced)
{
	return !enhanced ||
	       verbs_cq_lap(&rxq->cq, index) % VERBS_LAPS_PER_MARKING == VERBS_LAPS_PER_MARKING - 1;
}

/* The full CQE that describes this entry's packets. */
static __rte_always_inline const struct verbs_cqe *
verbs_rx_title(const struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe, bool enhanced)
{
	return enhanced && verbs_cqe_is_compressed(cqe) ? &rxq->title : cqe;
}

/* For a compressed entry. The enhanced layout has this where a full CQE has its opcode. */
static __rte_always_inline uint32_t
verbs_rx_session_length(const struct verbs_cqe *cqe, bool enhanced)
{
	return enhanced ? verbs_cqe_opcode(cqe->op_own) + 1U : rte_be_to_cpu_32(cqe->length);
}

/* Whether the device can have meant a session so long, when it has `room` for so many packets. */
static __rte_always_inline bool
verbs_session_fits(size_t packets, size_t room, bool enhanced)
{
	return packets <= room && (enhanced ? packets < VERBS_MINIS : packets >= 2);
}

static __rte_always_inline bool
verbs_rx_opens_session(const struct verbs_cqe *cqe, uint32_t room, bool enhanced)
{
	return verbs_cqe_is_compressed(cqe) &&
	       verbs_session_fits(verbs_rx_session_length(cqe, enhanced), room, enhanced);
}

/* Whether the completion is of packets that have buffers to be in. */
static __rte_always_inline bool
verbs_rx_is_deliverable(const struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe,
			uint32_t room, bool enhanced)
{
	if (!verbs_cqe_is_packet(verbs_rx_title(rxq, cqe, enhanced)->op_own))
		return false;
	if (verbs_cqe_is_compressed(cqe))
		return verbs_rx_opens_session(cqe, room, enhanced);
	return room != 0;
}

/* What a packet's header bits, or its flow tag, add to its fields. */
struct verbs_rx_extras {
	uint32_t packet_type;
	uint32_t ol_flags;
	uint32_t mark;
};

static __rte_always_inline void
verbs_rx_read_headers(const struct verbs_rxq *rxq, uint16_t headers, uint8_t tunnel,
		      struct verbs_rx_extras *extras)
{
	const struct verbs_ptype_entry *entry =
		&verbs_ptype_table[rxq->checksums][headers & VERBS_CQE_HEADER_BITS];

	extras->ol_flags |= entry->ol_flags;
	extras->packet_type = entry->packet_type;
	if (unlikely((tunnel & VERBS_CQE_TUNNELLED) != 0))
		extras->packet_type = verbs_tunnel_ptype(rxq, tunnel, entry->packet_type);
}

static __rte_always_inline void
verbs_rx_read_tag(const struct verbs_rxq *rxq, uint32_t tag, struct verbs_rx_extras *extras)
{
	if (unlikely(tag != 0) && (verbs_queue_flags(&rxq->queue) & VERBS_QUEUE_RX_METADATA) != 0)
		extras->ol_flags |= verbs_rx_tag_flags(tag);
	extras->mark = tag - 1;
}

/*
 * Reads what a full CQE says of its packet, but for length and hash. For a session, `format` is
 * that of its mini CQEs, and what those have is left out too.
 */
static __rte_always_inline void
verbs_rx_parse_cqe(const struct verbs_rxq *rxq, const struct verbs_cqe *cqe,
		   enum verbs_mini_format format, struct verbs_rx_fields *fields, uint32_t *mark)
{
	struct verbs_rx_extras extras = {0};

	if (format != VERBS_MINI_HEADERS)
		verbs_rx_read_headers(rxq, rte_be_to_cpu_16(cqe->headers), cqe->tunnel, &extras);
	if (format != VERBS_MINI_MARK)
		verbs_rx_read_tag(rxq, rte_be_to_cpu_32(cqe->flow_tag) & VERBS_TAG_MASK, &extras);
	*fields = rxq->mbuf_init;
	fields->ol_flags |= extras.ol_flags;
	fields->packet_type = extras.packet_type;
	fields->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	*mark = extras.mark;
}

/* What a mini CQE that has no hash adds to the fields of its session. */
static __rte_always_inline struct verbs_rx_extras
verbs_rx_parse_mini(const struct verbs_mlx5_rxq *rxq, const struct verbs_mini_cqe *mini)
{
	const struct verbs_rx_session *session = &rxq->session;
	struct verbs_rx_extras extras = {.mark = session->mark};

	if (rxq->mini_format == VERBS_MINI_MARK)
		verbs_rx_read_tag(&rxq->base, verbs_mini_flow_tag(mini), &extras);
	else
		verbs_rx_read_headers(&rxq->base, session->verdicts | verbs_mini_headers(mini),
				      session->tunnel, &extras);
	return extras;
}

static __rte_always_inline void
verbs_rx_load_minis(struct verbs_rx_session *session, const struct verbs_cqe *array)
{
	memcpy(session->minis, array, sizeof(session->minis));
	session->next = 0;
}

/* For the compressed entry at this index. */
static __rte_always_inline void
verbs_rx_open_session(struct verbs_mlx5_rxq *rxq, uint32_t index, enum verbs_mini_format format,
		      bool enhanced)
{
	const struct verbs_cqe *cqe = verbs_cq_at(&rxq->cq, index);
	const struct verbs_cqe *title = enhanced ? &rxq->title : cqe;
	struct verbs_rx_session *session = &rxq->session;

	verbs_rx_parse_cqe(&rxq->base, title, format, &session->fields, &session->mark);
	if (format == VERBS_MINI_HEADERS) {
		session->verdicts =
			rte_be_to_cpu_16(title->headers) & (VERBS_CQE_L3_OK | VERBS_CQE_L4_OK);
		session->tunnel = title->tunnel;
	}
	session->left = verbs_rx_session_length(cqe, enhanced);
	verbs_rx_load_minis(session, enhanced ? cqe : verbs_cq_at(&rxq->cq, index + 1));
}

/* Consumes the next packet of the open session. */
static __rte_always_inline const struct verbs_mini_cqe *
verbs_rx_take_mini(struct verbs_mlx5_rxq *rxq, bool enhanced)
{
	struct verbs_cqe *cqe = verbs_cq_at(&rxq->cq, rxq->cq.index);
	struct verbs_rx_session *session = &rxq->session;

	if (session->next == VERBS_MINIS)
		verbs_rx_load_minis(session, cqe);
	if (verbs_rx_marks_entries(rxq, rxq->cq.index, enhanced))
		cqe->op_own = VERBS_CQE_EMPTY;
	session->left--;
	rxq->cq.index++;
	return &session->minis[session->next++];
}

/* Consumes a full CQE, which stays readable until the CQ's entries are given back. */
static __rte_always_inline void
verbs_rx_take_cqe(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe, bool enhanced)
{
	if (enhanced)
		rxq->title = *cqe;
	rxq->cq.index++;
}

/* Sees to the buffer of one failed completion, and counts it. False if the queue has failed. */
typedef bool verbs_rx_failure_taker(struct verbs_mlx5_rxq *rxq, const struct verbs_failure *failure,
				    uint32_t byte_count);

/* Consumes a completion, or a session, that delivers nothing. False if the queue has failed. */
bool verbs_rx_consume_failure(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe,
			      uint32_t room, verbs_rx_failure_taker *take) __rte_cold;

/* The completions that wait, counted up to `limit`, when there is `room` for so many. */
uint32_t verbs_rx_count_waiting(const struct verbs_mlx5_rxq *rxq, uint32_t room, uint32_t limit);

#endif
