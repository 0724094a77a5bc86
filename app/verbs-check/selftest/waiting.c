/* SPDX-License-Identifier: BSD-3-Clause */

#include "waiting.h"
#include "checks.h"
#include "datapath/mlx5/rx_cq.h"

struct verbs_mlx5_rxq *
waiting_queue(void)
{
	return verbs_mlx5_rxq_of(verbs_queue_at(rig.receiver, VERBS_RX, 0));
}

struct waiting
waiting_completions(void)
{
	const struct verbs_mlx5_rxq *rxq = waiting_queue();
	const struct verbs_cq *cq = &rxq->cq;
	const struct verbs_cqe *title = &rxq->title;
	struct waiting waiting = {0};

	for (uint32_t passed = rxq->session.left; passed < cq->size;) {
		const struct verbs_cqe *cqe = verbs_rx_peek(rxq, cq->index + passed, cq->enhanced);

		if (cqe == NULL)
			break;
		if (!cq->enhanced || !verbs_cqe_is_compressed(cqe))
			title = cqe;
		if (verbs_cqe_is_compressed(cqe)) {
			waiting.packet_session |= verbs_cqe_is_packet(title->op_own);
			waiting.error_session |= !verbs_cqe_is_packet(title->op_own);
			passed += RTE_MAX(verbs_rx_session_length(cqe, cq->enhanced), 1U);
		} else {
			waiting.filler |= (rte_be_to_cpu_32(cqe->length) & VERBS_CQE_FILLER) != 0;
			passed++;
		}
	}
	return waiting;
}

void
waiting_applies_if_compressed(bool compressed)
{
	APPLIES_IF(compressed, "the card chose not to compress; `mstconfig set CQE_COMPRESSION=1` "
			       "makes it eager to");
}
