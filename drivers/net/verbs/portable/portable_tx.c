/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends through verbs. */

#include "portable.h"

/* What libmlx5 may copy into a WQE, and refuses a frame for not having. */
#define SHORTEST_CHAINED VERBS_INLINE_HEADER_MIN
/* Each completion stands for a whole post. */
#define POLL_BATCH 8

static void
consume(struct verbs_txq *txq, const struct ibv_wc *one)
{
	bool is_ours = one->wr_id <= UINT16_MAX && (uint16_t)(one->wr_id - 1 - txq->completed) <
							   (uint16_t)(txq->posted - txq->completed);

	if (likely(is_ours && one->status == IBV_WC_SUCCESS)) {
		txq->completed = one->wr_id;
		return;
	}
	verbs_txq_failure(txq, is_ours ? verbs_portable_classify(one) : VERBS_ERROR_INCONSISTENT,
			  one->vendor_err, one, sizeof(*one));
	if (is_ours)
		verbs_txq_retire_failed(txq, one->wr_id - 1, one->wr_id);
}

void
verbs_portable_tx_poll(struct verbs_txq *txq)
{
	struct ibv_wc completions[POLL_BATCH];

	for (int seen = 0, count = POLL_BATCH; count == POLL_BATCH && seen < txq->queue.size;
	     seen += count) {
		for (int i = 0; i < POLL_BATCH; i++)
			completions[i].wr_id = VERBS_STALE_ID;
		count = verbs_portable_poll(&txq->queue, txq->slot->cq, POLL_BATCH, completions);
		for (int i = 0; i < count; i++)
			consume(txq, &completions[i]);
	}
}

bool
verbs_portable_reap(struct verbs_txq *txq)
{
	if (likely(verbs_gate(&txq->queue) == 0) && txq->freed != txq->posted) {
		verbs_portable_tx_poll(txq);
		verbs_txq_free(txq, verbs_txq_freeable(txq));
	}
	return VERBS_MAY_BURST(&txq->queue);
}

int
verbs_portable_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count,
		    int tolerated)
{
	struct ibv_send_wr *refused = requests;
	int error;

	requests[count - 1].next = NULL;
	requests[count - 1].send_flags |= IBV_SEND_SIGNALED;
	error = abs(ibv_post_send(txq->slot->qp, requests, &refused));
	txq->posted += likely(error == 0) ? count : (unsigned int)(refused - requests);
	if (likely(error == 0) || error == tolerated)
		return -error;
	verbs_report_call(&txq->queue, "post to", error);
	return -EAGAIN;
}

/* Fills in a request for any packet. Returns its count of buffers, or a negative errno. */
static int
describe(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request,
	 uint8_t *header_copy)
{
	/* Verbs has one flag for the IPv4 and the L4 checksum together. */
	const uint64_t summed =
		RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG;
	uint32_t header = verbs_tso_header(txq, packet);

	request->opcode = header != 0 ? IBV_WR_TSO : IBV_WR_SEND;
	request->send_flags =
		packet->ol_flags & txq->honoured_flags & summed ? IBV_SEND_IP_CSUM : 0;
	request->tso.hdr = (void *)rte_pktmbuf_read(packet, 0, header, header_copy);
	request->tso.hdr_sz = header;
	request->tso.mss = packet->tso_segsz;
	request->num_sge = verbs_tx_gather(txq, packet, header, request->sg_list);
	return request->num_sge;
}

static int
post_alone(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct ibv_sge buffers[VERBS_PORTABLE_SEGMENTS];
	struct ibv_send_wr request = {.wr_id = (uint16_t)(txq->posted + 1), .sg_list = buffers};
	uint8_t header[VERBS_MAX_TSO_HEADER];

	return RTE_MIN(describe(txq, packet, &request, header), 0)
		       ?: verbs_portable_post(txq, &request, 1, EINVAL);
}

/* The packet's bytes on the wire; negative if it might be dropped, copied or refused. */
static __rte_noinline int
describe_chained(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request)
{
	const struct rte_mbuf *segment = packet;

	if (verbs_tx_objection(txq, packet) != NULL ||
	    packet->data_len < (verbs_tso_header(txq, packet) ?: SHORTEST_CHAINED))
		return -EINVAL;
	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		if (verbs_keys_find(&txq->keys, rte_pktmbuf_mtod(segment, uintptr_t),
				    segment->data_len) == NULL)
			return -EFAULT;
	}
	return RTE_MIN(describe(txq, packet, request, NULL), 0)
		       ?: (int)verbs_tx_wire_bytes(txq, packet);
}

static uint16_t
post_chain(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	struct ibv_send_wr requests[VERBS_BATCH];
	struct ibv_sge buffers[VERBS_BATCH_SEGMENTS], *buffer = buffers;
	const struct verbs_key key = txq->keys.keys[0];
	const uint64_t honoured = txq->honoured_flags;
	const uint16_t mask = txq->queue.size - 1, first = txq->posted;
	unsigned int count = 0;
	bool plain = true;
	uint64_t bytes = 0;

	for (; count < limit; count++) {
		struct ibv_send_wr *request = &requests[count];
		struct rte_mbuf *packet = packets[count];
		uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
		int length = packet->data_len;

		request->sg_list = buffer;
		if (likely(verbs_tx_is_plain(txq, packet) && (packet->ol_flags & honoured) == 0 &&
			   length >= SHORTEST_CHAINED && length <= VERBS_MAX_FRAME &&
			   verbs_key_opens(&key, address, length))) {
			*buffer++ = (struct ibv_sge){address, length, key.lkey};
			request->num_sge = 1;
			request->opcode = IBV_WR_SEND;
			request->send_flags = 0;
		} else {
			/* Each packet after this one must still find a place. */
			if (buffer + packet->nb_segs + (limit - count) > buffers + RTE_DIM(buffers))
				break;
			length = describe_chained(txq, packet, request);
			if (length < 0)
				break;
			buffer += request->num_sge;
			plain &= verbs_tx_is_plain(txq, packet);
		}
		request->wr_id = (uint16_t)(first + count + 1);
		request->next = request + 1;
		txq->mbufs[(first + count) & mask] = packet;
		bytes += length;
	}
	if (likely(count != 0) && unlikely(verbs_portable_post(txq, requests, count, 0) != 0)) {
		while (count > (uint16_t)(txq->posted - first))
			bytes -= verbs_tx_wire_bytes(txq, packets[--count]);
	}
	if (unlikely(!plain) && count != 0)
		verbs_txq_note_unplain(txq, packets[count - 1]);
	verbs_count_traffic(&txq->queue, count, bytes);
	return count;
}

uint16_t
verbs_portable_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	if (unlikely(!verbs_portable_reap(queue)))
		return 0;
	return verbs_portable_send(queue, packets, count, post_chain, post_alone);
}
