/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets a Tx queue up, and keeps the books of its mbufs. */

#include "verbs_txq.h"
#include "verbs_queue_setup.h"
#include "verbs_report.h"

#define DEFAULT_SIGNAL_EVERY 32

static uint64_t
honoured_flags(uint64_t offloads)
{
	const uint64_t tso = RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |
			     RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO;
	const uint64_t checksums = RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |
				   RTE_ETH_TX_OFFLOAD_TCP_CKSUM |
				   RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;
	uint64_t flags = 0;

	if ((offloads & (checksums | tso)) != 0)
		flags |= RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK |
			 RTE_MBUF_F_TX_OUTER_IP_CKSUM | RTE_MBUF_F_TX_TUNNEL_MASK;
	if ((offloads & tso) != 0)
		flags |= RTE_MBUF_F_TX_TCP_SEG;
	if ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0)
		flags |= RTE_MBUF_F_TX_VLAN;
	return flags;
}

void
verbs_txq_fit(struct verbs_port *port, struct verbs_txq *txq)
{
	verbs_queue_take_offloads(port, &txq->queue);
	txq->honoured_flags = honoured_flags(txq->record.offloads);
}

int
verbs_txq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
		const struct rte_eth_txconf *conf)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_queue_request request = {
		.direction = VERBS_TX,
		.index = index,
		.descriptors = descriptors,
		.socket = socket,
		.offloads = conf->offloads,
		.deferred_start = conf->tx_deferred_start != 0,
		.fixed_size = sizeof(struct verbs_txq) +
			      VERBS_TX_SPARE_PLACES * sizeof(struct rte_mbuf *),
		.extra_per_descriptor = VERBS_SQ_MAX_BLOCKS_PER_PACKET * sizeof(uint16_t),
		.record_offset = offsetof(struct verbs_txq, record),
	};
	const struct verbs_caps *caps = &port->shared->caps;
	struct verbs_txq *txq;

	VERBS_LOCK(&port->lock);
	txq = (struct verbs_txq *)verbs_queue_allocate(port, &request);
	if (txq == NULL)
		return -ENOMEM;
	txq->signal_every =
		RTE_MIN(conf->tx_rs_thresh != 0 ? conf->tx_rs_thresh : DEFAULT_SIGNAL_EVERY,
			txq->queue.size / 2);
	txq->max_tso = caps->max_tso;
	txq->max_frame = VERBS_MAX_FRAME;
	txq->max_segments = caps->max_tx_segments;
	txq->inline_header = caps->inline_header;
	txq->inline_limit = port->shared->args.tx_inline;
	txq->keys.port_generation = &port->shared->key_generation;
	verbs_txq_fit(port, txq);
	port->link->brief(port, &txq->queue);
	dev->data->tx_queues[index] = txq;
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

void
verbs_txq_retire(struct verbs_txq *txq, uint16_t end, bool sent)
{
	uint16_t count = end - txq->completed;

	if (!sent && txq->record.stopping) {
		verbs_count(&txq->queue, VERBS_FLUSHED, count);
	} else if (!sent) {
		verbs_count(&txq->queue, VERBS_LOST, count);
		verbs_count(&txq->queue, VERBS_ERRORS, count);
	}
	txq->completed = end;
	verbs_txq_free(txq, verbs_txq_freeable(txq));
}

void
verbs_txq_reclaim(struct verbs_queue *queue)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;

	verbs_txq_retire(txq, txq->posted, false);
	txq->signalled = txq->posted;
	txq->held_from = txq->posted;
	txq->flush_seen = false;
}

void
verbs_txq_failure(struct verbs_txq *txq, enum verbs_counter kind, uint32_t vendor_syndrome,
		  const void *completion, size_t size)
{
	bool error = verbs_is_error_status(kind);

	/* A flush is no news if we asked for it, or if it follows an error. */
	if (kind == VERBS_ERROR_FLUSH && txq->record.device_in_error)
		return;
	verbs_report_completion(&txq->queue, kind, error ? vendor_syndrome : 0, completion, size);
	if (!error)
		txq->record.attached = false;
	verbs_queue_fail(&txq->queue, error);
}

void
verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end)
{
	/*
	 * WQEs complete in order, so those before the first failure went out, signalled or not.
	 * A flush that we asked for may stand for them too.
	 */
	if (!txq->flush_seen && !txq->record.stopping)
		verbs_txq_retire(txq, start, true);
	txq->flush_seen = true;
	verbs_txq_retire(txq, end, false);
}

int
verbs_txq_status(const struct verbs_txq *txq, uint16_t offset)
{
	if (offset >= txq->queue.size)
		return -EINVAL;
	if (verbs_gate(&txq->queue) != 0)
		return RTE_ETH_TX_DESC_UNAVAIL;
	return offset + (uint16_t)(txq->posted - txq->completed) < txq->queue.size
		       ? RTE_ETH_TX_DESC_DONE
		       : RTE_ETH_TX_DESC_FULL;
}
