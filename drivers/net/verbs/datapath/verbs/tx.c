/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include <infiniband/mlx5dv.h>

#include "datapath/tx_check.h"
#include "datapath/verbs/tx.h"
#include "obj/ibv_obj.h"

/* What libmlx5 may copy into a WQE, and refuses a frame for not having. */
#define SHORTEST_CHAINED VERBS_INLINE_HEADER_MIN
/* Each completion stands for a whole post. */
#define POLL_BATCH 8

static bool
segments_tcp(const struct verbs_queue *queue)
{
	return (queue->ctrl->offloads & RTE_ETH_TX_OFFLOAD_TCP_TSO) != 0;
}

void
verbs_ibv_tx_size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
		      struct verbs_obj_attr *attr)
{
	attr->wqes = queue->size;
	attr->sges = port->shared->caps.max_tx_segments;
	attr->cq.size = queue->size;
	if (segments_tcp(queue))
		attr->max_tso_header = VERBS_MAX_TSO_HEADER;
}

int
verbs_ibv_tx_attach(struct verbs_port *port __rte_unused, struct verbs_queue *queue,
		    struct verbs_queue_obj *obj)
{
	struct verbs_ibv_txq *txq = verbs_ibv_txq_of(queue);
	int ret = 0;

	txq->qp = verbs_ibv_obj_of(obj)->qp;
	txq->cq = verbs_ibv_obj_of(obj)->cq;
	txq->tso_wrap = (struct verbs_tso_wrap){0};
	if (segments_tcp(queue))
		ret = verbs_tso_wrap_init(&txq->tso_wrap, txq->qp);
	txq->base.kept_back = txq->tso_wrap.qp != NULL ? VERBS_TSO_WRAP_NOPS : 0;
	return ret;
}

static bool
is_in_flight(const struct verbs_txq *txq, uint64_t id)
{
	return id <= UINT16_MAX && (uint16_t)(id - 1 - txq->completed) < verbs_txq_in_flight(txq);
}

static __rte_cold void
consume_failure(struct verbs_txq *txq, const struct ibv_wc *completion)
{
	struct verbs_failure failure = verbs_wc_failure(completion);

	if (completion->wr_id == VERBS_TSO_WRAP_ID) {
		verbs_txq_note_failure(txq, &failure);
		return;
	}
	if (!is_in_flight(txq, completion->wr_id)) {
		failure.kind = VERBS_ERROR_INCONSISTENT;
		verbs_txq_note_failure(txq, &failure);
		return;
	}
	verbs_txq_note_failure(txq, &failure);
	verbs_txq_retire_failed(txq, completion->wr_id - 1, completion->wr_id);
}

static void
consume(struct verbs_txq *txq, const struct ibv_wc *completion)
{
	if (likely(is_in_flight(txq, completion->wr_id) && completion->status == IBV_WC_SUCCESS))
		txq->completed = completion->wr_id;
	else
		consume_failure(txq, completion);
}

void
verbs_ibv_tx_poll(struct verbs_queue *queue)
{
	struct verbs_ibv_txq *txq = verbs_ibv_txq_of(queue);
	struct ibv_wc completions[POLL_BATCH];
	int seen = 0;
	int count;

	do {
		for (int i = 0; i < POLL_BATCH; i++)
			completions[i].wr_id = VERBS_STALE_ID;
		count = verbs_ibv_poll(queue, txq->cq, POLL_BATCH, completions);
		for (int i = 0; i < count; i++)
			consume(&txq->base, &completions[i]);
		seen += count;
	} while (count == POLL_BATCH && seen < queue->size);
}

bool
verbs_ibv_tx_reap(struct verbs_txq *txq)
{
	if (likely(verbs_queue_flags(&txq->queue) == 0) && verbs_txq_held(txq) != 0) {
		verbs_ibv_tx_poll(&txq->queue);
		verbs_txq_free(txq, verbs_txq_freeable(txq));
	}
	return verbs_queue_may_burst(&txq->queue);
}

