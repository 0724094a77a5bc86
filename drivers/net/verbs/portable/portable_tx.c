/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends through verbs. */

#include <stdlib.h>

#include "portable.h"

/* What libmlx5 may copy into a WQE, and refuses a frame for not having. */
#define SHORTEST_CHAINED VERBS_INLINE_HEADER_MIN
/* Each completion stands for a whole post. */
#define POLL_BATCH 8

static void
consume_failure(struct verbs_txq *txq, const struct ibv_wc *completion, bool is_ours)
{
	bool error = is_ours && completion->status != IBV_WC_SUCCESS;
	enum verbs_counter kind =
		error ? verbs_portable_classify(completion) : VERBS_ERROR_INCONSISTENT;

	verbs_txq_failure(txq, kind, completion->vendor_err, completion, sizeof(*completion));
	if (error)
		verbs_txq_retire_failed(txq, completion->wr_id - 1, completion->wr_id);
}

void
verbs_portable_tx_poll(struct verbs_txq *txq)
{
	struct ibv_wc completions[POLL_BATCH];
	int count = POLL_BATCH;

	for (int seen = 0; count == POLL_BATCH && seen < txq->queue.size; seen += count) {
		for (int i = 0; i < POLL_BATCH; i++)
			completions[i].wr_id = VERBS_STALE_ID;
		count = verbs_portable_poll(&txq->queue, txq->slot->cq, POLL_BATCH, completions);
		for (struct ibv_wc *one = completions; one < completions + count; one++) {
			bool is_ours = one->wr_id <= UINT16_MAX &&
				       (uint16_t)(one->wr_id - 1 - txq->completed) <
					       (uint16_t)(txq->posted - txq->completed);

			if (likely(is_ours && one->status == IBV_WC_SUCCESS))
				txq->completed = one->wr_id;
			else
				consume_failure(txq, one, is_ours);
		}
	}
}

bool
verbs_portable_tx_drain(struct verbs_queue *queue)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;

	verbs_portable_tx_poll(txq);
	verbs_txq_free(txq, verbs_txq_freeable(txq));
	return txq->freed == txq->posted;
}

int
verbs_portable_tx_cleanup(struct verbs_queue *queue, uint32_t limit)
{
	struct verbs_txq *txq = (struct verbs_txq *)queue;
	uint16_t before = txq->freed;

	if (!verbs_port_by_id(queue->port_id)->primary)
		return -ENOTSUP;
	if (verbs_gate(queue) == 0 || verbs_queue_attend(queue)) {
		verbs_portable_tx_poll(txq);
		verbs_txq_free(txq,
			       RTE_MIN(verbs_txq_freeable(txq), limit != 0 ? limit : queue->size));
		if (verbs_gate(queue) != 0)
			verbs_queue_attend(queue);
	}
	return (uint16_t)(txq->freed - before);
}

int
verbs_portable_post(struct verbs_txq *txq, struct ibv_send_wr *requests, unsigned int count)
{
	struct ibv_send_wr *refused = requests;
	int error;

	requests[count - 1].next = NULL;
	requests[count - 1].send_flags |= IBV_SEND_SIGNALED;
	error = abs(ibv_post_send(txq->slot->qp, requests, &refused));
	txq->posted += likely(error == 0) ? count : (unsigned int)(refused - requests);
	return error;
}

/* Verbs has one flag for the IPv4 and the L4 checksum together. */
static inline unsigned int
send_flags(uint64_t flags)
{
	return (flags & (RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG)) !=
			       0
		       ? IBV_SEND_IP_CSUM
		       : 0;
}

/* Fills in a request for any packet. Returns its bytes on the wire, or a negative errno. */
static int
describe(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request,
	 uint8_t *header_copy)
{
	uint64_t flags = packet->ol_flags & txq->honoured_flags;
	uint32_t length = packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
	uint32_t header =
		(flags & RTE_MBUF_F_TX_TCP_SEG) != 0 ? verbs_tso_header_length(packet) : 0;

	if (header == length)
		header = 0;
	request->opcode = header != 0 ? IBV_WR_TSO : IBV_WR_SEND;
	request->send_flags = send_flags(flags);
	request->num_sge = verbs_tx_gather(txq, packet, header, request->sg_list);
	if (request->num_sge < 0)
		return request->num_sge;
	if (header == 0)
		return (int)length;
	request->tso.hdr = (void *)rte_pktmbuf_read(packet, 0, header, header_copy);
	request->tso.hdr_sz = header;
	request->tso.mss = packet->tso_segsz;
	return (int)(length + (length - header - 1) / packet->tso_segsz * header);
}

