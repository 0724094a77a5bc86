/* SPDX-License-Identifier: BSD-3-Clause */

/* Sends datagrams through libibverbs. */

#include "datapath/verbs/tx.h"
#include "ud/paths.h"
#include "ud/state.h"
#include "ud/tx.h"

/* The members of a request, from num_sge to its route, that are the same for like packets. */
#define ALIKE_BYTES                                                                                \
	(offsetof(struct ibv_send_wr, wr.ud.remote_qkey) + sizeof(uint32_t) -                      \
	 offsetof(struct ibv_send_wr, num_sge))

struct ud_txq {
	struct verbs_ibv_txq ibv;
	struct verbs_ud_tables *tables;
};

static struct verbs_ud_tables *
tables_of(const struct verbs_txq *txq)
{
	return ((const struct ud_txq *)txq)->tables;
}

static void
set_up(struct verbs_port *port, struct verbs_queue *queue)
{
	struct ud_txq *txq = (struct ud_txq *)queue;

	txq->tables = verbs_ud_of(port)->tables;
	txq->ibv.base.max_frame = verbs_ud_max_frame(txq->tables);
}

static int
post_single(struct verbs_txq *txq, struct rte_mbuf *packet)
{
	const struct verbs_ud_tables *tables = tables_of(txq);
	struct ibv_sge buffers[VERBS_UD_TX_SEGMENTS];
	const int count = verbs_tx_gather(txq, packet, 0, buffers);
	struct verbs_ud_route route;
	struct ibv_send_wr request;
	int ret;

	if (count < 0)
		return count;
	route = verbs_ud_route_any(tables, packet);
	verbs_ud_fill_request(&request, route, verbs_ud_own_tag(tables), buffers, count,
			      txq->posted + 1);
	ret = verbs_ibv_tx_post(txq, &request, 1, 0);
	if (ret == 0 && route.qp == VERBS_UD_GROUP_QP)
		verbs_count(&txq->queue, VERBS_FLOODED, 1);
	return ret;
}

/* To a run of one packet, adds the simple ones that follow it and go to the same MAC address. */
static __rte_noinline void
add_alike(struct verbs_txq *txq, struct verbs_ud_run *run, struct rte_mbuf **packets, size_t limit,
	  struct ibv_send_wr *requests)
{
	const uint64_t mac = verbs_ud_mac(rte_pktmbuf_mtod(packets[0], const void *));
	const uint32_t spare = txq->max_frame - RTE_ETHER_HDR_LEN;
	const struct verbs_mr_range range = txq->lkeys.ranges[0];
	const struct ibv_send_wr first = requests[0];
	const size_t place = txq->posted & (txq->queue.size - 1);
	struct rte_mbuf **ring = &txq->mbufs[place];
	uint32_t bytes = 0;
	size_t i;

	/* Neither the list of mbufs nor the ids wrap before the ring's end. */
	limit = RTE_MIN(limit, RTE_MIN(txq->queue.size - place, UINT16_MAX + 1 - first.wr_id));
	for (i = 1; i < limit; i++) {
		struct rte_mbuf *packet = packets[i];
		const void *frame = rte_pktmbuf_mtod(packet, const void *);
		const uint32_t length = packet->data_len;
		struct ibv_sge *buffer = &first.sg_list[i];

		if (!verbs_tx_can_fast_free(txq, packet) || length - RTE_ETHER_HDR_LEN > spare ||
		    !verbs_mr_range_covers(&range, (uintptr_t)frame, length) ||
		    verbs_ud_mac(frame) != mac)
			break;
		buffer->addr = (uintptr_t)frame;
		buffer->length = length;
		buffer->lkey = range.lkey;
		requests[i].wr_id = first.wr_id + i;
		requests[i].next = &requests[i + 1];
		requests[i].sg_list = buffer;
		memcpy(&requests[i].num_sge, &first.num_sge, ALIKE_BYTES);
		ring[i] = packet;
		bytes += length;
	}
	run->count = i;
	run->bytes += bytes;
	run->flooded *= i;
}

/* What the provider refused stays with the application. */
static void
cut_run(struct verbs_ud_run *run, const struct ibv_send_wr *requests, uint16_t posted)
{
	while (run->count > posted) {
		const struct ibv_send_wr *refused = &requests[--run->count];

		run->bytes -= refused->sg_list->length;
		if (refused->wr.ud.remote_qpn == VERBS_UD_GROUP_QP)
			run->flooded--;
	}
}

static uint16_t
post_chain(struct verbs_txq *txq, struct rte_mbuf **packets, unsigned int limit)
{
	const struct verbs_ud_tables *tables = tables_of(txq);
	const rte_be32_t tag = verbs_ud_own_tag(tables);
	const uint16_t first = txq->posted;
	struct ibv_send_wr requests[VERBS_BATCH];
	struct ibv_sge buffers[VERBS_BATCH];
	struct verbs_ud_run run = {0};

	while (run.count < limit) {
		struct ibv_sge *buffer = &buffers[run.count];
		struct verbs_ud_route route;

		if (unlikely(!verbs_ud_add_to_run(txq, tables, &run, packets[run.count], buffer,
						  &route)))
			break;
		verbs_ud_fill_request(&requests[run.count], route, tag, buffer, 1,
				      first + run.count + 1);
		run.count++;
		/* A peer with several queues gets each flow on its own. */
		if (run.count == 1 && verbs_ud_queue_count(route.peer) == 1)
			add_alike(txq, &run, packets, limit, requests);
	}
	if (unlikely(run.count == 0))
		return 0;
	if (unlikely(verbs_ibv_tx_post(txq, requests, run.count, 0) != 0))
		cut_run(&run, requests, txq->posted - first);
	return verbs_ud_end_run(txq, packets, &run);
}

static uint16_t
burst(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct verbs_txq *txq = queue;
	uint16_t taken;

	if (unlikely(!verbs_ibv_tx_reap(txq) || !verbs_ud_tx_begin(txq, tables_of(txq))))
		return 0;
	taken = verbs_ibv_tx_send(txq, packets, count, post_chain, post_single);
	verbs_ud_tx_end(txq, tables_of(txq));
	return taken;
}

static const struct verbs_path_ops ops = {
	.set_up = set_up,
	.size_obj = verbs_ibv_tx_size_obj,
	.attach = verbs_ibv_tx_attach,
	.drain = verbs_txq_drain,
	.reclaim = verbs_txq_reclaim,
	.poll = verbs_ibv_tx_poll,
};

const struct verbs_path verbs_ud_ibv_tx_path = {
	.name = "Verbs",
	.offloads = VERBS_UD_TX_OFFLOADS,
	.primary_only = true,
	.queue_size = sizeof(struct ud_txq),
	.burst = burst,
	.ops = &ops,
};
