/* SPDX-License-Identifier: BSD-3-Clause */

/* Fits an Rx queue to its port, and keeps the books of its mbufs. */

#include <rte_errno.h>

#include "device/log.h"
#include "queue/queue_set.h"
#include "queue/rx_conflicts.h"
#include "queue/rx_split.h"
#include "queue/rxq.h"

/* How many of a pool's mbufs show where their buffers lie. */
#define LAYOUT_SAMPLE 64

/* The distance from each mbuf to its data, or 0 if the buffers lie elsewhere. */
static uint32_t
find_data_offset(struct rte_mempool *pool)
{
	const uint32_t buffer_offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(pool);
	const struct rte_mempool_objhdr *object;
	int seen = 0;

	STAILQ_FOREACH(object, &pool->elt_list, next) {
		const struct rte_mbuf *mbuf = (const struct rte_mbuf *)(object + 1);

		if (mbuf->buf_addr != RTE_PTR_ADD(mbuf, buffer_offset))
			return 0;
		if (++seen == LAYOUT_SAMPLE)
			break;
	}
	return buffer_offset + RTE_PKTMBUF_HEADROOM;
}

static uint8_t
checksums_of(uint64_t offloads)
{
	uint8_t checksums = 0;

	if ((offloads & RTE_ETH_RX_OFFLOAD_IPV4_CKSUM) != 0)
		checksums |= VERBS_CHECK_IPV4;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TCP_CKSUM) != 0)
		checksums |= VERBS_CHECK_TCP;
	if ((offloads & RTE_ETH_RX_OFFLOAD_UDP_CKSUM) != 0)
		checksums |= VERBS_CHECK_UDP;
	return checksums;
}

void
verbs_rxq_follow_timesync(const struct verbs_port *port, struct verbs_rxq *rxq)
{
	const bool wanted = port->clock.synchronising &&
			    (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0;

	rte_atomic_store_explicit(&rxq->ptp_stamp, wanted ? &port->shared->rx_ptp_stamp : NULL,
				  rte_memory_order_relaxed);
	rte_atomic_store_explicit(&rxq->reworks_stamps, wanted || rxq->real_time,
				  rte_memory_order_relaxed);
}

/* Turns the queue's offloads into what its bursts read. */
static int
apply_offloads(const struct verbs_port *port, struct verbs_rxq *rxq)
{
	const uint64_t offloads = rxq->queue.ctrl->offloads;

	rxq->checksums = checksums_of(offloads);
	rxq->mbuf_init = (struct verbs_rx_fields){
		.data_off = RTE_PKTMBUF_HEADROOM,
		.refcnt = 1,
		.nb_segs = 1,
		.port = port->id,
	};
	rxq->timestamp_offset = -1;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0) {
		if (rte_mbuf_dyn_rx_timestamp_register(&rxq->timestamp_offset,
						       &rxq->mbuf_init.ol_flags) != 0) {
			verbs_error(VERBS_LOG_QUEUE, port->name,
				    "mbufs have no room left for a timestamp; register fewer "
				    "dynamic fields, or turn that offload off");
			return -rte_errno;
		}
		verbs_queue_set_flags(&rxq->queue, VERBS_QUEUE_RX_METADATA);
	}
	rxq->real_time = rxq->timestamp_offset >= 0 && port->shared->caps.real_time;
	verbs_rxq_follow_timesync(port, rxq);
	if ((offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH) != 0)
		rxq->mbuf_init.ol_flags |= RTE_MBUF_F_RX_RSS_HASH;
	rxq->mbuf_init.ol_flags |= verbs_rx_buffer_flags(rxq->pool);
	if (rxq->split != NULL)
		rxq->mbuf_init.data_off = rxq->split->parts[0].data_off;
	rxq->keeps_crc = (offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0;
	return 0;
}

/* A split always has two, so that it takes the bursts' way for chains. */
static int
parts_needed(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	const unsigned int mtu = port->dev->data->mtu;
	const unsigned int frame = verbs_rxq_frame_size(rxq, mtu);
	const bool scatters = (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	const unsigned int most = scatters ? port->shared->caps.max_rx_segments : rxq->split->given;
	unsigned int parts = rxq->split->given;

	while (parts < most && verbs_rx_split_room(rxq->split, parts) < frame)
		parts++;
	if (verbs_rx_split_room(rxq->split, parts) >= frame)
		return rte_align32pow2(RTE_MAX(parts, 2U));
	verbs_error(VERBS_LOG_QUEUE, port->name,
		    "an MTU of %u needs %u bytes, but %u parts of the buffer split hold %u; make "
		    "the last one larger%s",
		    mtu, frame, parts, verbs_rx_split_room(rxq->split, parts),
		    scatters ? "" : ", or turn on the SCATTER offload");
	return -EINVAL;
}

/* The mbufs that a WQE needs for the port's MTU, or a negative errno. */
static int
segments_needed(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	const unsigned int mtu = port->dev->data->mtu;
	const unsigned int frame = verbs_rxq_frame_size(rxq, mtu);
	const unsigned int segments = rte_align32pow2((frame + rxq->room - 1) / rxq->room);
	const unsigned int most = port->shared->caps.max_rx_segments;

	if (segments > 1 && (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) == 0) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "an MTU of %u needs %u bytes, but the mbufs of %s hold %u; use a data "
			    "room of %u%s",
			    mtu, frame, rxq->pool->name, rxq->room, frame + RTE_PKTMBUF_HEADROOM,
			    most > 1 ? ", or turn on the SCATTER offload" : "");
		return -EINVAL;
	}
	if (segments > most) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "an MTU of %u needs more than %u mbufs of %u bytes, the most that the "
			    "device chains; use larger mbufs",
			    mtu, most, rxq->room);
		return -EINVAL;
	}
	return segments;
}