int
verbs_ibv_tx_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count,
		  int tolerated)
{
	struct ibv_send_wr *refused = requests;
	int error;

	requests[count - 1].next = NULL;
	requests[count - 1].send_flags |= IBV_SEND_SIGNALED;
	error = abs(ibv_post_send(verbs_ibv_txq_of(&txq->queue)->qp, requests, &refused));
	if (likely(error == 0)) {
		txq->posted += count;
		return 0;
	}

	txq->posted += refused - requests;
	if (error == tolerated)
		return -error;
	verbs_report_call(&txq->queue, "post to", error);
	return -EAGAIN;
}

/* Fills in a request and its list of buffers, for any packet. Errors as verbs_tx_gather(). */
static int
fill_request(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request,
	     uint8_t *header_copy)
{
	/* Verbs has one flag for the IPv4 and the L4 checksum together. */
	const uint64_t summed =
		RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG;
	const uint32_t header = verbs_tso_header(txq, packet);
	const int buffers = verbs_tx_gather(txq, packet, header, request->sg_list);

	if (buffers < 0)
		return buffers;
	request->num_sge = buffers;
	request->opcode = IBV_WR_SEND;
	request->send_flags = 0;
	if ((packet->ol_flags & txq->honoured_flags & summed) != 0)
		request->send_flags = IBV_SEND_IP_CSUM;
	if (header != 0) {
		request->opcode = IBV_WR_TSO;
		request->tso.hdr = (void *)rte_pktmbuf_read(packet, 0, header, header_copy);
		request->tso.hdr_sz = header;
		request->tso.mss = packet->tso_segsz;
	}
	return 0;
}

static const struct verbs_tso_wrap *
tso_wrap_of(const struct verbs_txq *txq)
{
	return &verbs_ibv_txq_of(&txq->queue)->tso_wrap;
}

/*
 * libmlx5 refuses a frame that is shorter than the header which the card wants inline. Padded to
 * that length, it goes into the WQE whole, so it needs no lkey. The card would pad it anyway.
 */
static __rte_cold int
post_padded(struct verbs_txq *txq, const struct rte_mbuf *packet, struct ibv_send_wr *request)
{
	const uint32_t length = verbs_tx_length(packet);
	uint8_t frame[VERBS_INLINE_HEADER_MIN] = {0};
	uint32_t done = 0;

	if (length >= sizeof(frame) ||
	    !mlx5dv_is_supported(verbs_ibv_txq_of(&txq->queue)->qp->context->device))
		return -EINVAL;
	for (int i = 0; i < request->num_sge; i++) {
		const struct ibv_sge *buffer = &request->sg_list[i];

		memcpy(&frame[done], (const void *)(uintptr_t)buffer->addr, buffer->length);
		done += buffer->length;
	}
	request->sg_list[0].addr = (uintptr_t)frame;
	request->sg_list[0].length = sizeof(frame);
	request->num_sge = 1;
	return verbs_ibv_tx_post(txq, request, 1, EINVAL);
}

static int
post_single(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct ibv_sge buffers[VERBS_IBV_MAX_SGES];
	struct ibv_send_wr request = {.wr_id = (uint16_t)(txq->posted + 1), .sg_list = buffers};
	uint8_t header[VERBS_MAX_TSO_HEADER];
	int ret = fill_request(txq, packet, &request, header);

	if (ret != 0)
		return ret;
	if (request.opcode == IBV_WR_TSO) {
		ret = verbs_tso_wrap_avoid(tso_wrap_of(txq), request.tso.hdr_sz);
		if (ret != 0) {
			verbs_report_call(&txq->queue, "post to", ret);
			return -EAGAIN;
		}
	}
	ret = verbs_ibv_tx_post(txq, &request, 1, EINVAL);
	if (unlikely(ret == -EINVAL))
		ret = post_padded(txq, packet, &request);
	return ret;
}

