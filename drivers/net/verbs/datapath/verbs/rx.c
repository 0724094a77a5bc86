/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_string_fns.h>

#include "datapath/rx_fixup.h"
#include "datapath/verbs/rx.h"
#include "obj/ibv_obj.h"
#include "queue/queue_set.h"

/* What only the extended CQ tells of a frame. */
struct metadata {
	uint64_t timestamp;
	uint32_t tag;
};

void
verbs_ibv_rx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		      struct verbs_obj_attr *attr)
{
	const struct verbs_rxq *rxq = verbs_rxq_of(queue);

	attr->wqes = rxq->wqes;
	attr->sges = rxq->segments;
	attr->cq.size = rxq->wqes;
	/* A rule may start to mark at any time; until then the CQ is polled plainly. */
	if (port->shared->caps.marks)
		attr->cq.wc_flags |= IBV_WC_EX_WITH_FLOW_TAG;
	if ((queue->ctrl->offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
		attr->cq.wc_flags |= IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
}

int
verbs_ibv_rx_attach(struct verbs_port *port __rte_unused, struct verbs_queue *queue,
		    struct verbs_queue_obj *obj)
{
	struct verbs_ibv_rxq *rxq = verbs_ibv_rxq_of(queue);

	rxq->base.survives_bad_frames = obj->ops->survives_bad_frames;
	rxq->obj = obj;
	rxq->cq = verbs_ibv_obj_of(obj)->cq;
	rxq->wc_flags = verbs_ibv_obj_of(obj)->wc_flags;
	for (size_t i = 0; i < RTE_DIM(rxq->completions); i++)
		rxq->completions[i].wr_id = VERBS_STALE_ID;
	return 0;
}

void
verbs_ibv_rx_describe(const struct verbs_port *port, const struct verbs_queue *queue, char *text,
		      size_t size)
{
	rte_strlcpy(text, verbs_queue_path(port, queue)->name, size);
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_METADATA) != 0)
		rte_strlcat(text, ", extended CQ", size);
}

int
verbs_ibv_rx_arm(struct verbs_queue *queue, const struct verbs_queue_obj *obj __rte_unused)
{
	return -ibv_req_notify_cq(verbs_ibv_rxq_of(queue)->cq, 0);
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, uint32_t wqes)
{
	const size_t wanted = (size_t)wqes * rxq->segments;
	struct ibv_sge buffers[VERBS_BATCH_SGES];
	const size_t ready = verbs_ibv_rx_point_at(rxq, mbufs, wanted, 0, buffers, 1);

	if (unlikely(ready != wanted))
		wqes = ready / rxq->segments;
	return verbs_ibv_rx_post_chain(verbs_ibv_rxq_of(&rxq->queue), buffers, wqes, rxq->segments);
}

void
verbs_ibv_rx_refill(struct verbs_queue *queue)
{
	struct verbs_rxq *rxq = verbs_rxq_of(queue);
	const uint32_t most = VERBS_BATCH_SGES >> rte_bsf32(rxq->segments);

	verbs_rxq_refill(rxq, RTE_MIN(most, (uint32_t)VERBS_BATCH), post);
}

/*
 * Newer releases of libmlx5 take the ID from the CQE, where older ones count (its commit
 * 7e8db6fbd). So a flush, or what follows a failure, may name a later WQE than the oldest. The
 * device is then done with the oldest too.
 */
static bool
stands_for_oldest(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	const uint32_t ahead = (uint32_t)completion->wr_id - rxq->consumed;

	if (completion->wr_id == VERBS_STALE_ID || ahead >= verbs_rxq_outstanding(rxq))
		return false;
	return completion->status == IBV_WC_WR_FLUSH_ERR ||
	       (verbs_queue_flags(&rxq->queue) & VERBS_QUEUE_HALTED) != 0;
}

