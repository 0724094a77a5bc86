/* SPDX-License-Identifier: BSD-3-Clause */

#include "datapath/mlx5/rx_cq.h"

/*
 * A card may compress errors too, and the whole session goes at once. Behind an error that has
 * failed the queue, the card can only have flushed.
 */
static bool
consume_error_session(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *title,
		      verbs_rx_failure_taker *take)
{
	const struct verbs_cqe copy = *title;
	struct verbs_failure failure = verbs_cqe_failure(&copy);
	bool goes_on = true;

	/* In this layout the title was a completion of its own, and has been counted. */
	if (rxq->cq.enhanced && !verbs_rxq_survives(&rxq->base, failure.kind))
		failure.kind = VERBS_ERROR_FLUSH;
	verbs_rx_open_session(rxq, rxq->cq.index, VERBS_MINI_HASH, rxq->cq.enhanced);
	while (rxq->session.left != 0) {
		const struct verbs_mini_cqe *mini = verbs_rx_take_mini(rxq, rxq->cq.enhanced);

		goes_on = take(rxq, &failure, rte_be_to_cpu_32(mini->length));
		if (!goes_on)
			failure.kind = VERBS_ERROR_FLUSH;
	}
	return goes_on;
}

bool
verbs_rx_consume_failure(struct verbs_mlx5_rxq *rxq, const struct verbs_cqe *cqe, uint32_t room,
			 verbs_rx_failure_taker *take)
{
	const bool enhanced = rxq->cq.enhanced;
	const struct verbs_cqe *title = verbs_rx_title(rxq, cqe, enhanced);
	struct verbs_failure failure = verbs_cqe_failure(title);

	if (verbs_is_error_status(failure.kind) && verbs_rx_opens_session(cqe, room, enhanced))
		return consume_error_session(rxq, title, take);
	failure.completion = cqe;
	if (verbs_cqe_is_packet(cqe->op_own) || verbs_cqe_is_compressed(cqe))
		failure.kind = VERBS_ERROR_INCONSISTENT;
	verbs_rx_take_cqe(rxq, cqe, enhanced);
	if (take(rxq, &failure, rte_be_to_cpu_32(cqe->length)))
		return true;
	if (!verbs_is_error_status(failure.kind))
		rxq->cq_in_doubt = true;
	return false;
}

uint32_t
verbs_rx_count_waiting(const struct verbs_mlx5_rxq *rxq, uint32_t room, uint32_t limit)
{
	const bool enhanced = rxq->cq.enhanced;
	uint32_t waiting = rxq->session.left;

	limit = RTE_MIN(limit, room);
	while (waiting < limit) {
		const struct verbs_cqe *cqe = verbs_rx_peek(rxq, rxq->cq.index + waiting, enhanced);

		if (cqe == NULL)
			break;
		if (verbs_rx_opens_session(cqe, room, enhanced))
			waiting += verbs_rx_session_length(cqe, enhanced);
		else
			waiting++;
	}
	return RTE_MIN(waiting, limit);
}