/* False if the packet might be dropped, copied or refused, or its headers would need a copy. */
static bool
can_be_chained(struct verbs_txq *txq, const struct rte_mbuf *packet)
{
	const struct rte_mbuf *segment = packet;

	if (verbs_tx_objection(txq, packet) != NULL)
		return false;
	/* Only between posts is it known where in the ring a WQE will lie. */
	if (verbs_tso_header(txq, packet) != 0 && tso_wrap_of(txq)->qp != NULL)
		return false;
	if (packet->data_len < RTE_MAX(verbs_tso_header(txq, packet), (uint32_t)SHORTEST_CHAINED))
		return false;
	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		const uintptr_t address = rte_pktmbuf_mtod(segment, uintptr_t);

		if (verbs_lkeys_find(&txq->lkeys, address, segment->data_len) == NULL)
			return false;
	}
	return true;
}

/* Returns the packet's bytes on the wire, or -1 if it has to be posted by itself. */
static __rte_noinline int
fill_chained_request(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request)
{
	if (!can_be_chained(txq, packet) || fill_request(txq, packet, request, NULL) != 0)
		return -1;
	return verbs_tx_wire_bytes(txq, packet);
}

static uint16_t
post_chain(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_mr_range range = txq->lkeys.ranges[0];
	const uint64_t honoured = txq->honoured_flags;
	const uint16_t mask = txq->queue.size - 1;
	const uint16_t first = txq->posted;
	struct rte_mbuf **ring = txq->mbufs;
	struct ibv_send_wr requests[VERBS_BATCH];
	struct ibv_sge buffers[VERBS_BATCH_SGES];
	struct ibv_sge *buffer = buffers;
	bool fast_free = true;
	uint64_t bytes = 0;
	unsigned int count;

	for (count = 0; count < limit; count++) {
		struct ibv_send_wr *request = &requests[count];
		struct rte_mbuf *packet = packets[count];
		const uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
		int length = packet->data_len;

		request->sg_list = buffer;
		if (likely(verbs_tx_can_fast_free(txq, packet) &&
			   (packet->ol_flags & honoured) == 0 && length >= SHORTEST_CHAINED &&
			   length <= VERBS_MAX_FRAME &&
			   verbs_mr_range_covers(&range, address, length))) {
			buffer->addr = address;
			buffer->length = length;
			buffer->lkey = range.lkey;
			buffer++;
			request->num_sge = 1;
			request->opcode = IBV_WR_SEND;
			request->send_flags = 0;
		} else {
			/* Each packet after this one must still find a place. */
			if (buffer + packet->nb_segs + (limit - count) > buffers + RTE_DIM(buffers))
				break;
			length = fill_chained_request(txq, packet, request);
			if (length < 0)
				break;
			buffer += request->num_sge;
			if (!verbs_tx_can_fast_free(txq, packet))
				fast_free = false;
		}
		request->wr_id = (uint16_t)(first + count + 1);
		request->next = request + 1;
		ring[(first + count) & mask] = packet;
		bytes += length;
	}
	if (unlikely(count == 0))
		return 0;

	if (unlikely(verbs_ibv_tx_post(txq, requests, count, 0) != 0)) {
		/* What was refused stays with the application. */
		while (count > (uint16_t)(txq->posted - first))
			bytes -= verbs_tx_wire_bytes(txq, packets[--count]);
	}
	if (unlikely(!fast_free) && count != 0)
		verbs_txq_note_slow_free(txq, packets[count - 1]);
	verbs_count_traffic(&txq->queue, count, bytes);
	return count;
}

uint16_t
verbs_ibv_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct verbs_txq *txq = queue;

	if (unlikely(!verbs_ibv_tx_reap(txq)))
		return 0;
	count = RTE_MIN(count, verbs_txq_room(txq) - txq->kept_back);
	return verbs_ibv_tx_send(txq, packets, count, post_chain, post_single);
}