/* The same for the largest packet that LRO may make. */
static int
segments_needed_for_lro(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	const uint32_t size = port->dev->data->dev_conf.rxmode.max_lro_pkt_size;
	const bool scatters = (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	const unsigned int most = scatters ? port->shared->caps.max_rx_segments : 1;
	const unsigned int segments = rte_align32pow2((size + rxq->room - 1) / rxq->room);

	if (rxq->room < VERBS_LRO_UNIT) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "LRO needs a packet's headers in its first mbuf, but those of %s hold "
			    "only %u bytes; give them %u or more",
			    rxq->pool->name, rxq->room, VERBS_LRO_UNIT);
		return -EINVAL;
	}
	if (segments > most) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "max_lro_pkt_size is %u, but a packet in the mbufs of %s can have %u "
			    "bytes; lower it, or use larger mbufs%s",
			    size, rxq->pool->name, most * rxq->room,
			    scatters ? "" : " or the SCATTER offload");
		return -EINVAL;
	}
	return segments;
}

static int
count_segments(const struct verbs_port *port, const struct verbs_rxq *rxq)
{
	int for_mtu;
	int for_lro;

	if (rxq->split != NULL)
		return parts_needed(port, rxq);
	for_mtu = segments_needed(port, rxq);
	if (for_mtu < 0 || (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) == 0)
		return for_mtu;
	for_lro = segments_needed_for_lro(port, rxq);
	return for_lro < 0 ? for_lro : RTE_MAX(for_mtu, for_lro);
}

static void
set_segments(struct verbs_rxq *rxq, uint16_t segments)
{
	/* The device's WQEs have the old size. */
	if (segments != rxq->segments)
		rxq->queue.ctrl->attached = false;
	rxq->segments = segments;
	rxq->wqes = rxq->queue.size / segments;
	rxq->wqe_room = (uint32_t)rxq->room * segments;
	if (rxq->split != NULL)
		rxq->wqe_room = verbs_rx_split_room(rxq->split, segments);
	rxq->refill_batch = RTE_MAX(RTE_MIN(rxq->wanted_batch, rxq->wqes / 4), 1);
	verbs_queue_put_flags(&rxq->queue, VERBS_QUEUE_RX_SCATTER, segments > 1);
}

uint32_t
verbs_rxq_frame_room(const struct verbs_rxq *rxq)
{
	/* Without SCATTER, the parts that only fill a WQE up to a power of two do not count. */
	if (rxq->split != NULL && (rxq->queue.ctrl->offloads & RTE_ETH_RX_OFFLOAD_SCATTER) == 0)
		return verbs_rx_split_room(rxq->split, rxq->split->given);
	return rxq->wqe_room;
}

int
verbs_rxq_configure(struct verbs_port *port, struct verbs_rxq *rxq)
{
	const uint32_t data_offset = rxq->split != NULL ? 0 : find_data_offset(rxq->pool);
	struct verbs_mr_range whole_pool;
	int segments;
	int ret;

	verbs_queue_update_offloads(port, &rxq->queue);
	ret = verbs_rx_refuse_conflicts(port, rxq->queue.ctrl->offloads,
					rxq->queue.ctrl->share_group != 0);
	if (ret != 0)
		return ret;
	segments = count_segments(port, rxq);
	if (segments < 0)
		return segments;
	ret = apply_offloads(port, rxq);
	if (ret != 0)
		return ret;
	ret = verbs_port_register_pool(port, rxq->pool, &whole_pool);
	if (ret == 0 && rxq->split != NULL)
		ret = verbs_rx_split_register_pools(port, rxq->split);
	if (ret != 0)
		return ret;

	set_segments(rxq, segments);
	rxq->lkey = whole_pool.lkey;
	rxq->prefetch_offset = port->shared->args.prefetch != 0 ? data_offset : 0;
	rxq->data_offset = 0;
	/* A pool that is not fully populated may yet grow beyond that lkey. */
	if (whole_pool.end != 0 && rxq->pool->populated_size == rxq->pool->size)
		rxq->data_offset = data_offset;
	return 0;
}

void
verbs_rxq_free_wqe(struct verbs_rxq *rxq, uint32_t wqe)
{
	struct rte_mbuf **mbufs = &rxq->mbufs[wqe * rxq->segments];

	for (unsigned int i = 0; i < rxq->segments; i++) {
		struct rte_mempool *pool =
			rxq->split != NULL ? rxq->split->parts[i].pool : rxq->pool;

		if (mbufs[i] != NULL)
			rte_mempool_put(pool, mbufs[i]);
		mbufs[i] = NULL;
	}
}

