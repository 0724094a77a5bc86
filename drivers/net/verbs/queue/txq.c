/* SPDX-License-Identifier: BSD-3-Clause */

/* Fits a Tx queue to its port, and keeps the books of its mbufs. */

#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

#include "device/log.h"
#include "queue/queue_set.h"
#include "queue/txq.h"

/* A card answers within microseconds; a paused link must not hold the caller up. */
#define CLEANUP_PATIENCE_US 1000

#define TSO_OFFLOADS                                                                               \
	(RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |                           \
	 RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO | VERBS_OTHER_TUNNEL_TSO)
#define CHECKSUM_OFFLOADS                                                                          \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |                            \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM)

static int
honour_times(const struct verbs_port *port, struct verbs_txq *txq)
{
	txq->timed_flag = 0;
	if ((txq->queue.ctrl->offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0 &&
	    rte_mbuf_dyn_tx_timestamp_register(&txq->timestamp_offset, &txq->timed_flag) != 0) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "mbufs have no room left for a time to be sent at; register fewer "
			    "dynamic fields, or turn that offload off");
		return -rte_errno;
	}
	txq->honoured_flags |= txq->timed_flag;
	if (port->shared->caps.timesync)
		txq->honoured_flags |= RTE_MBUF_F_TX_IEEE1588_TMST;
	return 0;
}

int
verbs_txq_configure(const struct verbs_port *port, struct verbs_txq *txq)
{
	const uint64_t path_offloads = verbs_queue_path(port, &txq->queue)->offloads;
	uint64_t offloads;

	verbs_queue_update_offloads(port, &txq->queue);
	offloads = txq->queue.ctrl->offloads;
	txq->inner_offloads =
		(port->shared->caps.tx_offloads & RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM) != 0;
	txq->software_parser = txq->inner_offloads && port->shared->caps.software_parser;
	txq->honoured_flags = 0;
	if ((offloads & TSO_OFFLOADS) != 0)
		txq->honoured_flags |= RTE_MBUF_F_TX_TCP_SEG;
	if ((offloads & (CHECKSUM_OFFLOADS | TSO_OFFLOADS)) != 0) {
		txq->honoured_flags |=
			RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TUNNEL_MASK;
		/* Any WQE of our own can ask for it. A work request cannot. */
		if ((path_offloads & RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM) != 0)
			txq->honoured_flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	}
	if ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0)
		txq->honoured_flags |= RTE_MBUF_F_TX_VLAN;
	return honour_times(port, txq);
}

static bool
is_alone_in_its_buffer(const struct rte_mbuf *packet)
{
	return verbs_tx_is_lone(packet) && (packet->ol_flags & VERBS_TX_NOT_OWN_BUFFER) == 0;
}

/* One mbuf of each chain at a time, so that the cache misses of different chains overlap. */
static void
free_chains(struct rte_mbuf **chains, size_t count)
{
	while (count != 0) {
		size_t unfinished = 0;

		for (size_t i = 0; i < count; i++) {
			struct rte_mbuf *next = chains[i]->next;

			rte_pktmbuf_free_seg(chains[i]);
			if (next != NULL) {
				verbs_prefetch_mbuf(next);
				chains[unfinished++] = next;
			}
		}
		count = unfinished;
	}
}

void
verbs_tx_free_slowly(struct rte_mbuf **packets, size_t count)
{
	size_t chains = 0;
	size_t i = 0;

	while (i < count) {
		struct rte_mbuf *packet = packets[i];
		size_t run = 1;

		if (!is_alone_in_its_buffer(packet)) {
			verbs_prefetch_mbuf(packet);
			packets[chains++] = packet;
			i++;
			continue;
		}
		while (i + run < count && packets[i + run]->pool == packet->pool &&
		       is_alone_in_its_buffer(packets[i + run]))
			run++;
		if (run == 1)
			rte_mempool_put(packet->pool, packet);
		else
			rte_mempool_put_bulk(packet->pool, (void **)&packets[i], run);
		i += run;
	}
	free_chains(packets, chains);
}

static const struct verbs_path *
path_of(const struct verbs_txq *txq)
{
	return verbs_queue_path(verbs_port_by_id(txq->queue.port_id), &txq->queue);
}

/* Frees the packets up to `end`, which the device is done with. */
static void
retire(struct verbs_txq *txq, uint16_t end)
{
	txq->completed = end;
	verbs_txq_free(txq, verbs_txq_freeable(txq));
}

