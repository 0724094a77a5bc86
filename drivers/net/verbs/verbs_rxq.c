/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets an Rx queue up, and keeps the books of its mbufs. */

#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

#include "verbs_log.h"
#include "verbs_port.h"
#include "verbs_queue_setup.h"
#include "verbs_report.h"
#include "verbs_rxq.h"

#define DEFAULT_REFILL_BATCH 32
#define LAYOUT_SAMPLE 64

/* The distance from each mbuf to its buffer, or 0 if the buffers lie elsewhere. */
static uint32_t
buffer_distance(struct rte_mempool *pool)
{
	uint32_t distance = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(pool);
	const struct rte_mempool_objhdr *header;
	unsigned int seen = 0;

	STAILQ_FOREACH(header, &pool->elt_list, next) {
		const struct rte_mbuf *mbuf = (const struct rte_mbuf *)(header + 1);

		if (mbuf->buf_addr != (const char *)mbuf + distance)
			return 0;
		if (++seen == LAYOUT_SAMPLE)
			break;
	}
	return distance;
}

static int
count_segments(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	unsigned int mtu = port->dev->data->mtu;
	unsigned int frame = mtu + VERBS_FRAME_OVERHEAD;
	unsigned int segments = rte_align32pow2((frame + rxq->room - 1) / rxq->room);

	if (segments > 1 && (rxq->record.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) == 0)
		return VERBS_FAIL(
			queue, EINVAL,
			"%s: an MTU of %u needs %u bytes, but the mbufs of %s hold %u; use "
			"a data room of %u%s",
			port->name, mtu, frame, rxq->pool->name, rxq->room,
			frame + RTE_PKTMBUF_HEADROOM,
			port->shared->caps.max_rx_segments > 1 ? ", or turn on the SCATTER offload"
							       : "");
	if (segments > port->shared->caps.max_rx_segments)
		return VERBS_FAIL(queue, EINVAL,
				  "%s: an MTU of %u needs more than %u mbufs of %u bytes, the most "
				  "that the device chains; use larger mbufs",
				  port->name, mtu, port->shared->caps.max_rx_segments, rxq->room);
	return segments;
}