void
verbs_rxq_discard(struct verbs_rxq *rxq)
{
	verbs_rxq_free_wqe(rxq, rxq->consumed & (rxq->wqes - 1));
	rxq->consumed++;
}

void
verbs_rxq_reclaim(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = verbs_rxq_of(queue);
	uint32_t wqes_with_mbufs = verbs_rxq_outstanding(rxq);

	verbs_count(queue, VERBS_FLUSHED, wqes_with_mbufs);
	if (rxq->segments > 1)
		wqes_with_mbufs = rxq->wqes;
	for (uint32_t i = 0; i < wqes_with_mbufs; i++)
		verbs_rxq_discard(rxq);

	/* With one segment, delivered mbufs are still listed. */
	memset(rxq->mbufs, 0, queue->size * sizeof(rxq->mbufs[0]));
	rxq->posted = 0;
	rxq->consumed = 0;
}

unsigned int
verbs_rxq_allocate_from(struct verbs_rxq *rxq, struct rte_mempool *pool, struct rte_mbuf **mbufs,
			unsigned int count)
{
	unsigned int taken = 0;

	if (likely(rte_mempool_get_bulk(pool, (void **)mbufs, count) == 0)) {
		rxq->starved = false;
		return count;
	}

	/* A pool with less than a batch left must still keep the queue going. */
	while (taken < count && rte_mempool_get(pool, (void **)&mbufs[taken]) == 0)
		taken++;
	/* Counted once, not at every poll: applications add this to their drops. */
	if (!rxq->starved)
		verbs_count(&rxq->queue, VERBS_NO_MBUF, count - taken);
	rxq->starved = taken < count;
	return taken;
}

unsigned int
verbs_rxq_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int wqes)
{
	if (rxq->split != NULL)
		return verbs_rx_split_fill_gaps(rxq, mbufs, wqes);
	for (unsigned int i = 0; i < wqes * rxq->segments; i++) {
		struct rte_mbuf *mbuf;

		if (mbufs[i] != NULL)
			continue;
		/* Not into the list itself: a get that fails may still write there. */
		if (verbs_rxq_allocate(rxq, &mbuf, 1) == 0)
			return i / rxq->segments;
		mbufs[i] = mbuf;
	}
	return wqes;
}

void
verbs_rxq_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs)
{
	struct rte_mbuf *packet = mbufs[0];
	struct rte_mbuf *last = packet;
	uint32_t left = packet->pkt_len;

	if (rxq->split != NULL) {
		verbs_rx_split_chain(rxq, mbufs);
		return;
	}
	/* So that their cache misses overlap. */
	for (unsigned int i = 0; i < rxq->segments && i * rxq->room < left; i++)
		verbs_prefetch_mbuf(mbufs[i]);
	mbufs[0] = NULL;
	for (unsigned int i = 1; i < rxq->segments && left > rxq->room; i++) {
		last->data_len = rxq->room;
		left -= rxq->room;
		last->next = mbufs[i];
		last = mbufs[i];
		mbufs[i] = NULL;
		verbs_rx_store(last, &rxq->mbuf_init);
		last->ol_flags &= RTE_MBUF_F_EXTERNAL;
		packet->nb_segs++;
	}
	last->data_len = left;
}

/*
 * Linux and net_mlx5 reset a ring for these three errors alone. Should another stop it, the flushes
 * that follow tell us.
 */
bool
verbs_rxq_survives(const struct verbs_rxq *rxq, enum verbs_counter kind)
{
	if (!verbs_is_error_status(kind))
		return kind == VERBS_OPCODE_RESP_WR_IMM;
	return rxq->survives_bad_frames && kind != VERBS_ERROR_LOCAL_QP_OPERATION &&
	       kind != VERBS_ERROR_LOCAL_PROTECTION && kind != VERBS_ERROR_FLUSH;
}

bool
verbs_rxq_count_failure(struct verbs_rxq *rxq, const struct verbs_failure *failure,
			bool took_buffer)
{
	struct verbs_queue *queue = &rxq->queue;
	const enum verbs_counter kind = failure->kind;

	if (kind == VERBS_ERROR_FLUSH) {
		if (took_buffer)
			verbs_count(queue, VERBS_FLUSHED, 1);
		/* We asked for it, or it follows an error that has been reported. */
		if (queue->ctrl->device_in_error)
			return false;
	} else {
		verbs_count(queue, VERBS_ERRORS, 1);
	}

	verbs_report_completion(queue, failure);
	if (took_buffer && verbs_rxq_survives(rxq, kind))
		return true;
	verbs_queue_fail(queue, verbs_is_error_status(kind));
	return false;
}

bool
verbs_rxq_note_failure(struct verbs_rxq *rxq, const struct verbs_failure *failure)
{
	const bool took_wqe =
		verbs_rx_failure_takes_buffer(failure->kind) && verbs_rxq_outstanding(rxq) != 0;

	if (took_wqe)
		verbs_rxq_discard(rxq);
	return verbs_rxq_count_failure(rxq, failure, took_wqe);
}
