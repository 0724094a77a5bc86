/* SPDX-License-Identifier: BSD-3-Clause */

#include "queue/rx_padding.h"
#include "device/log.h"

/* How far the buffers of a pool reach into their last cache line. */
struct overhang {
	size_t least;
	size_t most;
};

static void
measure(struct rte_mempool *pool, void *argument, void *object, unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;
	struct overhang *overhang = argument;
	uintptr_t start = (uintptr_t)(mbuf + 1) + rte_pktmbuf_priv_size(pool);
	size_t bytes;

	/* In any other pool, an mbuf that is in use may be attached to another's buffer. */
	if ((rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0)
		start = (uintptr_t)mbuf->buf_addr;
	bytes = (start + rte_pktmbuf_data_room_size(pool)) % RTE_CACHE_LINE_SIZE;
	overhang->least = RTE_MIN(overhang->least, bytes);
	overhang->most = RTE_MAX(overhang->most, bytes);
}

int
verbs_rxq_leave_room_for_padding(const struct verbs_port *port, struct verbs_rxq *rxq)
{
	struct overhang overhang = {.least = RTE_CACHE_LINE_SIZE};

	if (!port->shared->caps.end_padding)
		return 0;
	rte_mempool_obj_iter(rxq->pool, measure, &overhang);
	if (overhang.least == overhang.most && overhang.most < rxq->room) {
		rxq->room -= overhang.most;
		rxq->end_padding = true;
		return 0;
	}
	if (port->shared->args.end_padding == VERBS_AUTO)
		return 0;
	verbs_error(VERBS_LOG_QUEUE, port->name,
		    "end_padding=1 could write past the buffers of mempool %s; make each end on a "
		    "multiple of %u bytes, or leave the argument out",
		    rxq->pool->name, RTE_CACHE_LINE_SIZE);
	return -EINVAL;
}