/* The same for packets that were not sent. */
static void
retire_unsent(struct verbs_txq *txq, uint16_t end)
{
	const uint16_t unsent = end - txq->completed;

	if (txq->queue.ctrl->stopping) {
		verbs_count(&txq->queue, VERBS_FLUSHED, unsent);
	} else {
		verbs_count(&txq->queue, VERBS_LOST, unsent);
		verbs_count(&txq->queue, VERBS_ERRORS, unsent);
	}
	retire(txq, end);
}

bool
verbs_txq_drain(struct verbs_queue *queue)
{
	struct verbs_txq *txq = verbs_txq_of(queue);

	path_of(txq)->ops->poll(queue);
	retire(txq, txq->completed);
	return verbs_txq_in_flight(txq) == 0;
}

void
verbs_txq_reclaim(struct verbs_queue *queue)
{
	struct verbs_txq *txq = verbs_txq_of(queue);

	retire_unsent(txq, txq->posted);
	txq->signalled = txq->posted;
	txq->flush_seen = false;
}

void
verbs_txq_note_failure(struct verbs_txq *txq, const struct verbs_failure *failure)
{
	/* A flush is no news if we asked for it, or if it follows an error. */
	if (failure->kind == VERBS_ERROR_FLUSH && txq->queue.ctrl->device_in_error)
		return;
	verbs_report_completion(&txq->queue, failure);
	verbs_queue_fail(&txq->queue, verbs_is_error_status(failure->kind));
}

/*
 * WQEs complete in order, so those before the first failure went out, signalled or not.
 * A flush that we asked for may stand for them too.
 */
void
verbs_txq_retire_failed(struct verbs_txq *txq, uint16_t start, uint16_t end)
{
	if (!txq->flush_seen && !txq->queue.ctrl->stopping)
		retire(txq, start);
	txq->flush_seen = true;
	retire_unsent(txq, end);
}

/* Asks for a completion of the packets that asked for none, and waits for it. */
static void
complete_unsignalled(struct verbs_txq *txq, const struct verbs_path_ops *path)
{
	struct verbs_queue *queue = &txq->queue;
	const uint64_t patience = rte_get_timer_hz() / US_PER_S * CLEANUP_PATIENCE_US;
	const uint64_t deadline = rte_get_timer_cycles() + patience;

	if (path->request_completion == NULL || txq->signalled == txq->posted ||
	    verbs_queue_is_blocked(queue))
		return;
	path->request_completion(queue);
	do {
		path->poll(queue);
	} while (verbs_txq_in_flight(txq) != 0 && !verbs_queue_is_blocked(queue) &&
		 rte_get_timer_cycles() < deadline);
}

static void
clean_up(struct verbs_txq *txq, uint32_t limit)
{
	const struct verbs_path_ops *path = path_of(txq)->ops;

	path->poll(&txq->queue);
	if (verbs_txq_freeable(txq) < limit)
		complete_unsignalled(txq, path);
	verbs_txq_free(txq, RTE_MIN(verbs_txq_freeable(txq), limit));
	if (verbs_queue_is_blocked(&txq->queue))
		verbs_queue_try_recovery(&txq->queue);
}

int
verbs_txq_cleanup(void *queue, uint32_t limit)
{
	struct verbs_txq *txq = queue;
	uint16_t freed_before;

	if (txq == NULL)
		return -EINVAL;
	if (path_of(txq)->primary_only && rte_eal_process_type() != RTE_PROC_PRIMARY)
		return -ENOTSUP;
	freed_before = txq->freed;
	if (verbs_queue_may_burst(&txq->queue))
		clean_up(txq, limit != 0 ? limit : txq->queue.size);
	return (uint16_t)(txq->freed - freed_before);
}

int
verbs_txq_descriptor_status(void *queue, uint16_t offset)
{
	struct verbs_txq *txq = queue;

	if (offset >= txq->queue.size)
		return -EINVAL;
	if (!verbs_queue_is_blocked(&txq->queue))
		path_of(txq)->ops->poll(&txq->queue);
	if (verbs_queue_is_blocked(&txq->queue))
		return RTE_ETH_TX_DESC_UNAVAIL;
	if (offset + verbs_txq_in_flight(txq) + txq->kept_back >= txq->queue.size)
		return RTE_ETH_TX_DESC_FULL;
	return RTE_ETH_TX_DESC_DONE;
}
