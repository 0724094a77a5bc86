/* SPDX-License-Identifier: BSD-3-Clause */

/* Receives datagrams through libibverbs. */

#include "datapath/rx_fixup.h"
#include "datapath/verbs/rx.h"
#include "ud/paths.h"
#include "ud/rx.h"
#include "ud/shared_rxq.h"
#include "ud/state.h"

struct ud_rxq {
	struct verbs_ibv_rxq ibv;
	struct verbs_ud_tables *tables;
	struct ibv_sge overflow;
};

static void
set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	struct ud_rxq *rxq = (struct ud_rxq *)queue;

	rxq->tables = verbs_ud_of(port)->tables;
	rxq->overflow = verbs_ud_overflow(verbs_ud_of(port));
}

static void
size_obj(const struct verbs_port *port, const struct verbs_queue *queue,
	 struct verbs_obj_attr *attr)
{
	verbs_ibv_rx_size_obj(port, queue, attr);
	attr->sges = VERBS_UD_RX_SGES;
}

static __rte_always_inline uint32_t
post(struct verbs_rxq *base, struct rte_mbuf **mbufs, uint32_t wqes)
{
	struct ud_rxq *rxq = (struct ud_rxq *)base;
	struct ibv_sge buffers[VERBS_BATCH * VERBS_UD_RX_SGES];

	wqes = verbs_ibv_rx_point_at(base, mbufs, wqes, VERBS_UD_GRH, buffers, VERBS_UD_RX_SGES);
	for (size_t i = 0; i < wqes; i++)
		buffers[i * VERBS_UD_RX_SGES + 1] = rxq->overflow;
	return verbs_ibv_rx_post_chain(&rxq->ibv, buffers, wqes, VERBS_UD_RX_SGES);
}

static void
refill(struct verbs_queue *queue)
{
	verbs_rxq_refill(verbs_rxq_of(queue), VERBS_BATCH, post);
}

/*
 * Frames that have the sender and both MAC addresses of the one just admitted need no look at the
 * tables. Takes those that follow it, up to the ring's end. Returns how many.
 */
static __rte_noinline uint32_t
deliver_alike(struct ud_rxq *rxq, struct ibv_wc *admitted, uint32_t limit,
	      struct rte_mbuf **packets, uint32_t *bytes)
{
	struct verbs_rxq *base = &rxq->ibv.base;
	const uint8_t *first = verbs_ud_payload(packets[-1]);
	const ptrdiff_t ipv4_at = rxq->tables->ipv4_at - VERBS_UD_GRH;
	const bool by_lid = rxq->tables->ipv4_at == 0;
	const struct verbs_rx_fields mbuf_init = base->mbuf_init;
	const uint32_t place = base->consumed & (base->wqes - 1);
	const uint32_t spare = base->room - RTE_ETHER_HDR_LEN;
	struct rte_mbuf **mbufs = &base->mbufs[place];
	const struct ibv_wc model = *admitted;
	struct ibv_wc *completion = admitted + 1;
	uint64_t id = base->consumed;
	uint32_t total = 0;
	size_t count;

	limit = RTE_MIN(limit, RTE_MIN(verbs_rxq_outstanding(base), base->wqes - place));
	for (count = 0; count < limit; count++, completion++, id++) {
		struct rte_mbuf *packet = mbufs[count];
		const uint8_t *frame = verbs_ud_payload(packet);
		const uint32_t length = completion->byte_len - VERBS_UD_GRH;

		if (completion->wr_id != id || completion->status != IBV_WC_SUCCESS ||
		    completion->opcode != IBV_WC_RECV)
			break;
		if (completion->wc_flags != model.wc_flags ||
		    completion->imm_data != model.imm_data || length - RTE_ETHER_HDR_LEN > spare)
			break;
		if (memcmp(frame, first, 2 * RTE_ETHER_ADDR_LEN) != 0)
			break;
		if (by_lid && completion->slid != model.slid)
			break;
		if (!by_lid && memcmp(frame + ipv4_at, first + ipv4_at, sizeof(rte_be32_t)) != 0)
			break;
		completion->wr_id = VERBS_STALE_ID;
		verbs_rx_store(packet, &mbuf_init);
		packet->data_len = packet->pkt_len = length;
		packets[count] = packet;
		total += length;
	}
	base->consumed += count;
	*bytes += total;
	return count;
}

static uint16_t
deliver(struct ud_rxq *rxq, struct ibv_wc *completion, int count, struct rte_mbuf **packets)
{
	struct verbs_rxq *base = &rxq->ibv.base;
	struct verbs_ud_tables *tables = rxq->tables;
	const struct ibv_wc *end = completion + count;
	struct rte_mbuf **next = packets;
	bool look_for_alike = true; /* a mixed burst soon stops trying */
	uint32_t bytes = 0;

	while (completion < end) {
		struct rte_mbuf *packet = base->mbufs[base->consumed & (base->wqes - 1)];
		struct ibv_wc *current = completion;

		if (unlikely(!verbs_ibv_rx_is_packet(base, current))) {
			completion = verbs_ibv_rx_skip(base, current, end);
			continue;
		}
		current->wr_id = VERBS_STALE_ID;
		completion++;
		base->consumed++;
		if (unlikely(!verbs_ud_admit(base, tables, packet, verbs_ud_arrival_of(current)))) {
			rte_mempool_put(base->pool, packet);
			continue;
		}
		bytes += current->byte_len - VERBS_UD_GRH;
		*next++ = packet;

		if (look_for_alike) {
			uint32_t alike =
				deliver_alike(rxq, current, end - completion, next, &bytes);

			look_for_alike = alike != 0;
			completion += alike;
			next += alike;
		}
	}
	verbs_count_traffic(&base->queue, next - packets, bytes);
	return next - packets;
}

static uint16_t
burst(void *queue, struct rte_mbuf **packets, uint16_t limit)
{
	struct ud_rxq *rxq = queue;
	struct ibv_wc *completions = rxq->ibv.completions;
	uint16_t taken = 0;

	if (!verbs_queue_may_burst(queue))
		return 0;
	if ((verbs_queue_flags(queue) & VERBS_QUEUE_RX_SHARED) != 0)
		return verbs_shared_rxq_burst(queue, packets, limit);
	while (taken < limit && !verbs_queue_is_blocked(queue)) {
		const int wanted = RTE_MIN(limit - taken, VERBS_BATCH);
		const int count = verbs_ibv_poll(queue, rxq->ibv.cq, wanted, completions);

		if (count != 0)
			taken += deliver(rxq, completions, count, &packets[taken]);
		/* Not every datagram is delivered, so only a short poll shows an empty CQ. */
		if (count < wanted)
			break;
	}
	if (rxq->ibv.base.exact_types)
		verbs_rx_fixup(&rxq->ibv.base, packets, taken);
	if (!verbs_queue_is_blocked(queue))
		refill(queue);
	return taken;
}

static const struct verbs_path_ops ops = {
	.set_up = set_up,
	.size_obj = size_obj,
	.attach = verbs_ibv_rx_attach,
	.start = refill,
	.drain = verbs_ibv_rx_drain,
	.reclaim = verbs_rxq_reclaim,
	.arm = verbs_ibv_rx_arm,
};

const struct verbs_path verbs_ud_ibv_rx_path = {
	.name = "Verbs",
	.primary_only = true,
	.queue_size = sizeof(struct ud_rxq),
	.burst = burst,
	.ops = &ops,
};