static void
skip_one(struct verbs_rxq *rxq, struct ibv_wc *completion)
{
	if (stands_for_oldest(rxq, completion))
		completion->wr_id = rxq->consumed;
	if (verbs_ibv_rx_is_packet(rxq, completion)) {
		verbs_rxq_discard(rxq);
		verbs_count(&rxq->queue, VERBS_UNREAD, 1);
	} else {
		struct verbs_failure failure = verbs_wc_failure(completion);

		if (completion->wr_id != rxq->consumed)
			failure.kind = VERBS_ERROR_INCONSISTENT;
		verbs_rxq_note_failure(rxq, &failure);
	}
	completion->wr_id = VERBS_STALE_ID;
}

/* Frames that follow a failure, or wait at a stop, are freed unread. */
struct ibv_wc *
verbs_ibv_rx_skip(struct verbs_rxq *rxq, struct ibv_wc *completion, const struct ibv_wc *end)
{
	do {
		skip_one(rxq, completion);
		completion++;
	} while (completion != end && (verbs_queue_flags(&rxq->queue) & VERBS_QUEUE_HALTED) != 0);
	return completion;
}

bool
verbs_ibv_rx_drain(struct verbs_queue *queue)
{
	struct verbs_ibv_rxq *rxq = verbs_ibv_rxq_of(queue);
	struct ibv_wc *completions = rxq->completions;
	uint32_t seen = 0;
	int count;

	do {
		count = verbs_ibv_poll(queue, rxq->cq, VERBS_BATCH, completions);
		if (count != 0)
			verbs_ibv_rx_skip(&rxq->base, completions, completions + count);
		seen += count;
	} while (count == VERBS_BATCH && seen <= rxq->base.wqes);
	return verbs_rxq_outstanding(&rxq->base) == 0;
}

/* Reads the completion that the extended CQ stands at. */
static inline void
read_extended(struct ibv_cq_ex *cq, uint64_t wc_flags, struct ibv_wc *completion,
	      struct metadata *metadata)
{
	*completion = (struct ibv_wc){.wr_id = cq->wr_id, .status = cq->status};
	cq->wr_id = VERBS_STALE_ID;
	if (unlikely(cq->status != IBV_WC_SUCCESS)) {
		completion->vendor_err = ibv_wc_read_vendor_err(cq);
		return;
	}
	completion->opcode = ibv_wc_read_opcode(cq);
	completion->byte_len = ibv_wc_read_byte_len(cq);
	completion->wc_flags = ibv_wc_read_wc_flags(cq);

	memset(metadata, 0, sizeof(*metadata));
	if ((wc_flags & IBV_WC_EX_WITH_FLOW_TAG) != 0)
		metadata->tag = ibv_wc_read_flow_tag(cq) & VERBS_TAG_MASK;
	if ((wc_flags & IBV_WC_EX_WITH_COMPLETION_TIMESTAMP) != 0)
		metadata->timestamp = ibv_wc_read_completion_ts(cq);
}

static int
poll_extended(struct verbs_ibv_rxq *rxq, int limit, struct ibv_wc *completions,
	      struct metadata *metadata)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)rxq->cq;
	struct ibv_poll_cq_attr attr = {0};
	int error = ibv_start_poll(cq, &attr);
	int count = 0;

	while (error == 0) {
		read_extended(cq, rxq->wc_flags, &completions[count], &metadata[count]);
		if (++count == limit)
			break;
		error = ibv_next_poll(cq);
	}
	if (count != 0)
		ibv_end_poll(cq);
	if (unlikely(error != 0 && error != ENOENT))
		verbs_report_call(&rxq->base.queue, "poll", EIO);
	return count;
}

/* Verbs has one flag, for "IPv4, and both are good". verbs_rx_fixup() settles the rest. */
static inline uint64_t
checksum_flags(const struct verbs_rxq *rxq, const struct ibv_wc *completion)
{
	const bool good = (completion->wc_flags & IBV_WC_IP_CSUM_OK) != 0;
	uint64_t flags = 0;

	if ((rxq->checksums & VERBS_CHECK_IPV4) != 0)
		flags |= good ? RTE_MBUF_F_RX_IP_CKSUM_GOOD : RTE_MBUF_F_RX_IP_CKSUM_BAD;
	if ((rxq->checksums & (VERBS_CHECK_TCP | VERBS_CHECK_UDP)) != 0)
		flags |= good ? RTE_MBUF_F_RX_L4_CKSUM_GOOD : RTE_MBUF_F_RX_L4_CKSUM_BAD;
	return flags;
}