/* Posts one packet by itself. Errors as verbs_tx_poster. */
static int
post_alone(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct ibv_sge buffers[VERBS_PORTABLE_SEGMENTS];
	struct ibv_send_wr request = {.wr_id = (uint16_t)(txq->posted + 1), .sg_list = buffers};
	uint8_t header[VERBS_MAX_TSO_HEADER];
	bool plain = verbs_tx_is_plain(txq, packet);
	int bytes = describe(txq, packet, &request, header);
	int error = bytes < 0 ? -bytes : verbs_portable_post(txq, &request, 1);

	if (bytes >= 0 && error != 0 && error != EINVAL) {
		verbs_portable_broke(&txq->queue, "post to", error);
		return -EAGAIN;
	}
	if (error != 0)
		return -error;
	txq->mbufs[(uint16_t)(txq->posted - 1) & (txq->queue.size - 1)] = packet;
	if (!plain)
		verbs_txq_note_unplain(txq, packet);
	verbs_count_traffic(&txq->queue, 1, bytes);
	return 0;
}

/* Like describe(), but negative for any packet that might be dropped, copied, refused or miss a
 * key. */
static __rte_noinline int
describe_chained(struct verbs_txq *txq, struct rte_mbuf *packet, struct ibv_send_wr *request)
{
	bool tso = (packet->ol_flags & txq->honoured_flags & RTE_MBUF_F_TX_TCP_SEG) != 0;
	const struct rte_mbuf *segment = packet;

	if (verbs_tx_objection(txq, packet) != NULL ||
	    packet->data_len < (tso ? verbs_tso_header_length(packet) : SHORTEST_CHAINED))
		return -EINVAL;
	for (unsigned int i = 0; i < packet->nb_segs; i++, segment = segment->next) {
		if (verbs_keys_find(&txq->keys, rte_pktmbuf_mtod(segment, uintptr_t),
				    segment->data_len) == NULL)
			return -EFAULT;
	}
	return describe(txq, packet, request, NULL);
}

/* Posts the leading packets that need nothing special, as one chain. Returns how many. */
static uint16_t
post_chain(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	struct ibv_send_wr requests[VERBS_BATCH];
	struct ibv_sge buffers[VERBS_BATCH_SEGMENTS];
	const struct verbs_key key = txq->keys.keys[0];
	const uint64_t honoured = txq->honoured_flags;
	const uint16_t mask = txq->queue.size - 1;
	const uint16_t first = txq->posted;
	struct ibv_sge *buffer = buffers;
	unsigned int count = 0;
	bool plain = true;
	uint64_t bytes = 0;
	int error;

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
	if (unlikely(count == 0))
		return 0;
	error = verbs_portable_post(txq, requests, count);
	if (unlikely(error != 0)) {
		verbs_portable_broke(&txq->queue, "post to", error);
		for (uint16_t posted = txq->posted - first; count > posted; count--)
			bytes -= RTE_MIN(bytes, packets[count - 1]->pkt_len);
	}
	if (unlikely(!plain) && count != 0)
		verbs_txq_note_unplain(txq, packets[count - 1]);
	verbs_count_traffic(&txq->queue, count, bytes);
	return count;
}

uint16_t
verbs_portable_tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct verbs_txq *txq = queue;
	uint16_t taken = 0;

	if (likely(verbs_gate(queue) == 0) && txq->freed != txq->posted)
		verbs_portable_tx_drain(queue);
	if (unlikely(verbs_gate(queue) != 0) && !verbs_queue_attend(queue))
		return 0;
	verbs_keys_refresh(&txq->keys);
	count = RTE_MIN(count, verbs_txq_room(txq));
	while (taken != count && verbs_gate(queue) == 0) {
		uint16_t posted =
			post_chain(txq, &packets[taken], RTE_MIN(count - taken, VERBS_BATCH));

		if (unlikely(posted == 0) && verbs_gate(queue) == 0)
			posted = verbs_tx_post_or_drop(txq, packets[taken], post_alone);
		taken += posted;
	}
	return taken;
}
