/* SPDX-License-Identifier: BSD-3-Clause */

#include <rte_malloc.h>

#include "device/log.h"
#include "device/port.h"
#include "queue/rx_split.h"

/* As ethdev defines them: only the first has headroom, and a length of 0 means all that is left. */
static struct verbs_rx_part
part_at(const struct rte_eth_rxconf *conf, unsigned int index)
{
	const struct rte_eth_rxseg_split *given =
		&conf->rx_seg[RTE_MIN(index, conf->rx_nseg - 1U)].split;
	const unsigned int size = rte_pktmbuf_data_room_size(given->mp);
	struct verbs_rx_part part = {.pool = given->mp, .length = size};
	const unsigned int offset = given->offset + (index == 0 ? RTE_PKTMBUF_HEADROOM : 0);

	if (index >= conf->rx_nseg)
		return part;
	part.data_off = offset;
	part.length = given->length != 0 ? given->length : size - offset;
	if (offset + part.length > size)
		part.length = 0;
	return part;
}

static int
check(const struct verbs_port *port, const struct rte_eth_rxconf *conf)
{
	if (port->shared->args.end_padding == 1) {
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "end_padding would write past the parts of a buffer split; do without "
			    "one of the two");
		return -ENOTSUP;
	}
	for (unsigned int i = 0; i < conf->rx_nseg; i++) {
		if (part_at(conf, i).length != 0)
			continue;
		verbs_error(VERBS_LOG_QUEUE, port->name,
			    "part %u of the buffer split has no room in the mbufs of %s; lower its "
			    "offset or its length",
			    i, conf->rx_seg[i].split.mp->name);
		return -EINVAL;
	}
	return 0;
}

int
verbs_rx_split_create(const struct verbs_port *port, struct verbs_rxq *rxq,
		      const struct rte_eth_rxconf *conf)
{
	struct verbs_rx_split *split;
	const int ret = check(port, conf);

	if (ret != 0)
		return ret;
	split = rte_zmalloc_socket("net_verbs split", sizeof(*split), 0, rxq->queue.ctrl->socket);
	if (split == NULL)
		return verbs_cannot(VERBS_LOG_QUEUE, port->name, "allocate an Rx queue", -ENOMEM);
	split->given = conf->rx_nseg;
	for (unsigned int i = 0; i < RTE_DIM(split->parts); i++)
		split->parts[i] = part_at(conf, i);
	rxq->split = split;
	rxq->pool = split->parts[0].pool;
	rxq->room = split->parts[0].length;
	return 0;
}

uint32_t
verbs_rx_split_room(const struct verbs_rx_split *split, unsigned int parts)
{
	uint32_t room = 0;

	for (unsigned int i = 0; i < parts; i++)
		room += split->parts[i].length;
	return room;
}

int
verbs_rx_split_register_pools(struct verbs_port *port, const struct verbs_rx_split *split)
{
	for (unsigned int i = 0; i < split->given; i++) {
		struct verbs_mr_range unused;
		const int ret = verbs_port_register_pool(port, split->parts[i].pool, &unused);

		if (ret != 0)
			return ret;
	}
	return 0;
}

unsigned int
verbs_rx_split_fill_gaps(struct verbs_rxq *rxq, struct rte_mbuf **mbufs, unsigned int wqes)
{
	for (unsigned int i = 0; i < wqes * rxq->segments; i++) {
		const struct verbs_rx_part *part = &rxq->split->parts[i % rxq->segments];
		struct rte_mbuf *mbuf;

		if (mbufs[i] != NULL)
			continue;
		if (verbs_rxq_allocate_from(rxq, part->pool, &mbuf, 1) == 0)
			return i / rxq->segments;
		/* verbs_rxq_buffer() goes by these. */
		mbuf->data_off = part->data_off;
		mbuf->data_len = part->length;
		mbufs[i] = mbuf;
	}
	return wqes;
}

void
verbs_rx_split_chain(const struct verbs_rxq *rxq, struct rte_mbuf **mbufs)
{
	const struct verbs_rx_part *part = rxq->split->parts;
	struct rte_mbuf *packet = mbufs[0];
	struct rte_mbuf *last = packet;
	uint32_t left = packet->pkt_len;

	mbufs[0] = NULL;
	for (unsigned int i = 1; i < rxq->segments && left > part->length; i++) {
		last->data_len = part->length;
		left -= part->length;
		last->next = mbufs[i];
		last = mbufs[i];
		mbufs[i] = NULL;
		part++;
		verbs_rx_store(last, &rxq->mbuf_init);
		last->data_off = part->data_off;
		last->ol_flags = verbs_rx_buffer_flags(part->pool);
		packet->nb_segs++;
	}
	last->data_len = left;
}