static inline void
add_metadata(const struct verbs_rxq *rxq, struct rte_mbuf *packet, const struct metadata *metadata)
{
	packet->ol_flags |= verbs_rx_tag_flags(metadata->tag);
	packet->hash.fdir.hi = metadata->tag - 1;
	verbs_rx_stamp(rxq, packet, metadata->timestamp);
}

/*
 * Returns the count of packets. `metadata` is NULL after a plain poll. `simple` is a constant,
 * and says that the queue has no offload.
 */
static __rte_always_inline uint16_t
deliver(struct verbs_rxq *rxq, struct ibv_wc *completions, int count,
	const struct metadata *metadata, struct rte_mbuf **packets, bool simple)
{
	const struct verbs_rx_fields mbuf_init = rxq->mbuf_init;
	const struct ibv_wc *end = completions + count;
	const uint32_t segments = simple ? 1 : rxq->segments;
	const uint32_t mask = rxq->wqes - 1;
	struct rte_mbuf **ring = rxq->mbufs;
	struct ibv_wc *completion = completions;
	struct rte_mbuf **next = packets;
	uint32_t bytes = 0;

	while (completion < end) {
		struct rte_mbuf **mbufs = &ring[(rxq->consumed & mask) * segments];
		struct rte_mbuf *packet = mbufs[0];

		if (unlikely(!verbs_ibv_rx_is_packet(rxq, completion))) {
			completion = verbs_ibv_rx_skip(rxq, completion, end);
			continue;
		}
		completion->wr_id = VERBS_STALE_ID;
		verbs_rx_store(packet, &mbuf_init);
		packet->data_len = packet->pkt_len = completion->byte_len;
		if (!simple)
			packet->ol_flags |= checksum_flags(rxq, completion);
		if (metadata != NULL)
			add_metadata(rxq, packet, &metadata[completion - completions]);
		if (segments > 1)
			verbs_rxq_chain(rxq, mbufs);
		bytes += completion->byte_len;
		rxq->consumed++;
		*next++ = packet;
		completion++;
	}
	verbs_count_traffic(&rxq->queue, next - packets, bytes);
	return next - packets;
}

/* Polls once, and adds the packets to *taken. Returns the count of completions. */
static __rte_always_inline int
take_batch(struct verbs_ibv_rxq *rxq, uint8_t flags, int limit, struct rte_mbuf **packets,
	   uint16_t *taken)
{
	struct ibv_wc *completions = rxq->completions;
	struct metadata metadata[VERBS_BATCH];
	struct verbs_rxq *base = &rxq->base;
	int count;

	if ((flags & VERBS_QUEUE_RX_METADATA) != 0 && rxq->wc_flags != 0) {
		count = poll_extended(rxq, limit, completions, metadata);
		if (count != 0)
			*taken += deliver(base, completions, count, metadata, packets, false);
		return count;
	}

	count = verbs_ibv_poll(&base->queue, rxq->cq, limit, completions);
	if (count == 0)
		return 0;
	if (flags == 0 && base->checksums == 0)
		*taken += deliver(base, completions, count, NULL, packets, true);
	else
		*taken += deliver(base, completions, count, NULL, packets, false);
	return count;
}

uint16_t
verbs_ibv_rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_ibv_rxq *rxq = queue;
	uint16_t taken = 0;

	if (!verbs_queue_may_burst(queue))
		return 0;
	while (taken < limit) {
		const int wanted = RTE_MIN(limit - taken, VERBS_BATCH);
		const uint8_t flags = verbs_queue_flags(queue);

		if ((flags & VERBS_QUEUE_BLOCKED) != 0)
			break;
		if (take_batch(rxq, flags, wanted, &packets[taken], &taken) < wanted)
			break;
	}
	if (rxq->base.checksums != 0 || rxq->base.exact_types)
		verbs_rx_fixup(&rxq->base, packets, taken);
	if (!verbs_queue_is_blocked(queue))
		verbs_ibv_rx_refill(queue);
	return taken;
}