static int
apply_offloads(const struct verbs_port *port, struct verbs_rxq *rxq)
{
	uint64_t offloads = rxq->record.offloads;
	uint64_t flags = 0;

	rxq->checksums = ((offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) != 0 ? VERBS_CHECK_IPV4 : 0) |
			 ((offloads & RTE_ETH_RX_OFFLOAD_TCP_CKSUM) != 0 ? VERBS_CHECK_TCP : 0) |
			 ((offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM) != 0 ? VERBS_CHECK_UDP : 0);
	rxq->timestamp_offset = -1;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0) {
		if (rte_mbuf_dyn_rx_timestamp_register(&rxq->timestamp_offset, &flags) != 0)
			return VERBS_FAIL(queue, rte_errno,
					  "%s: mbufs have no room left for a timestamp; register "
					  "fewer dynamic fields, or turn that offload off",
					  port->name);
		verbs_gate_set(&rxq->queue, VERBS_GATE_EXTRAS, true);
	}
	if ((offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH) != 0)
		flags |= RTE_MBUF_F_RX_RSS_HASH;
	if ((rte_pktmbuf_priv_flags(rxq->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		flags |= RTE_MBUF_F_EXTERNAL;
	rxq->blank = (struct verbs_rx_fields){
		.data_off = RTE_PKTMBUF_HEADROOM,
		.refcnt = 1,
		.nb_segs = 1,
		.port = rxq->queue.port_id,
		.ol_flags = flags,
	};
	return 0;
}

int
verbs_rxq_fit(struct verbs_port *port, struct verbs_rxq *rxq)
{
	struct verbs_key whole;
	int segments;
	int ret;

	verbs_queue_take_offloads(port, &rxq->queue);
	segments = count_segments(port, rxq);
	if (segments < 0)
		return segments;
	ret = apply_offloads(port, rxq);
	if (ret == 0)
		ret = verbs_memory_add_pool(port, rxq->pool, &whole);
	if (ret != 0)
		return ret;
	if (segments != rxq->segments)
		rxq->record.attached = false;
	rxq->segments = segments;
	rxq->wqes = rxq->queue.size / segments;
	rxq->refill_batch = RTE_MAX(RTE_MIN(rxq->wanted_batch, rxq->wqes / 4), 1);
	rxq->lkey = whole.lkey;
	rxq->data_distance = whole.end != 0 ? buffer_distance(rxq->pool) : 0;
	if (rxq->data_distance != 0)
		rxq->data_distance += RTE_PKTMBUF_HEADROOM;
	verbs_gate_set(&rxq->queue, VERBS_GATE_SCATTER, segments > 1);
	return 0;
}

int
verbs_rxq_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descriptors, unsigned int socket,
		const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct verbs_port *port = verbs_port_of(dev);
	const struct verbs_queue_request request = {
		.direction = VERBS_RX,
		.index = index,
		.descriptors = descriptors,
		.socket = socket,
		.offloads = conf->offloads,
		.deferred_start = conf->rx_deferred_start != 0,
		.fixed_size = sizeof(struct verbs_rxq),
		.record_offset = offsetof(struct verbs_rxq, record),
	};
	struct verbs_rxq *rxq;
	int ret;

	VERBS_LOCK(&port->lock);
	rxq = (struct verbs_rxq *)verbs_queue_allocate(port, &request);
	if (rxq == NULL)
		return -ENOMEM;
	rxq->pool = pool;
	rxq->record.share =
		conf->share_group != 0 ? (uint32_t)conf->share_group << 16 | conf->share_qid : 0;
	rxq->room = rte_pktmbuf_data_room_size(pool) - RTE_PKTMBUF_HEADROOM;
	rxq->wanted_batch = conf->rx_free_thresh != 0 ? rte_align32prevpow2(conf->rx_free_thresh)
						      : DEFAULT_REFILL_BATCH;
	rxq->exact_types = verbs_port_reads_types(port);
	rxq->keys.port_generation = &port->shared->key_generation;
	ret = verbs_rxq_fit(port, rxq);
	if (ret != 0) {
		verbs_queue_free(&rxq->queue);
		return ret;
	}
	port->link->brief(port, &rxq->queue);
	dev->data->rx_queues[index] = rxq;
	return 0;
}

void
verbs_rxq_expect(struct verbs_rxq *rxq, bool marks, uint32_t tunnel_type)
{
	/* Marked frames may still be in the ring after their rule has gone. */
	if (marks)
		verbs_gate_set(&rxq->queue, VERBS_GATE_EXTRAS, true);
	__atomic_store_n(&rxq->tunnel_type, tunnel_type, __ATOMIC_RELAXED);
}

static void
free_wqe(struct verbs_rxq *rxq, uint32_t wqe)
{
	struct rte_mbuf **mbufs = &rxq->mbufs[(wqe & (rxq->wqes - 1)) * rxq->segments];

	for (unsigned int i = 0; i < rxq->segments; i++) {
		if (mbufs[i] != NULL)
			rte_mempool_put(rxq->pool, mbufs[i]);
		mbufs[i] = NULL;
	}
}

void
verbs_rxq_discard(struct verbs_rxq *rxq)
{
	free_wqe(rxq, rxq->consumed++);
}

void
verbs_rxq_reclaim(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = (struct verbs_rxq *)queue;

	verbs_count(queue, VERBS_FLUSHED, rxq->posted - rxq->consumed);
	while (rxq->consumed != rxq->posted)
		verbs_rxq_discard(rxq);
	for (uint32_t wqe = 0; rxq->segments > 1 && wqe < rxq->wqes; wqe++)
		free_wqe(rxq, wqe);
	/* With one segment, delivered mbufs are still listed. */
	memset(rxq->mbufs, 0, queue->size * sizeof(rxq->mbufs[0]));
	rxq->posted = 0;
	rxq->consumed = 0;
	rxq->session.left = 0;
	rxq->cq_in_doubt = false;
}

unsigned int
verbs_rxq_allocate(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int count)
{
	unsigned int taken = 0;

	if (likely(rte_mempool_get_bulk(rxq->pool, (void **)mbufs, count) == 0)) {
		rxq->starved = false;
		return count;
	}
	/* A pool with less than a batch left must still keep the queue going. */
	while (taken < count && rte_mempool_get(rxq->pool, (void **)&mbufs[taken]) == 0)
		taken++;
	/* Counted once, not at every poll: applications add this to their drops. */
	if (!rxq->starved)
		verbs_count(&rxq->queue, VERBS_NO_MBUF, count - taken);
	rxq->starved = taken < count;
	return taken;
}

void
verbs_rxq_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs)
{
	struct rte_mbuf *packet = mbufs[0];
	struct rte_mbuf *last = packet;
	uint32_t left = packet->pkt_len;

	mbufs[0] = NULL;
	for (unsigned int i = 1; i < rxq->segments && left > rxq->room; i++) {
		last->data_len = rxq->room;
		left -= rxq->room;
		last->next = mbufs[i];
		last = mbufs[i];
		mbufs[i] = NULL;
		verbs_rx_store(last, &rxq->blank);
		last->ol_flags &= RTE_MBUF_F_EXTERNAL;
		packet->nb_segs++;
	}
	last->data_len = left;
}

bool
verbs_rxq_failure(struct verbs_rxq *rxq, enum verbs_counter kind, uint32_t vendor_syndrome,
		  const void *completion, size_t size)
{
	struct verbs_queue *queue = &rxq->queue;
	bool error = verbs_is_error_status(kind);
	bool took_wqe = (error || kind == VERBS_OPCODE_RESP_WR_IMM) && rxq->consumed != rxq->posted;

	if (took_wqe)
		verbs_rxq_discard(rxq);
	if (kind == VERBS_ERROR_FLUSH) {
		verbs_count(queue, VERBS_FLUSHED, took_wqe);
		/* We asked for it, or it follows an error that has been reported. */
		if (rxq->record.device_in_error)
			return false;
	} else {
		verbs_count(queue, VERBS_ERRORS, 1);
	}
	verbs_report_completion(queue, kind, error ? vendor_syndrome : 0, completion, size);
	if (took_wqe && ((kind == VERBS_ERROR_LOCAL_LENGTH && !rxq->record.fragile) ||
			 kind == VERBS_OPCODE_RESP_WR_IMM))
		return true;
	/* After a completion that makes no sense, the CQ's place is in doubt too. */
	if (!error)
		rxq->record.attached = false;
	verbs_queue_fail(queue, error);
	return false;
}
