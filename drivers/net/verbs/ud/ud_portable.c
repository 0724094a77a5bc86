/* SPDX-License-Identifier: BSD-3-Clause */

/* link=ud with rings=verbs: the bursts. All else is as on an Ethernet link. */

#include "portable.h"
#include "ud_segment.h"

/*
 * Frames that have the sender and both MAC addresses of one just admitted need no look at the
 * tables. Takes those that follow it, up to the ring's end. Returns how many.
 */
static __rte_noinline uint32_t
deliver_alike(struct verbs_rxq *rxq, struct ibv_wc *admitted, uint32_t limit,
	      struct rte_mbuf **packets, uint32_t *bytes)
{
	const uint8_t *first = (const uint8_t *)packets[-1]->buf_addr + RTE_PKTMBUF_HEADROOM;
	const ptrdiff_t ipv4_at = rxq->segment->ipv4_at - VERBS_UD_GRH;
	const bool by_lid = rxq->segment->ipv4_at == 0;
	const struct verbs_rx_fields blank = rxq->blank;
	const uint32_t place = rxq->consumed & (rxq->wqes - 1);
	const uint32_t spare = rxq->room - RTE_ETHER_HDR_LEN;
	struct rte_mbuf **mbufs = &rxq->mbufs[place];
	const struct ibv_wc model = *admitted;
	struct ibv_wc *one = admitted + 1;
	uint32_t total = 0;
	size_t i = 0;

	limit = RTE_MIN(limit, RTE_MIN(rxq->posted - rxq->consumed, rxq->wqes - place));
	for (uint64_t id = rxq->consumed; i < limit; i++, one++, id++) {
		struct rte_mbuf *packet = mbufs[i];
		const uint8_t *frame = (const uint8_t *)packet->buf_addr + RTE_PKTMBUF_HEADROOM;
		uint32_t length = one->byte_len - VERBS_UD_GRH;

		if (one->wr_id != id || one->status != IBV_WC_SUCCESS ||
		    one->opcode != IBV_WC_RECV || one->wc_flags != model.wc_flags ||
		    one->imm_data != model.imm_data || length - RTE_ETHER_HDR_LEN > spare ||
		    memcmp(frame, first, 2 * RTE_ETHER_ADDR_LEN) != 0 ||
		    (by_lid ? one->slid != model.slid
			    : memcmp(frame + ipv4_at, first + ipv4_at, sizeof(rte_be32_t)) != 0))
			break;
		one->wr_id = VERBS_STALE_ID;
		verbs_rx_store(packet, &blank);
		packet->data_len = packet->pkt_len = length;
		packets[i] = packet;
		total += length;
	}
	rxq->consumed += i;
	*bytes += total;
	return i;
}

static uint16_t
deliver(struct verbs_rxq *rxq, struct ibv_wc *completions, int count, struct rte_mbuf **packets)
{
	struct verbs_ud_segment *segment = rxq->segment;
	struct rte_mbuf **next = packets;
	uint32_t alike = UINT32_MAX; /* after the latest frame; a mixed burst soon stops trying */
	uint32_t bytes = 0;

	for (struct ibv_wc *one = completions; one < completions + count; one++) {
		struct rte_mbuf *packet = rxq->mbufs[rxq->consumed & (rxq->wqes - 1)];

		if (unlikely(!verbs_portable_is_packet(rxq, one))) {
			one = verbs_portable_skip(rxq, one, completions + count);
			continue;
		}
		one->wr_id = VERBS_STALE_ID;
		rxq->consumed++;
		if (unlikely(!verbs_ud_admit(rxq, segment, packet, verbs_ud_arrival_of(one)))) {
			rte_mempool_put(rxq->pool, packet);
			continue;
		}
		bytes += one->byte_len - VERBS_UD_GRH;
		*next++ = packet;
		if (alike != 0)
			alike = deliver_alike(rxq, one, completions + count - one - 1, next,
					      &bytes);
		one += alike;
		next += alike;
	}
	verbs_count_traffic(&rxq->queue, next - packets, bytes);
	return next - packets;
}

static uint16_t
rx_burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct verbs_rxq *rxq = queue;
	struct ibv_wc completions[VERBS_BATCH];
	uint16_t taken = 0;

	if (!VERBS_MAY_BURST(queue))
		return 0;
	if (rxq->share != NULL)
		return verbs_share_burst(rxq, packets, limit);
	/* Not every datagram is delivered, so only a short poll shows that the CQ is empty. */
	for (int count = 0, wanted = 0;
	     count == wanted && taken < limit && verbs_gate(queue) == 0;) {
		wanted = RTE_MIN(limit - taken, VERBS_BATCH);
		count = verbs_portable_poll(queue, rxq->slot->cq, wanted, completions);
		if (count != 0)
			taken += deliver(rxq, completions, count, &packets[taken]);
	}
	if (rxq->exact_types)
		verbs_rx_review(rxq, packets, taken);
	if (verbs_gate(queue) == 0)
		verbs_portable_refill(queue);
	return taken;
}

