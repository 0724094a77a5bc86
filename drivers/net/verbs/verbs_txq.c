/* SPDX-License-Identifier: BSD-3-Clause */

/* Fits a Tx queue to its port, and keeps the books of its mbufs. */

#include "verbs_control.h"

/* A card answers within microseconds; a paused link must not hold the caller up. */
#define CLEANUP_PATIENCE_US 1000

int
verbs_txq_fit(struct verbs_port *port, struct verbs_txq *txq)
{
	const uint64_t tso = RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |
			     RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
	const uint64_t checksums = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
				   RTE_ETH_TX_OFFLOAD_TCP_CKSUM |
				   RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;

	verbs_queue_take_offloads(port, &txq->queue);
	txq->honoured_flags = (txq->record.offloads & tso) != 0 ? RTE_MBUF_F_TX_TCP_SEG : 0;
	if ((txq->record.offloads & (checksums | tso)) != 0)
		txq->honoured_flags |= RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK |
				       RTE_MBUF_F_TX_OUTER_IP_CKSUM | RTE_MBUF_F_TX_TUNNEL_MASK;
	if ((txq->record.offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0)
		txq->honoured_flags |= RTE_MBUF_F_TX_VLAN;
	return 0;
}

static bool
is_alone_in_its_buffer(const struct rte_mbuf *packet)
{
	return verbs_tx_is_lone(packet) && (packet->ol_flags & VERBS_TX_NOT_OWN_BUFFER) == 0;
}

void
verbs_tx_free_any(struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0, run; i < count; i += run) {
		struct rte_mbuf *packet = packets[i];

		run = 1;
		if (!is_alone_in_its_buffer(packet)) {
			rte_pktmbuf_free(packet);
			continue;
		}
		while (i + run < count && packets[i + run]->pool == packet->pool &&
		       is_alone_in_its_buffer(packets[i + run]))
			run++;
		if (run == 1)
			rte_mempool_put(packet->pool, packet);
		else
			rte_mempool_put_bulk(packet->pool, (void **)&packets[i], run);
	}
}

/* Frees the packets up to `end`. They were sent, or else are counted as flushed or lost. */
static void
retire(struct verbs_txq *txq, uint16_t end, bool sent)
{
	uint16_t unsent = sent ? 0 : end - txq->completed;

	verbs_count(&txq->queue, txq->record.stopping ? VERBS_FLUSHED : VERBS_LOST, unsent);
	verbs_count(&txq->queue, VERBS_ERRORS, txq->record.stopping ? 0 : unsent);
	txq->completed = end;
	verbs_txq_free(txq, verbs_txq_freeable(txq));
}

bool
verbs_txq_drain(struct verbs_queue *queue)
{
	struct verbs_txq *txq = VERBS_TXQ(queue);

	verbs_port_by_id(queue->port_id)->rings->poll_tx(txq);
	retire(txq, txq->completed, true);
	return txq->completed == txq->posted;
}

void
verbs_txq_reclaim(struct verbs_queue *queue)
{
	struct verbs_txq *txq = VERBS_TXQ(queue);

	retire(txq, txq->posted, false);
	txq->signalled = txq->held_from = txq->posted;
	txq->flush_seen = false;
}

void
verbs_txq_failure(struct verbs_txq *txq, enum verbs_counter kind, uint32_t vendor_syndrome,
		  const void *completion, size_t size)
{
	/* A flush is no news if we asked for it, or if it follows an error. */
	if (kind == VERBS_ERROR_FLUSH && txq->record.device_in_error)
		return;
	verbs_report_completion(&txq->queue, kind, vendor_syndrome, completion, size);
	verbs_queue_fail(&txq->queue, VERBS_IS_ERROR_STATUS(kind));
}

/*
 * WQEs complete in order, so those before the first failure went out, signalled or not.
 * A flush that we asked for may stand for them too.
 */
void
verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end)
{
	if (!txq->flush_seen && !txq->record.stopping)
		retire(txq, start, true);
	txq->flush_seen = true;
	retire(txq, end, false);
}

int
verbs_txq_cleanup(void *queue, uint32_t limit)
{
	struct verbs_txq *txq = queue;

	if (txq == NULL)
		return -EINVAL;
	const struct verbs_rings *rings = verbs_port_by_id(txq->queue.port_id)->rings;
	const uint16_t before = txq->freed;

	if (!VERBS_MAY_BURST(queue))
		return (uint16_t)(txq->freed - before);
	limit = limit ?: txq->queue.size;
	rings->poll_tx(txq);
	if (rings->ops[VERBS_TX].finish != NULL && verbs_txq_freeable(txq) < limit &&
	    txq->signalled != txq->posted && VERBS_IS_OPEN(queue)) {
		uint64_t deadline = rte_get_timer_cycles() +
				    rte_get_timer_hz() / US_PER_S * CLEANUP_PATIENCE_US;

		rings->ops[VERBS_TX].finish(queue);
		do
			rings->poll_tx(txq);
		while (txq->completed != txq->posted && VERBS_IS_OPEN(queue) &&
		       rte_get_timer_cycles() < deadline);
	}
	verbs_txq_free(txq, RTE_MIN(verbs_txq_freeable(txq), limit));
	if (!VERBS_IS_OPEN(queue))
		verbs_queue_attend(queue);
	return (uint16_t)(txq->freed - before);
}

int
verbs_txq_status(void *queue, uint16_t offset)
{
	struct verbs_txq *txq = queue;

	if (offset >= txq->queue.size)
		return -EINVAL;
	if (VERBS_IS_OPEN(queue))
		verbs_port_by_id(txq->queue.port_id)->rings->poll_tx(txq);
	if (!VERBS_IS_OPEN(queue))
		return RTE_ETH_TX_DESC_UNAVAIL;
	if (offset + (uint16_t)(txq->posted - txq->completed) >= txq->queue.size)
		return RTE_ETH_TX_DESC_FULL;
	return RTE_ETH_TX_DESC_DONE;
}