static int
post_alone(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	struct ibv_sge buffers[VERBS_UD_TX_SEGMENTS];
	int ret = verbs_tx_gather(txq, packet, 0, buffers);
	struct ibv_send_wr request;
	uint32_t qp;
	const struct verbs_ud_station *station = verbs_ud_route_any(txq->segment, packet, &qp);

	verbs_ud_request(&request, station, qp, VERBS_UD_OWN_TAG(txq->segment), buffers, ret,
			 txq->posted + 1);
	ret = ret < 0 ? ret : verbs_portable_post(txq, &request, 1, 0);
	verbs_count(&txq->queue, VERBS_FLOODED, ret == 0 && qp == VERBS_UD_GROUP_QP);
	return ret;
}

/* Adds the plain packets that go to the same MAC address as the run's first. */
static __rte_noinline void
add_alike(struct verbs_txq *txq, struct verbs_ud_run *run, struct rte_mbuf **packets, size_t limit,
	  struct ibv_send_wr *requests)
{
	const uint64_t mac = verbs_ud_mac(rte_pktmbuf_mtod(packets[0], const void *));
	const uint32_t spare = txq->max_frame - RTE_ETHER_HDR_LEN;
	const struct verbs_key key = txq->keys.keys[0];
	const struct ibv_send_wr first = requests[0];
	const size_t place = txq->posted & (txq->queue.size - 1);
	uint32_t bytes = 0;
	size_t i = 1;

	/* Neither the list of mbufs nor the ids wrap before the ring's end. */
	limit = RTE_MIN(limit, RTE_MIN(txq->queue.size - place, UINT16_MAX + 1 - first.wr_id));
	for (; i < limit; i++) {
		struct rte_mbuf *packet = packets[i];
		const void *frame = rte_pktmbuf_mtod(packet, const void *);
		uint32_t length = packet->data_len;

		if (!verbs_tx_is_plain(txq, packet) || length - RTE_ETHER_HDR_LEN > spare ||
		    !verbs_key_opens(&key, (uintptr_t)frame, length) || verbs_ud_mac(frame) != mac)
			break;
		first.sg_list[i] = (struct ibv_sge){(uintptr_t)frame, length, key.lkey};
		requests[i].wr_id = first.wr_id + i;
		requests[i].next = &requests[i + 1];
		requests[i].sg_list = &first.sg_list[i];
		memcpy(&requests[i].num_sge, &first.num_sge,
		       offsetof(struct ibv_send_wr, wr) + sizeof(first.wr.ud) -
			       offsetof(struct ibv_send_wr, num_sge));
		txq->mbufs[place + i] = packet;
		bytes += length;
	}
	run->count = i;
	run->bytes += bytes;
	run->flooded *= i;
}

static uint16_t
post_chain(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_ud_segment *segment = txq->segment;
	const rte_be32_t tag = VERBS_UD_OWN_TAG(segment);
	const uint16_t first = txq->posted;
	struct ibv_send_wr requests[VERBS_BATCH];
	struct ibv_sge buffers[VERBS_BATCH];
	struct verbs_ud_run run = {0};

	while (run.count < limit) {
		uint32_t qp;
		const struct verbs_ud_station *station = verbs_ud_add_to_run(
			txq, segment, &run, packets[run.count], &buffers[run.count], &qp);

		if (unlikely(station == NULL))
			break;
		verbs_ud_request(&requests[run.count], station, qp, tag, &buffers[run.count], 1,
				 first + run.count + 1);
		/* With several queues there, each flow has its own. */
		if (++run.count == 1 && VERBS_READ(station->queue_count) == 1)
			add_alike(txq, &run, packets, limit, requests);
	}
	if (likely(run.count != 0) &&
	    unlikely(verbs_portable_post(txq, requests, run.count, 0) != 0)) {
		while (run.count > (uint16_t)(txq->posted - first)) {
			run.bytes -= buffers[--run.count].length;
			run.flooded -= requests[run.count].wr.ud.remote_qpn == VERBS_UD_GROUP_QP;
		}
	}
	return verbs_ud_end_run(txq, packets, &run);
}

static uint16_t
tx_burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	if (unlikely(!verbs_portable_reap(queue) || !verbs_ud_begin(queue)))
		return 0;
	count = verbs_portable_send(queue, packets, count, post_chain, post_alone);
	VERBS_UD_END(VERBS_TXQ(queue));
	return count;
}

struct verbs_rings verbs_ud_portable_rings;

RTE_INIT(verbs_derive_ud_portable_rings)
{
	verbs_ud_portable_rings = verbs_portable_rings;
	verbs_ud_portable_rings.rx_burst = rx_burst;
	verbs_ud_portable_rings.tx_burst = tx_burst;
}
